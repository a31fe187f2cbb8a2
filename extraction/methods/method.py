"""A method's record: all that commands, studies, figures and docs know of it."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from extraction.local.bins import RULE_BINS
from extraction.methods.request import LocalRequest, Request
from extraction.methods.settings import MethodSettings
from extraction.models.network import Network
from extraction.rules.tree import Rules

# From a state and its action to a span of bins, and the method's own figures.
LocalRuleFinder = Callable[[np.ndarray, int], tuple[np.ndarray, dict[str, Any]]]


class Workload(NamedTuple):
    states: int  # that a network or rules learn from
    inputs: int
    uniform: bool = False  # states that fill the box need more rules than a table's rows do


@dataclasses.dataclass(frozen=True)
class Takes:
    """The networks that a method takes. `check` raises `UnsuitedError` for any other."""

    words: str = "any network"
    ensembles: bool = True
    continuous: bool = False
    check: Callable[[Network], None] = lambda network: None


@dataclasses.dataclass(frozen=True)
class LocalMethod:
    """How a method explains one state."""

    start: Callable[[LocalRequest], LocalRuleFinder]
    bins: int = RULE_BINS
    takes_samples: bool = False
    reads_weights: bool = False
    seconds_an_input: float = 1e-5


def _usual_seconds(work: Workload) -> float:
    return 0 if work.uniform else 5e-5 * work.states


@dataclasses.dataclass(frozen=True, kw_only=True)
class Method:
    name: str  # as `--method` takes it
    title: str  # in figures and tables
    help: str
    extract: Callable[[Request], Rules]
    version: int = 1  # raise it when the rules change, and studies rerun this method's jobs alone
    settings: tuple[str, ...] = ()  # the fields of `MethodSettings` that it reads
    takes: Takes = Takes()
    exact: bool = False  # so it needs no states and no seed
    by_default: bool = False  # among those of a plain `extract RUN`
    counts: str | None = "rules"  # what its progress counts
    # For networks that play together, by name, if it does more than take each in turn.
    together: Callable[[Mapping[str, Request]], dict[str, Rules]] | None = None
    sweep: Callable[[Request], list[Rules]] | None = None  # rules of several sizes
    local: LocalMethod | None = None
    # Rough CPU time, for `study --dry-run`. These fit the rows in docs/studies.
    seconds: Callable[[Workload], float] = _usual_seconds

    def own(self, settings: MethodSettings) -> dict[str, Any]:
        """Of the settings that were given, those that this method reads."""
        return {name: value for name, value in settings.given().items() if name in self.settings}
