"""How this package's kernels are compiled and cached."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiler(stamp: str, **options: bool) -> Callable[[Function], Function]:
    """A decorator that compiles with numba, and caches under `stamp` where a folder is writable.

    Numba notices edits only to a function's own file. With the stamp in its cache name, a kernel
    is also rebuilt when one that it calls has changed.
    """

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{stamp}"
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
            function
        )
        with contextlib.suppress(RuntimeError):  # read-only install, no home folder
            compiled.enable_caching()
        return compiled

    return decorate


_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
STAMP = f"{zlib.crc32(b''.join(file.read_bytes() for file in _SOURCES)):08x}"
# Without numba's runtime, slices are not reference-counted, which threads would contend for.
kernel = compiler(STAMP, _nrt=False)
# Small parts of kernels. Python cannot call them.
inline_kernel = compiler(STAMP, _nrt=False, forceinline=True, no_cpython_wrapper=True)
threaded_kernel = compiler(STAMP, parallel=True)
