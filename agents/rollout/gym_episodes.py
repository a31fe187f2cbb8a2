"""Playing a network or rules in any Gymnasium environment."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from agents.control.own_code import blame
from agents.rollout.gym_task import GymTask, action_maker, check_fit
from agents.rollout.seeds import WATCHED_EPISODES
from extraction import OutsideBoxWarning
from extraction.models.model import Model

_SIDE_BY_SIDE = 32
_MOST_KEPT_VALUES = 10_000_000


class GymEpisodes(NamedTuple):
    returns: np.ndarray
    steps: np.ndarray
    visited: np.ndarray  # states of the first episodes
    outside: int  # steps taken outside the model's box


def _side_by_side(
    model: Model, task: GymTask, envs: Mapping[int, gymnasium.Env], seeds: np.ndarray
) -> Iterator[tuple]:
    """For each step of the episodes that still run: their places, states and rewards."""

    def ask(method: Callable[..., Any], *given: Any, **named: Any) -> tuple:
        """Reset or step, with the observation flattened."""
        try:
            seen, *rest = method(*given, **named)
            return gymnasium.spaces.flatten(space, seen), *rest
        except Exception as error:
            raise blame(task.name, error) from error

    one = next(iter(envs.values()))
    space, made = one.observation_space, action_maker(one.action_space)
    running = {row: ask(env.reset, seed=int(seeds[row]))[0] for row, env in envs.items()}
    while rows := list(running):
        states, rewards = np.array(list(running.values()), float), []
        for row, action in zip(rows, made(model.predict(states)), strict=True):
            running[row], reward, terminated, truncated, _ = ask(envs[row].step, action)
            rewards.append(reward)
            if terminated or truncated:
                del running[row]
        yield rows, states, rewards


def _steps(
    model: Model, task: GymTask, envs: list[gymnasium.Env], seeds: np.ndarray
) -> Iterator[tuple]:
    """One environment plays the episodes in turn, and gives the same steps in the same order."""
    if len(envs) >= len(seeds):
        yield from _side_by_side(model, task, dict(enumerate(envs[: len(seeds)])), seeds)
        return
    episodes = [[*_side_by_side(model, task, {row: envs[0]}, seeds)] for row in range(len(seeds))]
    for step in itertools.zip_longest(*episodes):
        yield tuple(map(np.concatenate, zip(*filter(None, step), strict=True)))


def play_in_env(
    name: str,
    model: Model,
    task: GymTask,
    seeds: np.ndarray,
    advance: Callable[[int], None] = lambda episodes: None,
) -> GymEpisodes:
    returns, steps = np.zeros(len(seeds)), np.zeros(len(seeds), int)
    visited, room, outside = [], _MOST_KEPT_VALUES, 0
    with (
        task.opened(min(len(seeds), _SIDE_BY_SIDE)) as envs,
        warnings.catch_warnings(action="ignore", category=OutsideBoxWarning),  # it is counted
    ):
        check_fit(name, model, envs[0])
        for first in range(0, len(seeds), _SIDE_BY_SIDE):
            part = slice(first, first + _SIDE_BY_SIDE)
            for rows, states, rewards in _steps(model, task, envs, seeds[part]):
                returns[part][rows] += rewards
                steps[part][rows] += 1
                outside += int(model.inputs.outside(states).sum())
                if first < WATCHED_EPISODES and room > 0:
                    visited.append(states)
                    room -= states.size
            advance(len(seeds[part]))
    return GymEpisodes(returns, steps, np.concatenate(visited), outside)
