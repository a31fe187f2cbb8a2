"""One episode: what happened and why, enough to draw any step again."""

import dataclasses

import numpy as np

from agents.control.controller import Controller, ControllerLike
from agents.control.sensing import checked_noise, sensed
from agents.rollout.playing import steps_of
from extraction import InputError
from shepherd_env import Scenario, State, load_scenario
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.errors import whole_number
from shepherd_env.scenario import ScenarioLike
from shepherd_env.state import join_states

MAX_POSITIONS = 40_000_000  # sheep × max_steps; 16 bytes each


@dataclasses.dataclass(frozen=True, eq=False)
class Episode:
    """One episode from `record`. Step t goes from `states[t]` to `states[t + 1]`.

    Attributes:
        controller: What played it.
        seed: Its seed.
        states: The true positions, as a batch of steps + 1.
        headings: The dog's heading, (steps, 2).
        behaviours: "collect", "drive" or "whole" at each step, by what the dog saw.
        inputs: What the policy saw, (steps, inputs). None unless it is a `Controller`.
        moves: The move's index at each step. None likewise.
        noise: The error in the positions that the dog saw, in metres.

    Examples:
        >>> from agents import Heuristic, record
        >>> episode = record(Heuristic(), "paddock", seed=1)
        >>> len(episode.states) - episode.steps, str(episode.behaviours[-1])
        (1, 'drive')
    """

    controller: ControllerLike
    seed: int
    states: State
    headings: np.ndarray
    behaviours: np.ndarray
    inputs: np.ndarray | None
    moves: np.ndarray | None
    noise: float = 0.0

    @property
    def scenario(self) -> Scenario:
        """What was played."""
        return self.states.scenario

    @property
    def steps(self) -> int:
        """Its length."""
        return len(self.headings)

    @property
    def success(self) -> bool:
        """Whether it ends with the flock gathered at the target."""
        return bool(self.states.arrived[-1])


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
    behaviours = np.where(before.gathered, "drive", "collect")
    if not isinstance(controller, Controller):
        return Episode(controller, seed, states, headings, behaviours, None, None, noise)
    frame, first = controller.frame, next(iter(controller.policies))
    inputs = np.empty((len(before), len(frame.inputs[first])), np.float32)
    moves = np.empty(len(before), np.int64)
    for behaviour, rows in controller.split(before):
        part = before[rows]
        behaviours[rows], inputs[rows] = behaviour, frame.observe(part, behaviour)
        # Read the move off the heading: a stochastic policy would not repeat itself.
        every = [frame.headings(part, behaviour, 0 * rows + m) for m in range(len(frame.moves))]
        moves[rows] = (np.array(every) * headings[rows]).sum(axis=2).argmax(axis=0)
    return Episode(controller, seed, states, headings, behaviours, inputs, moves, noise)
