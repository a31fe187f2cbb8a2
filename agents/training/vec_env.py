"""The native vector environment, as Stable-Baselines3 wants it."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from shepherd_env import SettingError
from shepherd_env.env.task import check_reset_options, checked_render_mode
from shepherd_env.scenario import PARAMETERS

_SHARED = ("np_random", "render_mode", "metadata", "spec")  # set for all the flocks, or for none
_FIXED = (*PARAMETERS, "frame", "moves", "observation", "reward", "max_episode_steps")


class SB3VecEnv(VecEnv):
    """Many flocks in one Stable-Baselines3 `VecEnv`, stepped together in compiled code.

    A finished episode restarts in the same step, with `terminal_observation`, `is_success` and
    `TimeLimit.truncated` in its info. Wrap it in `VecMonitor` for episode statistics.
    `get_attr`, `set_attr` and `env_method` treat each flock as a single environment, and raise
    `SettingError` for what one flock cannot do alone.

    Args:
        env_id: "ShepherdCollect-v0", "ShepherdDrive-v0" or "Shepherd-v0".
        num_envs: How many flocks.
        **options: Those of `gymnasium.make_vec`, such as `sheep` or `frame`.

    Examples:
        >>> from agents import SB3VecEnv
        >>> SB3VecEnv("ShepherdDrive-v0", num_envs=16, sheep=50).reset().shape
        (16, 4)
    """

    def __init__(self, env_id: str, num_envs: int = 1, **options: Any) -> None:
        for name in ("autoreset_mode", "wrappers", "vector_kwargs"):
            if options.get(name):
                raise SettingError(f"SB3VecEnv takes no {name}. Use make_vec_env, or leave it out.")
        if options.get("vectorization_mode") in ("sync", "async"):
            raise SettingError("SB3VecEnv takes no vectorization_mode. Use make_vec_env.")
        options["autoreset_mode"] = AutoresetMode.SAME_STEP
        self.envs = gymnasium.make_vec(env_id, num_envs, **options)
        self._own: list[dict[str, Any]] = [{} for _ in range(self.envs.num_envs)]  # attributes
        super().__init__(
            self.envs.num_envs, self.envs.single_observation_space, self.envs.single_action_space
        )
        self.metadata = dict(self.envs.metadata)

    def _restart(self, seeds: dict[int, int | None], given: dict[int, Any]) -> np.ndarray:
        """Reset the flocks that `seeds` lists, each with its `given` options, and observe all."""
        rows, task = range(self.num_envs), self.envs.unwrapped._task  # type: ignore[attr-defined]
        for each in given.values():
            check_reset_options(each)
        places = {row: task.flocks.checked_places(each) for row, each in given.items() if each}
        options = {"reset_mask": np.array([row in seeds for row in rows])}
        observations, _ = self.envs.reset(seed=[*map(seeds.get, rows)], options=options)  # type: ignore[arg-type]
        for row, seed in seeds.items():
            if seed is not None:
                self._own[row]["np_random_seed"] = seed
        for row, own in places.items():
            observations = task.place(own, np.arange(self.num_envs) == row)
        return observations

    def reset(self) -> np.ndarray:
        observations = self._restart(dict(enumerate(self._seeds)), dict(enumerate(self._options)))
        self.reset_infos = [{"is_success": False} for _ in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        infos = [
            {"is_success": success, "TimeLimit.truncated": late}
            for success, late in zip(terminated.tolist(), truncated.tolist(), strict=True)
        ]
        for each, own in zip(infos, info.get("dog_rewards", ()), strict=False):
            each["dog_rewards"] = own
        dones = terminated | truncated
        for row in np.flatnonzero(dones):
            infos[row]["terminal_observation"] = info["final_obs"][row]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        if self.envs.render_mode == "rgb_array":
            return list(self.envs.render())  # type: ignore[arg-type]
        warnings.warn('There are no images without render_mode="rgb_array".', stacklevel=2)
        return [None] * self.num_envs

    def render(self, mode: str | None = None) -> np.ndarray | None:
        drawn_by_steps = self.render_mode == "human" and mode in (None, "human")
        return None if drawn_by_steps else super().render(mode)

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows = range(self.num_envs)
        return [
            rows[i]
            for i in (
                [indices] if isinstance(indices, int | np.integer) else self._get_indices(indices)
            )
        ]

    def _attribute(self, row: int, name: str) -> Any:
        if name in self._own[row]:
            return self._own[row][name]
        if name == "state":
            return self.envs._task.flocks.state(slice(row, row + 1))  # type: ignore[attr-defined]
        single = name in ("observation_space", "action_space")
        return getattr(self.envs, f"single_{name}" if single else name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(row, attr_name) for row in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        rows = self._rows(indices)
        if attr_name not in _SHARED:
            if attr_name in _FIXED or hasattr(self.envs, attr_name):
                raise SettingError(f"{attr_name} cannot be set. Make a new SB3VecEnv to change it.")
            for row in rows:
                self._own[row][attr_name] = value
            return
        if len(set(rows)) < self.num_envs:
            raise SettingError(f"The flocks share one {attr_name}. Leave out indices.")
        if attr_name == "render_mode":
            self.render_mode = checked_render_mode(value)
        if attr_name == "np_random":
            for own in self._own:
                own.pop("np_random_seed", None)
        setattr(self.envs, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = self._rows(indices)
        if method_name == "step":
            raise SettingError("The flocks step together. Call step, with a move for each.")
        if for_rows := getattr(self, f"_each_{method_name}", None):
            return for_rows(rows, *args, **kwargs)
        return [method(*args, **kwargs) for method in self.get_attr(method_name, rows)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._rows(indices)]

    # A single environment's methods, as `env_method` calls them for some of the flocks.

    def _each_reset(
        self, rows: list[int], *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> list[tuple[np.ndarray, dict[str, Any]]]:
        observations = self._restart(dict.fromkeys(rows, seed), dict.fromkeys(rows, options))
        return [(observations[row], {"is_success": False}) for row in rows]

    def _each_render(self, rows: list[int]) -> list[np.ndarray | None]:
        frames = self.envs.render()
        return [frames[row] if frames else None for row in rows]  # type: ignore[misc]

    def _each_get_wrapper_attr(self, rows: list[int], name: str) -> list[Any]:
        return self.get_attr(name, rows)

    def _each_has_wrapper_attr(self, rows: list[int], name: str) -> list[bool]:
        return [name in self._own[row] or hasattr(self.envs, name) for row in rows]

    def _each_set_wrapper_attr(
        self, rows: list[int], name: str, value: Any, *, force: bool = True
    ) -> list[bool]:
        found = [force or has for has in self._each_has_wrapper_attr(rows, name)]
        if any(found):
            self.set_attr(name, value, list(itertools.compress(rows, found)))
        return found
