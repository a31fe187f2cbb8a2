"""The native vector environment, which `gymnasium.make_vec` builds."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from shepherd_env.drawing.viewer import Viewer
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.env.task import (
    RENDER_FPS,
    RENDER_MODES,
    Task,
    check_reset_options,
    checked_render_mode,
)
from shepherd_env.errors import SettingError, unknown, whole_number
from shepherd_env.scenario import Scenario, ScenarioLike
from shepherd_env.state import State

MAX_ENVS = 100_000


class ShepherdVectorEnv(VectorEnv):
    """Many `ShepherdEnv`s in one compiled step. It takes their arguments, and `autoreset_mode`.

    After `reset(seed=s)`, flock i plays the episodes of a single environment seeded s + i.
    `human` rendering shows the first flock.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    behaviour = "whole"

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = "paddock",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        try:
            self._mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.render_mode = checked_render_mode(render_mode)
        self._task = Task(self.behaviour, self.num_envs, scenario, **options)
        self.single_observation_space = self._task.observation_space
        self.single_action_space = self._task.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._viewer = Viewer(RENDER_FPS, self._task.flocks.frame.routed)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet restarted
        self._unseeded = set(range(self.num_envs))
        self._started = False

    @property
    def scenario(self) -> Scenario:
        """The field and its flocks, which are fixed when the environment is made."""
        return self._task.scenario

    @property
    def state(self) -> State:
        """The present state of every flock."""
        return self._task.flocks.state()

    @property
    def np_random(self) -> np.random.Generator:
        """It picks the episodes of flocks that have no seed. Assigning one unseeds them all."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        self._unseeded = set(range(self.num_envs))

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not np.ndim(seed):  # type: ignore[arg-type]
            first = whole_number("seed", seed, 0, MAX_SEED)
            seed = range(first, first + self.num_envs)
        seeds = [x if x is None else whole_number("seed", x, 0, MAX_SEED) for x in seed]  # type: ignore[union-attr]
        if len(seeds) != self.num_envs:
            raise SettingError(
                f"Expected {self.num_envs} seeds, one a flock, but got {len(seeds)}."
            )
        return seeds

    def _chosen(self, options: dict[str, Any] | None) -> np.ndarray:
        check_reset_options(options, "reset_mask")
        chosen = np.array((options or {}).get("reset_mask", [True] * self.num_envs))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise SettingError(f"reset_mask must be booleans, of shape ({self.num_envs},).")
        return chosen

    def _draw(self, restarting: np.ndarray) -> None:
        if self._unseeded and restarting.any():
            rows = [row for row in np.flatnonzero(restarting).tolist() if row in self._unseeded]
            self._task.flocks.redraw(rows, self.np_random)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        seeds, chosen = self._seeds(seed), self._chosen(options)
        places, asked = self._task.flocks.checked_places(options), chosen.copy()
        if None not in seeds:
            super().reset(seed=seeds[0])
        info = {"is_success": np.zeros(self.num_envs, bool), "_is_success": chosen.copy()}
        seeded = {row: key for row, key in enumerate(seeds) if key is not None and chosen[row]}
        self._task.flocks.start(list(seeded.values()), list(seeded))
        self._unseeded.difference_update(seeded)
        chosen |= not self._started  # no flock is left without an episode
        self._started = True
        self._ended = self._ended & ~chosen
        chosen[list(seeded)] = False
        self._draw(chosen)
        observations = self._task.restart(chosen)
        if places:
            observations = self._task.place(places, asked)
        if self.render_mode == "human":
            self.render()
        return observations, info

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if self._mode is AutoresetMode.DISABLED and self._ended.any():
            raise gymnasium.error.ResetNeeded(
                f"Flock {self._ended.argmax()} has ended, and autoreset is disabled. "
                f'Call reset(options={{"reset_mask": terminated | truncated}}).'
            )
        self._draw(self._ended)
        observations, rewards, terminated, truncated = self._task.step(actions, self._ended)
        info: dict[str, Any] = {
            "is_success": terminated.copy(),
            "_is_success": np.ones(self.num_envs, bool),
        }
        if rewards.ndim == 2:
            info |= {"dog_rewards": rewards, "_dog_rewards": np.ones(self.num_envs, bool)}
            rewards = rewards.mean(axis=1)
        ended = terminated | truncated
        if self._mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended.any():
            final = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(ended):
                final[row] = observations[row]
            info |= {"final_obs": final, "_final_obs": ended, "_final_info": ended.copy()}
            info["final_info"] = {"is_success": terminated.copy(), "_is_success": ended.copy()}
            self._draw(ended)
            observations = self._task.restart(ended)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode and not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        if self.render_mode == "human":
            return self._viewer.show(self._task.flocks.state(slice(1)))
        return self._viewer.frames(self.state) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_viewer"):  # Gymnasium also closes one whose arguments were refused
            self._viewer.close()


class ShepherdCollectVectorEnv(ShepherdVectorEnv):
    """Many `ShepherdCollectEnv`s."""

    behaviour = "collect"


class ShepherdDriveVectorEnv(ShepherdVectorEnv):
    """Many `ShepherdDriveEnv`s."""

    behaviour = "drive"
