"""One episode: what happened and why, enough to draw any step again."""

import dataclasses
from typing import Any

import numpy as np

from agents.control.controller import Controller, ControllerLike, is_planned, steers_along_axes
from agents.control.heuristic import Heuristic
from agents.control.sensing import checked_noise, sensed
from agents.rollout.playing import steps_of
from extraction import InputError
from extraction.models.model import Model
from shepherd_env import Scenario, State, load_scenario
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.errors import whole_number
from shepherd_env.kernel.layout import WHOLE
from shepherd_env.routing import detours
from shepherd_env.scenario import ScenarioLike
from shepherd_env.state import join_states, seen_by

MAX_POSITIONS = 40_000_000  # sheep × max_steps; 16 bytes each


@dataclasses.dataclass(frozen=True, eq=False)
class Episode:
    """One episode, from `record` or `record_in_env`. Step t goes from state t to state t + 1.

    In a team, it is the first dog's, and `team` has every dog's.

    Attributes:
        controller: What played it.
        seed: Its seed.
        states: The flock's true positions, as a batch of steps + 1. None from `record_in_env`.
        headings: The dog's heading, (steps, 2). None from `record_in_env`.
        behaviours: "collect", "drive" or "whole" at each step, by what the dog saw. From
            `record_in_env`, always "whole".
        inputs: What the policy saw, (steps, inputs), with NaN after the last of a behaviour that
            has fewer. None if a flock's was not a `Controller`.
        moves: The action's index at each step; or if it is continuous, floats (steps, outputs).
            Among a dog's vectors, a discrete move is one along the frame's `axes`. None likewise.
        noise: The error in the positions that the dog saw, in metres.
        env: The Gymnasium environment's name. This and the rest are from `record_in_env`.
        rewards: One for each step.
        terminated: Whether the environment ended the episode, and not a limit on its steps.
        pictures: WebP files' contents, by the number of the state that each shows.
        planned: For a flock, whether the planner moved the dog at each step. `moves` then has the
            move that the policy would have made.
        others: The same episode for each other dog, which is the first in its own `states`.

    Examples:
        >>> from agents import Heuristic, record
        >>> episode = record(Heuristic(), "paddock", seed=1)
        >>> len(episode.states) - episode.steps, str(episode.behaviours[-1])
        (1, 'drive')
    """

    controller: ControllerLike | Model
    seed: int
    states: State | Any  # Any stands for None, so that code for flocks need not check
    headings: np.ndarray | Any
    behaviours: np.ndarray
    inputs: np.ndarray | None
    moves: np.ndarray | None
    noise: float = 0.0
    env: str | None = None
    rewards: np.ndarray | None = None
    terminated: bool | None = None
    pictures: dict[int, bytes] = dataclasses.field(default_factory=dict, repr=False)
    planned: np.ndarray | Any = None
    others: tuple["Episode", ...] = dataclasses.field(default=(), repr=False)

    def _flock(self) -> State:
        if self.states is None:
            raise InputError(f"An episode of {self.env} has no flock. See its total_reward.")
        return self.states

    @property
    def scenario(self) -> Scenario:
        """What a flock's controller played."""
        return self._flock().scenario

    @property
    def team(self) -> tuple["Episode", ...]:
        """The episode of each dog in turn."""
        return self, *self.others

    @property
    def steps(self) -> int:
        """Its length."""
        return len(self.behaviours)

    @property
    def success(self) -> bool:
        """Whether it ends with the flock gathered at the target."""
        return bool(self._flock().arrived[-1])

    @property
    def total_reward(self) -> float | None:
        """Its return, added up step by step as `compare_in_env` does. None for a flock."""
        return None if self.rewards is None else float(self.rewards.cumsum()[-1])


def _moves(
    controller: Controller, behaviour: str, seen: State, headings: np.ndarray, planned: np.ndarray
) -> np.ndarray:
    """They are read off the headings, since a stochastic policy would not repeat itself."""
    frame, zeros = controller.frame, np.zeros(len(seen), np.int64)
    every = [frame.headings(seen, behaviour, zeros + move) for move in range(len(frame.moves))]
    along = (np.array(every) * headings).sum(axis=2)
    if controller.moves(behaviour, frame.observe(seen[:1], behaviour)).ndim == 1:
        moves = along.argmax(axis=0)
    elif steers_along_axes(controller.policies[behaviour], frame):
        moves = along[[frame.moves.index(axis) for axis in frame.axes]].T
    else:
        moves = headings
    if planned.any():
        moves[planned] = controller.moves(behaviour, frame.observe(seen[planned], behaviour))
    return moves


def _decisions(controller: ControllerLike, seen: State, headings: np.ndarray) -> dict[str, Any]:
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


def record(
    controller: ControllerLike, scenario: ScenarioLike, seed: int = 0, *, noise: float = 0.0
) -> Episode:
    """Play one episode, and keep every step.

    Args:
        controller: As in `compare`.
        scenario: A name, a TOML file or a `Scenario`.
        seed: The episode's seed, as `compare` lists it and `env.reset` takes it.
        noise: The error in each position that the dog sees, in metres.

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
    noise = checked_noise(noise)
    steps = list(steps_of(controller, scenario, np.array([seed], np.uint64), noise))
    states = join_states([step[1] for step in steps] + [steps[-1][3].state()])
    headings, before = np.concatenate([step[2] for step in steps]), sensed(states[:-1], noise)
    team = []
    for dog, own in enumerate(headings.transpose(1, 0, 2).copy()):
        why = _decisions(controller, seen_by(before, dog), own)
        team.append(Episode(controller, seed, seen_by(states, dog), own, noise=noise, **why))
    return dataclasses.replace(team[0], others=tuple(team[1:]))
