"""One episode: what happened and why, enough to draw any step again."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from agents.control.steering import ControllerLike
from agents.rollout.episode_file import log_lines, write_episode
from extraction import InputError
from extraction.files.writing import PathLike, write_parts
from extraction.models.model import Model
from shepherd_env import Scenario, State

AGREEING_DEGREES = 45
SUFFIXES = (".npz", ".csv")


@dataclasses.dataclass(frozen=True, eq=False)
class Episode:
    """One episode, from `record`, `record_in_env`, `load_episode` or `shadow`.

    Step t goes from state t to state t + 1. In a team, it is the first dog's, and `team` has all.

    Attributes:
        controller: What played it, or shadows it. None for a log, or from a file that could not
            hold its code.
        seed: Its seed.
        states: The flock's true positions, as a batch of steps + 1. None from `record_in_env`.
        headings: Where the controller sent the dog, (steps, 2). None from `record_in_env`.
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
        logged: None if the controller moved the dog. Otherwise `headings` and `moves` are what it
            would have done, and this is false at each step whose move was filled in.
        notes: How a log was read, with all that was filled or dropped.

    Examples:
        >>> from agents import Heuristic, record
        >>> episode = record(Heuristic(), "paddock", seed=1)
        >>> len(episode.states) - episode.steps, str(episode.behaviours[-1])
        (1, 'drive')
    """

    controller: ControllerLike | Model | Any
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
    logged: np.ndarray | None = dataclasses.field(default=None, repr=False)
    notes: tuple[str, ...] = ()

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
        """Whether it ends with the flock gathered at the target. A log may run on after that."""
        arrived = self._flock().arrived
        return bool(arrived[-1] if self.logged is None else arrived.any())

    @property
    def total_reward(self) -> float | None:
        """Its return, added up step by step as `compare_in_env` does. None for a flock."""
        return None if self.rewards is None else float(self.rewards.cumsum()[-1])

    @property
    def departures(self) -> np.ndarray:
        """Degrees from each heading to the dog's move, anticlockwise. NaN where it made none."""
        made, sent = np.diff(self._flock().dog, axis=0) @ (1, 1j), self.headings @ (1, 1j)
        degrees = np.where(sent == 0, 180, np.angle(made * sent.conjugate(), deg=True))
        return np.where(
            (made != 0) & (True if self.logged is None else self.logged), degrees, np.nan
        )

    @property
    def agreement(self) -> float | None:
        """The share of the dogs' moves within 45° of the controller's. None without either."""
        degrees = np.concatenate([each.departures for each in self.team])
        if np.isnan(degrees).all() or (self.controller is None and self.logged is not None):
            return None
        return float((abs(degrees[~np.isnan(degrees)]) <= AGREEING_DEGREES + 1e-9).mean())

    def save(self, path: PathLike) -> None:
        """Write a file that `load_episode` reads.

        Args:
            path: `.npz` keeps it all, with the controller unless that has your own code. `.csv`
                keeps a flock's positions, as a log. A file there is replaced.
        """
        check_episode_suffix(path := Path(path), herding=not self.env)
        if not self.env and len(self.team) != self.scenario.dogs:
            raise InputError("This is one dog's part of an episode. Save the whole.")
        if path.suffix.lower() == ".csv":
            write_parts(path, log_lines(self.states))
        else:
            write_episode(self, path)


def check_episode_suffix(path: Path, herding: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: an episode is saved as .npz or .csv. Change the suffix.")
    if path.suffix.lower() == ".csv" and not herding:
        raise InputError(f"{path}: a log holds the positions of a flock. Save this one as .npz.")
