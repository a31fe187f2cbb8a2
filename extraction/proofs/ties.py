"""Whether a plane that a sweep's cell lies above has states of that cell on it."""

import numpy as np

from extraction.geometry.contacts import is_left_out, keep_face, touches
from extraction.geometry.linking import called_kernel
from extraction.geometry.store import ABOVE, Cells
from extraction.proofs.layout import DEPTH, Stack


@called_kernel
def _face_holds_states(
    cells: Cells, source: int, target: int, plane: np.ndarray, planes: np.ndarray, sides: np.ndarray
) -> bool:
    for row in range(len(planes)):  # most often it is a plane that the cell was already put above
        same = sides[row] == ABOVE
        for k in range(len(plane) - 1 if same else 0):
            same &= planes[row, k] == plane[k]
        if same:
            return False
    keep_face(cells, source, target, plane)
    return not is_left_out(cells, target, planes, sides)


@called_kernel
def has_tie(
    cells: Cells, source: int, target: int, plane: np.ndarray, stack: Stack, record: np.ndarray
) -> bool:
    """Right after a cut says ABOVE: whether the cell has states on the plane, put in `target`."""
    return touches(cells, source, plane) and _face_holds_states(
        cells, source, target, plane, stack.planes[: record[DEPTH]], stack.sides[: record[DEPTH]]
    )
