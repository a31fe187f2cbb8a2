"""Making an `Episode` of a flock: by playing it, or by asking a controller about its states."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.control.controller import Controller, check_scale, is_planned, steers_along_axes
from agents.control.heuristic import Heuristic
from agents.control.steering import ControllerLike, Helm
from agents.rollout.episode import Episode
from agents.rollout.playing import filmed, with_noise
from extraction import InputError
from shepherd_env import State, load_scenario
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.errors import whole_number
from shepherd_env.kernel.layout import WHOLE
from shepherd_env.routing import detours
from shepherd_env.scenario import ScenarioLike
from shepherd_env.sensing import sensed
from shepherd_env.state import seen_by

MAX_POSITIONS = 40_000_000  # sheep × max_steps; 16 bytes each
_BATCH_STEPS = 5_000


def _moves(
    controller: Controller, behaviour: str, seen: State, headings: np.ndarray, planned: np.ndarray
) -> np.ndarray:
    """They are read off the headings, since a stochastic policy would not repeat itself."""
    frame, zeros = controller.frame, np.zeros(len(seen), np.int64)
    every = [frame.headings(seen, behaviour, zeros + move) for move in range(len(frame.moves))]
    along = (np.array(every) * headings).sum(axis=2)
    if controller.moves(behaviour, frame.observe(seen, behaviour)).ndim == 1:
        moves = along.argmax(axis=0)
    elif steers_along_axes(controller.policies[behaviour], frame):
        moves = along[[frame.moves.index(axis) for axis in frame.axes]].T
    else:
        moves = headings
    if planned.any():
        moves[planned] = controller.moves(behaviour, frame.observe(seen[planned], behaviour))
    return moves


def _decisions(
    controller: ControllerLike | None, seen: State, headings: np.ndarray
) -> dict[str, Any]:
    """The fields of an `Episode` that say why the first dog took these headings."""
    behaviours, planned = np.where(seen.driving, "drive", "collect"), np.zeros(len(seen), bool)
    if not isinstance(controller, Controller):
        if isinstance(controller, Heuristic) and controller.routed:
            planned[:] = detours(seen, WHOLE).any(axis=1)
        return {"behaviours": behaviours, "inputs": None, "moves": None, "planned": planned}
    frame, taken = controller.frame, []
    width = max(len(frame.inputs[behaviour]) for behaviour in controller.policies)
    inputs = np.full((len(seen), width), np.nan, np.float32)
    for behaviour, rows in controller.split(seen):
        part = seen[rows]
        behaviours[rows], planned[rows] = behaviour, is_planned(controller, part, behaviour)
        inputs[rows, : len(frame.inputs[behaviour])] = frame.observe(part, behaviour)
        taken.append((rows, _moves(controller, behaviour, part, headings[rows], planned[rows])))
    vectors = any(own.ndim == 2 for _, own in taken)
    moves = np.empty((len(seen), 2)) if vectors else np.empty(len(seen), np.int64)
    for rows, own in taken:
        moves[rows] = frame.move_vectors[own] if own.ndim < moves.ndim else own
    return {"behaviours": behaviours, "inputs": inputs, "moves": moves, "planned": planned}


def joined(team: list[Episode]) -> Episode:
    return dataclasses.replace(team[0], others=tuple(team[1:]))


def episode_of(
    controller: ControllerLike | None,
    states: State,
    headings: np.ndarray,
    logged: np.ndarray | None = None,
    notes: tuple[str, ...] = (),
) -> Episode:
    """`headings` and `logged` have an entry for each step and dog."""
    before, team = sensed(states[:-1]), []
    for dog, own in enumerate(headings.transpose(1, 0, 2).copy()):
        why = _decisions(controller, seen_by(before, dog), own)
        why |= {"noise": states.scenario.noise, "notes": notes}
        why["logged"] = None if logged is None else logged[:, dog]
        team.append(Episode(controller, int(states.seed[0]), seen_by(states, dog), own, **why))
    return joined(team)


def record(
    controller: ControllerLike, scenario: ScenarioLike, seed: int = 0, *, noise: float = 0.0
) -> Episode:
    """Play one episode, and keep every step.

    Args:
        controller: As in `compare`.
        scenario: A name, a TOML file or a `Scenario`.
        seed: The episode's seed, as `compare` lists it and `env.reset` takes it.
        noise: The error in each position that the dog sees, in metres. 0 is the scenario's.

    Returns:
        The episode, which `experiments.replay.save_replay` can draw.

    Examples:
        >>> from agents import load_run, record
        >>> episode = record(load_run("open").controller("small"), "open", seed=3)
        >>> episode.success, episode.inputs.shape == (episode.steps, 4)
        (True, True)
    """
    scenario, seed = load_scenario(scenario), whole_number("seed", seed, 0, MAX_SEED)
    if scenario.sheep * scenario.max_steps > MAX_POSITIONS:
        raise InputError(
            f"A recording holds at most {MAX_POSITIONS:,} positions. "
            f"With {scenario.sheep:,} sheep, set max_steps to {MAX_POSITIONS // scenario.sheep:,}."
        )
    check_scale(controller, world := with_noise(scenario, noise))
    return episode_of(controller, *filmed(controller, world, seed))


def _asked(
    controller: ControllerLike, seen: State, progress: Callable[[int, int], None] | None
) -> np.ndarray:
    """Its headings in one episode's states. The user's code gets them in turn, as in play."""
    size = _BATCH_STEPS if isinstance(controller, Controller | Heuristic) else 1
    size = 1 if hasattr(controller, "new_memory") else size
    helm, parts = Helm(controller), []
    for first in range(0, len(seen), size):
        parts.append(helm(part := seen[first : first + size], np.arange(len(part))))
        if progress:
            progress(first + len(part), len(seen))
    return np.concatenate(parts)


def shadow(
    controller: ControllerLike,
    episode: Episode,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> Episode:
    """Ask what a controller would have done at each step of a flock's episode.

    Args:
        controller: As in `compare`. It sees the states under the scenario's delay and noise.
        episode: From `load_episode` or `record`.
        progress: Called with the steps done and the total.

    Returns:
        The same states, with the controller's decisions and their `agreement` with the dog's moves.

    Examples:
        >>> from agents import Heuristic, load_run, record, shadow
        >>> episode = record(load_run("open").controller("smooth"), "open", seed=1)
        >>> shadow(episode.controller, episode).agreement
        1.0
        >>> shadow(Heuristic(), episode).agreement < 1
        True
    """
    if not isinstance(episode, Episode):
        raise InputError("Give a controller and then an episode, as in shadow(rules, episode).")
    check_scale(controller, episode.scenario)
    headings = _asked(controller, sensed(episode.states[:-1]), progress)
    if episode.logged is not None:
        logged = np.column_stack([np.asarray(each.logged) for each in episode.team])
        return episode_of(controller, episode.states, headings, logged, episode.notes)
    played = np.stack([each.headings for each in episode.team], axis=1)
    if np.allclose(headings, played, rtol=1e-9, atol=1e-12):
        return episode_of(controller, episode.states, played)
    return episode_of(controller, episode.states, headings, np.ones(played.shape[:2], bool))
