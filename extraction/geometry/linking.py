"""How large kernels are put together, so that they take less time to compile.

A part that cuts cells is merged into its callers before LLVM sees it, unless it is large itself and
has many. Calls in place of that cost a proof half as much time again.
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
