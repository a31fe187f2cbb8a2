"""Ties: where a plane only touches a cell, the face that it touches is a cell of its own.

A point on a plane is below it. So a cell that lies above a plane may have a face that does not, as
`x > 0` fails on one face of a box that starts at 0. That face holds states, unless it lies on a
plane that the cell is strictly above. Proofs, simplification, texts and explanations all find
their ties with these functions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from extraction.geometry.cutting import box_cell, cut, make_cells, measure, put_cell, suits_vertices
from extraction.geometry.linking import merged_kernel
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, ZERO, Cells
from extraction.models.compiling import inline_kernel, kernel
from extraction.models.inputs import Inputs

EMPTY, FULL = -1, -2  # in place of a slot: no state is left, or the arrays are too small
CUT_OFF = 5  # a workspace's last slot. Before it are the box, and two pairs to cut between


@inline_kernel
def touches(cells: Cells, slot: int, plane: np.ndarray) -> bool:
    """Right after a cut that left the cell whole: whether the plane reaches it."""
    inputs, (largest, tolerance) = cells.box.shape[1], measure(cells, plane)
    if cells.by_vertices:
        nearest = np.inf
        for vertex in range(cells.sizes[slot]):
            nearest = min(nearest, abs(cells.values[vertex]))
        return nearest <= tolerance
    if largest:  # the cut left the tableau at the vertex that is nearest to the plane
        return abs(cells.rows[slot, cells.sizes[slot], inputs]) * largest <= tolerance
    value = plane[inputs]
    for i in range(inputs):
        value += plane[i] * cells.rows[slot, i, inputs]
    return abs(value) <= tolerance


@inline_kernel
def keep_face(cells: Cells, source: int, target: int, plane: np.ndarray) -> None:
    """Right after `touches`: put the face that the plane touches in slot `target`."""
    rows, size, kept = cells.rows[source], cells.sizes[source], 0
    largest, tolerance = measure(cells, plane)
    for row in range(size):
        if not cells.by_vertices or abs(cells.values[row]) <= tolerance:
            for i in range(rows.shape[1]):
                cells.rows[target, kept, i] = rows[row, i]
            for word in range(cells.marks.shape[2]):
                cells.marks[target, kept, word] = cells.marks[source, row, word]
            kept += 1
    cells.sizes[target] = kept
    for column in range(0 if cells.by_vertices else rows.shape[1] - 1):
        if abs(rows[size, column]) * largest > tolerance:  # this slack leads off the plane
            for row in range(size):
                cells.rows[target, row, column] = 0.0


@merged_kernel
def is_left_out(cells: Cells, slot: int, planes: np.ndarray, sides: np.ndarray) -> bool:
    """Whether the cell lies on a plane that it must be above. A plane of zeros is none."""
    for row in range(len(planes) - 1, -1, -1):
        strict = sides[row] == ABOVE and planes[row, -1] > 0
        if strict and cut(cells, slot, NO_SLOT, NO_SLOT, planes[row]) == BELOW:
            return True
    return False


@kernel
def narrow(cells: Cells, source: int, pair: int, planes: np.ndarray, sides: np.ndarray) -> int:
    """The slot, at `pair` or `source`, of what is on the given side of each plane, however flat."""
    for row in range(len(planes)):
        target, rest = pair + (source == pair), ZERO + CUT_OFF
        below, above = (rest, target) if sides[row] == ABOVE else (target, rest)
        side = cut(cells, source, below, above, planes[row])
        if side == NO_ROOM:
            return FULL
        if side == sides[row]:
            continue
        if side != ACROSS:
            if side == BELOW or not touches(cells, source, planes[row]):
                return EMPTY
            keep_face(cells, source, target, planes[row])
        source = target
    return FULL if cells.sizes[source] == cells.rows.shape[1] else source


@kernel
def survey(
    cells: Cells, planes: np.ndarray, sides: np.ndarray, probes: np.ndarray, under: np.ndarray
) -> int:
    """As `narrow`, from the box. It also marks the `probes` that no part of the cell is above."""
    slot = narrow(cells, ZERO, ZERO + 1, planes, sides)
    if slot < 0 or is_left_out(cells, slot, planes, sides):
        return min(slot, EMPTY)
    for row in range(len(probes)):
        under[row] = cut(cells, slot, NO_SLOT, NO_SLOT, probes[row]) == BELOW
    return slot


class Workspace:
    """Reusable cells for one box, which is in the first slot. Not for two threads at once."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self._by_vertices = inputs, suits_vertices(inputs.low, inputs.high)
        self._box = box_cell(inputs.low, inputs.high, self._by_vertices)
        self._allocate(8 * len(self._box[0]) + 64, 1)

    def _allocate(self, capacity: int, words: int) -> None:
        low, high = self.inputs.low, self.inputs.high
        self._cells = make_cells(low, high, self._by_vertices, CUT_OFF + 1, capacity, words)
        put_cell(self._cells, 0, *self._box)

    def run(self, function: Callable[..., int], *arguments: Any) -> int:
        """Call a kernel on the cells, which grow for as long as it answers FULL."""
        if not self._by_vertices:  # cuts move a tableau, and no answer may depend on the last
            put_cell(self._cells, 0, *self._box)
        while (answer := function(self._cells, *arguments)) == FULL:
            _, capacity, words = self._cells.marks.shape
            self._allocate(2 * capacity, words + 1)
        return answer
