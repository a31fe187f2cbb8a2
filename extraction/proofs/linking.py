"""How the sweep's large parts are put together, which halves the time that it takes to compile.

Numba optimises every part again with all that it calls, and the geometry that they call is large.
"""

from typing import Any

import numpy as np

from extraction.geometry import cutting
from extraction.geometry.contacts import is_left_out, keep_face, touches
from extraction.geometry.store import ABOVE, Cells
from extraction.models.compiling import Function, inline_kernel, kernel
from extraction.proofs.layout import DEPTH, Stack


def called_kernel(function: Function) -> Function:
    """A large part with many callers or few calls, which is kept apart from its callers."""
    return kernel(function, forceinline=False, no_cpython_wrapper=True)


def merged_kernel(function: Function) -> Function:
    """A large part with few callers, which is compiled only as a piece of them."""
    always: Any = "always"
    return kernel(function, inline=always)


@called_kernel
def cut(cells: Cells, source: int, below: int, above: int, plane: np.ndarray) -> int:
    return cutting.cut(cells, source, below, above, plane)


@called_kernel
def span(cells: Cells, slot: int, plane: np.ndarray) -> tuple[float, float]:
    return cutting.span(cells, slot, plane)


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


@inline_kernel
def has_tie(
    cells: Cells, source: int, target: int, plane: np.ndarray, stack: Stack, record: np.ndarray
) -> bool:
    """Right after a cut says ABOVE: whether the cell has states on the plane, put in `target`."""
    return touches(cells, source, plane) and _face_holds_states(
        cells, source, target, plane, stack.planes[: record[DEPTH]], stack.sides[: record[DEPTH]]
    )
