"""Where the table is among a file's first rows: its header, its first row and its columns."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

from extraction.errors import InputError
from extraction.tables.body import Body, extent, filled
from extraction.tables.cells import folded, is_comment, is_missing, is_number, tidy
from extraction.tables.report import Report, counted, shown
from extraction.tables.row_source import NumberedRow

_TOP_ROWS = 100  # the header is among these
_UNIT = re.compile(r"[\[(].*[\])]|.{0,5}[%°/²³µ$€£].{0,5}|[kcmn]?(m|g|s|l|v|w|pa|hz)|units?|years?")
_COMMENT_MARK = re.compile(r"^#+(?!#|\s*of )\s*")  # but not in the name "# of rooms"


@dataclasses.dataclass(frozen=True)
class Layout:
    first_line: int  # of the data
    left: int  # empty columns before the table
    width: int  # counting those too
    header: list[str]  # as the file has it, or empty
    names: list[str]  # one a column, or empty
    units: list[str]
    hashes_are_data: bool  # as in a first column of colours, such as #ff0000


def _header_penalty(row: list[str]) -> int:
    """A row of groups or of units has gaps and repeats, and a header has neither."""
    cells = [cell for cell in row if not is_missing(cell)]
    if 2 * sum(bool(_UNIT.fullmatch(cell.lower())) for cell in cells) > len(cells):
        return len(row)
    return len(row) - len(set(cells)) - (not row[0])


def _hashes_are_data(rows: list[list[str]]) -> bool:
    """Whether rows such as #12 or #ff0000 belong to a first column of text."""
    hashed = [row for row in rows if is_comment(row[0]) and re.match(r"#[^\s#]", row[0])]
    others = [row for row in rows if not is_comment(row[0])]
    if len(hashed) > len(others):
        return True
    alike = {len(row) for row in hashed if filled(row) > 1} & {len(row) for row in others}
    return bool(alike) and 2 * sum(is_number(row[0]) for row in others) < len(others)


