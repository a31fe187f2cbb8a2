"""What a study is: problems, the networks to train on them, methods and repeats.

Each kind of problem is a section of the study file, and its fields are that section's keys.
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from extraction.methods import DEFAULT_METHODS, METHODS, method_title
from extraction.methods.method import Method
from shepherd_env import Scenario

PAPERS_METHODS = ("c5", "lime", "slime", "anchor", "cnet", "ecdt")  # in its tables' order
BEHAVIOUR_SUFFIXES = {"collect": "-c", "drive": "-d"}


@dataclasses.dataclass(frozen=True)
class Variant:
    """One of `extract`'s methods with its settings, under the name that the study gives it."""

    name: str
    use: str
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def title(self) -> str:
        return method_title(self.name)

    @property
    def record(self) -> Method:
        return METHODS[self.use]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Problem:
    name: str
    seed: int = 0
    methods: tuple[str, ...] = PAPERS_METHODS

    @property
    def section(self) -> str:
        return next(name for name, kind in SECTIONS.items() if type(self) is kind)


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataProblem(Problem):
    """A known data set by name, or the user's `file` with `read_table`'s options."""

    data: str | None = None
    file: Path | None = None
    reading: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    rows: int | None = None  # the most rows to use
    samples: int | None = None  # the most training rows that rules learn from


@dataclasses.dataclass(frozen=True, kw_only=True)
class TableProblem(DataProblem):
    """The first paper's protocol: `networks` on each of `splits` divisions at 80:20."""

    splits: int = 10
    networks: int = 10
    hidden: tuple[int, ...] = (5, 5)
    epochs: int = 500
    learning_rate: float = 0.001
    batch: int = 128
    explanations: int = 0  # local explanations to time, on the first network


@dataclasses.dataclass(frozen=True, kw_only=True)
class EnsembleProblem(DataProblem):
    """The second paper's protocol. Each ensemble has a split of its own."""

    methods: tuple[str, ...] = ("min-links", "significance")
    ensembles: int = 5
    members: int = 5
    hidden: tuple[int, ...] = (5,)
    thresholds: tuple[float, ...] = ()  # of significance rules, to sweep


@dataclasses.dataclass(frozen=True, kw_only=True)
class ShepherdingProblem(Problem):
    """Pairs of policies trained in `scenario`, or the one pair of a finished `run`."""

    scenario: Scenario = Scenario()  # noqa: RUF009
    run: str | None = None
    frame: str = "world"
    networks: int = 10
    hidden: tuple[int, ...] = (5, 5)
    steps: int = 160_000
    extractions: int = 10
    samples: int = 5_000
    episodes: int = 50


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkProblem(Problem):
    """The user's own network."""

    file: Path
    low: tuple[float, ...] | None = None
    high: tuple[float, ...] | None = None
    extractions: int = 10
    samples: int = 5_000
    explanations: int = 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class ScalingProblem(Problem):
    """Random networks with two hidden layers, in which one size takes each of `values`."""

    vary: str
    values: tuple[int, ...]
    methods: tuple[str, ...] = DEFAULT_METHODS[::-1]
    networks: int = 3
    units: int = 10  # of both layers together
    inputs: int = 4
    samples: int = 5_000
    explanations: int = 0


SECTIONS: dict[str, type[Problem]] = {
    "table": TableProblem,
    "ensemble": EnsembleProblem,
    "shepherding": ShepherdingProblem,
    "network": NetworkProblem,
    "scaling": ScalingProblem,
}
Kind = TypeVar("Kind", bound=Problem)


@dataclasses.dataclass(frozen=True)
class Study:
    """From `load_study`."""

    title: str
    problems: tuple[Problem, ...]
    methods: Mapping[str, Variant]  # those that its problems use, by name

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [problem for problem in self.problems if isinstance(problem, kind)]
