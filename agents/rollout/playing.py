"""Playing episodes of the whole task. An episode depends on its seed and its controller alone."""

import dataclasses
import math
import mmap
import numbers
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from agents.control.controller import Controller, check_scale, sees_sheep
from agents.control.steering import ControllerLike, Helm
from agents.rollout.failures import failure_of
from agents.rollout.kernel import (
    CompiledController,
    Film,
    Scratch,
    add_turns,
    compile_controller,
    play_episodes,
)
from agents.rollout.trace import empty_traces, moments_of, trace_stride
from extraction import InputError
from shepherd_env import Scenario, State
from shepherd_env.env.flocks import Flocks
from shepherd_env.frames import get_frame
from shepherd_env.kernel.advance import STEP, WAIT
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.scenario.obstacles import MAX_LENGTH
from shepherd_env.state import join_states, seen_by

_MOST_KEPT_STEPS = 8_000  # an episode; longer ones are thinned
_MOST_KEPT_POSITIONS = 40_000_000
_SHEEP_PER_JOB, _SHEEP_PER_BATCH, _DOGS_PER_BATCH = 500, 50_000, 2_500
_NO_FILM = Film(np.empty((0, 1, 2)), np.empty((0, 1), STATUS), np.empty((0, 1, 2)))


class Outcomes(NamedTuple):
    success: np.ndarray
    steps: np.ndarray
    # From the watched episodes, as each dog in turn saw them. It has the sheep and the other dogs
    # only for a controller that `sees_sheep`.
    visited: State
    turns: np.ndarray  # for each episode: the degrees that the dogs turned, and in how many turns
    failures: np.ndarray  # each episode's kind of failure, or "". Empty unless they were diagnosed

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        success, steps, visits, turns, failures = zip(*parts, strict=True)
        visited = _visited(visits[0], [(each.sheep, each._status) for each in visits])
        ends = np.concatenate(success), np.concatenate(steps)
        return cls(*ends, visited, np.vstack(turns), np.concatenate(failures))

    @property
    def mean_turn(self) -> float | None:
        degrees, count = self.turns.sum(axis=0).tolist()
        return degrees / count if count else None


