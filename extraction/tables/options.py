"""The options for reading a table. Those that are left out are detected."""

import codecs
import dataclasses
from collections.abc import Sequence

from extraction.errors import InputError

Columns = str | int | Sequence[str | int]
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
DECIMALS = {"point": ".", "comma": ","}


def listed(given: Columns) -> list[str]:
    return [str(each) for each in ([given] if isinstance(given, str | int) else given)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class TableOptions:
    """Columns are given by name, or by position from 0."""

    label: str | int | None = None
    drop: Columns = ()
    categorical: Columns = ()  # columns whose values are categories, exactly as they are written
    missing: Columns = ()  # more marks for a missing value
    separator: str | None = None
    decimal: str | None = None
    header: int | str | None = None  # its line, from 1, or "none"
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        separator = (SEPARATORS | {r"\t": "\t"}).get(self.separator or "", self.separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"--separator takes one character, or {', '.join(SEPARATORS)}.")
        decimal = DECIMALS.get(self.decimal or "", self.decimal)
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes point or comma, not {self.decimal!r}.")
        header = self.header
        if header not in (None, "none"):
            header = int(str(header)) if str(header).isdecimal() else 0
            if not header:
                raise InputError("--header takes the header's line, counted from 1, or none.")
        try:
            codecs.getincrementaldecoder(self.encoding or "utf-8")
            "a".encode(self.encoding or "utf-8")  # refuses codecs that are not for text
        except (LookupError, UnicodeError):
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Give one such as utf-8, cp1251 or shift_jis."
            ) from None
        vars(self).update(separator=separator, decimal=decimal, header=header)

    @property
    def marks(self) -> tuple[str, ...]:
        """The user's own marks for a missing value."""
        return tuple(mark.strip() for text in listed(self.missing) for mark in text.split(","))
