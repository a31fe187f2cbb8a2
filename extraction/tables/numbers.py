"""Columns of numbers, with a decimal point or a decimal comma, and marks between thousands.

A number such as 1,200 can be read in two ways. The other numbers of its column decide, then
--decimal, then the other columns.
"""

import array
import collections
import functools
import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from extraction.errors import InputError
from extraction.tables.cells import SYMBOLS, is_number, tidy
from extraction.tables.raw_table import RawTable
from extraction.tables.report import Report, shown

_OTHER = {".": ",", ",": "."}
_SYMBOL = re.compile(rf"^([-+]?)[{SYMBOLS}] ?| ?[{SYMBOLS}]$")
_SPELLING = {
    mark: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}(([{other}'’ ])\d{{2,3}})*[{other}'’ ]\d{{3}}([{mark}]\d*)?"
        rf"|(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?)"
    )
    for mark, other in _OTHER.items()
}
_SAMPLE, _BLOCK = 2_000, 50_000


def sample_cells(cells: np.ndarray) -> list[str]:
    """A random sample of a column, which is the same each time."""
    if len(cells) > _SAMPLE:
        cells = cells[np.sort(np.random.default_rng(0).choice(len(cells), _SAMPLE, replace=False))]
    return list(cells.tolist())


def number(cell: str, mark: str) -> float:
    """The value of a cell if `mark` is the decimal mark, and NaN if it then has none."""
    text = unicodedata.normalize("NFKC", tidy(cell)).replace("−", "-")
    text = _SYMBOL.sub(r"\1", text)
    if not _SPELLING[mark].fullmatch(text):
        return math.nan
    return float(re.sub(rf"[{_OTHER[mark]}'’ ]", "", text).replace(mark, "."))


def _evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark that a column's numbers need, and one of them that could have either."""
    votes: collections.Counter[str] = collections.Counter()
    either = None
    for cell in cells:
        if ("." in cell or "," in cell) and is_number(cell):
            possible = [mark for mark in _OTHER if not math.isnan(number(cell, mark))]
            if len(possible) == 2:
                either = either or cell
            else:
                votes.update(possible)
            if votes.total() > 50:
                break
    return (votes.most_common(1)[0][0] if votes else None), either


def _suggests_thousands(cells: list[str]) -> bool:
    """Whether a column has 873 beside 3.927, which makes more sense as 3927."""
    whole = [float(cell) for cell in cells if cell.isdecimal()]
    pointed = [number(cell, ".") for cell in cells if "." in cell and is_number(cell)]
    return 100 <= max(whole, default=0) < 1_000 and max(whole) > float(np.median(pointed))


def decimal_marks(
    raw: RawTable, positions: list[int], given: str | None, report: Report
) -> dict[int, str]:
    samples = {position: sample_cells(raw.columns[position]) for position in positions}
    found = {position: _evidence(cells) for position, cells in samples.items()}
    shown_marks = {mark for mark, _ in found.values() if mark}
    common = given or (next(iter(shown_marks)) if len(shown_marks) == 1 else None)
    marks = {}
    for position, (mark, either) in found.items():
        marks[position] = mark or common or "."
        if mark or not either:
            continue
        place = f"{shown(either)} in column {raw.names[position]!r}"
        advice = f"{place} may have decimals or thousands. Give --decimal point or --decimal comma."
        if common is None and "," in either:
            raise InputError(advice)
        if common is None and (
            raw.separator == ";" or shown_marks or _suggests_thousands(samples[position])
        ):
            report.ambiguity(advice)
        if _OTHER[marks[position]] in either:
            report.notes.append(f"Read {place} as {number(either, marks[position]):g}.")
    if "," in marks.values():
        report.read_as.append("decimal commas")
    return marks


def check_symbols(cells: np.ndarray, name: str, report: Report) -> None:
    """A currency or a percent sign is left off, which is safe only if it is always the same."""
    sample = [cell for cell in sample_cells(cells) if cell.strip("0.,")]
    text = "".join(sample)
    if not (symbols := [symbol for symbol in SYMBOLS if symbol in text]):
        return
    numbers = list(filter(is_number, sample))
    if len(symbols) > 1 or (symbols == ["%"] and not all("%" in cell for cell in numbers)):
        raise InputError(
            f"only some numbers in column {name!r} have a {symbols[0]}. Save them in one unit."
        )
    report.notes.append(f"Read the numbers in {name!r} without their {symbols[0]}.")


def parse_numbers(cells: np.ndarray, mark: str) -> np.ndarray:
    """The column's values, with NaN where a cell has none."""
    parse_cell = functools.lru_cache(maxsize=1_000)(functools.partial(number, mark=mark))
    values = array.array("d")
    for start in range(0, len(cells), _BLOCK):
        block = cells[start : start + _BLOCK].tolist()
        plain = iter(
            block if mark == "." else (x.replace(".", "!").replace(",", ".") for x in block)
        )
        while len(values) < start + len(block):
            try:
                values.extend(map(float, plain))
            except ValueError:  # those before the bad cell are kept, and `plain` resumes after it
                values.append(parse_cell(block[len(values) - start]))
    return np.array(values)
