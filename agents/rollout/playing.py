"""Playing episodes of the whole task. An episode depends on its seed and its controller alone."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from agents.control.controller import Controller, ControllerLike, sees_sheep, steering_of
from agents.control.sensing import sensed
from agents.rollout.kernel import (
    CompiledController,
    Scratch,
    add_turns,
    compile_controller,
    play_episodes,
)
from shepherd_env import Scenario, State
from shepherd_env.env.flocks import Flocks
from shepherd_env.frames import get_frame
from shepherd_env.kernel.advance import STEP, WAIT
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.state import seen_by

_MOST_KEPT_STEPS = 8_000  # an episode; longer ones are thinned
_MOST_KEPT_POSITIONS = 40_000_000
_SHEEP_PER_JOB, _SHEEP_PER_BATCH = 500, 50_000


class Outcomes(NamedTuple):
    success: np.ndarray
    steps: np.ndarray
    # From the watched episodes, as each dog in turn saw them. It has the sheep and the other dogs
    # only for a controller that `sees_sheep`.
    visited: State
    turns: np.ndarray  # for each episode: the degrees that the dogs turned, and in how many turns

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        success, steps, visits, turns = zip(*parts, strict=True)
        visited = _visited(visits[0], [(each.sheep, each._status) for each in visits])
        return cls(np.concatenate(success), np.concatenate(steps), visited, np.vstack(turns))

    @property
    def mean_turn(self) -> float | None:
        degrees, count = self.turns.sum(axis=0).tolist()
        return degrees / count if count else None


def _visited(like: State, parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> State:
    statuses = np.frombuffer(bytearray().join(part.tobytes() for _, part in parts), STATUS)
    sheep = np.concatenate([np.empty((0, *like.sheep.shape[-2:])), *(part for part, _ in parts)])
    return State(like.scenario, sheep, statuses.reshape(-1, like._status.shape[-1]))


class Records(NamedTuple):
    """What playing fills in, with a row for each episode. `play_episodes` describes them."""

    ends: np.ndarray
    turns: np.ndarray
    kept: np.ndarray
    kept_sheep: np.ndarray
    stride: int

    @classmethod
    def empty(
        cls, scenario: Scenario, episodes: int, watched: int = 0, whole: bool = False
    ) -> "Records":
        """`whole` keeps every animal of the watched states."""
        watched, (sheep, dogs) = min(watched, episodes), (scenario.sheep * whole, scenario.dogs)
        most = min(_MOST_KEPT_STEPS, _MOST_KEPT_POSITIONS / max(watched * (sheep + 9 * dogs), 1))
        stride = math.ceil(scenario.max_steps / (most if whole else _MOST_KEPT_STEPS))
        shape = watched, math.ceil(scenario.max_steps / stride)
        kept = np.empty((*shape, dogs if whole else 1), STATUS), np.empty((*shape, sheep, 2))
        return cls(np.zeros((episodes, dogs), STATUS), np.zeros((episodes, dogs, 4)), *kept, stride)

    def part(self, rows: slice) -> "Records":
        ends, turns, kept, kept_sheep, stride = self
        return Records(ends[rows], turns[rows], kept[rows], kept_sheep[rows], stride)


def compiled_for(controller: ControllerLike, scenario: Scenario) -> CompiledController | None:
    return None if scenario.force else compile_controller(controller)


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
    records = Records.empty(scenario, len(seeds), watched, sees_sheep(controller))
    if compiled := compiled_for(controller, scenario):
        _play_on_threads(compiled._replace(noise=float(noise)), scenario, seeds, records, advance)
    else:
        play_in_python(controller, scenario, seeds, records, advance, noise)
    ends, kept = records.ends[:, 0], State(scenario, records.kept_sheep, records.kept)
    counts = enumerate(-(-ends["step"][: len(kept)] // records.stride))
    visited = _visited(kept, [(kept.sheep[i, :n], kept._status[i, :n]) for i, n in counts])
    turns = records.turns[..., :2].sum(axis=1)
    return Outcomes(ends["arrived"].copy(), ends["step"].copy(), visited, turns)


def play_compiled(
    compiled: CompiledController,
    scenario: Scenario,
    seeds: np.ndarray,
    records: Records,
    cancelled: np.ndarray,
) -> None:
    """On this thread."""
    units, dogs = max(len(circuit.biases) for circuit in compiled.circuits), scenario.dogs
    headings, places = np.zeros((2, dogs, 2))
    animals = np.empty((4, scenario.sheep)), np.zeros(dogs, STATUS), headings, places
    work, index = make_scratch(scenario, 1)
    scratch = Scratch(*animals, np.zeros(6, np.float32), np.zeros(6 + units), work[0], index[0])
    given = make_world(scenario), make_terrain(scenario), compiled, seeds
    play_episodes(*given, *records[:3], records.stride, scratch, cancelled)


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
    noise: float = 0.0,
) -> None:
    size = max(1, _SHEEP_PER_BATCH // scenario.sheep)
    for first in range(0, len(seeds), size):
        part = slice(first, first + size)
        ends, turns, kept, kept_sheep, stride = records.part(part)
        steps = steps_of(controller, scenario, seeds[part], noise)
        for step, (rows, state, _, flocks) in enumerate(steps):
            if step % stride == 0 and (watched := rows < len(kept)).any():
                seen, at = seen_by(state[watched], step // stride), (rows[watched], step // stride)
                kept[at] = seen._status[:, : kept.shape[2]]
                kept_sheep[at] = seen.sheep[:, : kept_sheep.shape[2]]
            ends[rows] = now = flocks.status[rows]
            add_turns(turns, rows, np.stack([now["dog_x"], now["dog_y"]], axis=2) - state.dogs)
            if ended := int((now["arrived"] | (now["step"] >= scenario.max_steps))[:, 0].sum()):
                advance(ended)


def steps_of(
    controller: ControllerLike, scenario: Scenario, seeds: np.ndarray, noise: float = 0.0
) -> Iterator[tuple[np.ndarray, State, np.ndarray, Flocks]]:
    """After each step: the rows that took it, their state before, each dog's heading, the batch."""
    steer = steering_of(controller)
    flocks = Flocks(scenario, get_frame("world"), "whole", len(seeds))
    flocks.start(seeds.tolist())
    orders, headings = np.full(len(seeds), STEP, np.int8), np.zeros((*flocks.status.shape, 2))
    while len(rows := np.flatnonzero(orders == STEP)):
        state = flocks.state(rows)
        state.sheep.flags.writeable = False  # the controller must not rewrite the record
        headings[rows] = chosen = steer(sensed(state, noise)).reshape(len(rows), -1, 2)
        transition = flocks.advance(orders, headings.reshape(-1, 2))
        orders[transition.terminated | transition.truncated] = WAIT
        yield rows, state, chosen, flocks
