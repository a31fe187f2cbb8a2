"""Compiling the proofs' kernel on another core, while this process compiles its own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from extraction.evaluation.processes import process_pool
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.proofs.equivalence import exact_agreement
from extraction.proofs.sweep import sweep


def _is_uncached() -> bool:
    """Whether it is still to be compiled, and there is a folder through which to hand it over."""
    kernel: Any = sweep
    if kernel.signatures or not (folder := kernel.stats.cache_path):
        return False
    return not any(Path(folder).glob(f"*.{kernel.py_func.__qualname__}-*.nbi"))


def _compile_sweep() -> None:
    first, second = (Network([Layer([[0], [1]], [x, 0])], Inputs([0], [3])) for x in (1, 2))
    exact_agreement(first, second)


@contextlib.contextmanager
def preparing_proofs(wanted: bool) -> Iterator[None]:
    """After the block it is in the cache. If the worker fails, the first proof compiles it."""
    if not (wanted and numba.config.NUMBA_NUM_THREADS > 1 and _is_uncached()):
        yield
        return
    pool = process_pool(1)
    try:
        compiled = pool.submit(_compile_sweep)
        yield
        with event.trigger_event("numba:compile", {"dispatcher": sweep}):  # so that a wait says so
            compiled.exception()
    finally:
        pool.shutdown(kill_workers=True)
