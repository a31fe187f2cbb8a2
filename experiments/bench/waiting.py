"""Whole commands, as a user waits for them: the first run, and the report."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from experiments.bench.timing import Row, Settings, best_of, timed


def _seconds(line: str, *more: str, **variables: str) -> float:
    command = [sys.executable, "-m", "experiments", *line.split(), *more]
    environment = os.environ | variables
    return timed(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))


def first_run(settings: Settings) -> Iterator[Row]:
    line = "compare open --episodes 100"
    with tempfile.TemporaryDirectory() as cache:
        first, second = (
            _seconds(line, "--seed", str(settings.seed), NUMBA_CACHE_DIR=cache) for _ in range(2)
        )
    yield Row(f"The first `{line}`, on an empty cache", first, "the second", second, at_most=5)


def report_cost(settings: Settings) -> Iterator[Row]:
    plain = functools.partial(_seconds, "compare paddock", "--seed", str(settings.seed))
    with tempfile.TemporaryDirectory() as out:
        full, bare = best_of(3, functools.partial(plain, "--out", out, "--force"), plain)
    yield Row("`compare paddock --out DIR`", full, "without --out", bare, at_most=3)
