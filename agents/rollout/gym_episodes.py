"""Playing a network or rules in any Gymnasium environment with discrete actions."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import gymnasium
import numpy as np

from agents.rollout.seeds import WATCHED_EPISODES
from extraction import InputError, OutsideBoxWarning
from extraction.models.model import Model

UNLIMITED_STEPS = 10_000  # where an environment registers no limit of its own
_SIDE_BY_SIDE = 32
_MOST_KEPT_VALUES = 10_000_000


class GymEpisodes(NamedTuple):
    returns: np.ndarray
    steps: np.ndarray
    visited: np.ndarray  # states of the first episodes
    outside: int  # steps taken outside the model's box


def make_env(env_id: str) -> gymnasium.Env:
    try:
        env = gymnasium.make(env_id)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"{str(error).rstrip('.')}. Check --env.") from None
    limited = env.spec is not None and env.spec.max_episode_steps is not None
    return env if limited else gymnasium.wrappers.TimeLimit(env, UNLIMITED_STEPS)


def check_fit(name: str, model: Model, env: gymnasium.Env) -> None:
    actions, seen = env.action_space, env.observation_space
    if not isinstance(actions, gymnasium.spaces.Discrete):
        kind = "continuous" if isinstance(actions, gymnasium.spaces.Box) else type(actions).__name__
        raise InputError(f"The environment has {kind} actions. Rules need Discrete ones.")
    if seen.shape is None:
        raise InputError(f"The environment has {type(seen).__name__} observations. Flatten them.")
    theirs, ours = (
        (gymnasium.spaces.flatdim(seen), actions.n),
        (len(model.inputs), len(model.actions)),
    )
    if theirs != ours:
        raise InputError(
            f"{name} has {ours[0]} inputs and {ours[1]} actions, and the environment has "
            f"{theirs[0]} and {theirs[1]}. Check --env."
        )


def _steps(model: Model, envs: list[gymnasium.Env], seeds: np.ndarray) -> Iterator[tuple]:
    """For each step of the episodes that still run: their places, states and rewards."""
    running = {row: envs[row].reset(seed=int(seed))[0] for row, seed in enumerate(seeds)}
    space, first = envs[0].observation_space, int(envs[0].action_space.start)  # type: ignore[attr-defined]
    while rows := list(running):
        states = np.array([gymnasium.spaces.flatten(space, running[row]) for row in rows], float)
        rewards = []
        for row, action in zip(rows, model.predict(states).tolist(), strict=True):
            running[row], reward, terminated, truncated, _ = envs[row].step(first + action)
            rewards.append(reward)
            if terminated or truncated:
                del running[row]
        yield rows, states, rewards


def play_in_env(
    name: str,
    model: Model,
    env_id: str,
    seeds: np.ndarray,
    advance: Callable[[int], None] = lambda episodes: None,
) -> GymEpisodes:
    envs = [make_env(env_id) for _ in seeds[:_SIDE_BY_SIDE]]
    returns, steps = np.zeros(len(seeds)), np.zeros(len(seeds), int)
    visited, room, outside = [], _MOST_KEPT_VALUES, 0
    try:
        check_fit(name, model, envs[0])
        with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):  # it is counted
            for first in range(0, len(seeds), _SIDE_BY_SIDE):
                part = slice(first, first + _SIDE_BY_SIDE)
                for rows, states, rewards in _steps(model, envs, seeds[part]):
                    returns[part][rows] += rewards
                    steps[part][rows] += 1
                    outside += int(model.inputs.outside(states).sum())
                    if first < WATCHED_EPISODES and room > 0:
                        visited.append(states)
                        room -= states.size
                advance(len(seeds[part]))
    finally:
        for env in envs:
            env.close()
    return GymEpisodes(returns, steps, np.concatenate(visited), outside)
