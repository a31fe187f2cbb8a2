"""A raw table's complete rows, as states and labels."""

import functools
from collections.abc import Sequence

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import UNBOUNDED
from extraction.models.schema import Column
from extraction.tables import limits
from extraction.tables.categories import ABSENT, UNKNOWN, encode
from extraction.tables.cells import is_missing, is_number, tidy
from extraction.tables.numbers import check_symbols, decimal_marks, number, parse_numbers
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import RawTable
from extraction.tables.report import Report, counted, shown, some


def _numbers(
    cells: np.ndarray, stored: np.ndarray | None, mark: str, marks: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values, and which of them are missing. Any other NaN is a cell that cannot be read."""
    values = parse_numbers(cells, mark) if stored is None else stored.copy()
    values[np.abs(values) >= UNBOUNDED] = np.nan
    absent = np.isin(values, [number(each, mark) for each in marks])
    odd = np.flatnonzero(np.isnan(values))
    missing = {cell: is_missing(tidy(cell)) or cell in marks for cell in set(cells[odd])}
    absent[odd] = [missing[cell] for cell in cells[odd]]
    return values, absent


def _cell_error(raw: RawTable, column: Column, row: int) -> InputError:
    cell = raw.columns[column.position][row]
    place = f"line {raw.lines[row]} has {shown(cell)} in column {column.name!r}"
    if is_number(cell):
        return InputError(
            f"{place}, which is too large, or is not written like the other numbers there. "
            f"Save plain numbers, such as -1234.5."
        )
    return InputError(
        f"{place}, which is not a number. Fix it, or give the text to --missing, or the column to "
        f"--drop or --categorical."
    )


def _is_total(numbers: list[np.ndarray]) -> bool:
    """Whether the last row is the sum of the others."""
    if len(numbers) < 2 or len(numbers[0]) < 6 or not all(abs(x[-1]) > 0 for x in numbers):
        return False
    return all(np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-4, atol=0) for x in numbers)


def _check_dropped_rows(kept: np.ndarray, gaps: dict[str, int], report: Report) -> None:
    worst = max(gaps, key=gaps.__getitem__)
    cause = (
        f"column {worst!r} has no usable value in {gaps[worst]:,} of {counted(len(kept), 'row')}"
    )
    if not kept.any():
        raise InputError(f"no row is complete: {cause}. Fill it in, or leave it out with --drop.")
    if gaps[worst] > len(kept) / 5:
        report.warn(f"{cause}, which are dropped. To keep them, fill it in or give it to --drop.")


def _parsed(
    raw: RawTable, columns: Sequence[Column], options: TableOptions, report: Report
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each column's values or codes, and which of them are missing."""
    numeric = [x.position for x in columns if not x.levels and x.position not in raw.numbers]
    marks = decimal_marks(raw, numeric, options.decimal, report)
    values, gaps = [], []
    for column in columns:
        cells = raw.columns[column.position]
        if column.levels:
            found = encode(cells, column.levels, options.marks)
            gap = found == ABSENT
        else:
            check_symbols(cells, column.name, report)
            stored, mark = raw.numbers.get(column.position), marks.get(column.position, ".")
            found, gap = _numbers(cells, stored, mark, options.marks)
        values.append(found)
        gaps.append(gap)
    return values, gaps


def _unusable(
    raw: RawTable, column: Column, values: np.ndarray, complete: np.ndarray, report: Report
) -> np.ndarray:
    """The complete rows with a new category. A cell that is not a number is an error."""
    faults = complete & (values == UNKNOWN if column.levels else np.isnan(values))
    if faults.any():
        if not column.levels:
            raise _cell_error(raw, column, int(faults.argmax()))
        names = some(sorted(map(shown, set(raw.columns[column.position][faults]))))
        report.warn(
            f"the network does not know {names} in {column.name!r}, so those rows are dropped."
        )
    return faults


def complete_rows(
    raw: RawTable,
    features: Sequence[Column],
    label: Column | None,
    options: TableOptions,
    report: Report,
) -> list[np.ndarray]:
    """For each column its values, or its categories' codes, in the rows that are kept.

    The label's codes come last, and are UNKNOWN for a class that it does not list.
    """
    inputs = sum(len(column.levels) or 1 for column in features)
    limits.check_limit(len(raw.lines) * inputs, limits.MAX_VALUES, "values, with one a category")
    columns = [*features, *([label] if label else [])]
    values, gaps = _parsed(raw, columns, options, report)
    complete = ~functools.reduce(np.logical_or, gaps)
    lacking = some([x.name for x, gap in zip(columns, gaps, strict=True) if gap.any()])
    kept = complete.copy()
    for column, found, gap in zip(features, values, gaps, strict=False):
        gap |= _unusable(raw, column, found, complete, report)
        kept &= ~gap
    _check_dropped_rows(
        kept, {x.name: int(gap.sum()) for x, gap in zip(columns, gaps, strict=True)}, report
    )
    report.drop("having too few cells", raw.lines[~complete & raw.short])
    report.drop(f"a missing value in {lacking}", raw.lines[~complete & ~raw.short])
    report.drop("a category that the network does not know", raw.lines[complete & ~kept])
    if (kept & raw.short).any() or raw.short.sum() > max(2, len(kept) / 20):
        report.warn(
            f"too few cells on line {some(raw.lines[raw.short][:6].tolist())}, so the last ones "
            f"count as missing. If other rows have too many, quote cells that hold the separator."
        )
    if kept[-1] and _is_total([found for found in values if found.dtype == float]):
        kept[-1] = False
        report.drop("being a total below the table", raw.lines[-1:])
    report.rows = int(kept.sum())
    return [found[kept] for found in values]


def to_states(features: Sequence[Column], values: Sequence[np.ndarray]) -> np.ndarray:
    """One input for a number, and one for each category."""
    widths = [len(column.levels) or 1 for column in features]
    states, start = np.zeros((len(values[0]), sum(widths))), 0
    for column, found, width in zip(features, values, widths, strict=False):
        if column.levels:
            states[np.arange(len(found)), start + found] = 1
        else:
            states[:, start] = found
        start += width
    return states
