"""How this package's kernels are compiled and cached. No sibling package may be imported for it."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_SOURCES = (file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
# Numba notices edits only to a function's own file, not to the kernels that it calls.
STAMP = f"{zlib.crc32(b''.join(text for text in _SOURCES if b'kernel' in text)):08x}"


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function, and cache it where a folder is writable. To allocate, it needs `_nrt`."""
    function.__qualname__ += f"_{STAMP}"
    settings = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    compiled = numba.njit(**settings | options)(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inline_kernel(function: Function) -> Function:
    """A small part of a kernel. Python cannot call it."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True)
