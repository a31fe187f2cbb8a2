"""The settings that only some methods read. A method's record names those that it does."""

import dataclasses
from typing import Any

from extraction.errors import InputError

MOST_TERMS = 12
SELECTIONS = ("precise", "paper")  # how a list is chosen from its candidates; the default first


@dataclasses.dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """None is the method's default."""

    rule_set: bool | None = None
    bins: int | None = None
    features: int | None = None
    precision: float | None = None
    threshold: float | None = None
    min_fidelity: float | None = None
    max_terms: int | None = None
    selection: str | None = None

    def __post_init__(self) -> None:
        for name, example in (("threshold", 0.1), ("min_fidelity", 0.9), ("precision", 0.95)):
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise InputError(f"{flag(name)} is a share from 0 to 1, such as {example}.")
        if self.precision is not None and not 0.5 <= self.precision <= 0.995:
            raise InputError("Samples can confirm a --precision from 0.5 to 0.995. Choose one.")
        if self.bins is not None and not 2 <= self.bins <= 100:
            raise InputError(f"An input is cut into 2 to 100 --bins, not {self.bins}.")
        if self.features is not None and self.features < 1:
            raise InputError("--features must be at least 1.")
        if self.max_terms is not None and self.max_terms not in range(1, MOST_TERMS + 1):
            raise InputError(f"--max-terms is from 1 to {MOST_TERMS}, not {self.max_terms}.")
        if self.threshold is not None and self.min_fidelity is not None:
            raise InputError("--min-fidelity chooses the threshold. Give only one of the two.")
        if self.selection not in (None, *SELECTIONS):
            raise InputError(f"--selection is {' or '.join(SELECTIONS)}, not {self.selection!r}.")

    def given(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if v is not None and v is not False}


def flag(name: str) -> str:
    """A setting as the command line spells it."""
    return "--" + name.replace("_", "-")
