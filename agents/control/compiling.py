"""Decorators for this package's kernels, which call those of the world and of the rules."""

import zlib
from pathlib import Path

from extraction.models.compiling import STAMP as RULES_STAMP
from shepherd_env.kernel.compiling import STAMP as WORLD_STAMP
from shepherd_env.kernel.compiling import compiler

_SOURCES = (file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
_KERNELS = [text for text in _SOURCES if f"from {__name__} import".encode() in text]
_STAMP = f"{WORLD_STAMP}{RULES_STAMP}{zlib.crc32(b''.join(_KERNELS)):08x}"
kernel = compiler(_STAMP, _nrt=False)
inline_kernel = compiler(_STAMP, _nrt=False, forceinline=True, no_cpython_wrapper=True)
