"""The native vector environment, which `gymnasium.make_vec` builds."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from shepherd_env.drawing.viewer import Viewer
from shepherd_env.env.task import RENDER_FPS, RENDER_MODES, Task, checked_render_mode
from shepherd_env.errors import SettingError, unknown, whole_number
from shepherd_env.scenario import ScenarioLike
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
        self.scenario = self._task.scenario
        self.single_observation_space = self._task.observation_space
        self.single_action_space = self._task.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._viewer = Viewer(RENDER_FPS)
        self._restarting = np.zeros(self.num_envs, bool)
        self._started = False

    @property
    def state(self) -> State:
        """The present state of every flock."""
        return self._task.flocks.state()

    def _info(self, success: np.ndarray) -> dict[str, Any]:
        return {"is_success": success.copy(), "_is_success": np.ones(self.num_envs, bool)}

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            return [int(seed) + row for row in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise SettingError(f"Expected {self.num_envs} seeds, one a flock, but got {len(seed)}.")
        return list(seed)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        seeds = self._seeds(seed)
        chosen = np.array((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        if chosen.shape != (self.num_envs,):
            raise SettingError(f"reset_mask must have shape ({self.num_envs},).")
        if not self._started:
            self._task.flocks.start(self.np_random.integers(2**63, size=self.num_envs).tolist())
        seeded = {row: key for row, key in enumerate(seeds) if key is not None and chosen[row]}
        self._task.flocks.start(list(seeded.values()), list(seeded))
        self._started = True
        self._restarting &= ~chosen
        chosen[list(seeded)] = False
        observations = self._task.restart(chosen)
        if self.render_mode == "human":
            self.render()
        return observations, self._info(np.zeros(self.num_envs, bool))

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        observations, rewards, terminated, truncated = self._task.step(actions, self._restarting)
        info, ended = self._info(terminated), terminated | truncated
        if self._mode is AutoresetMode.NEXT_STEP:
            self._restarting = ended
        elif self._mode is AutoresetMode.SAME_STEP and ended.any():
            final = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(ended):
                final[row] = observations[row]
            info |= {"final_obs": final, "_final_obs": ended, "_final_info": ended.copy()}
            info["final_info"] = {"is_success": terminated.copy(), "_is_success": ended.copy()}
            observations = self._task.restart(ended)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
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
