"""Cutting a cell of either kind by a plane.

A plane is an array (weights, constant, magnitude). A point is above it where weights · x +
constant > 0. The magnitude is the size of the terms that were summed to make it, and bounds its
rounding error.
"""

import numpy as np

from extraction.geometry.linking import called_kernel
from extraction.geometry.simplex import box_tableau, cut_tableau, span_tableau
from extraction.geometry.store import ABOVE, BELOW, Cells
from extraction.geometry.vertices import box_vertices, cut_vertices, span_vertices
from extraction.models.compiling import inline_kernel, kernel

TOLERANCE = 1e-10  # a sliver thinner than this, in the box scaled to [-1, 1], is not a cell
ROUNDING = 1e-14
MOST_VERTEX_INPUTS = 5


def box_cell(low: np.ndarray, high: np.ndarray, by_vertices: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows and marks of the whole box."""
    return (box_vertices if by_vertices else box_tableau)(low, high)


def suits_vertices(low: np.ndarray, high: np.ndarray) -> bool:
    return int((low < high).sum()) <= MOST_VERTEX_INPUTS


def make_cells(
    low: np.ndarray, high: np.ndarray, by_vertices: bool, slots: int, capacity: int, words: int
) -> Cells:
    return Cells(
        rows=np.empty((slots, capacity, len(low) + 1)),
        marks=np.zeros((slots, capacity, words), np.uint64),
        sizes=np.zeros(slots, np.int64),
        values=np.empty(capacity + 1),
        order=np.empty(capacity + 1, np.int64),
        box=np.array([(high - low) / 2, np.maximum(np.abs(low), np.abs(high))]),
        dimension=int((low < high).sum()),
        by_vertices=by_vertices,
    )


def put_cell(cells: Cells, slot: int, rows: np.ndarray, marks: np.ndarray) -> None:
    size = cells.sizes[slot] = len(rows)
    cells.rows[slot, :size], cells.marks[slot, :size] = rows, 0
    cells.marks[slot, :size, : marks.shape[1]] = marks


@inline_kernel
def measure(cells: Cells, plane: np.ndarray) -> tuple[float, float]:
    """The plane's size over the box, and the value below which a point counts as on it."""
    largest = 0.0
    for i in range(cells.box.shape[1]):
        largest = max(largest, abs(plane[i]) * cells.box[0, i])
    return largest, TOLERANCE * largest + ROUNDING * plane[cells.box.shape[1] + 1]


@kernel
def cut(cells: Cells, source: int, below: int, above: int, plane: np.ndarray) -> int:
    """Where the cell in slot `source` lies: BELOW the plane (or on it), ABOVE, or ACROSS.

    If ACROSS, its parts go to slots `below` and `above`, unless those are NO_SLOT. NO_ROOM asks
    for larger arrays.
    """
    inputs, (largest, tolerance) = cells.box.shape[1], measure(cells, plane)
    if cells.by_vertices:
        return cut_vertices(cells, source, below, above, plane, tolerance)
    if largest == 0.0:
        value = plane[inputs]
        for i in range(inputs):
            value += plane[i] * cells.rows[source, i, inputs]
        return ABOVE if value > tolerance else BELOW
    return cut_tableau(cells, source, below, above, plane, tolerance, largest)


@called_kernel
def span(cells: Cells, slot: int, plane: np.ndarray) -> tuple[float, float]:
    """The plane's least and greatest value in the cell. A tableau must have a row to spare."""
    if cells.by_vertices:
        return span_vertices(cells, slot, plane)
    return span_tableau(cells, slot, plane, measure(cells, plane)[0] or 1.0)
