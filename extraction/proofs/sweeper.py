"""Running sweeps from Python, which grows their arrays, keeps the budget and hears Ctrl-C."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from extraction.errors import InputError
from extraction.geometry.cutting import box_cell, make_cells, put_cell, suits_vertices
from extraction.geometry.flats import tolerance_of
from extraction.geometry.volume import make_faces
from extraction.models.circuit import FIRST, STOP
from extraction.models.inputs import Inputs
from extraction.proofs import layout
from extraction.proofs.counterexamples import Violation
from extraction.proofs.deciders import make_cube
from extraction.proofs.layout import CATEGORIES, Decider, Gauge, Scratch, Stack, Tally
from extraction.proofs.sweep import sweep

Progress = Callable[[float, int], None]  # a rough share of the work done, and the cells so far
Deciders = tuple[Decider, Decider, Decider]
_MOST_ERRORS = 256  # a cell in which more units bend is split without being bounded
_SECONDS_PER_CALL = 0.05
_NO_GUIDE = np.empty(0)


@dataclasses.dataclass(frozen=True)
class Effort:
    """The limits on a proof. One that would pass either ends as undecided.

    Attributes:
        cells: The most convex cells to visit.
        seconds: The most time, without compiling.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Effort, certify_equivalent
        >>> run = load_run("paddock")
        >>> rules = run.rules("ecdt", "drive")
        >>> certify_equivalent(rules, run.drive, effort=Effort(cells=5)).verdict
        'undecided'
    """

    cells: int = 50_000_000
    seconds: float = 600.0

    def __post_init__(self) -> None:
        if not (self.cells >= 1 and self.seconds > 0):
            raise InputError("A proof needs at least one cell and some time. Raise the limits.")


class Meter:
    """What the sweeps of one task have spent. The clock starts once the sweep is compiled."""

    def __init__(self, effort: Effort = Effort(), progress: Progress | None = None) -> None:
        self.effort, self.progress, self.cells, self.seconds = effort, progress, 0, 0.0
        self._last: float | None = None

    def tick(self) -> float:
        """Count the time since the last tick, and return it."""
        now = time.monotonic()
        passed, self._last = now - (self._last or now), now
        self.seconds += passed
        return passed

    def hurry(self, seconds: float) -> None:
        """Allow no more than this much longer."""
        limit = min(self.effort.seconds, self.seconds + seconds)
        self.effort = dataclasses.replace(self.effort, seconds=limit)

    @property
    def spent(self) -> bool:
        return self.cells >= self.effort.cells or self.seconds >= self.effort.seconds

    @property
    def excuse(self) -> str:
        if self.cells >= self.effort.cells:
            return f"it needs more than {self.effort.cells:,} cells (--max-cells)"
        return f"it needs more than {self.effort.seconds:g} seconds (--max-seconds)"


class Sweeper:
    """Reusable arrays for sweeping one box. They suit any rules, and the networks in `deciders`."""

    def __init__(self, inputs: Inputs, actions: int, deciders: Sequence[Decider] = ()) -> None:
        self.inputs, self.cube = inputs, make_cube(inputs)
        free, middle, half, groups, sizes = self.cube
        axes, self._corner = len(free), np.ones(len(free))
        self.can_measure = suits_vertices(-self._corner, self._corner)
        self._reach = 1 + abs(middle[free]) / half[free]  # each axis's size, in its half-widths
        self.tolerance = tolerance_of(inputs)
        self._box = box_cell(-self._corner, self._corner, self.can_measure)
        self._units = units = max((len(each.circuit.biases) for each in deciders), default=0)
        widths = (x[STOP] - x[FIRST] for each in deciders for x in each.circuit.layers)
        self._widest = max(widths, default=0)
        errors = min(units, _MOST_ERRORS) + int(sizes.sum()) if units else 0
        self._scratch = Scratch(
            forms=np.empty((actions, axes + 2 + errors)),
            layers=np.empty((2, (axes + 2 + errors) * self._widest)),
            unit=np.empty(axes + 2 + errors),
            plane=np.empty(axes + 2),
            trial=np.empty(axes + 2),
            hull=np.array([0 * self._corner, self._corner]),
            answers=np.empty((2, 2), np.int64),
        )
        choices = np.append(sizes, 0)[groups]
        categories = np.select([choices > 1, choices == 1], [layout.OPEN, layout.ON], layout.OFF)
        pieces = [0] * (2 * actions + units)
        self._first_record = np.array([0] * CATEGORIES + [*categories, *pieces], np.int32)
        self._allocate(32, 16 * len(self._box[0]) if self.can_measure else 2 * axes + 32, 1)
        self.finished, self._steps = False, 8

    def _allocate(self, levels: int, capacity: int, words: int) -> None:
        corner = self._corner
        self._cells = make_cells(-corner, corner, self.can_measure, levels, capacity, words)
        self._cells.box[1] = self._reach
        self._faces = make_faces(self._cells)
        self._stack = Stack(
            slots=np.arange(levels),
            records=np.empty((levels, len(self._first_record)), np.int32),
            weights=np.empty(levels),
            planes=np.empty((2 * levels, len(corner) + 2)),
            sides=np.empty(2 * levels, np.int64),
            maps=np.empty((2, self._units, len(corner) + 2)),
            sums=np.empty((levels, (len(corner) + 2) * self._widest)),
            unsettled=np.empty((levels, self._widest, 2), np.int64),
        )

    def _grow(self, lacking: int) -> None:
        cells, stack = self._cells, self._stack
        levels, capacity, words = cells.marks.shape
        if lacking == layout.STACK_FULL:
            self._allocate(2 * levels, capacity, words)
        else:
            self._allocate(levels, 2 * capacity, words + self.can_measure)
        for old, new in zip(stack[1:], self._stack[1:], strict=True):
            new[: len(old)] = old
        for level, slot in enumerate(stack.slots[: self._tally.counts[layout.TOP] + 1]):
            size = cells.sizes[slot]
            put_cell(self._cells, level, cells.rows[slot, :size], cells.marks[slot, :size])

    def _pauses(
        self, deciders: Deciders, fine: np.ndarray, meter: Meter, measures: bool = False,
        guide: np.ndarray = _NO_GUIDE, gauge: Gauge | None = None,
    ) -> Iterator[bool]:  # fmt: skip
        """Sweep, and yield at each violation."""
        put_cell(self._cells, self._stack.slots[0], *self._box)
        self._stack.records[0], self._stack.weights[0] = self._first_record, 1.0
        self._stack.records[0, layout.NODE] = deciders[0].root
        counts, figures = np.zeros(2, np.int64), np.zeros(4)
        self._tally = Tally(fine, guide, measures, np.zeros(fine.shape), counts, figures)
        self.finished, before = False, meter.cells
        while not self.finished and not meter.spent:
            arrays = self.cube, self._cells, self._stack, self._scratch, self._faces, self._tally
            most_cells = min(meter.effort.cells - before, 2**62)
            outcome = sweep(deciders, *arrays, gauge, self._steps, most_cells)
            meter.cells, seconds = before + int(counts[layout.CELLS]), meter.tick()
            self.finished = outcome == layout.FINISHED
            if outcome == layout.FOUND:
                yield True
            elif outcome in (layout.STACK_FULL, layout.CELL_FULL):
                self._grow(outcome)
            elif outcome == layout.PAUSED:
                self._steps = math.ceil(self._steps * (2 if seconds < _SECONDS_PER_CALL else 0.5))
                if meter.progress:
                    meter.progress(float(figures[layout.PROGRESS]), meter.cells)

    def violations(
        self,
        deciders: Deciders,
        fine: np.ndarray,
        meter: Meter,
        *,
        measures: bool = False,
        guide: np.ndarray = _NO_GUIDE,
        gauge: Gauge | None = None,
    ) -> Iterator[Violation]:
        """The region's violating cells. Afterwards, `finished` says if all of it was swept.

        With a `gauge` they are cells with a gap past its level: raise that, or `skip` the cell.
        """
        pauses = self._pauses(deciders, fine, meter, measures, guide, gauge)
        return (self._violation() for _ in pauses)

    def skip(self) -> None:
        self._stack.records[self._tally.counts[layout.TOP], layout.STAGE] = layout.DONE

    def clears(self, deciders: Deciders, fine: np.ndarray, meter: Meter) -> bool:
        """Whether the whole region is swept without a violation, however thin."""
        return not any(self._pauses(deciders, fine, meter)) and self.finished

    def _violation(self) -> Violation:
        record = self._stack.records[self._tally.counts[layout.TOP]]
        planes, sides = self._stack.planes[: record[layout.DEPTH]], self._stack.sides
        cuts = np.flatnonzero(planes[:, :-2].any(axis=1))
        return Violation(
            share=float(self._tally.figures[layout.SHARE]),
            flat=bool(record[layout.FLAT]),
            inputs=self.inputs,
            cube=self.cube,
            planes=planes[cuts],
            sides=sides[cuts],
            categories=record[CATEGORIES : CATEGORIES + len(self.inputs)].copy(),
        )

    def report_only_above(self, share: float) -> None:
        """For the rest of this sweep, count smaller violations without yielding them."""
        self._tally.figures[layout.LEAST_SHARE] = np.nextafter(share, np.inf)

    @property
    def shares(self) -> np.ndarray:
        """The share of the box that each pair of actions had in a sweep that measures."""
        return self._tally.shares

    @property
    def worst_loss(self) -> float:
        """In such a sweep, the most that the second model's scores put on the first's mistake."""
        return float(self._tally.figures[layout.LOSS])
