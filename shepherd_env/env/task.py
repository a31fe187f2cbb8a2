"""What the single and the vector environment share: arguments, spaces, observations, rewards."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from shepherd_env.env.flocks import Flocks, Transition
from shepherd_env.errors import SettingError, unknown, whole_number
from shepherd_env.frames import Frame, get_frame
from shepherd_env.frames.actions import checked_headings, checked_moves
from shepherd_env.kernel.advance import RESTART, STEP, WAIT
from shepherd_env.scenario import MAX_STEPS, ScenarioLike, load_scenario
from shepherd_env.state import State

Reward = Callable[[State, State], ArrayLike]
BEHAVIOUR_STEPS = 300
RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = 30


class Task:
    """A batch of episodes of one environment. `ShepherdEnv` documents the arguments."""

    def __init__(
        self,
        behaviour: str,
        count: int,
        scenario: ScenarioLike = "paddock",
        *,
        frame: str | Frame = "world",
        moves: int | str = 4,
        observation: str = "summary",
        reward: Reward | None = None,
        max_episode_steps: int | None = None,
        **overrides: Any,
    ) -> None:
        if moves not in (4, 8, "any", "frame"):
            raise SettingError(f'moves must be 4, 8, "any" or "frame", not {moves!r}.')
        if observation not in ("summary", "positions"):
            raise unknown("observation", observation, ("summary", "positions"))
        if reward is not None and not callable(reward):
            raise SettingError("reward must be a function of two states: reward(before, after).")
        scenario = load_scenario(scenario, **overrides)
        limit = scenario.max_steps
        if behaviour != "whole" and overrides.get("max_steps") is None:
            limit = min(limit, BEHAVIOUR_STEPS)
        if max_episode_steps not in (None, -1):
            # Like the TimeLimit that `gymnasium.make` adds for it, this can only shorten.
            asked = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
            if asked > limit and overrides.get("max_steps") is None:
                message = f"max_episode_steps cannot lift the limit of {limit:,}. Pass max_steps."
                warnings.warn(message, stacklevel=2)
            limit = min(limit, asked)
        self.scenario = dataclasses.replace(scenario, max_steps=limit)
        self.flocks = Flocks(self.scenario, get_frame(frame), behaviour, count)
        self._choices, self._along_axes = (
            0 if isinstance(moves, str) else int(moves),
            moves == "frame",
        )
        self._sees_positions, self._reward = observation == "positions", reward
        self._low, self._high = self._box()
        self.observation_space = spaces.Box(self._low, self._high, dtype=np.float32)
        self.action_space: spaces.Space[Any] = (
            spaces.Discrete(self._choices) if self._choices else spaces.Box(-1, 1, (2,), np.float32)
        )

    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        scenario = self.scenario
        if not self._sees_positions:
            return self.flocks.frame.box(self.flocks.behaviour, scenario)
        margin = 0 if scenario.fence else 2 * scenario.diagonal
        ones = np.ones(2 * (scenario.sheep + 2), np.float32)
        return 0 - margin * ones, (scenario.field_side + margin) * ones

    def _advance(self, orders: np.ndarray, headings: np.ndarray) -> Transition:
        transition = self.flocks.advance(orders, headings)
        if not self._sees_positions:
            return transition
        state = self.flocks.state()
        positions = np.hstack([state.dog, state.target, state.sheep.reshape(len(state), -1)])
        return transition._replace(inputs=positions.astype(np.float32).clip(self._low, self._high))

    def restart(self, chosen: np.ndarray) -> np.ndarray:
        """Begin the next episode in the chosen flocks, and observe them all."""
        orders = np.where(chosen, RESTART, WAIT).astype(np.int8)
        return self._advance(orders, np.zeros((len(chosen), 2))).inputs

    def step(self, actions: ArrayLike, restarting: np.ndarray) -> Transition:
        """Step the flocks. Those marked `restarting` begin their next episode instead."""
        flocks = self.flocks
        if self._choices:
            headings = flocks.headings(checked_moves(actions, flocks.count, self._choices))
        else:
            headings = checked_headings(actions, flocks.count)
        if self._along_axes:
            flocks.turn_to_field(headings)
        orders = restarting.view(np.int8)  # False is STEP and True is RESTART
        if self._reward is None:
            return self._advance(orders, headings)
        stepping = orders == STEP
        before = flocks.state(stepping)
        transition = self._advance(orders, headings)
        if len(before):  # the user's function never sees a pair that spans two episodes
            rewards = self._reward(before, flocks.state(stepping))
            transition.rewards[stepping] = _checked_rewards(rewards, len(before))
        return transition


def _checked_rewards(rewards: ArrayLike, flocks: int) -> np.ndarray:
    values = np.asarray(rewards, np.float64)
    if values.shape != (flocks,):
        raise SettingError(
            f"reward must return one number a flock, shape ({flocks},), not {values.shape}."
        )
    if not np.isfinite(values).all():
        raise SettingError("reward returned NaN or infinity. Return finite numbers.")
    return values


def check_reset_options(options: Mapping[str, Any] | None, *known: str) -> None:
    if options is not None and not isinstance(options, Mapping):
        raise SettingError(f"reset's options must be a dictionary, not {options!r}.")
    for name in options or ():
        if name not in known:
            raise SettingError(
                f"reset has no option {name!r}: the seed alone picks the start. "
                f"Give a scenario's parameters when the environment is made."
            )


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise unknown("render_mode", mode, RENDER_MODES)
    return mode
