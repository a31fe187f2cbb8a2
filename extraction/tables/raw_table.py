"""A table's cells, as text in named columns. Every kind of file goes through here."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.tables import limits
from extraction.tables.cells import folded, is_comment, is_number, typed_cells
from extraction.tables.data_frame import frame_columns, is_frame
from extraction.tables.formats import open_source
from extraction.tables.layout import Layout, find_layout
from extraction.tables.options import Columns, TableOptions, listed
from extraction.tables.report import Report, some
from extraction.tables.row_source import SAMPLE_ROWS, NumberedRow, RowSource

Progress = Callable[[int, int], None]
_BLOCK_CELLS = 8_000
_SAMPLE_CELLS = 500_000
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|median|合计|合計|итого")
_UNNAMED = re.compile(r"(Unnamed: 0(\.\d+)?|row[._ ]?names)?")


@dataclasses.dataclass(frozen=True)
class RawTable:
    """The header and the data rows, before any cell is parsed."""

    header: list[str]  # empty if there is none
    units: list[str]
    columns: list[np.ndarray]  # of text
    lines: np.ndarray  # each row's line in the file
    short: np.ndarray  # which rows had too few cells, and were padded with empty ones
    separator: str
    # What a DataFrame knows, by position: "number", "text", "category" or "time"; and its numbers.
    kinds: dict[int, str] = dataclasses.field(default_factory=dict)
    numbers: dict[int, np.ndarray] = dataclasses.field(default_factory=dict)

    @property
    def has_row_names(self) -> bool:
        return len(self.header) > 1 and bool(_UNNAMED.fullmatch(self.header[0]))

    @functools.cached_property
    def named(self) -> bool:
        """Whether the header does more than number the columns."""
        names = [name for name in self.header if name]
        return names != [str(number) for number in range(len(names))]

    @functools.cached_property
    def names(self) -> list[str]:
        """A unique name for each column."""
        names: dict[str, None] = {}
        for position, name in enumerate(self.header or [""] * len(self.columns)):
            if not name:
                name = "row names" if self.header and not position else f"x{position}"
            name = f"x{name}" if name.isdecimal() else name  # avoids rules like "if 0 <= 3.5"
            while name in names:
                name += f" ({position})"
            names[name] = None
        return list(names)

    @functools.cached_property
    def _places(self) -> list[dict[str, list[int]]]:
        """Columns by their heading, by their own name, and by their heading in any case."""
        indexes = []
        for names in (self.header, self.names, map(folded, self.header)):
            indexes.append(index := dict[str, list[int]]())
            for position, name in enumerate(names):
                index.setdefault(name, []).append(position)
        return indexes

    def matches(self, name: str) -> list[int]:
        headings, names, alike = self._places
        return headings.get(name) or names.get(name) or alike.get(folded(name), [])

    def position(self, given: str | int, option: str, report: Report) -> int:
        name, width = str(given).strip(), len(self.columns)
        place = int(name) if re.fullmatch(r"-?[0-9]{1,6}", name) else width
        found = [] if isinstance(given, int) else self.matches(name)
        if len(found) > 1:
            raise InputError(f"columns {some(found)} are all {name!r}. Give {option} a position.")
        if found and 0 <= place < width and place != found[0]:
            heading, found = found[0], found if self.named else []  # 0, 1, 2 are no names
            report.warn(
                f"{name} is a position, and also the heading of column {heading}. {option} takes "
                f"it as the {'heading' if found else 'position'}."
            )
        if found or -width <= place < width:
            return found[0] if found else place % width
        choice = (
            f"Choose from {some(self.names, 12)}, or" if self.header else "It has no header, so"
        )
        raise InputError(
            f"it has no column {name!r} for {option}. "
            f"{choice} give a position from 0 to {width - 1}."
        )

    def positions(self, given: Columns, option: str, report: Report) -> set[int]:
        """Text may list several columns with commas, though their names hold commas too."""
        found = set()
        for each in [given] if isinstance(given, str | int) else given:
            if not isinstance(each, str):
                found.add(self.position(int(each), option, report))
                continue
            parts = each.split(",")
            if '"' in each and not self.matches(each):
                parts = typed_cells(each)
            while parts:
                joined = (n for n in range(len(parts), 1, -1) if self.matches(",".join(parts[:n])))
                count = next(joined, 1)
                if name := ",".join(parts[:count]).strip():
                    found.add(self.position(name, option, report))
                parts = parts[count:]
        return found


def _sample(records: Iterator[NumberedRow]) -> list[NumberedRow]:
    sample, cells = [], 0
    for line, row in records:
        limits.check_shape(0, len(row))
        if any(stripped := [cell.strip() for cell in row]):
            sample.append((line, stripped))
            cells += len(row)
            if len(sample) == SAMPLE_ROWS or cells > _SAMPLE_CELLS:
                break
    return sample


def _data_rows(
    source: RowSource, layout: Layout, short: list[int], report: Report
) -> Iterator[NumberedRow]:
    """Rows of the table's width. The lines of those that had to be padded go into `short`."""
    width, header = layout.width, layout.header
    plain_width = None if layout.left else width
    for line, row in itertools.dropwhile(lambda x: x[0] < layout.first_line, source.records):
        if len(row) == plain_width and row[0][:1] not in "#` \t" and row != header:
            yield line, row  # nearly every row
            continue
        if not "".join(row).strip():
            continue
        start = row[0].lstrip()
        if is_comment(start) and not (layout.hashes_are_data and len(row) >= width):
            report.drop("being a comment", [line])
        elif row == header:
            report.drop("repeating the header", [line])
        elif len(row) >= width and not "".join(row[width:] + row[: layout.left]).strip():
            yield line, row[layout.left : width]
        elif len(row) != width and not any(is_number(cell.strip()) for cell in row):
            report.drop("being a note, or of the wrong length", [line])
        elif len(row) >= width:
            raise InputError(
                f"line {line} has {len(row)} cells, not {width - layout.left}. Quote cells that "
                f"hold the separator, or give the right --separator."
            )
        else:
            if source.separator == " " and not short and 2 * len(row) > width:
                report.ambiguity(
                    f"line {line} has {len(row)} cells, not {width}. Between spaces, write ? for "
                    f"a missing value, and quote text that holds a space."
                )
            short.append(line)
            yield line, (row + [""] * (width - len(row)))[layout.left :]


