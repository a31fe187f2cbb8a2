"""The volume of a cell of vertices, as a sum of simplices.

A face is the union of the cones from its first vertex over those of its facets that miss that
vertex. Going down to single vertices gives simplices, each of which has one vertex from every
level. A plane that touches a face in less than a facet runs out of vertices, and adds nothing.
"""

from typing import NamedTuple

import numpy as np

from extraction.geometry.store import ZERO, Cells
from extraction.models.compiling import inline_kernel

_ONE = np.uint64(1)


class Faces(NamedTuple):
    """Working memory: one face for each level, from the whole cell down to a vertex."""

    vertices: np.ndarray  # (levels, capacity)
    counts: np.ndarray
    common: np.ndarray  # (levels, words): the planes that hold the whole face
    untried: np.ndarray  # (levels, words): the planes that may still give a facet
    edges: np.ndarray  # (levels, inputs): orthonormal directions to each level's first vertex
    products: np.ndarray  # of the heights along those directions


def make_faces(cells: Cells) -> Faces:
    _, capacity, words = cells.marks.shape
    levels = cells.dimension + 1
    return Faces(
        vertices=np.empty((levels, capacity), np.int64),
        counts=np.empty(levels, np.int64),
        common=np.empty((levels, words), np.uint64),
        untried=np.empty((levels, words), np.uint64),
        edges=np.empty((levels, cells.box.shape[1])),
        products=np.ones(levels),
    )


@inline_kernel
def _survey(marks: np.ndarray, faces: Faces, level: int) -> None:
    for word in range(marks.shape[1]):
        first = every = some = marks[faces.vertices[level, 0], word]
        for entry in range(1, faces.counts[level]):
            mark = marks[faces.vertices[level, entry], word]
            every, some = every & mark, some | mark
        faces.common[level, word], faces.untried[level, word] = every, some & ~first


@inline_kernel
def _next_facet(marks: np.ndarray, faces: Faces, level: int) -> bool:
    """Put the face's next facet on the level below it. False if there are no more."""
    for word in range(marks.shape[1]):
        while faces.untried[level, word]:
            bit = faces.untried[level, word] & (~faces.untried[level, word] + _ONE)
            faces.untried[level, word] ^= bit
            count = 0
            for entry in range(faces.counts[level]):
                vertex = faces.vertices[level + 1, count] = faces.vertices[level, entry]
                count += (marks[vertex, word] & bit) != 0
            faces.counts[level + 1] = count
            _survey(marks, faces, level + 1)
            # Several planes may hold one facet. The first of them stands for it.
            earlier = faces.common[level + 1, word] & ~faces.common[level, word] & (bit - _ONE)
            for other in range(word):
                earlier |= faces.common[level + 1, other] & ~faces.common[level, other]
            if not earlier:
                return True
    return False


@inline_kernel
def _height(rows: np.ndarray, faces: Faces, level: int) -> float:
    """How far this level's first vertex is from the span of those above it."""
    edges, inputs, square = faces.edges, faces.edges.shape[1], 0.0
    for i in range(inputs):
        edges[level, i] = rows[faces.vertices[level, 0], i] - rows[0, i]
    for above in range(1, level):
        along = 0.0
        for i in range(inputs):
            along += edges[level, i] * edges[above, i]
        for i in range(inputs):
            edges[level, i] -= along * edges[above, i]
    for i in range(inputs):
        square += edges[level, i] * edges[level, i]
    height = np.sqrt(square)
    for i in range(inputs):
        edges[level, i] /= height + 1e-300
    return height


@inline_kernel
def volume(cells: Cells, slot: int, faces: Faces) -> float:
    """The cell's volume in the inputs that are free. It is 1 if none is."""
    rows, marks = cells.rows[slot], cells.marks[slot]
    faces.counts[0] = cells.sizes[slot]
    for vertex in range(cells.sizes[slot]):
        faces.vertices[0, vertex] = vertex
    _survey(marks, faces, ZERO)
    total, level = 0.0, ZERO
    while level >= 0:
        if level == cells.dimension:
            total, level = total + faces.products[level], level - 1
        elif _next_facet(marks, faces, level):
            level += 1
            faces.products[level] = faces.products[level - 1] * _height(rows, faces, level) / level
        else:
            level -= 1
    return total
