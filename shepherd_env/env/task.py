"""What the single and the vector environment share: arguments, spaces, observations, rewards."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from shepherd_env.env.flocks import PLACES, Flocks, Transition
from shepherd_env.errors import SettingError, unknown, whole_number
from shepherd_env.frames import Frame, get_frame
from shepherd_env.frames.actions import checked_headings, checked_moves
from shepherd_env.kernel.advance import RESTART, STEP, WAIT
from shepherd_env.scenario import MAX_STEPS, ScenarioLike, load_scenario
from shepherd_env.state import State, each_dog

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
        box = self.flocks.frame.box(behaviour, scenario)
        low, high = self.positions_box() if self._sees_positions else box
        self.dog_sees = spaces.Box(low, high, dtype=np.float32)
        self.dog_moves: spaces.Space[Any] = (
            spaces.Discrete(self._choices) if self._choices else spaces.Box(-1, 1, (2,), np.float32)
        )
        self.observation_space, self.action_space = (
            space if scenario.dogs == 1 else batch_space(space, scenario.dogs)
            for space in (self.dog_sees, self.dog_moves)
        )

    def positions_box(self) -> tuple[np.ndarray, np.ndarray]:
        scenario = self.scenario
        margin = 0 if scenario.fence else 2 * scenario.diagonal
        ones = np.ones(2 * (scenario.sheep + scenario.dogs + 1), np.float32)
        return 0 - margin * ones, (scenario.field_side + margin) * ones

    def positions(self, state: State) -> np.ndarray:
        points = np.hstack([state.dogs, state.target[:, None], state.sheep])
        return points.reshape(len(state), -1).astype(np.float32).clip(*self.positions_box())

    def _advance(self, orders: np.ndarray, headings: np.ndarray) -> Transition:
        flocks = self.flocks
        transition = flocks.advance(orders, headings)
        if self._sees_positions:
            transition = transition._replace(inputs=self.positions(each_dog(flocks.seen())))
        elif flocks.frame.base:
            inputs = flocks.frame.observe(each_dog(flocks.seen()), flocks.behaviour)
            transition = transition._replace(inputs=inputs)
        if self.scenario.dogs == 1:
            return transition
        inputs, rewards, *ends = transition
        shape = flocks.status.shape
        return Transition(inputs.reshape(*shape, -1), rewards.reshape(shape), *ends)

    def restart(self, chosen: np.ndarray) -> np.ndarray:
        """Begin the next episode in the chosen flocks, and observe them all."""
        orders = np.where(chosen, RESTART, WAIT).astype(np.int8)
        return self._advance(orders, np.zeros((self.flocks.status.size, 2))).inputs

    def place(self, places: Mapping[str, np.ndarray], chosen: np.ndarray) -> np.ndarray:
        """Move the animals of the chosen flocks, and observe them all."""
        self.flocks.place(places, chosen)
        return self.restart(np.zeros_like(chosen))

    def step(self, actions: ArrayLike, restarting: np.ndarray) -> Transition:
        """Step the flocks. Those marked `restarting` begin their next episode instead.

        A team's inputs and rewards have an axis for its dogs.
        """
        flocks = self.flocks
        if self._choices:
            headings = flocks.headings(checked_moves(actions, flocks.status.size, self._choices))
        else:
            headings = checked_headings(actions, *flocks.status.shape)
        if self._along_axes:
            flocks.turn_to_field(headings)
        orders = restarting.view(np.int8)  # False is STEP and True is RESTART
        if self._reward is None:
            return self._advance(orders, headings)
        stepping = orders == STEP
        before = each_dog(flocks.state(stepping))
        transition = self._advance(orders, headings)
        if len(before):  # the user's function never sees a pair that spans two episodes
            rewards = self._reward(before, each_dog(flocks.state(stepping)))
            shape = transition.rewards[stepping].shape
            transition.rewards[stepping] = _checked_rewards(rewards, len(before)).reshape(shape)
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
        if name not in (*PLACES, *known):
            raise SettingError(
                f"reset has no option {name!r}: it takes the places of sheep and dogs. "
                f"Give a scenario's parameters when the environment is made."
            )


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise unknown("render_mode", mode, RENDER_MODES)
    return mode
