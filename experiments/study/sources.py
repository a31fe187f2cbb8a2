"""Where each problem's table comes from: a formula, the user's file, `--data`, or a download."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from experiments.study.data_sets import (
    DATA_SETS,
    SYNTHETIC,
    SYNTHETIC_ROWS,
    DataSet,
    find_files,
    p2_table,
    read_data_set,
)
from experiments.study.description import DataProblem
from experiments.study.downloading import UnreachableError, cache_folder, download
from extraction import InputError
from extraction.tables.reader import read_table
from extraction.tables.table import Table


class MissingDataError(InputError):
    """A known data set cannot be had. Its problem is skipped."""


class NotFetchedError(MissingDataError):
    """A dry run met a set that a real one would download."""


class Sources:
    """With a `folder`, nothing is downloaded. Nor is it without `fetch`."""

    def __init__(self, folder: Path | None, fetch: bool, say: Callable[[str], None]) -> None:
        if folder is not None and not folder.is_dir():
            raise InputError(f"{folder} is no folder. Give --data the folder of the data sets.")
        self._folder, self._fetch, self._say = folder, fetch, say
        self._unreachable: UnreachableError | None = None

    def table(self, problem: DataProblem, seed: int, as_in_paper: bool = False) -> Table:
        """`seed` draws P2's points, or the rows that are kept under a limit.

        `as_in_paper` keeps only the columns that the first paper's authors keep.
        """
        if problem.data == SYNTHETIC:
            return p2_table(problem.rows or SYNTHETIC_ROWS, seed)
        if problem.data is None:
            table = read_table(problem.file, **problem.reading)
        else:
            try:
                known = DATA_SETS[problem.data]
                known = known.as_in_paper() if as_in_paper else known
                table = self._known(known, problem.rows)
            except MissingDataError:
                raise
            except InputError as error:
                raise MissingDataError(str(error)) from None
        assert table.labels is not None
        kept = np.sort(np.random.default_rng(seed).permutation(len(table))[: problem.rows])
        return dataclasses.replace(
            table,
            states=table.states[kept],
            labels=table.labels[kept],
            held_out=table.held_out[kept],
        )

    def _known(self, data_set: DataSet, limit: int | None) -> Table:
        wanted = " and ".join(data_set.files)
        if self._folder:
            if files := find_files(data_set, self._folder):
                return read_data_set(data_set, files, limit)
            raise InputError(f"{self._folder} lacks {wanted}.")
        files = find_files(data_set, cache_folder(data_set, limit)) or self._fetched(
            data_set, limit
        )
        try:
            return read_data_set(data_set, files, limit)
        except InputError:
            for file in files if self._fetch else ():  # so that the next run fetches them anew
                file.unlink()
            raise

    def _fetched(self, data_set: DataSet, limit: int | None) -> list[Path]:
        if not data_set.folder:
            raise InputError(f"UCI no longer has it. Put {data_set.files[0]} in --data DIR.")
        if not self._fetch:
            raise NotFetchedError("it will be downloaded.")
        if self._unreachable:
            raise self._unreachable
        self._say(f"Downloading {data_set.name}")
        try:
            return download(data_set, limit)
        except UnreachableError as error:
            self._unreachable = error
            raise
