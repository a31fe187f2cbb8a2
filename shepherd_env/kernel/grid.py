"""A cell grid over the flock, rebuilt at each step by a counting sort.

Rows are at least one repulsion range high, and cells are numbered row after row, so the sheep
near any run of cells are a few runs of the sorted flock. The grid covers the bulk of the flock
and strays join its border cells: one distant sheep cannot coarsen it.
"""

import math
from typing import NamedTuple

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel
from shepherd_env.kernel.lanes import WIDTH
from shepherd_env.kernel.layout import CELL_OF, CELL_START, ORDER, SORTED_X, SORTED_Y, Record, X, Y

SMALL_FLOCK = 40  # up to here one cell is quickest
NOWHERE = 1e100  # where the lanes past the last sheep stand


class Grid(NamedTuple):
    cells: int
    columns: int
    height: float  # of a row, in metres
    slices: int  # a cell is height / slices wide


@inline_kernel
def _bulk(values: np.ndarray, centre: float) -> tuple[float, float]:
    """Start and length of a range that holds most of `values`, estimated from a sample."""
    deviation, samples = 0.0, 0
    for i in range(0, len(values), len(values) // 32):
        deviation, samples = deviation + abs(values[i] - centre), samples + 1
    reach = 2.5 * deviation / samples
    return centre - reach, 2 * reach


@inline_kernel
def _clamp(offset: float, cells: int) -> int:
    return int(np.int32(min(max(offset, 0.0), cells - 1.0)))


@inline_kernel
def _assign_cells(world: Record, sheep: np.ndarray, status: Record, cell_of: np.ndarray) -> Grid:
    count = world.sheep
    left, across = _bulk(sheep[X], status.centre_x)
    bottom, up = _bulk(sheep[Y], status.centre_y)
    # About one cell a sheep, and never more than the seven that the scratch row holds.
    height = max(world.repulsion_range, math.sqrt(across * up / count), (across + up) / count)
    rows = int(up / height) + 1
    slices = min(max(int(2 * count / (rows * (across / height + 1))), 1), 8)
    columns = int(across * slices / height) + 1
    per_x, per_y = slices / height, 1 / height
    for i in range(count):
        row = _clamp((sheep[Y, i] - bottom) * per_y, rows)
        cell_of[i] = row * columns + _clamp((sheep[X, i] - left) * per_x, columns)
    return Grid(rows * columns, columns, height, slices)


@inline_kernel
def _sort_by_cell(sheep: np.ndarray, cells: int, work: np.ndarray, index: np.ndarray) -> None:
    start, cell_of = index[CELL_START], index[CELL_OF]
    for cell in range(cells + 1):
        start[cell] = 0
    for i in range(sheep.shape[1]):
        start[np.uint32(cell_of[i])] += 1
    total = 0
    for cell in range(cells + 1):
        total += start[cell]
        start[cell] = total
    for i in range(sheep.shape[1]):
        start[np.uint32(cell_of[i])] -= 1
        place = np.uint32(start[np.uint32(cell_of[i])])
        index[ORDER, place] = i
        work[SORTED_X, place], work[SORTED_Y, place] = sheep[X, i], sheep[Y, i]


@inline_kernel
def build_grid(
    world: Record, sheep: np.ndarray, status: Record, work: np.ndarray, index: np.ndarray
) -> Grid:
    """Sort the flock by cell.

    ORDER maps a sorted place to its sheep, and SORTED_X and SORTED_Y hold the positions. Cell c
    has the places from CELL_START[c] up to CELL_START[c + 1].
    """
    count = world.sheep
    for lane in range(WIDTH):
        work[SORTED_X, count + lane] = work[SORTED_Y, count + lane] = NOWHERE
    if count > SMALL_FLOCK:
        grid = _assign_cells(world, sheep, status, index[CELL_OF])
        _sort_by_cell(sheep, grid.cells, work, index)
        return grid
    for i in range(count):
        index[CELL_OF, i], index[ORDER, i] = 0, i
        work[SORTED_X, i], work[SORTED_Y, i] = sheep[X, i], sheep[Y, i]
    index[CELL_START, 0], index[CELL_START, 1] = 0, count
    return Grid(1, 1, math.inf, 1)


@inline_kernel
def places_near(
    block: int, count: int, rows_up: int, reach: int, grid: Grid, index: np.ndarray
) -> tuple[int, int]:
    """The run of places, `rows_up` rows on, that holds all sheep within `reach` row heights
    east or west of the four at `block`. It may hold others too.
    """
    first = index[CELL_OF, np.uint32(index[ORDER, np.uint32(block)])]
    last = index[CELL_OF, np.uint32(index[ORDER, np.uint32(min(block + WIDTH, count) - 1)])]
    shift, margin = rows_up * grid.columns, reach * grid.slices
    low = np.uint32(min(max(first + shift - margin, 0), grid.cells))
    high = np.uint32(min(max(last + shift + margin + 1, 0), grid.cells))
    return index[CELL_START, low], index[CELL_START, high]
