"""Cells as simplex tableaus, cut by linear programs. Best for many inputs.

A tableau stands at one vertex of its cell. Its columns are the slacks of the planes that meet
there, and last a constant. Its first rows give the inputs in those terms, and the others give the
slack of every other plane, which must not fall below zero. Each program starts where the last one
ended, and stops as soon as it is past the plane: no optimum is needed.
"""

import numpy as np

from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, Cells
from extraction.models.compiling import inline_kernel

_FLAT = 1e-13  # a gain below this is rounding; rows are scaled to about 1
_SMALLEST_PIVOT = 1e-9
_SLACK = 1e-13  # how far a plane may be overstepped in order to pivot on a larger number


def box_tableau(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tableau at the box's low corner, and marks, which tableaus do not use."""
    inputs = np.column_stack([np.diag(high - low), low])
    upper_bounds = np.column_stack([-np.eye(len(low)), np.ones(len(low))])
    return np.vstack([inputs, upper_bounds]), np.zeros((2 * len(low), 1), np.uint64)


@inline_kernel
def _pivot(rows: np.ndarray, size: int, row: int, column: int) -> None:
    pivot_row, scale = rows[row], -1.0 / rows[row, column]
    pivot_row[-1] = max(pivot_row[-1], 0.0)
    pivot_row[column] = -1.0
    for i in range(len(pivot_row)):
        pivot_row[i] *= scale
    for other in range(size):
        factor = rows[other, column]
        if factor != 0.0 and other != row:
            target = rows[other]
            target[column] = 0.0
            for i in range(len(pivot_row)):
                target[i] += factor * pivot_row[i]


@inline_kernel
def _entering(goal: np.ndarray, sign: float, skip: int) -> int:
    """The column that gains most, or -1 at the optimum.

    With `skip` above 0 it is the first gaining column from there on, which breaks a cycle.
    """
    columns, best, gain = len(goal) - 1, -1, _FLAT
    for offset in range(columns):
        column = (offset + skip) % columns if skip else offset
        if sign * goal[column] > gain:
            best, gain = column, np.inf if skip else sign * goal[column]
    return best


@inline_kernel
def _leaving(rows: np.ndarray, size: int, column: int) -> int:
    """Harris's ratio test: of the planes that are met first, the one with the largest pivot."""
    inputs, limit = rows.shape[1] - 1, np.inf
    for row in range(inputs, size):
        rate, room = -rows[row, column], max(rows[row, inputs], 0.0) + _SLACK
        if rate > _SMALLEST_PIVOT and room < limit * rate:
            limit = room / rate
    best, largest = -1, _SMALLEST_PIVOT
    for row in range(inputs, size):
        rate = -rows[row, column]
        if rate > largest and rows[row, inputs] <= limit * rate:
            best, largest = row, rate
    return best


@inline_kernel
def _reach(rows: np.ndarray, size: int, sign: float, tolerance: float) -> bool:
    """Pivot until sign × row `size` is above the tolerance. False if no point of the cell is."""
    goal, patience = rows[size], 4 * size
    for attempt in range(100 * patience + 1):  # a box with no free input has no rows
        if sign * goal[-1] > tolerance:
            return True
        column = _entering(goal, sign, attempt * 2654435761 >> 16 if attempt > patience else 0)
        if column < 0:
            return False
        row = _leaving(rows, size, column)
        if row < 0:
            goal[column] = 0.0  # the cell is bounded, so this gain is rounding
        else:
            _pivot(rows, size + 1, row, column)
    raise ArithmeticError("A linear program did not end.")


@inline_kernel
def _copy_side(cells: Cells, source: int, target: int, sign: float) -> None:
    size, rows, copy = cells.sizes[source], cells.rows[source], cells.rows[target]
    for row in range(size + 1):
        for i in range(rows.shape[1]):
            copy[row, i] = rows[row, i] * (sign if row == size else 1.0)
    cells.sizes[target] = size + 1


@inline_kernel
def _write_goal(rows: np.ndarray, size: int, plane: np.ndarray, norm: float) -> None:
    """Put the plane, divided by `norm`, in the tableau's terms in row `size`."""
    goal, inputs = rows[size], rows.shape[1] - 1
    for column in range(inputs):
        goal[column] = 0.0
    goal[inputs] = plane[inputs]
    for i in range(inputs):
        weight = plane[i]
        for column in range(inputs + 1):
            goal[column] += weight * rows[i, column]
    for column in range(inputs + 1):
        goal[column] /= norm  # last, since far from zero only whole terms cancel exactly


@inline_kernel
def span_tableau(cells: Cells, slot: int, plane: np.ndarray, norm: float) -> tuple[float, float]:
    """The plane's least and greatest value in the cell, which must have a row to spare."""
    rows, size = cells.rows[slot], cells.sizes[slot]
    _write_goal(rows, size, plane, norm)
    goal, least, most = rows[size], 0.0, 0.0
    for sign in (-1.0, 1.0):
        _reach(rows, size, sign, np.inf)
        least, most = most, goal[-1] * norm
    return least, most


@inline_kernel
def cut_tableau(
    cells: Cells,
    source: int,
    below: int,
    above: int,
    plane: np.ndarray,
    tolerance: float,
    norm: float,
) -> int:
    rows, size = cells.rows[source], cells.sizes[source]
    inputs = rows.shape[1] - 1
    if size >= len(rows):
        return NO_ROOM
    _write_goal(rows, size, plane, norm)
    goal, tolerance = rows[size], tolerance / norm
    side = -1.0 if goal[inputs] < -tolerance else 1.0
    if not _reach(rows, size, side, tolerance):
        return BELOW
    if below >= 0:
        _copy_side(cells, source, above if side > 0 else below, side)
    if not _reach(rows, size, -side, tolerance):
        return ABOVE if side > 0 else BELOW
    if below >= 0:
        _copy_side(cells, source, below if side > 0 else above, -side)
    return ACROSS
