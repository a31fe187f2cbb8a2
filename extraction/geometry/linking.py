"""How large kernels are put together, so that they take less time to compile.

Numba optimises every part again with all that it calls, and `cut` is large. So a part that cuts
cells is merged into its callers, unless it is large itself and has many.
"""

from typing import Any

from extraction.models.compiling import Function, kernel


def called_kernel(function: Function) -> Function:
    """A large part with many callers, which is kept apart from them."""
    return kernel(function, forceinline=False, no_cpython_wrapper=True)


def merged_kernel(function: Function) -> Function:
    """A part that is compiled only as a piece of its callers."""
    always: Any = "always"
    return kernel(function, inline=always)