def _columns(
    rows: Iterator[NumberedRow], width: int, total: int, progress: Progress | None
) -> tuple[list[np.ndarray], np.ndarray]:
    """Blocks of rows become arrays at once, so that memory stays near the size of the text."""
    parts: list[list[np.ndarray]] = [[] for _ in range(width)]
    lines = []
    while block := list(itertools.islice(rows, max(50, _BLOCK_CELLS // width))):
        numbers, cells = zip(*block, strict=True)
        lines.append(np.array(numbers))
        for part, column in zip(parts, zip(*cells, strict=True), strict=True):
            part.append(np.array(list(map(str.strip, column)), np.dtypes.StringDType()))
        if progress:
            progress(numbers[-1], max(total, numbers[-1]))
    if not lines:
        raise InputError("it has a header, but no rows. Check that it is the right file.")
    return [np.concatenate(parts.pop(0)) for _ in range(width)], np.concatenate(lines)


def _summary_rows(columns: list[np.ndarray]) -> list[int]:
    """The last rows that are marked as a total or a mean, by a word that is only there."""
    count = len(columns[0])
    return [
        row
        for row in range(max(1, count - 4), count)
        if any(
            _SUMMARY.fullmatch(folded(x[row]).rstrip(":")) and (x == x[row]).sum() == 1
            for x in columns[:2]
        )
    ]


def _from_frame(frame: Any, options: TableOptions, report: Report) -> RawTable:
    header, columns, kinds, numbers = frame_columns(frame, options, report)
    lines = np.arange(len(frame)) + 2  # as in a file with a header
    return RawTable(header, [""] * len(columns), columns, lines, lines < 0, "", kinds, numbers)


def _from_file(
    table: Any,
    options: TableOptions,
    names: Sequence[str],
    report: Report,
    progress: Progress | None,
) -> RawTable:
    names = listed(options.label) if isinstance(options.label, str) else names
    with open_source(table, options, report) as source:
        sample = _sample(source.records)
        layout = find_layout(sample, source.separator, options.header, names, report)
        width = layout.width - layout.left
        limits.check_shape(source.lines - layout.first_line, width)
        short: list[int] = []
        source = source._replace(records=itertools.chain(sample, source.records))
        rows = _data_rows(source, layout, short, report)
        columns, lines = _columns(rows, width, source.lines, progress)
    return RawTable(
        layout.names, layout.units, columns, lines, np.isin(lines, short), source.separator
    )


def read_raw_table(
    table: Any,
    options: TableOptions,
    names: Sequence[str],
    report: Report,
    progress: Progress | None,
) -> RawTable:
    """`names` are some that the header may hold, beside the label's."""
    if is_frame(table):
        raw = _from_frame(table, options, report)
    else:
        raw = _from_file(table, options, names, report, progress)
    if not (totals := _summary_rows(raw.columns)):
        return raw
    report.drop("being a total below the table", raw.lines[totals])
    *columns, lines, short = (np.delete(x, totals) for x in [*raw.columns, raw.lines, raw.short])
    numbers = {place: np.delete(values, totals) for place, values in raw.numbers.items()}
    return dataclasses.replace(raw, columns=columns, lines=lines, short=short, numbers=numbers)
