"""The arrays that hold cells while they are cut, and what a cut can answer."""

from typing import Any, NamedTuple

import numpy as np

BELOW, ABOVE, ACROSS, NO_ROOM = range(4)
# Not Python ints: numba compiles a function anew for each literal that it is called with.
ZERO: Any = np.int64(0)
NO_SLOT: Any = np.int64(-1)


class Cells(NamedTuple):
    """Numbered slots, each for one cell: its vertices, or its simplex tableau."""

    rows: np.ndarray  # float64 (slots, capacity, inputs + 1)
    marks: np.ndarray  # uint64 (slots, capacity, words): the planes that each vertex lies on
    sizes: np.ndarray  # (slots,): rows in use
    values: np.ndarray  # float64 (capacity,): scratch
    order: np.ndarray  # (capacity,): scratch
    box: np.ndarray  # (2, inputs): half of each width, and each largest magnitude
    dimension: int  # inputs whose bounds differ
    by_vertices: bool