class _HeaderSearch:
    """The rows that may be above the data, and the search for the header among them."""

    def __init__(self, sample: list[NumberedRow], separator: str, report: Report) -> None:
        self.hashes_are_data = _hashes_are_data([row for _, row in sample[len(sample) // 2 :]])
        self.rows = [  # without comments
            (line, row)
            for line, row in sample
            if not is_comment(row[0]) or (self.hashes_are_data and row[0][1:2].strip())
        ]
        if not self.rows:
            raise InputError("it has no rows. Check that it is the right file.")
        self.sample, self.spaced, self.report = sample, separator == " ", report
        self.body = Body([row for _, row in self.rows])

    def _uncommented(self, record: NumberedRow) -> NumberedRow:
        line, (first, *rest) = record
        first = _COMMENT_MARK.sub("", first)
        return line, rest if self.spaced and not first else [first, *rest]

    def header_on(self, line: int) -> NumberedRow:
        found = next((record for record in self.sample if record[0] == line), None)
        if found is None:
            raise InputError(f"line {line} is empty, or too far down. Give another --header.")
        return found if found in self.rows else self._uncommented(found)

    def _holds(self, row: list[str], names: Sequence[str]) -> bool:
        """Whether a row has names that the user or the network expects of the header."""
        body, row = self.body, self.body.aligned(row)
        wanted = {folded(x) for x in names if not is_number(x) or (x.isdecimal() and len(x) > 3)}
        odd = bool(body.atypical(row)) or all(map(is_number, wanted))
        return bool(wanted) and wanted <= set(map(folded, row)) and body.has_room_for(row) and odd

    def _best(self, records: list[NumberedRow], names: Sequence[str]) -> NumberedRow | None:
        if named := [record for record in records if self._holds(record[1], names)]:
            return named[-1]
        heads = [record for record in records if self.body.may_be_header(record[1])]
        if not heads:
            return next(
                (record for record in records if self.body.numbers_columns(record[1])), None
            )
        if heads[1:] and heads[-2][0] < heads[-1][0] - 1:  # a gap separates title and header
            return heads[-1]
        penalties = {line: _header_penalty(self.body.aligned(row)) for line, row in heads}
        line, row = min(reversed(heads), key=lambda record: penalties[record[0]])
        if penalties.get(line - 1) == penalties[line]:
            self.report.warn(
                f"lines {line - 1} and {line} both look like a header, and the second is used. "
                f"If that is wrong, give --header {line - 1}."
            )
        return line, row

    def likely_header(self, names: Sequence[str]) -> NumberedRow | None:
        top = self.rows[:_TOP_ROWS]
        certain = (place for place, (_, row) in enumerate(top) if self.body.is_clearly_data(row))
        top = top[: next(certain, _TOP_ROWS) + 1]
        if found := self._best(top, names):
            return found
        first = self.rows[self.first_data()][0]
        # NumPy writes a header as a comment.
        comments = [x for x in self.sample if x[0] < first and x[1][0].startswith("#")]
        above = [self._uncommented(record) for record in comments[-1:]]
        return self._best([x for x in above if len(x[1]) >= self.body.width], names)

    def names(self, header: NumberedRow) -> list[str]:
        body, (line, row) = self.body, header
        names = body.aligned(row)
        if len(names) < body.width or extent(names) > body.length:
            raise InputError(
                f"the header on line {line} has {counted(len(row), 'name')}, but the rows have "
                f"{counted(body.width, 'cell')}. Fix it, or check --separator and --header."
            )
        return [tidy(name) for name in names[: max(body.width, extent(names))]]

    def units_below(self, line: int) -> list[NumberedRow]:
        below = [record for record in self.rows if record[0] > line][:2]
        return list(itertools.takewhile(lambda record: self.body.may_be_units(record[1]), below))

    def first_data(self) -> int:
        """Its index in `rows`, in a table with no header."""
        return next((i for i, (_, row) in enumerate(self.rows) if self.body.may_be_data(row)), 0)

    def check_first_row(self) -> None:
        body, first = self.body, self.first_data()
        line, row = self.rows[first]
        atypical = body.atypical(row)
        odd = [place for place in atypical if body.numeric[place]]
        singletons = {i for i in body.categorical if list(body.words[i].values()).count(1) == 1}
        if len(body.rows) >= 10 and body.categorical <= singletons.intersection(atypical):
            odd = atypical
        advice = (
            f"so it may be a header. Give --header {line} if it is one, and else --header none."
        )
        if odd:
            self.report.ambiguity(
                f"line {line} has {shown(row[odd[0]])}, unlike the rest, {advice}"
            )
        elif body.counts_up(row) and body.has_unique_cell(row):
            self.report.ambiguity(f"line {line} counts up from {shown(row[0])}, {advice}")
        above_line, above = self.rows[first - 1]
        mismatch = above_line == line - 1 and len(above) != body.length and not self.spaced
        if mismatch and filled(above) > 1 and not any(map(is_number, above)):
            self.report.ambiguity(
                f"line {above_line} has {len(above)} names, but the rows have "
                f"{counted(body.width, 'cell')}. Fix it, or quote cells that hold the separator. "
                f"If it is a title, give --header none."
            )


def find_layout(
    sample: list[NumberedRow],
    separator: str,
    header: int | str | None,
    names: Sequence[str],
    report: Report,
) -> Layout:
    """`sample` has no empty rows. `names` are some that a header would hold."""
    search = _HeaderSearch(sample, separator, report)
    found = None
    if header != "none":
        found = search.likely_header(names) if header is None else search.header_on(int(header))
    headings, units = [], []
    if found:
        headings, start, first_line = search.names(found), found[0], found[0] + 1
        for line, row in search.units_below(start):
            report.notes.append(f"Line {line} holds no numbers, and is read as units.")
            units = [
                "" if is_missing(x) else tidy(x).strip("[]()") for x in search.body.aligned(row)
            ]
            first_line = line + 1
    else:
        if header is None:
            search.check_first_row()
        start = first_line = search.rows[search.first_data()][0]
    report.read_as.append(f"with the header on line {start}" if found else "with no header")
    if passed := sum(line < start for line, _ in sample):
        report.notes.append(f"Skipped {counted(passed, 'line')} above the table.")
    width = max(search.body.width, len(headings))
    table = [headings, *(row for line, row in search.rows if line >= first_line)]
    left = next((i for i in range(width) if any(any(row[i : i + 1]) for row in table)), 0)
    if left:
        report.notes.append(f"Skipped {counted(left, 'empty column')} left of the table.")
    units = (units + [""] * width)[left:width]
    as_written = found[1] if found else []
    return Layout(
        first_line, left, width, as_written, headings[left:], units, search.hashes_are_data
    )