def _visited(like: State, parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> State:
    statuses = np.frombuffer(bytearray().join(part.tobytes() for _, part in parts), STATUS)
    sheep = np.concatenate([np.empty((0, *like.sheep.shape[-2:])), *(part for part, _ in parts)])
    return State(like.scenario, sheep, statuses.reshape(-1, like._status.shape[-1]))


def _seldom_filled(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """NumPy would ask for huge pages, each of which is cleared for the sake of a few rows."""
    if not (size := math.prod(shape) * dtype.itemsize):
        return np.empty(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(shape)


class Records(NamedTuple):
    """What playing fills in, with a row for each episode. `play_episodes` describes them."""

    ends: np.ndarray
    turns: np.ndarray
    kept: np.ndarray
    kept_sheep: np.ndarray
    failures: np.ndarray
    stride: int

    @classmethod
    def empty(
        cls,
        scenario: Scenario,
        episodes: int,
        watched: int = 0,
        whole: bool = False,
        diagnosed: bool = False,
    ) -> "Records":
        """`whole` keeps every animal of the watched states."""
        watched, (sheep, dogs) = min(watched, episodes), (scenario.sheep * whole, scenario.dogs)
        most = min(_MOST_KEPT_STEPS, _MOST_KEPT_POSITIONS / max(watched * (sheep + 9 * dogs), 1))
        stride = math.ceil(scenario.max_steps / (most if whole else _MOST_KEPT_STEPS))
        shape = watched, math.ceil(scenario.max_steps / stride)
        kept = _seldom_filled((*shape, dogs if whole else 1), STATUS), np.empty((*shape, sheep, 2))
        ends, turns = np.zeros((episodes, dogs), STATUS), np.zeros((episodes, dogs, 4))
        return cls(ends, turns, *kept, np.full(episodes * diagnosed, "", "U16"), stride)

    def part(self, rows: slice) -> "Records":
        return Records._make([*(array[rows] for array in self[:-1]), self.stride])

    def diagnose(self, scenario: Scenario, traces: np.ndarray) -> None:
        for row in np.flatnonzero(self.ends["step"][: len(traces), 0] == scenario.max_steps):
            if not self.ends["arrived"][row, 0]:
                stride = trace_stride(scenario.max_steps)
                self.failures[row] = failure_of(scenario, traces[row], stride).kind


def compiled_for(controller: ControllerLike, scenario: Scenario) -> CompiledController | None:
    return None if scenario.force else compile_controller(controller)


def play(
    controller: ControllerLike,
    scenario: Scenario,
    seeds: np.ndarray,
    watched: int = 0,
    advance: Callable[[int], None] = lambda episodes: None,
    diagnosed: bool = False,
    turning: bool = True,
) -> Outcomes:
    """Play one episode a seed, and keep the true states of the first `watched`."""
    check_scale(controller, scenario)
    if isinstance(controller, Controller):
        controller.warn_if_outside(scenario)
    records = Records.empty(scenario, len(seeds), watched, sees_sheep(controller), diagnosed)
    if compiled := compiled_for(controller, scenario):
        wanted = records if turning else records._replace(turns=records.turns[:0])
        _play_on_threads(compiled, scenario, seeds, wanted, advance)
    else:
        play_in_python(controller, scenario, seeds, records, advance)
    ends, kept = records.ends[:, 0], State(scenario, records.kept_sheep, records.kept)
    counts = enumerate(-(-ends["step"][: len(kept)] // records.stride))
    visited = _visited(kept, [(kept.sheep[i, :n], kept._status[i, :n]) for i, n in counts])
    turns = records.turns[..., :2].sum(axis=1)
    return Outcomes(ends["arrived"].copy(), ends["step"].copy(), visited, turns, records.failures)


def play_compiled(
    compiled: CompiledController,
    scenario: Scenario,
    seeds: np.ndarray,
    records: Records,
    cancelled: np.ndarray,
    film: Film = _NO_FILM,
) -> None:
    """On this thread."""
    units, dogs = max(len(circuit.biases) for circuit in compiled.circuits), scenario.dogs
    headings, places = np.zeros((2, dogs, 2))
    seen = np.zeros((scenario.delay + 1, dogs), STATUS)
    animals = np.empty((4, scenario.sheep)), seen, headings, places
    work, index = make_scratch(scenario, 1)
    scratch = Scratch(*animals, np.zeros(6, np.float32), np.zeros(6 + units), work[0], index[0])
    given = make_world(scenario), make_terrain(scenario), compiled, seeds
    traced = empty_traces(scenario, len(records.failures)), trace_stride(scenario.max_steps)
    play_episodes(*given, *records[:3], records.stride, *traced, film, scratch, cancelled)
    records.diagnose(scenario, traced[0])


def _play_on_threads(
    compiled: CompiledController,
    scenario: Scenario,
    seeds: np.ndarray,
    records: Records,
    advance: Callable[[int], None],
) -> None:
    size, cancelled = max(1, _SHEEP_PER_JOB // scenario.sheep), np.zeros(1, bool)

    def job(first: int) -> int:
        part = slice(first, first + size)
        play_compiled(compiled, scenario, seeds[part], records.part(part), cancelled)
        return len(seeds[part])

    job(len(seeds))  # no episodes: compiles in this thread, where Ctrl-C is heard
    pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
    try:
        for episodes in pool.map(job, range(0, len(seeds), size)):
            advance(episodes)
    finally:
        cancelled[0] = True
        pool.shutdown(cancel_futures=True)


def play_in_python(
    controller: ControllerLike,
    scenario: Scenario,
    seeds: np.ndarray,
    records: Records,
    advance: Callable[[int], None] = lambda episodes: None,
) -> None:
    size = max(1, min(_SHEEP_PER_BATCH // scenario.sheep, _DOGS_PER_BATCH // scenario.dogs))
    every = trace_stride(scenario.max_steps)
    for first in range(0, len(seeds), size):
        part = slice(first, first + size)
        ends, turns, kept, kept_sheep, failures, stride = records.part(part)
        traces = empty_traces(scenario, len(failures))
        steps = steps_of(controller, scenario, seeds[part])
        for step, (rows, state, headings, flocks) in enumerate(steps):
            if len(traces) and step % every == 0:
                traces[rows, step // every] = moments_of(state, headings)
            if step % stride == 0 and (watched := rows < len(kept)).any():
                seen, at = seen_by(state[watched], step // stride), (rows[watched], step // stride)
                kept[at] = seen._status[:, : kept.shape[2]]
                kept_sheep[at] = seen.sheep[:, : kept_sheep.shape[2]]
            ends[rows] = now = flocks.status[rows]
            add_turns(turns, rows, np.stack([now["dog_x"], now["dog_y"]], axis=2) - state.dogs)
            if ended := int((now["arrived"] | (now["step"] >= scenario.max_steps))[:, 0].sum()):
                advance(ended)
        records.part(part).diagnose(scenario, traces)


def filmed(controller: ControllerLike, scenario: Scenario, seed: int) -> tuple[State, np.ndarray]:
    """One episode's states, and the headings between them."""
    seeds, compiled = np.array([seed], np.uint64), compiled_for(controller, scenario)
    # A law is left to Python, whose sums and tanh an export repeats to the bit.
    if compiled is None or compiled.steering.any() or scenario.sheep > _SHEEP_PER_JOB:
        _, states, headings, flocks = zip(*steps_of(controller, scenario, seeds), strict=True)
        return join_states([*states, flocks[-1].state()]), np.concatenate(headings)
    rows, dogs, records = scenario.max_steps + 1, scenario.dogs, Records.empty(scenario, 1)
    sheep, teams = np.empty((rows, scenario.sheep, 2)), np.empty((rows, dogs), STATUS)
    film = Film(sheep, teams, np.empty((rows, dogs, 2)))
    play_compiled(compiled, scenario, seeds, records, np.zeros(1, bool), film)
    sheep, teams, headings = (x[: records.ends["step"][0, 0] + 1].copy() for x in film)
    return State(scenario, sheep, teams), headings[1:]


def steps_of(
    controller: ControllerLike, scenario: Scenario, seeds: np.ndarray
) -> Iterator[tuple[np.ndarray, State, np.ndarray, Flocks]]:
    """After each step: the rows that took it, their state before, each dog's heading, the batch."""
    steer = Helm(controller)
    flocks = Flocks(scenario, get_frame("world"), "whole", len(seeds))
    flocks.start(seeds.tolist())
    orders, headings = np.full(len(seeds), STEP, np.int8), np.zeros((*flocks.status.shape, 2))
    while len(rows := np.flatnonzero(orders == STEP)):
        state = flocks.state(rows)
        headings[rows] = chosen = steer(flocks.seen(rows) if flocks.sightings else state, rows)
        transition = flocks.advance(orders, headings.reshape(-1, 2))
        orders[transition.terminated | transition.truncated] = WAIT
        yield rows, state, chosen, flocks


def with_noise(scenario: Scenario, noise: float) -> Scenario:
    """What is played, given an argument `noise`, whose 0 leaves the scenario's."""
    is_number = isinstance(noise, numbers.Real) and not isinstance(noise, bool)
    if not (is_number and 0 <= noise <= MAX_LENGTH):
        raise InputError(f"noise must be from 0 to {MAX_LENGTH:,} metres, not {noise!r}.")
    return dataclasses.replace(scenario, noise=noise) if noise else scenario
