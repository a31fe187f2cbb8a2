"""Opening a table in any format, which is detected from its content and not its name."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from extraction.errors import InputError
from extraction.tables import limits
from extraction.tables.options import TableOptions
from extraction.tables.report import Report
from extraction.tables.row_source import RowSource
from extraction.tables.text_file import open_text
from extraction.tables.workbook import open_workbook


@contextlib.contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied."""
    if path.is_file():
        yield path
        return
    with path.open("rb") as stream, tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "table")).open("wb") as file:
            while block := stream.read(2**20):
                limits.check_bytes(file.tell() + len(block))
                file.write(block)
        yield copy


def _is_workbook(path: Path, options: TableOptions) -> bool:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError("it is an old .xls file, or has a password. Save it as .xlsx or CSV.")
    is_workbook = magic == b"PK\x03\x04"
    for name in ("separator", "encoding") if is_workbook else ("sheet",):
        if getattr(options, name) is not None:
            raise InputError(f"--{name} does not apply to this kind of file. Leave it out.")
    return is_workbook


@contextlib.contextmanager
def open_source(table: Any, options: TableOptions, report: Report) -> Iterator[RowSource]:
    if not isinstance(table, str | os.PathLike):
        raise InputError("this is not a table. Give a file, or a pandas DataFrame.")
    with _rereadable(Path(table)) as path:
        opener = open_workbook if _is_workbook(path, options) else open_text
        with opener(path, options, report) as source:
            yield source
