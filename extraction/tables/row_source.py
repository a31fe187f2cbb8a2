"""Rows of text, whatever kind of file they come from."""

from collections.abc import Iterator
from typing import NamedTuple

NumberedRow = tuple[int, list[str]]  # a row's line, counted from 1, and its cells
SAMPLE_ROWS = 1_000  # the layout is inferred from this many


class RowSource(NamedTuple):
    records: Iterator[NumberedRow]
    lines: int  # about how many there are; 0 if that is unknown
    separator: str = ""
