"""What each column of a new table holds: numbers, categories, or nothing to learn from."""

import collections
import re

import numpy as np

from extraction.errors import InputError
from extraction.models.schema import Column
from extraction.tables.categories import find_levels
from extraction.tables.cells import is_missing, is_number, tidy
from extraction.tables.limits import MAX_CATEGORIES
from extraction.tables.numbers import sample_cells
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import RawTable
from extraction.tables.report import Report, shown

_FEW = 12  # so few values may be categories, though some are numbers
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ]\w{3,9}[- ]\d{2,4})([T ].*)?"
    r"|\d\d?:\d\d(:\d\d.*)?"
)
_MEASURE = re.compile(r"[-+<>~]?\s?\d[\d.,]*\s?[^\W\d]{1,5}|[<>~]\s?\d[\d.,]*|[A-Z]{3} \d[\d.,]*")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|key|uuid)|no\.?|nr\.?|row|#)|.*[a-z]I[dD]")


def _holds_numbers(name: str, sample: list[str], report: Report) -> bool:
    counts = collections.Counter(sample)
    words = [cell for cell in counts if not is_number(cell)]
    numbers = len(counts) - len(words)
    if not words or not numbers:
        return not words
    if len(counts) <= _FEW and all(counts[word] > max(1, len(sample) / 50) for word in words):
        report.warn(
            f"column {name!r} mixes numbers with words such as {shown(words[0])}, so it is read "
            f"as categories. If that word marks a missing value, give it to --missing."
        )
        return False
    return numbers >= len(words) or 2 * sum(counts[word] for word in words) < len(sample)


def _reason_to_drop(name: str, sample: list[str], kind: str | None) -> str | None:
    """Why a column of text is not categorical, or None if it is."""
    distinct = set(sample)
    if kind == "time" or 2 * sum(bool(_DATE.fullmatch(cell)) for cell in sample) > len(sample):
        return "holds dates or times"
    measures = [cell for cell in sample if _MEASURE.fullmatch(cell)]
    if len(set(measures)) > _FEW and 2 * len(measures) > len(sample):
        raise InputError(
            f"column {name!r} holds numbers with text, such as {shown(measures[0])}. Save plain "
            f"numbers, or give the column to --drop or --categorical."
        )
    if len(distinct) == len(sample) > 4 or len(distinct) > max(20, len(sample) / 2):
        return "looks like an id, with a different value in most rows"
    return None


def _levels(
    raw: RawTable, position: int, options: TableOptions, as_written: bool, report: Report
) -> tuple[str, ...] | None:
    """None if there are too many."""
    cells = raw.columns[position]
    if len(set(sample_cells(cells))) > 4 * MAX_CATEGORIES:
        return None
    kind = raw.kinds.get(position)
    as_written |= kind == "category"
    levels = find_levels(
        cells, raw.names[position], options.marks, as_written, report, kind == "text"
    )
    return levels if len(levels) <= MAX_CATEGORIES else None


def feature_column(
    raw: RawTable, position: int, options: TableOptions, categorical: bool, report: Report
) -> Column | None:
    """None for a column that is left out."""
    name, cells = raw.names[position], raw.columns[position]
    present = [tidy(x) for x in sample_cells(cells[cells != ""]) if x not in options.marks]
    sample = [cell for cell in present if not is_missing(cell)]
    kind = raw.kinds.get(position)
    categorical |= kind == "category"
    if (
        sample
        and not categorical
        and (kind == "number" if kind else _holds_numbers(name, sample, report))
    ):
        return Column(name, position)
    reason = (
        "is empty" if not sample else None if categorical else _reason_to_drop(name, sample, kind)
    )
    if kind == "text" and not categorical and sample and all(map(is_number, sample)):
        advice = "If it holds amounts, convert it with pandas.to_numeric."
        if reason:
            report.warn(f"column {name!r} is text with many values, so it is left out. {advice}")
            return None
        report.notes.append(f"Column {name!r} is text, so its digits are categories. {advice}")
    if reason is None:
        levels = _levels(raw, position, options, categorical, report)
        if levels is None:
            raise InputError(
                f"column {name!r} is over the limit of {MAX_CATEGORIES} categories. "
                f"Leave it out with --drop."
            )
        if len(levels) > 1:
            return Column(name, position, levels)
        reason = "has only one category"
    report.warn(f"column {name!r} {reason}, so it is left out, as with --drop {position}.")
    return None


def label_column(
    raw: RawTable, position: int, options: TableOptions, as_written: bool, report: Report
) -> Column:
    name, levels = raw.names[position], _levels(raw, position, options, as_written, report)
    if levels is None or len(levels) > max(_FEW, len(raw.lines) / 3):
        raise InputError(
            f"the label {name!r} has too many different values to be classes (at most "
            f"{MAX_CATEGORIES}, and one for every three rows). Check --label, or group the values."
        )
    return Column(name, position, levels)


def warn_if_id(column: Column, values: np.ndarray, report: Report) -> None:
    """A number may be an id or a measurement, so it is kept unless the user drops it."""
    values = values[:100_000]
    if len(values) < 10 or (values != np.round(values)).any():
        return
    steps, share = np.diff(values), len(np.unique(values)) / len(values)
    named = bool(_ID_NAME.fullmatch(column.name)) and share > 0.2
    running = np.mean(steps == 1) > 0.9 or (share > 0.9 and np.mean(steps > 0) > 0.9)
    leading = column.position == 0 and share > 0.9 and len(values) > 50 and values.min() >= 0
    if named or running or leading:
        report.warn(
            f"column {column.name!r} looks like an id, which will not generalise. "
            f"If it is one, add --drop {column.position}."
        )
