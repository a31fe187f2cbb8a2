"""Splitting lines into cells, and detecting the separator.

The sniffers of clevercsv and pandas split a line such as `0,79 0,31` at its decimal commas, and
are misled by titles and comments. So each separator is scored here, with what is known of numbers.
"""

import collections
import contextlib
import csv
import re
from collections.abc import Iterable, Iterator

from extraction.errors import InputError
from extraction.tables.cells import PLAIN_NUMBER, is_comment, is_number
from extraction.tables.options import SEPARATORS
from extraction.tables.row_source import NumberedRow


def split_lines(lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    last = 0
    try:
        for row in reader:
            if reader.line_num > last + 1 and _spans_other_rows(row, separator):
                raise csv.Error
            yield last + 1, row
            last = reader.line_num
    except csv.Error:
        raise InputError(
            f"a quote on line {last + 1} is never closed, or its cell is too long. Fix that line."
        ) from None


def _spans_other_rows(row: list[str], separator: str) -> bool:
    """Whether the line breaks in a quoted cell are those of other rows, and not part of a text."""
    lines = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    rows = [cells for cells in lines if len(cells) >= max(2, len(row))]
    numeric = any(2 * sum(map(is_number, cells)) >= len(cells) - 1 for cells in rows)
    to_the_end = row[-1].endswith("\n") and row[-1].count("\n") > 1
    return numeric or to_the_end or (separator != " " and len(rows) > 2)


def _looks_unsplit(cell: str, separator: str) -> bool:
    """Whether a cell looks like several cells, with another separator between them."""
    if separator == " " and cell.endswith((",", ";")):
        return True
    if is_number(cell) and " " not in cell and "\t" not in cell:
        return False
    parts = re.split(r"[\t;|,]", cell)
    if len(parts) > 1 and any(PLAIN_NUMBER.fullmatch(part.strip()) for part in parts):
        return True
    words = cell.split(" ")
    return separator in ",\t" and sum(bool(PLAIN_NUMBER.fullmatch(x)) for x in words) > 1


def _has_spaced_decimals(line: str) -> bool:
    """Whether every comma of a line is inside a number that stands between spaces."""
    words = line.replace('"', "").split()
    return len(words) > 1 and all(is_number(word) for word in words if "," in word)


def _penalty(lines: list[str], separator: str) -> tuple[bool, int]:
    """Whether a separator fails to split most lines alike, and its penalty. Lower is better."""
    rows = {}
    for place, line in enumerate(lines):
        with contextlib.suppress(InputError):
            rows[place] = next(split_lines([line], separator), (0, []))[1]
    width, agreeing = collections.Counter(map(len, rows.values() or [""])).most_common(1)[0]
    if width < 2 or 2 * agreeing < len(rows):
        return True, -sum(len(row) > 1 for row in rows.values()) * (separator != " ")
    unsplit = sum(
        any(_looks_unsplit(cell, separator) for cell in row)
        or (separator == "," and _has_spaced_decimals(lines[place]))
        for place, row in rows.items()
        if len(row) == width
    )
    # Spaces split a title too, which is no evidence for them.
    return False, len(rows) - agreeing + 4 * unsplit + 3 * (separator == " ")


def likely_separator(sample: list[str]) -> str:
    filled = [line for line in sample if line.strip("\t;|, \n")]
    lines = [line for line in filled if not is_comment(line.lstrip())] or filled
    lines = lines[len(lines) // 4 :][-200:] if len(lines) > 20 else lines  # skips titles
    return min(SEPARATORS.values(), key=lambda separator: _penalty(lines, separator))
