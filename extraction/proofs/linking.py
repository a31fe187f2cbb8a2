"""How the sweep's large parts are put together, which halves the time that it takes to compile.

Numba optimises every part again with all that it calls, and the geometry that they call is large.
"""

from typing import Any

import numpy as np

from extraction.geometry import cutting
from extraction.geometry.store import Cells
from extraction.models.compiling import Function, kernel


def _called_kernel(function: Function) -> Function:
    """A large part with many callers, which is kept apart from them."""
    return kernel(function, forceinline=False, no_cpython_wrapper=True)


def merged_kernel(function: Function) -> Function:
    """A large part with few callers, which is compiled only as a piece of them."""
    always: Any = "always"
    return kernel(function, inline=always)


@_called_kernel
def cut(cells: Cells, source: int, below: int, above: int, plane: np.ndarray) -> int:
    return cutting.cut(cells, source, below, above, plane)


@_called_kernel
def span(cells: Cells, slot: int, plane: np.ndarray) -> tuple[float, float]:
    return cutting.span(cells, slot, plane)
