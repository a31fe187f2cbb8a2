"""What one cell's text means."""

import csv
import re
import unicodedata

_SPREADSHEET_ERRORS = (
    "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!",
)  # fmt: skip
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", r"\n", *_SPREADSHEET_ERRORS}
)
# Among words these may be categories, as "-" is beside "+".
MISSING_NUMBER = MISSING | {
    "-", "--", "–", "—", ".", "..", "none", "missing", "-nan", "inf", "+inf", "-inf", "infinity",
    "-infinity",
}  # fmt: skip
SYMBOLS = "$€£¥%"
PLAIN_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)?|\d+\.|[.,]\d+)([eE][-+−]?\d+)?")
_ANY_NUMBER = re.compile(
    rf"\(?[-+−]?[{SYMBOLS}]?\s?[-+−]?"
    r"(\d{1,3}([.,'’\s]\d{2,3})*[.,'’\s]\d{3}([.,]\d+)?|\d+[.,]?\d*|[.,]\d+)"
    rf"([eE][-+−]?\d+)?\s?[{SYMBOLS}]?[-)]?"
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")


def is_missing(cell: str) -> bool:
    """Whether a cell in a column of numbers marks a missing value."""
    return cell.lower() in MISSING_NUMBER


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number, in any country's or accountant's spelling."""
    closed = cell.startswith("(") == cell.endswith(")")
    return closed and len(cell) < 64 and bool(_ANY_NUMBER.fullmatch(cell))


def is_comment(cell: str) -> bool:
    """Whether a row that starts with this cell may be a comment."""
    return cell.startswith(("#", "```")) and cell.lower() not in MISSING


def tidy(cell: str) -> str:
    """Text in NFC, without invisible characters, extra spaces or enclosing single quotes."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == "'" else text


def folded(cell: str) -> str:
    """What spellings of one word share, whatever their case, width or final full stop."""
    text = unicodedata.normalize("NFKC", tidy(cell)).casefold()
    return text.rstrip(".") or text


def typed_cells(text: str) -> list[str]:
    """A comma-separated list as a user types it. A cell in double quotes may hold commas."""
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
