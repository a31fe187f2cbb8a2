"""The native vector environment, as Stable-Baselines3 wants it."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

import shepherd_env  # noqa: F401  (registers the environments)


class SB3VecEnv(VecEnv):
    """Many flocks in one Stable-Baselines3 `VecEnv`, stepped together in compiled code.

    A finished episode restarts in the same step, with `terminal_observation`, `is_success` and
    `TimeLimit.truncated` in its info. Wrap it in `VecMonitor` for episode statistics.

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
        self.envs = gymnasium.make_vec(
            env_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options
        )
        super().__init__(
            num_envs, self.envs.single_observation_space, self.envs.single_action_space
        )
        self.metadata = dict(self.envs.metadata)

    def reset(self) -> np.ndarray:
        observations, _ = self.envs.reset(seed=self._seeds)  # type: ignore[arg-type]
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
        dones = terminated | truncated
        for row in np.flatnonzero(dones):
            infos[row]["terminal_observation"] = info["final_obs"][row]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.envs.render() or [None] * self.num_envs  # type: ignore[return-value]

    def render(self, mode: str | None = None) -> np.ndarray | None:
        return None if self.render_mode == "human" else super().render(mode)  # steps draw it

    # The flocks share one object, so its attributes and methods stand for each of them.

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        result = getattr(self.envs, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
