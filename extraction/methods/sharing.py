"""Sharing work, such as several methods' extractions, between this process and workers."""

import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, wait
from typing import TypeVar

from extraction.methods.measured import Extraction, Extractor

_FOR_WORKERS = ("cnet", "c5")  # they take seconds, play no episodes, and hold the interpreter
Result = TypeVar("Result")


def _with_warnings(job: Callable[[], Result]) -> tuple[Result, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        return job(), [each.message for each in caught]


def delegated(pool: Executor, job: Callable[[], Result]) -> Callable[[Callable[[], None]], Result]:
    """Start a job, and give a call that finishes it: here, if the worker has died.

    That call takes a function, which it calls now and then while it waits.
    """
    try:
        future = pool.submit(_with_warnings, job)
    except BrokenExecutor:
        return lambda waiting: job()

    def finish(waiting: Callable[[], None]) -> Result:
        while not wait([future], timeout=0.2).done:
            waiting()
        with contextlib.suppress(BrokenExecutor):
            result, raised = future.result()
            for warning in raised:
                warnings.warn(warning, stacklevel=2)
            return result
        return job()

    return finish


def started(
    extractor: Extractor, methods: Sequence[str], simplify: bool, pool: Executor | None
) -> dict[str, Callable[[], dict[str, Extraction]]]:
    """For each method, a call that gives its extractions. The pool begins its share at once."""
    only_data = dataclasses.replace(extractor, trials=None, progress=None)

    def finisher(method: str) -> Callable[[], dict[str, Extraction]]:
        if pool is None or method not in _FOR_WORKERS:
            return functools.partial(extractor.extractions, method, simplify)
        finish = delegated(pool, functools.partial(only_data.extractions, method, simplify))
        return lambda: finish(lambda: extractor.report(0, 1, method))

    return {method: finisher(method) for method in methods}
