"""The volume of a cell of vertices, as a sum of cones.

A face is the union of the cones from its first vertex over those of its facets that miss that
vertex. Its *content* is the sum of theirs: an exterior product, whose parts are the volumes of its
shadows on each set of axes. Many faces share a facet, so contents are remembered. A plane that
touches a face in less than a facet runs out of vertices, and adds nothing.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from extraction.geometry.cutting import MOST_VERTEX_INPUTS
from extraction.geometry.store import ZERO, Cells
from extraction.models.compiling import inline_kernel

_ONE, _SCATTER = np.uint64(1), np.uint64(0x9E3779B97F4A7C15)
_HASH_BITS = 9
# A face's stamp is its cell's plus its level, so that nothing is cleared between cells.
_STAMP, _APEX = range(2)
_LEVELS = MOST_VERTEX_INPUTS + 1
_SIZES = range(_LEVELS)
_PARTS = np.array([[math.comb(axes, size) for size in _SIZES] for axes in _SIZES])
_FACTORIALS = np.array([math.factorial(size) for size in _SIZES])


def _expansions() -> np.ndarray:
    """For each size and set of axes: each of its axes, and the number of the set without that.

    Sets are numbered so that those of the first few axes come first.
    """
    axes = range(MOST_VERTEX_INPUTS - 1, -1, -1)
    sets = [sorted(itertools.combinations(axes, size)) for size in _SIZES]
    table = np.zeros((_LEVELS, _PARTS.max(), len(axes), 2), np.uint8)
    for size in _SIZES:
        for part, chosen in enumerate(sets[size]):
            for i, axis in enumerate(chosen):
                table[size, part, i] = axis, sets[size - 1].index(chosen[:i] + chosen[i + 1 :])
    return table


_EXPANSIONS = _expansions()


class Faces(NamedTuple):
    """Working memory: one face for each level, from the whole cell down to a vertex.

    From `common` on, the levels are followed by a hash table of finished faces.
    """

    vertices: np.ndarray  # (levels, capacity)
    counts: np.ndarray
    untried: np.ndarray  # (levels, words): the planes that may still give a facet
    common: np.ndarray  # the planes that hold the whole face
    contents: np.ndarray  # times the factorial of the face's dimension; the last is scratch
    labels: np.ndarray  # _STAMP and _APEX


def make_faces(cells: Cells) -> Faces:
    _, capacity, words = cells.marks.shape
    places = _LEVELS + (1 << _HASH_BITS)
    return Faces(
        vertices=np.empty((_LEVELS, capacity), np.int64),
        counts=np.empty(_LEVELS, np.int64),
        untried=np.empty((_LEVELS, words), np.uint64),
        common=np.empty((places, words), np.uint64),
        contents=np.empty((places + 1, _PARTS.max())),
        labels=np.zeros((places, 2), np.int64),
    )


@inline_kernel
def _survey(marks: np.ndarray, faces: Faces, level: int) -> None:
    for word in range(marks.shape[1]):
        first = every = some = marks[faces.vertices[level, 0], word]
        for entry in range(1, faces.counts[level]):
            mark = marks[faces.vertices[level, entry], word]
            every, some = every & mark, some | mark
        faces.common[level, word], faces.untried[level, word] = every, some & ~first
    for part in range(faces.contents.shape[1]):
        faces.contents[level, part] = 0.0


@inline_kernel
def _place(common: np.ndarray, level: int) -> int:
    code = np.uint64(0)
    for word in range(common.shape[1]):
        code = (code + common[level, word]) * _SCATTER
    return _LEVELS + int(np.int64(code >> np.uint64(64 - _HASH_BITS)))


@inline_kernel
def _take_facet(marks: np.ndarray, faces: Faces, level: int, word: int, bit: np.uint64) -> bool:
    """Put the face's part on one plane on the next level. False if that is a repeat."""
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
    return not earlier


@inline_kernel
def _add_cone(rows: np.ndarray, faces: Faces, level: int, place: int, axes: int) -> None:
    """Add the cone over the finished facet at `place` to the content of the face at `level`."""
    size, contents, along = axes - level, faces.contents, 0.0
    apex, foot = rows[faces.vertices[level, 0]], rows[faces.labels[place, _APEX]]
    base, cone, total = contents[place], contents[-1], contents[level]
    for part in range(_PARTS[axes, size]):
        value = 0.0
        for i in range(size):
            axis, rest = _EXPANSIONS[size, part, i, 0], _EXPANSIONS[size, part, i, 1]
            value = (foot[axis] - apex[axis]) * base[rest] - value
        cone[part], along = value, along + value * total[part]
    sign = np.copysign(1.0, along)  # a face's cones are parallel, but may be turned over
    for part in range(_PARTS[axes, size]):
        total[part] += sign * cone[part]


@inline_kernel
def _recall(faces: Faces, level: int, word: int, bit: np.uint64) -> int:
    """The place of the face's facet on this plane, or 0 if it is not remembered."""
    common = faces.common
    for other in range(common.shape[1]):
        common[level + 1, other] = common[level, other]
    common[level + 1, word] |= bit
    place = _place(common, level + 1)
    known = faces.labels[place, _STAMP] == faces.labels[0, _STAMP] + level + 1
    for other in range(common.shape[1]):
        known &= common[place, other] == common[level + 1, other]
    return place if known else 0


@inline_kernel
def _remember(faces: Faces, level: int) -> int:
    place = _place(faces.common, level)
    faces.labels[place, _STAMP] = faces.labels[0, _STAMP] + level
    faces.labels[place, _APEX] = faces.vertices[level, 0]
    for word in range(faces.common.shape[1]):
        faces.common[place, word] = faces.common[level, word]
    for part in range(faces.contents.shape[1]):
        faces.contents[place, part] = faces.contents[level, part]
    return place


@inline_kernel
def volume(cells: Cells, slot: int, faces: Faces) -> float:
    """The volume of a cell in which every input is free. It is 1 if there are none."""
    rows, marks, axes = cells.rows[slot], cells.marks[slot], cells.dimension
    faces.counts[0] = cells.sizes[slot]
    for vertex in range(cells.sizes[slot]):
        faces.vertices[0, vertex] = vertex
    _survey(marks, faces, ZERO)
    faces.labels[0, _STAMP] += _LEVELS
    level, words = ZERO, marks.shape[1]
    while True:
        word = ZERO
        while word < words and not faces.untried[level, word]:
            word += 1
        if level == axes:
            faces.contents[level, 0], word = 1.0, words
        elif level == axes - 1 and faces.counts[level] == 2:  # an edge needs no cones
            start, end, word = faces.vertices[level, 0], faces.vertices[level, 1], words
            for i in range(axes):
                faces.contents[level, i] = rows[end, i] - rows[start, i]
        if word < words:
            bit = faces.untried[level, word] & (~faces.untried[level, word] + _ONE)
            faces.untried[level, word] ^= bit
            place = _recall(faces, level, word, bit)
            if not place:
                level += _take_facet(marks, faces, level, word, bit)
                continue
        elif level:
            place, level = _remember(faces, level), level - 1
        else:
            return abs(faces.contents[0, 0]) / _FACTORIALS[axes]
        _add_cone(rows, faces, level, place, axes)
