"""A batch of flocks in motion: the one owner of the kernel's arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from shepherd_env.errors import SettingError, whole_number
from shepherd_env.frames import BEHAVIOUR_CODES, Frame
from shepherd_env.frames.frame import KERNEL_INPUTS
from shepherd_env.kernel.advance import STEP, advance, most_threads, start_batch
from shepherd_env.kernel.frames import heading_batch, observe_batch, turn_batch
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.kernel.points import detour_batch
from shepherd_env.kernel.routes import is_open
from shepherd_env.kernel.survey import survey_batch
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.routing import has_walls
from shepherd_env.scenario import Scenario
from shepherd_env.sensing import Sightings, sees_truly
from shepherd_env.state import State, checked_points

MAX_BATCH_SHEEP = 10_000_000
MAX_SEED = 2**64 - 1
PLACES = ("sheep", "dogs")  # the options of a reset


class Transition(NamedTuple):
    inputs: np.ndarray  # a row for each dog of each flock
    rewards: np.ndarray  # likewise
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
        if count * scenario.sheep * scenario.delay > MAX_BATCH_SHEEP:
            raise SettingError(
                f"{count:,} flocks of {scenario.sheep:,} with a delay of {scenario.delay} are over "
                f"the limit of {MAX_BATCH_SHEEP:,} delayed positions. Use fewer environments."
            )
        self.scenario, self.frame, self.behaviour, self.count = scenario, frame, behaviour, count
        self.world, self.terrain = make_world(scenario), make_terrain(scenario)
        self.sheep = np.zeros((count, 4, scenario.sheep))
        self.status = np.zeros((count, scenario.dogs), STATUS)
        self._before = self.status.copy()
        self._forces = np.zeros((count if scenario.force else 0, scenario.sheep, 2))
        self._codes = frame.code, BEHAVIOUR_CODES[behaviour]
        self._scratch = make_scratch(scenario, most_threads(count, scenario.sheep))
        slots = scenario.delay + 1
        self.sightings = None if sees_truly(scenario) else Sightings(scenario, count, slots)

    def _look(self) -> None:
        if self.sightings:
            self.sightings.take(self.sheep, self.status)

    def _seen_statuses(self) -> np.ndarray:
        return (self.seen()._status if self.sightings else self.status).ravel()

    def start(self, seeds: Sequence[int], rows: Sequence[int] | None = None) -> None:
        """Begin the episodes that `seeds` name, in `rows` or in all of them."""
        keys = np.array([whole_number("seed", seed, 0, MAX_SEED) for seed in seeds], np.uint64)
        chosen = slice(None) if rows is None else list(rows)
        sheep, status = self.sheep[chosen], self.status[chosen]
        if len(keys) != len(status):
            raise SettingError(f"Expected {len(status)} seeds, one a flock, but got {len(keys)}.")
        given = self.world, self.terrain, self._codes[1], keys
        start_batch(*given, sheep, status, self._scratch[0][0])
        self.sheep[chosen], self.status[chosen] = sheep, status
        self._look()

    def checked_places(self, options: Mapping[str, Any] | None) -> dict[str, np.ndarray]:
        """The positions in a reset's options: one set for all the flocks, or one for each."""
        places = {}
        for name in (x for x in PLACES if x in (options or ())):
            given, shape = (options or {})[name], (getattr(self.scenario, name), 2)
            each = np.array(given, object).ndim == 3
            points = checked_points(name, given, (self.count, *shape) if each else shape)
            for x, y in points.reshape(-1, 2).tolist():
                self._check_place(name, x, y)
            places[name] = np.broadcast_to(points, (self.count, *shape))
        return places

    def _check_place(self, name: str, x: float, y: float) -> None:
        scenario, subject = self.scenario, f"One of the {name}, at ({x:g}, {y:g}),"
        if scenario.fence and not 0 <= min(x, y) <= max(x, y) <= scenario.field_side:
            raise SettingError(
                f"{subject} is outside the fence. Keep it from 0 to {scenario.field_side:g}."
            )
        if scenario.obstacle and not is_open(self.world[0], self.terrain, (x, y)):
            raise SettingError(f"{subject} is inside an obstacle, or shut in by one. Move it.")

    def place(self, places: Mapping[str, np.ndarray], rows: np.ndarray) -> None:
        """Move the animals of `rows`, which have just started, to their `checked_places`."""
        if "sheep" in places:
            self.sheep[rows, :2] = places["sheep"][rows].transpose(0, 2, 1)
        if "dogs" in places:
            self.status["dog_x"][rows], self.status["dog_y"][rows] = np.moveaxis(
                places["dogs"][rows], 2, 0
            )
        survey_batch(self.world, self.terrain, self.sheep, self.status, self._scratch[0][0])
        self._look()

    def redraw(self, rows: Sequence[int], rng: np.random.Generator) -> None:
        """Let `rng` pick what follows the episodes in `rows`, which are about to restart."""
        self.status["seed"][rows, 0] = rng.integers(2**63, size=len(rows))

    def headings(self, moves: np.ndarray) -> np.ndarray:
        """What each dog's move, already checked, means in the state that it sees."""
        headings = np.empty((self.status.size, 2))
        heading_batch(self.world, *self._codes, self._seen_statuses(), moves, headings)
        return headings

    def turn_to_field(self, vectors: np.ndarray) -> None:
        """From along the frame's axes to (east, north), in place."""
        turn_batch(self.world, *self._codes, self._seen_statuses(), vectors)

    def advance(self, orders: np.ndarray, headings: np.ndarray) -> Transition:
        """Give each flock its order (int8: STEP, RESTART or WAIT). The results are new arrays."""
        if self.scenario.force and (stepping := orders == STEP).any():
            state = self.state(stepping)
            forces = self.scenario.force(state)
            self._forces[stepping] = checked_points("What force returns", forces, state.sheep.shape)
        if self.sightings and self.frame.routed and has_walls(self.scenario):
            detour_batch(self.world, self.terrain, self._codes[1], self._seen_statuses(), headings)
        inputs = np.empty((self.status.size, KERNEL_INPUTS[self.behaviour]), np.float32)
        rewards, ends = np.empty(self.status.size), np.empty((2, self.count), bool)
        given = self.world, self.terrain, *self._codes, self.sheep, self.status, orders, headings
        results = self._before, inputs, rewards, ends
        advance(self.count, (*given, self._forces, *results), *self._scratch)
        if self.sightings:
            self._look()
            observe_batch(self.world, *self._codes, self._seen_statuses(), inputs)
        return Transition(inputs, rewards, ends[0], ends[1])

    def state(self, rows: slice | np.ndarray = slice(None)) -> State:
        """A copy of the present state."""
        sheep = self.sheep[rows, :2].transpose(0, 2, 1).copy()
        return State(self.scenario, sheep, self.status[rows].copy())

    def seen(self, rows: slice | np.ndarray = slice(None)) -> State:
        """A copy of the state that the dogs see."""
        if self.sightings is None:
            return self.state(rows)
        return self.sightings.shown(np.arange(self.count)[rows], self.status["step"][rows, 0])
