"""Cells as their vertices, cut by the double description method. Best for few inputs.

Each vertex carries a bit for every plane that it lies on. Two vertices share an edge when no third
lies on all the planes that they have in common, which holds in degenerate cells too.
"""

import itertools

import numpy as np
from numba import types
from numba.extending import intrinsic

from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, Cells
from extraction.models.compiling import inline_kernel

_ONE = np.uint64(1)


def box_vertices(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box's corners as rows (x, 1), and their marks."""
    free = np.flatnonzero(low < high)
    sides = np.array(list(itertools.product((0, 1), repeat=len(free))), np.int64)
    rows = np.tile(np.append(low, 1.0), (len(sides), 1))
    rows[:, free] = np.where(sides, high[free], low[free])
    marks = (1 << (2 * np.arange(len(free)) + sides)).sum(axis=1, keepdims=True)
    return rows, marks.astype(np.uint64)


@intrinsic
def _count_bits(_: object, word: types.Integer) -> tuple:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@inline_kernel
def _shared(marks: np.ndarray, first: int, second: int) -> int:
    count = _count_bits(marks[first, 0] & marks[second, 0])
    for word in range(1, marks.shape[1]):
        count += _count_bits(marks[first, word] & marks[second, word])
    return count


@inline_kernel
def _share_edge(marks: np.ndarray, size: int, first: int, second: int, dimension: int) -> bool:
    if _shared(marks, first, second) < dimension - 1:
        return False
    if _shared(marks, first, first) == dimension or _shared(marks, second, second) == dimension:
        return True  # at a simple vertex, any dimension - 1 planes make an edge
    for third in range(size):
        missing = np.uint64(0)
        for word in range(marks.shape[1]):
            missing |= marks[first, word] & marks[second, word] & ~marks[third, word]
        if not missing and third != first and third != second:
            return False
    return True


@inline_kernel
def _free_mark(marks: np.ndarray, size: int) -> tuple[int, np.uint64]:
    """A word and a bit that no vertex uses. The bit is 0 if there is none."""
    for word in range(marks.shape[1]):
        used = np.uint64(0)
        for vertex in range(size):
            used |= marks[vertex, word]
        if ~used:
            return word, ~used & (used + _ONE)
    return 0, np.uint64(0)


@inline_kernel
def _keep(cells: Cells, source: int, target: int, sign: float, word: int, bit: np.uint64) -> int:
    """Copy the vertices on one side, and mark those on the plane. Returns how many."""
    rows, marks, kept = cells.rows[source], cells.marks[source], 0
    new_rows, new_marks = cells.rows[target], cells.marks[target]
    for vertex in range(cells.sizes[source]):
        if sign * cells.values[vertex] >= 0:
            for i in range(rows.shape[1]):
                new_rows[kept, i] = rows[vertex, i]
            for i in range(marks.shape[1]):
                new_marks[kept, i] = marks[vertex, i]
            if cells.values[vertex] == 0:
                new_marks[kept, word] |= bit
            kept += 1
    return kept


@inline_kernel
def _split(cells: Cells, source: int, below: int, above: int, tolerance: float) -> int:
    rows, marks, size = cells.rows[source], cells.marks[source], cells.sizes[source]
    values, order, higher = cells.values, cells.order, 0
    word, bit = _free_mark(marks, size)
    if not bit:
        return NO_ROOM
    for vertex in range(size):
        values[vertex] = values[vertex] if abs(values[vertex]) > tolerance else 0.0
        order[higher] = vertex
        higher += values[vertex] > 0
    at_below = _keep(cells, source, below, -1.0, word, bit)
    at_above = _keep(cells, source, above, 1.0, word, bit)
    for low in range(size):
        for entry in range(higher if values[low] < 0 else 0):
            high = order[entry]
            if not _share_edge(marks, size, low, high, cells.dimension):
                continue
            if max(at_below, at_above) == len(rows):
                return NO_ROOM
            share = values[low] / (values[low] - values[high])
            for i in range(rows.shape[1]):
                point = rows[low, i] + share * (rows[high, i] - rows[low, i])
                cells.rows[below, at_below, i] = cells.rows[above, at_above, i] = point
            for i in range(marks.shape[1]):
                common = marks[low, i] & marks[high, i] | (bit if i == word else np.uint64(0))
                cells.marks[below, at_below, i] = cells.marks[above, at_above, i] = common
            at_below, at_above = at_below + 1, at_above + 1
    cells.sizes[below], cells.sizes[above] = at_below, at_above
    return ACROSS


@inline_kernel
def span_vertices(cells: Cells, slot: int, plane: np.ndarray) -> tuple[float, float]:
    """The plane's least and greatest value in the cell. Each vertex's is left in `values`."""
    rows, least, most = cells.rows[slot], np.inf, -np.inf
    inputs = rows.shape[1] - 1
    for vertex in range(cells.sizes[slot]):
        value = plane[inputs]
        for i in range(inputs):
            value += plane[i] * rows[vertex, i]
        cells.values[vertex] = value
        least, most = min(least, value), max(most, value)
    return least, most


@inline_kernel
def cut_vertices(
    cells: Cells, source: int, below: int, above: int, plane: np.ndarray, tolerance: float
) -> int:
    least, most = span_vertices(cells, source, plane)
    if most <= tolerance:
        return BELOW
    if least >= -tolerance:
        return ABOVE
    return ACROSS if below < 0 else _split(cells, source, below, above, tolerance)


@inline_kernel
def enclose(cells: Cells, slot: int, hull: np.ndarray) -> None:
    """Fill `hull` (2, inputs) with the middle and the half-widths of the cell's bounding box."""
    rows = cells.rows[slot]
    for i in range(hull.shape[1]):
        least = most = rows[0, i]
        for vertex in range(1, cells.sizes[slot]):
            least, most = min(least, rows[vertex, i]), max(most, rows[vertex, i])
        hull[0, i], hull[1, i] = (least + most) / 2, (most - least) / 2


@inline_kernel
def range_over(hull: np.ndarray, plane: np.ndarray) -> tuple[float, float]:
    """The plane's least and greatest value in a bounding box."""
    middle, reach = plane[hull.shape[1]], 0.0
    for i in range(hull.shape[1]):
        middle, reach = middle + plane[i] * hull[0, i], reach + abs(plane[i]) * hull[1, i]
    return middle - reach, middle + reach


@inline_kernel
def contact(cells: Cells, slot: int, tolerance: float) -> tuple[bool, bool]:
    """After a cut that left it whole: whether the plane reaches the cell, and a simple vertex."""
    reaches = simple = False
    for vertex in range(cells.sizes[slot]):
        if cells.values[vertex] >= -tolerance:
            reaches = True
            simple |= _shared(cells.marks[slot], vertex, vertex) == cells.dimension
    return reaches, simple
