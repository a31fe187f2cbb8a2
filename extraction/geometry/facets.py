"""Dropping the planes that the box and the other planes imply."""

import numpy as np

from extraction.geometry.contacts import CUT_OFF, FULL, Workspace, touches
from extraction.geometry.cutting import cut, measure
from extraction.geometry.flats import flipped, heights, holds_a_state
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, ZERO, Cells
from extraction.geometry.vertices import contact
from extraction.models.compiling import inline_kernel, kernel


@inline_kernel
def _clip(cells: Cells, source: int, pair: int, plane: np.ndarray) -> tuple[int, int]:
    """Keep what is below the plane, in one of the two slots at `pair`. Returns side and slot."""
    target = pair + (source == pair)
    side = cut(cells, source, target, ZERO + CUT_OFF, plane)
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
    cells: Cells, planes: np.ndarray, strict: np.ndarray, state: np.ndarray, slacks: np.ndarray,
    order: np.ndarray, tied: np.ndarray,
) -> int:  # fmt: skip
    """List the planes that bound the cell's volume at the front of `order`, and count them.

    Those that may matter on a tie are marked as `tied`: a strict one that touches the cell, and one
    that would leave no volume. That one is not cut by, so what is dropped is still implied.
    """
    _sort_by_slack(cells.box, planes, state, slacks, order)
    cell, candidates = ZERO, 0
    for place in range(len(planes)):  # nearest first, which leaves most of the far ones idle
        row = order[place]
        side, cell = _clip(cells, cell, ZERO + 1, planes[row])
        if side == NO_ROOM:
            return FULL
        grazes = side == BELOW and strict[row] and touches(cells, cell, planes[row])
        tied[row] = grazes or side == ABOVE
        order[candidates], candidates = row, candidates + (side != BELOW)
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
                return FULL
        if cut(cells, others, NO_SLOT, NO_SLOT, plane) != BELOW:
            order[kept], kept = order[place], kept + 1
            side, cell = _clip(cells, cell, ZERO + 1, plane)
            if side == NO_ROOM:
                return FULL
        elif strict[order[place]] and touches(cells, others, plane):
            tied[order[place]] = True
    return kept


def needed_planes(
    space: Workspace, planes: np.ndarray, strict: np.ndarray, state: np.ndarray
) -> np.ndarray:
    """The rows that bound a region (see `flats`), the nearest to `state` first."""
    slacks, order = np.empty(len(planes)), np.empty(len(planes), np.int64)
    tied = np.empty(len(planes), bool)
    rows = order[: space.run(_find_facets, planes, strict, state, slacks, order, tied)]
    if not np.count_nonzero(tied):
        return rows
    rows = np.union1d(rows, np.flatnonzero(tied))
    rows = rows[np.unique(np.column_stack([planes, strict])[rows], axis=0, return_index=True)[1]]
    norms = np.linalg.norm(planes[rows, :-2] * (space.inputs.high - space.inputs.low), axis=1)
    slacks = np.divide(-heights(planes[rows], state), norms, out=norms + np.inf, where=norms > 0)
    return _without_implied(space, planes, strict, rows[np.argsort(slacks, kind="stable")])


def _without_implied(
    space: Workspace, planes: np.ndarray, strict: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """From the last row back, drop each that no state breaks while it meets the others."""
    if not holds_a_state(space, planes[rows], strict[rows]):  # it is thinner than the tolerance
        return rows
    for row in rows[::-1]:
        broken = rows == row
        if not holds_a_state(space, flipped(planes[rows], broken), strict[rows] ^ broken):
            rows = rows[~broken]
    return rows
