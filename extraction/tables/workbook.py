"""Rows from a sheet of an xlsx workbook."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from extraction.errors import InputError
from extraction.files.reading import open_archive
from extraction.tables import limits
from extraction.tables.body import extent
from extraction.tables.options import TableOptions
from extraction.tables.report import Report, some
from extraction.tables.row_source import SAMPLE_ROWS, NumberedRow, RowSource

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_TABLE_ROWS = 5  # a sheet with fewer rows of several cells holds notes


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    # A stored 1.234 has no thousands in it, and a fourth decimal says so.
    return text + "0" if isinstance(value, float) and _LIKE_THOUSANDS.fullmatch(text) else text


def _records(rows: Iterable[Iterable[object]]) -> Iterator[NumberedRow]:
    """A row ends at its last cell that was ever edited, so rows are cut or padded to one width."""
    texts = (list(map(_text, row)) for row in rows)
    sample = [row[: extent(row)] for row in itertools.islice(texts, SAMPLE_ROWS)]
    width = max(map(len, sample), default=0)
    for line, row in enumerate(itertools.chain(sample, texts), 1):
        limits.check_shape(line - 1, width)
        yield line, row + [""] * (width - len(row))


def _rows(sheet: Any) -> Iterator[tuple]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut the table short
    return sheet.iter_rows(values_only=True)


def _table_rows(sheet: Any) -> int:
    head = itertools.islice(_rows(sheet), 100)
    return sum(sum(cell is not None for cell in row) > 1 for row in head)


def _chosen_sheet(sheets: list[Any], given: str | int | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if given is not None:
        if str(given) in titles:
            return sheets[titles.index(str(given))]
        if str(given).isdecimal() and int(given) < len(sheets):
            return sheets[int(given)]
        raise InputError(f"it has no sheet {given!r}. Choose from {some(titles, 12)}.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    sizes = [_table_rows(sheet) for sheet in visible]
    tables = [x.title for x, size in zip(visible, sizes, strict=True) if size >= _TABLE_ROWS]
    if len(tables) > 1:
        raise InputError(f"the sheets {some(tables)} each hold a table. Choose one with --sheet.")
    return visible[sizes.index(max(sizes))]


@contextlib.contextmanager
def open_workbook(path: Path, options: TableOptions, report: Report) -> Iterator[RowSource]:
    import openpyxl

    with open_archive(path, limits.MAX_WORKBOOK_BYTES) as archive:
        if not any(name.startswith("xl/workbook.xml") for name in archive.namelist()):
            raise InputError(
                "it is a zip file, but not a workbook. Unpack it, or save it as .xlsx."
            )
    # An open file, since openpyxl judges a path by its suffix.
    with path.open("rb") as file:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which are not read here
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with contextlib.closing(book):
            stated = {sheet.title: sheet.max_row or 0 for sheet in book.worksheets}
            sheet = _chosen_sheet(book.worksheets, options.sheet)
            report.read_as.append(f"the sheet {sheet.title!r} of a workbook")
            yield RowSource(_records(_rows(sheet)), stated[sheet.title])
