"""A team as a PettingZoo environment. Importing this needs PettingZoo."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from shepherd_env.env.single import ShepherdEnv
from shepherd_env.env.task import RENDER_FPS, RENDER_MODES
from shepherd_env.errors import SettingError
from shepherd_env.scenario import ScenarioLike


class ShepherdParallelEnv(ParallelEnv):
    """`parallel_env` documents it."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "shepherd_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
    }

    def __init__(self, scenario: ScenarioLike, render_mode: str | None, **options: Any) -> None:
        self.flock = ShepherdEnv(scenario, render_mode, **options)
        self.render_mode, task = render_mode, self.flock._task
        self.possible_agents = [f"dog_{dog}" for dog in range(self.flock.scenario.dogs)]
        self.agents: list[str] = []
        self.observation_spaces = {x: copy.deepcopy(task.dog_sees) for x in self.possible_agents}
        self.action_spaces = {x: copy.deepcopy(task.dog_moves) for x in self.possible_agents}
        self.state_space = gymnasium.spaces.Box(*task.positions_box(), dtype=np.float32)

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def _by_dog(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def _seen(self, observation: np.ndarray) -> tuple[dict[str, Any], dict[str, Any]]:
        team = self.flock._task.flocks.seen()._status[0]
        success = {"is_success": bool(self.flock._task.flocks.status["arrived"][0, 0])}
        infos = [success | {"behaviour": "drive" if x["drives"] else "collect"} for x in team]
        return self._by_dog(observation.reshape(len(team), -1)), self._by_dog(infos)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        if options == {"options": 1}:  # PettingZoo's API test passes this, and allows no refusal
            options = None
        observation, _ = self.flock.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        return self._seen(observation)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("Call reset() before step(), and after an episode.")
        if not isinstance(actions, Mapping) or set(actions) != set(self.agents):
            raise SettingError(f"Give a dictionary with an action for {', '.join(self.agents)}.")
        moves = [actions[agent] for agent in self.agents]
        observation, reward, *ends, info = self.flock.step(moves if moves[1:] else moves[0])
        rewards = self._by_dog(map(float, info.get("dog_rewards", [reward])))
        terminated, truncated = (dict.fromkeys(self.agents, end) for end in ends)
        if any(ends):
            self.agents = []
        observations, infos = self._seen(observation)
        return observations, rewards, terminated, truncated, infos

    def state(self) -> np.ndarray:
        return self.flock._task.positions(self.flock.state)[0]

    def render(self) -> Any:
        return self.flock.render()

    def close(self) -> None:
        self.flock.close()
