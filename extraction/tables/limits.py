"""The largest table that is read."""

from extraction.errors import InputError

MAX_BYTES = 2**30  # of text, once unpacked
MAX_WORKBOOK_BYTES = 2**28  # unpacked too
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
MAX_VALUES = 250_000_000  # rows times inputs, once each category has an input of its own
MAX_LINE_BYTES = 2**20
MAX_CATEGORIES = 250  # in one column


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"it is over the limit of {limit:,} {what}. Save a part of it.")


def check_bytes(count: int, what: str = "MB") -> None:
    check_limit(-(-count // 2**20), MAX_BYTES // 2**20, what)


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")
