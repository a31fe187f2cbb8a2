"""A log's rows, as numbers. The tables' reader deals with separators, encodings and workbooks."""

import datetime
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from extraction import InputError
from extraction.tables.cells import folded, is_missing, is_number
from extraction.tables.limits import check_limit
from extraction.tables.numbers import check_symbols, decimal_marks, number, parse_numbers
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import Progress, RawTable, read_raw_table
from extraction.tables.report import Report, shown, some

COLUMNS = ("time", "id", "x", "y")
MAX_ROWS, MAX_MEGABYTES = 2_000_000, 200
_FARTHEST, _DAY = 1e9, 86_400
_HEADING = re.compile(r"(time|timestamp|t|id|x|y)(?:\s*[(\[](.*)[)\]]|_(m|cm|mm|px|s|ms))?")
_CLOCK = re.compile(r"\d+(:[0-5]\d){1,2}([.,]\d+)?")
_DAY_FIRST = re.compile(r"\d{1,2}[./-]\d{1,2}[./-]\d{2,4}\b.*")


class Rows(NamedTuple):
    times: np.ndarray
    ids: np.ndarray
    places: np.ndarray  # (rows, 2)
    lines: np.ndarray

    def where(self, kept: np.ndarray) -> "Rows":
        return Rows._make(column[kept] for column in self)


def _find_columns(raw: RawTable, report: Report) -> list[int]:
    found: dict[str, list[int]] = {name: [] for name in COLUMNS}
    units = list(raw.units)
    for place, heading in enumerate(raw.header):
        if match := _HEADING.fullmatch(folded(heading)):
            found["time" if match[1][0] == "t" else match[1]].append(place)
            units[place] = match[2] or match[3] or units[place]
    for name, places in found.items():
        if not places:
            has = (
                f"Its columns are {some(raw.names, 8)}"
                if raw.header
                else "It has no header above any rows"
            )
            raise InputError(f"it has no column {name!r}. {has}. Name them {','.join(COLUMNS)}.")
        if places[1:]:
            twins = " and ".join(shown(raw.header[place]) for place in places[:2])
            raise InputError(f"{twins} could each be the column {name!r}. Rename or remove one.")
    used = [places[0] for places in found.values()]
    if units[used[2]] != units[used[3]]:
        raise InputError(f"x is in {units[used[2]]!r}, and y in {units[used[3]]!r}. Use one unit.")
    if units[used[2]] not in ("", "m"):
        report.warn(
            f"x and y are in {units[used[2]]}. --scale must make them the scenario's metres."
        )
    if others := [name for place, name in enumerate(raw.names) if place not in used]:
        report.warn(f"only time, id, x and y are read, and not {some(others, 8)}.")
    return used


def _numbers(
    raw: RawTable, place: int, mark: str, missing: tuple[str, ...], report: Report
) -> np.ndarray:
    """NaN where a value is missing."""
    cells, name = raw.columns[place], raw.names[place]
    check_symbols(cells, name, report)
    values = raw.numbers[place] if place in raw.numbers else parse_numbers(cells, mark)
    for row in np.flatnonzero(~np.isfinite(values)):
        if not is_missing(cells[row]) and cells[row] not in missing:
            raise InputError(
                f"line {raw.lines[row]} has {shown(cells[row])} for {name}, which is no number. "
                f"Fix it, or leave it empty."
            )
    marked = [number(each, mark) for each in missing]
    return np.where(np.isfinite(values) & ~np.isin(values, marked), values, np.nan)


def _moment(cell: str) -> tuple[str, float]:
    """The form of a timestamp, and its seconds."""
    if _CLOCK.fullmatch(cell):
        parts = [float(part.replace(",", ".")) for part in cell.split(":")]
        return "a time of day", sum(x * 60**power for power, x in enumerate(reversed(parts)))
    if is_number(cell):
        return "a number", 0.0
    if _DAY_FIRST.fullmatch(cell):
        raise InputError("whose day and month can be read either way. Write 2026-03-04 10:00:00.1.")
    try:
        stamp = datetime.datetime.fromisoformat(cell.replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        raise InputError("which is no time. Write seconds, or 2026-03-04 10:00:00.1.") from None
    form = "a date with a time zone" if stamp.tzinfo else "a date with no time zone"
    return form, stamp.replace(tzinfo=stamp.tzinfo or datetime.UTC).timestamp()


def _timestamps(raw: RawTable, place: int, report: Report) -> np.ndarray:
    cells, seconds = raw.columns[place].tolist(), dict[str, float]()
    forms: dict[str, int] = {}  # the first line of each
    for line, cell in zip(raw.lines, cells, strict=True):
        if cell not in seconds and not is_missing(cell):
            try:
                form, seconds[cell] = _moment(cell)
            except InputError as error:
                raise InputError(f"line {line} has the time {shown(cell)}, {error}") from None
            forms.setdefault(form, line)
    if len(forms) > 1:
        first, second = (f"line {line} has {form}" for form, line in list(forms.items())[:2])
        raise InputError(f"for its time, {first}, and {second}. Write them all in one way.")
    times = np.array([seconds.get(cell, np.nan) for cell in cells])
    if "a time of day" in forms and np.nanmax(times) - np.nanmin(times) > _DAY * 0.75:
        report.notes.append("Its times of day are read as passing midnight.")
        times[times < _DAY / 2] += _DAY
    return times


def _within_limit(progress: Progress | None) -> Callable[[int, int], None]:
    def advance(done: int, total: int) -> None:
        check_limit(total - 1, MAX_ROWS, "rows for a log")
        if progress:
            progress(done, total)

    return advance


def read_rows(
    source: Any, options: TableOptions, report: Report, progress: Progress | None
) -> Rows:
    """Every row that has a position."""
    if isinstance(source, str | os.PathLike):
        check_limit(-(-Path(source).stat().st_size // 10**6), MAX_MEGABYTES, "MB for a log")
    raw = read_raw_table(source, options, COLUMNS, report, _within_limit(progress))
    check_limit(len(raw.lines), MAX_ROWS, "rows for a log")
    time, name, x, y = _find_columns(raw, report)
    stamps = raw.columns[time][:: len(raw.lines) // 50 + 1].tolist()
    counted = all(is_number(cell) or is_missing(cell) for cell in stamps)
    marks = decimal_marks(raw, [x, y, *[time] * counted], options.decimal, report)
    times = (
        _numbers(raw, time, marks[time], (), report) if counted else _timestamps(raw, time, report)
    )
    places = np.column_stack([_numbers(raw, i, marks[i], options.marks, report) for i in (x, y)])
    rows, placed = Rows(times, raw.columns[name], places, raw.lines), ~np.isnan(places).any(axis=1)
    report.drop("having no position", rows.lines[~placed])
    rows = rows.where(placed)
    for faulty, fault in (
        (np.isnan(rows.times), "a position and no time. Add the time"),
        (rows.ids == "", "a position and no id. Add the id"),
        (abs(rows.places).max(axis=1) > _FARTHEST, f"a position beyond {_FARTHEST:g}. Fix it"),
    ):
        if faulty.any():
            raise InputError(f"line {rows.lines[faulty][0]} has {fault}, or remove the line.")
    if not placed.any():
        raise InputError("no row has a position. Check that it is the right file.")
    return rows
