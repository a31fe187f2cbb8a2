"""How this package's kernels are compiled and cached. No sibling package may be imported for it."""

import contextlib
import gc
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_SOURCES = (file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
# Numba notices edits only to a function's own file, not to the kernels that it calls.
STAMP = f"{zlib.crc32(b''.join(text for text in _SOURCES if b'kernel' in text)):08x}"


class _PartLibrary(JITCodeLibrary):
    """Numba would optimise a part and make its machine code, and then again in each caller."""

    def _optimize_functions(self, module: Any) -> None:
        """Numba would also build the passes anew for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in (x for x in module.functions if not x.is_declaration):
            passes, builder = self._codegen._function_pass_manager()
            passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),  # for which no code is made
        ):
            for function in (x for x in module.functions if not x.is_declaration):
                if module is self._final_module or function.linkage.name == "external":
                    function.linkage = linkage


class _PartCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Kernel(CPUDispatcher):
    """Python calls this, and compiled code its `part`."""

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_

    def compile(self, signature: Any) -> Any:
        """The collector would spend a sixth of the time on Numba's objects, which all stay."""
        was_on = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_on:
                gc.enable()


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function, and cache it where a folder is writable. To allocate, it needs `_nrt`."""
    function.__qualname__ += f"_{STAMP}"
    settings = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    as_part = settings | options | {"no_cpython_wrapper": True, "pipeline_class": _PartCompiler}
    part = numba.njit(**as_part)(function)
    if options.get("no_cpython_wrapper"):
        return part
    compiled = numba.njit(**settings | options)(function)
    compiled.__class__, compiled.part = _Kernel, part
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inline_kernel(function: Function) -> Function:
    """A small part of a kernel. Python cannot call it."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True)
