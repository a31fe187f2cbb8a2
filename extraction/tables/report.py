"""A report of how a table was read: its format, the dropped rows, notes and warnings."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError

_LINES_KEPT = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    return ", ".join(map(str, names[:most])) + ", ..." * (len(names) > most)


def shown(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:37] + "...")


@dataclasses.dataclass
class Dropped:
    rows: int = 0
    lines: list[int] = dataclasses.field(default_factory=list)  # the first few


@dataclasses.dataclass
class Report:
    source: str
    strict: bool = True  # whether an ambiguity is an error, or only a warning
    rows: int = 0
    read_as: list[str] = dataclasses.field(default_factory=list)
    dropped: dict[str, Dropped] = dataclasses.field(default_factory=dict)  # by reason
    notes: list[str] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)

    @property
    def rows_dropped(self) -> int:
        return sum(each.rows for each in self.dropped.values())

    def drop(self, reason: str, lines: Sequence[int] | np.ndarray) -> None:
        if len(lines):
            entry = self.dropped.setdefault(reason, Dropped())
            entry.rows += len(lines)
            entry.lines += map(int, lines[: _LINES_KEPT - len(entry.lines)])

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        warnings.warn(f"{self.source}: {message}", stacklevel=2)

    def ambiguity(self, message: str) -> None:
        """Report something that can be read in two ways."""
        if self.strict:
            raise InputError(message)
        self.warn(message)

    def __str__(self) -> str:
        lines = [f"Read {self.source} as {', '.join(self.read_as)}.", *self.notes]
        lines.append(f"Kept {counted(self.rows, 'row')}, and dropped {self.rows_dropped:,}.")
        for reason, each in self.dropped.items():
            where = some(each.lines) + ", ..." * (each.rows > len(each.lines))
            lines.append(f"  {each.rows:,} for {reason} (line{'s' * (each.rows > 1)} {where})")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        content = dataclasses.asdict(self)
        del content["strict"]
        return content | {"read_as": ", ".join(self.read_as), "rows_dropped": self.rows_dropped}
