"""Dropping the planes that the box and the other planes imply."""

import numpy as np

from extraction.geometry.cutting import box_cell, cut, make_cells, measure, put_cell, suits_vertices
from extraction.geometry.store import ACROSS, BELOW, NO_ROOM, NO_SLOT, ZERO, Cells
from extraction.geometry.vertices import contact
from extraction.models.compiling import inline_kernel, kernel
from extraction.models.inputs import Inputs

_SLOTS = 6  # the box, two pairs to cut back and forth between, and one for what is cut off


@inline_kernel
def _clip(cells: Cells, source: int, pair: int, plane: np.ndarray) -> tuple[int, int]:
    """Keep what is below the plane, in one of the two slots at `pair`. Returns side and slot."""
    target = pair + (source == pair)
    side = cut(cells, source, target, ZERO + _SLOTS - 1, plane)
    return side, target if side == ACROSS else source


@inline_kernel
def _sort_by_slack(
    box: np.ndarray, planes: np.ndarray, state: np.ndarray, slacks: np.ndarray, order: np.ndarray
) -> None:
    for row in range(len(planes)):
        value, norm = planes[row, len(state)], 1e-300
        for i in range(len(state)):
            value += planes[row, i] * state[i]
            norm += (planes[row, i] * box[0, i]) ** 2
        slack, place = abs(value) / np.sqrt(norm), row
        while place and slacks[place - 1] > slack:
            slacks[place], order[place], place = slacks[place - 1], order[place - 1], place - 1
        slacks[place], order[place] = slack, row


@kernel
def _find_facets(
    cells: Cells, planes: np.ndarray, state: np.ndarray, slacks: np.ndarray, order: np.ndarray
) -> int:
    """List the needed planes at the front of `order`, and count them; -1 if there is no room.

    A plane that would leave no volume is kept but not cut by, so what is dropped is still implied.
    """
    _sort_by_slack(cells.box, planes, state, slacks, order)
    cell, candidates = ZERO, 0
    for place in range(len(planes)):  # nearest first, which leaves most of the far ones idle
        side, cell = _clip(cells, cell, ZERO + 1, planes[order[place]])
        if side == NO_ROOM:
            return -1
        order[candidates], candidates = order[place], candidates + (side != BELOW)
    if cells.by_vertices:  # the finished cell usually answers for every plane at once
        touching, certain = 0, True
        for place in range(candidates):
            plane = planes[order[place]]
            whole = cut(cells, cell, NO_SLOT, NO_SLOT, plane) == BELOW
            reaches, simple = contact(cells, cell, measure(cells, plane)[1])
            order[touching], touching = order[place], touching + reaches
            certain &= whole and (simple or not reaches)
        if certain:
            return touching
        candidates = touching
    cell, kept = ZERO, 0
    for place in range(candidates):
        plane, others = planes[order[place]], cell
        for later in range(place + 1, candidates):
            side, others = _clip(cells, others, ZERO + 3, planes[order[later]])
            if side == NO_ROOM:
                return -1
        if cut(cells, others, NO_SLOT, NO_SLOT, plane) != BELOW:
            order[kept], kept = order[place], kept + 1
            side, cell = _clip(cells, cell, ZERO + 1, plane)
            if side == NO_ROOM:
                return -1
    return kept


class Facets:
    """Reusable arrays for one box. Not for two threads at once."""

    def __init__(self, inputs: Inputs) -> None:
        self._low, self._high = inputs.low, inputs.high
        self._by_vertices = suits_vertices(inputs.low, inputs.high)
        self._box = box_cell(inputs.low, inputs.high, self._by_vertices)
        self._allocate(8 * len(self._box[0]) + 64, 1)

    def _allocate(self, capacity: int, words: int) -> None:
        self.cells = make_cells(self._low, self._high, self._by_vertices, _SLOTS, capacity, words)
        put_cell(self.cells, 0, *self._box)

    def needed(self, planes: np.ndarray, state: np.ndarray) -> np.ndarray:
        """The rows that bound the cell below all the `planes`, the nearest to `state` first."""
        slacks, order = np.empty(len(planes)), np.empty(len(planes), np.int64)
        if not self._by_vertices:  # cuts move a tableau, and no answer may depend on the last
            put_cell(self.cells, 0, *self._box)
        while (count := _find_facets(self.cells, planes, state, slacks, order)) < 0:
            _, capacity, words = self.cells.marks.shape
            self._allocate(2 * capacity, words + 1)
        return order[:count]
