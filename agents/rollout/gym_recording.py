"""Recording one episode of any Gymnasium environment, with its pictures."""

import contextlib
import dataclasses
import functools
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from PIL import Image

from agents.control.own_code import blame
from agents.rollout.episode import Episode
from agents.rollout.gym_task import EnvLike, GymTask, action_maker, check_fit
from extraction import InputError, Network, Rules
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.errors import whole_number

_PIXELS = "rgb_array"
MOST_PICTURE_BYTES, _LONGEST_SIDE = 3_000_000, 480


class _Album:
    """Pictures by step. Whenever they outgrow their room, every other one goes."""

    def __init__(self, name: str, env: gymnasium.Env) -> None:
        self.pictures: dict[int, bytes] = {}
        self._name, self._env, self._stride, self._size = name, env, 1, 0
        self._open = env.render_mode == _PIXELS

    def take(self, step: int, last: bool) -> None:
        if not self._open or (step % self._stride and not last):
            return
        try:
            picture = Image.fromarray(np.asarray(self._env.render(), np.uint8)).convert("RGB")
        except Exception as error:  # the episode is still worth watching
            message = f"{self._name} gave no picture, so its inputs are shown: {error!r}"
            warnings.warn(message, stacklevel=3)
            self._open, self.pictures = False, {}
            return
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        picture.save(packed := io.BytesIO(), "WEBP", quality=80, method=2)
        self.pictures[step] = packed.getvalue()
        self._size += packed.tell()
        while self._size > MOST_PICTURE_BYTES:
            self._stride *= 2
            self.pictures = {
                at: each
                for at, each in self.pictures.items()
                if at % self._stride == 0 or (last and at == step)
            }
            self._size = sum(map(len, self.pictures.values()))


@contextlib.contextmanager
def _quiet_sdl() -> Iterator[None]:
    """With no display, pygame would print errors as it looks for one, and for a sound card."""
    headless = sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    unset = {"SDL_VIDEODRIVER", "SDL_AUDIODRIVER"} - os.environ.keys() if headless else set()
    os.environ.update(dict.fromkeys(unset, "dummy"))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _with_pictures(task: GymTask) -> GymTask:
    """The task, made so that it draws if it can and the user has chosen no `render_mode`."""
    with task.opened() as (env, *_):
        if env.render_mode or _PIXELS not in env.metadata.get("render_modes", ()):
            return task
    make: Callable[..., Any] = task.make
    drawing = dataclasses.replace(task, make=functools.partial(make, render_mode=_PIXELS))
    with contextlib.suppress(InputError), drawing.opened():
        return drawing
    message = f'To see the picture of {task.name}, make it with render_mode="{_PIXELS}".'
    warnings.warn(message, stacklevel=3)
    return task


def record_in_env(
    model: Network | Rules,
    env_id: EnvLike,
    seed: int = 0,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    pictures: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Episode:
    """Play one episode of a Gymnasium environment greedily, and keep every step.

    Args:
        model: Rules or a network.
        env_id: As in `compare_in_env`. An environment that is already made gives pictures if its
            `render_mode` is "rgb_array".
        seed: As `env.reset` takes it. `compare_in_env` plays 0, 1, 2 and so on by default.
        env_kwargs: Keyword arguments for the id or the factory.
        pictures: Whether to keep the environment's pictures, if it has any. They need no display.
            Steps are skipped evenly to keep them within 3 MB.
        progress: Called with the steps done and the most that there can be.

    Returns:
        The episode, which `experiments.replay.save_replay` can draw.

    Examples:
        >>> from agents import record_in_env
        >>> from extraction import Inputs, Layer, Network, extract
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> episode = record_in_env(extract(rocker), "MountainCar-v0", seed=3, pictures=False)
        >>> episode.total_reward == -episode.steps, episode.terminated
        (True, True)
    """
    if not isinstance(model, Network | Rules):
        raise InputError("Give a network or rules, from load_network or load_rules.")
    task, seed = GymTask.of(env_id, env_kwargs), whole_number("seed", seed, 0, MAX_SEED)
    with _quiet_sdl(), (_with_pictures(task) if pictures else task).opened() as (env, *_):

        def ask(method: Callable[..., Any], *given: Any, **named: Any) -> tuple:
            try:
                seen, *rest = method(*given, **named)
                return gymnasium.spaces.flatten(env.observation_space, seen), *rest
            except Exception as error:
                raise blame(task.name, error) from error

        check_fit("The network" if isinstance(model, Network) else "The rules file", model, env)
        made, album = action_maker(env.action_space), _Album(task.name, env)
        most = env.get_wrapper_attr("_max_episode_steps")
        seen, terminated, truncated = ask(env.reset, seed=seed)[0], False, False
        inputs, moves, rewards = [], [], list[float]()
        while True:
            if pictures:
                album.take(len(rewards), terminated or truncated)
            if terminated or truncated:
                break
            inputs.append(state := model.inputs.batch(np.array([seen], float)))
            moves.append(move := model.decide(state))
            seen, reward, terminated, truncated, _ = ask(env.step, made(move.copy())[0])
            rewards.append(np.asarray(reward, float).item())
            if not np.isfinite(rewards[-1]):
                raise InputError(f"{task.name} gave the reward {reward}. Fix that code.")
            if progress:
                progress(len(rewards), most)
    return Episode(
        model, seed, None, None, np.full(len(rewards), "whole"), np.vstack(inputs),
        np.concatenate(moves), env=task.name, rewards=np.array(rewards),
        terminated=bool(terminated), pictures=album.pictures,
    )  # fmt: skip
