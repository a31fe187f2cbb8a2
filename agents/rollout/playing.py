"""Playing episodes of the whole task. An episode depends on its seed and its controller alone."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from agents.control.controller import Controller, ControllerLike, steering_of
from agents.control.sensing import sensed
from agents.rollout.kernel import CompiledController, add_turns, compile_controller, play_episodes
from shepherd_env import Scenario, State
from shepherd_env.env.flocks import Flocks
from shepherd_env.frames import get_frame
from shepherd_env.kernel.advance import STEP, WAIT
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world

_MOST_KEPT_STEPS = 8_000  # an episode; longer ones are thinned
_SHEEP_PER_JOB, _SHEEP_PER_BATCH = 500, 50_000


class Outcomes(NamedTuple):
    success: np.ndarray
    steps: np.ndarray
    visited: State  # from the watched episodes, without the sheep's positions
    turns: np.ndarray  # for each episode: the degrees that the dog turned, and in how many turns

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        success, steps, visits, turns = zip(*parts, strict=True)
        visited = _visited(visits[0].scenario, [each._status for each in visits])
        return cls(np.concatenate(success), np.concatenate(steps), visited, np.vstack(turns))

    @property
    def mean_turn(self) -> float | None:
        degrees, count = self.turns.sum(axis=0).tolist()
        return degrees / count if count else None


def _visited(scenario: Scenario, rows: Sequence[np.ndarray]) -> State:
    statuses = np.frombuffer(bytearray().join(row.tobytes() for row in rows), STATUS)
    return State(scenario, np.empty((len(statuses), 0, 2)), statuses)


def play(
    controller: ControllerLike,
    scenario: Scenario,
    seeds: np.ndarray,
    watched: int = 0,
    advance: Callable[[int], None] = lambda episodes: None,
    noise: float = 0.0,
) -> Outcomes:
    """Play one episode a seed, and keep the true states of the first `watched`."""
    if isinstance(controller, Controller):
        controller.warn_if_outside(scenario)
    stride = math.ceil(scenario.max_steps / _MOST_KEPT_STEPS)
    ends, turns = np.zeros(len(seeds), STATUS), np.zeros((len(seeds), 4))
    kept = np.empty((min(watched, len(seeds)), math.ceil(scenario.max_steps / stride)), STATUS)
    if compiled := compile_controller(controller):
        _play_compiled(
            compiled._replace(noise=float(noise)),
            scenario,
            seeds,
            ends,
            turns,
            kept,
            stride,
            advance,
        )
    else:
        _play_in_python(controller, scenario, seeds, ends, turns, kept, stride, advance, noise)
    rows = [
        row[: math.ceil(steps / stride)] for row, steps in zip(kept, ends["step"], strict=False)
    ]
    return Outcomes(
        ends["arrived"].copy(), ends["step"].copy(), _visited(scenario, rows), turns[:, :2]
    )


def _play_compiled(
    compiled: CompiledController,
    scenario: Scenario,
    seeds: np.ndarray,
    ends: np.ndarray,
    turns: np.ndarray,
    kept: np.ndarray,
    stride: int,
    advance: Callable[[int], None],
) -> None:
    size, cancelled = max(1, _SHEEP_PER_JOB // scenario.sheep), np.zeros(1, bool)
    units = max(len(circuit.biases) for circuit in compiled.circuits)

    def job(first: int) -> int:
        part, (work, index) = slice(first, first + size), make_scratch(scenario, 1)
        scratch = np.empty((4, scenario.sheep)), np.zeros(6, np.float32), np.zeros(6 + units)
        given = make_world(scenario), compiled, seeds[part], ends[part], turns[part]
        play_episodes(*given, kept[part], stride, *scratch, work[0], index[0], cancelled)
        return len(seeds[part])

    job(len(seeds))  # no episodes: compiles in this thread, where Ctrl-C is heard
    pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
    try:
        for episodes in pool.map(job, range(0, len(seeds), size)):
            advance(episodes)
    finally:
        cancelled[0] = True
        pool.shutdown(cancel_futures=True)


def _play_in_python(
    controller: ControllerLike,
    scenario: Scenario,
    seeds: np.ndarray,
    ends: np.ndarray,
    turns: np.ndarray,
    kept: np.ndarray,
    stride: int,
    advance: Callable[[int], None],
    noise: float,
) -> None:
    size = max(1, _SHEEP_PER_BATCH // scenario.sheep)
    for first in range(0, len(seeds), size):
        part = slice(first, first + size)
        for step, (rows, state, _, flocks) in enumerate(
            steps_of(controller, scenario, seeds[part], noise)
        ):
            if step % stride == 0:
                watched = first + rows < len(kept)
                kept[first + rows[watched], step // stride] = state._status[watched]
            now = flocks.status[rows]
            ends[first + rows] = now
            add_turns(
                turns, first + rows, np.column_stack([now["dog_x"], now["dog_y"]]) - state.dog
            )
            if ended := int((now["arrived"] | (now["step"] >= scenario.max_steps)).sum()):
                advance(ended)


def steps_of(
    controller: ControllerLike, scenario: Scenario, seeds: np.ndarray, noise: float = 0.0
) -> Iterator[tuple[np.ndarray, State, np.ndarray, Flocks]]:
    """After each step: the rows that took it, their state before, their headings, and the batch."""
    steer = steering_of(controller)
    flocks = Flocks(scenario, get_frame("world"), "whole", len(seeds))
    flocks.start(seeds.tolist())
    orders, headings = np.full(len(seeds), STEP, np.int8), np.zeros((len(seeds), 2))
    while len(rows := np.flatnonzero(orders == STEP)):
        state = flocks.state(rows)
        state.sheep.flags.writeable = False  # the controller must not rewrite the record
        headings[rows] = chosen = steer(sensed(state, noise))
        transition = flocks.advance(orders, headings)
        orders[transition.terminated | transition.truncated] = WAIT
        yield rows, state, chosen, flocks
