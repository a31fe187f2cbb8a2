"""What a network that was fitted on a table remembers of that table."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from extraction.errors import InputError


@dataclasses.dataclass(frozen=True)
class Column:
    name: str
    position: int  # in the table, from 0
    levels: tuple[str, ...] = ()  # its categories or classes; none for a number
    centre: float = 0.0  # the value that training scaled to 0
    shares: tuple[float, ...] = ()  # of the training rows, for each category

    @property
    def centres(self) -> tuple[float, ...]:
        return self.shares or (self.centre,) * (len(self.levels) or 1)


@dataclasses.dataclass(frozen=True)
class Schema:
    """`features` are in the inputs' order: one input for a number, and one for each category."""

    features: tuple[Column, ...]
    label: Column
    width: int = 0  # the table's number of columns
    named: bool = True  # whether a header named them
    missing: tuple[str, ...] = ()  # the user's own marks for a missing value
    split: int = 0  # with `order`, which rows are held out: see `extraction.tables.split`
    order: tuple[int, ...] = ()  # of the inputs, as a row is hashed

    def __post_init__(self) -> None:
        columns = (*self.features, self.label)
        texts = [*self.missing, *(text for x in columns for text in (x.name, *x.levels))]
        counts = [self.width, self.split, *(column.position for column in columns)]
        if not (
            all(isinstance(text, str) for text in texts)
            and all(isinstance(count, int) and 0 <= count < 2**32 for count in counts)
            and all(isinstance(position, int) for position in self.order)
            and sorted(self.order) in ([], list(range(len(self.centres))))
            and all(map(math.isfinite, self.centres))
        ):
            raise InputError("The table's columns are not described properly. Fit it again.")

    @property
    def centres(self) -> list[float]:
        """Each input's mean over the training rows."""
        return [centre for each in self.features for centre in each.centres]

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Schema":
        def column(fields: Mapping[str, Any]) -> Column:
            lists = {name: tuple(fields.get(name, ())) for name in ("levels", "shares")}
            return Column(**{**fields, **lists})

        parsed = {
            "features": tuple(map(column, content["features"])),
            "label": column(content["label"]),
            "missing": tuple(content.get("missing", ())),
            "order": tuple(content.get("order", ())),
        }
        return cls(**{**content, **parsed})
