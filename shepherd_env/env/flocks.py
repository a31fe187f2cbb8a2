"""A batch of flocks in motion: the one owner of the kernel's arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shepherd_env.errors import SettingError, whole_number
from shepherd_env.frames import BEHAVIOUR_CODES, Frame
from shepherd_env.kernel.advance import advance, most_threads, start_batch
from shepherd_env.kernel.frames import heading_batch, turn_batch
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.scenario import Scenario
from shepherd_env.state import State

MAX_BATCH_SHEEP = 10_000_000
MAX_SEED = 2**64 - 1


class Transition(NamedTuple):
    inputs: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Flocks:
    """`count` independent flocks, each at work on `behaviour`: collect, drive or whole."""

    def __init__(self, scenario: Scenario, frame: Frame, behaviour: str, count: int) -> None:
        if count * scenario.sheep > MAX_BATCH_SHEEP:
            raise SettingError(
                f"{count:,} flocks of {scenario.sheep:,} are over the limit of "
                f"{MAX_BATCH_SHEEP:,} sheep in a batch. Use fewer environments."
            )
        self.scenario, self.frame, self.behaviour, self.count = scenario, frame, behaviour, count
        self.world = make_world(scenario)
        self.sheep = np.zeros((count, 4, scenario.sheep))
        self.status = np.zeros(count, STATUS)
        self._before = self.status.copy()
        self._codes = frame.code, BEHAVIOUR_CODES[behaviour]
        self._scratch = make_scratch(scenario, most_threads(count, scenario.sheep))

    def start(self, seeds: Sequence[int], rows: Sequence[int] | None = None) -> None:
        """Begin the episodes that `seeds` name, in `rows` or in all of them."""
        keys = np.array([whole_number("seed", seed, 0, MAX_SEED) for seed in seeds], np.uint64)
        chosen = slice(None) if rows is None else list(rows)
        sheep, status = self.sheep[chosen], self.status[chosen]
        if len(keys) != len(status):
            raise SettingError(f"Expected {len(status)} seeds, one a flock, but got {len(keys)}.")
        start_batch(self.world, self._codes[1], keys, sheep, status)
        self.sheep[chosen], self.status[chosen] = sheep, status

    def redraw(self, rows: Sequence[int], rng: np.random.Generator) -> None:
        """Let `rng` pick what follows the episodes in `rows`, which are about to restart."""
        self.status["seed"][rows] = rng.integers(2**63, size=len(rows))

    def headings(self, moves: np.ndarray) -> np.ndarray:
        """What each flock's move, already checked, means in its present state."""
        headings = np.empty((self.count, 2))
        heading_batch(self.world, *self._codes, self.status, moves, headings)
        return headings

    def turn_to_field(self, vectors: np.ndarray) -> None:
        """From along the frame's axes to (east, north), in place."""
        turn_batch(self.world, *self._codes, self.status, vectors)

    def advance(self, orders: np.ndarray, headings: np.ndarray) -> Transition:
        """Give each flock its order (int8: STEP, RESTART or WAIT). The results are new arrays."""
        inputs = np.empty((self.count, len(self.frame.inputs[self.behaviour])), np.float32)
        rewards, ends = np.empty(self.count), np.empty((2, self.count), bool)
        given = self.world, *self._codes, self.sheep, self.status, orders, headings
        advance(self.count, (*given, self._before, inputs, rewards, ends), *self._scratch)
        return Transition(inputs, rewards, ends[0], ends[1])

    def state(self, rows: slice | np.ndarray = slice(None)) -> State:
        """A copy of the present state."""
        sheep = self.sheep[rows, :2].transpose(0, 2, 1).copy()
        return State(self.scenario, sheep, self.status[rows].copy())
