"""How the time and memory of reading a table grow from 250,000 rows to ten times as many."""

import concurrent.futures
import functools
import multiprocessing
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.bench.timing import Row, Settings, best_of, peak_megabytes, timed
from extraction.tables.reader import read_table

_SMALL, _FACTOR = 250_000, 10
_GOAL = 12  # linear, with a fifth to spare


def _write_tables(folder: Path, seed: int) -> tuple[Path, Path]:
    """Four columns of numbers, one with gaps, then a category and a label."""
    rng = np.random.default_rng(seed)
    paths = folder / "large.csv", folder / "small.csv"
    for path, blocks in zip(paths, (_FACTOR, 1), strict=True):
        with path.open("w", encoding="utf-8") as file:
            file.write("a,b,c,d,colour,class\n")
            for _ in range(blocks):
                numbers = rng.normal(0, 10, (_SMALL, 4)).round(4).astype(str)
                numbers[rng.random(_SMALL) < 0.01, 0] = "?"
                words = [rng.choice(x, _SMALL) for x in (["red", "green", "blue"], ["yes", "no"])]
                rows = np.column_stack([numbers, *words]).tolist()
                file.writelines(",".join(row) + "\n" for row in rows)
    return paths


def _memory_of_reading(path: Path) -> float:
    before = peak_megabytes() or 0.0
    read_table(path, label="class")
    return (peak_megabytes() or 0.0) - before


def _memory_note(paths: tuple[Path, Path]) -> str:
    """Each table is read in a fresh process, since a process's peak never falls."""
    if peak_megabytes() is None:
        return "Memory is measured on Linux only."
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        large, small = pool.map(_memory_of_reading, paths)
    return f"Peak memory: {large:,.0f} MB against {small:,.0f} MB, {large / small:.1f} times"


def _reading_time(path: Path) -> float:
    return timed(lambda: read_table(path, label="class"))


def table_scaling(settings: Settings) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = _write_tables(Path(folder), settings.seed)
        large, small = best_of(2, *(functools.partial(_reading_time, path) for path in paths))
        name = f"Reading {_SMALL * _FACTOR:,} rows of six columns"
        yield Row(name, large, f"{_SMALL:,} rows", small, at_most=_GOAL, note=_memory_note(paths))
