"""What a study is: problems, the networks to train on them, methods and repeats.

Each kind of problem is a section of the study file, and its fields are that section's keys,
each annotated with the schema of what the file may give for it.
"""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from agents.rollout.seeds import MAX_EPISODES
from agents.training.recipe import MAX_TRAINING_STEPS
from experiments.study.checks import NAME, TEXT, choice, listed
from extraction.classifiers.recipes import POOL_SIZE, SCALES
from extraction.methods import METHODS, method_title
from extraction.methods.extracting import MAX_SAMPLES
from extraction.methods.method import Method
from extraction.methods.settings import SELECTIONS
from extraction.tables.limits import MAX_ROWS
from shepherd_env import Scenario
from shepherd_env.frames import FRAMES
from shepherd_env.scenario.schemas import described, number, whole

PAPERS_METHODS = ("c5", "lime", "slime", "anchor", "cnet", "ecdt")  # in its tables' order
BEHAVIOUR_SUFFIXES = {"collect": "-c", "drive": "-d"}
MAX_REPEATS = 1_000
LIST_SETTINGS = ("min_fidelity", "selection")  # they choose among explanations
HELD_OUT, PAPER = "held-out", "paper"
PROTOCOLS = {PAPER: "the paper's protocol", HELD_OUT: "held-out protocol"}  # in the tables' order

_SAMPLES = whole(10, MAX_SAMPLES)
_FINITE = described(number(-1e300, 1e300), "a number")
Methods = Annotated[tuple[str, ...], listed(NAME, empty=True)]
Repeats = Annotated[int, whole(1, MAX_REPEATS)]
Explanations = Annotated[int, whole(0, MAX_REPEATS)]
Hidden = Annotated[tuple[int, ...], listed(whole(1, 1_024), distinct=False)]
Bounds = Annotated[tuple[float, ...] | None, listed(_FINITE, distinct=False)]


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

    @property
    def selection(self) -> str:
        return str(self.settings.get("selection", SELECTIONS[0]))

    @property
    def local_settings(self) -> dict[str, Any]:
        """Those that bear on one explanation."""
        return {key: value for key, value in self.settings.items() if key not in LIST_SETTINGS}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Problem:
    name: Annotated[str, NAME]
    seed: Annotated[int, whole(0, 2**32 - 1)] = 0
    methods: Methods = PAPERS_METHODS

    @property
    def section(self) -> str:
        return next(name for name, kind in SECTIONS.items() if type(self) is kind)

    @property
    def protocols(self) -> tuple[str, ...]:
        """The first is the one that herds, is timed and is drawn."""
        return (HELD_OUT,)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PaperProblem(Problem):
    """A kind of problem that the first paper has, and so can be judged as its authors did."""

    protocol: Annotated[tuple[str, ...], listed(choice(PROTOCOLS))] = (HELD_OUT,)
    paper_lists: Repeats = 3  # the networks whose every judged state is explained, which is slow

    @property
    def protocols(self) -> tuple[str, ...]:
        return tuple(name for name in (HELD_OUT, PAPER) if name in self.protocol)


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataProblem(Problem):
    """A known data set by name, or the user's `file` with `read_table`'s options."""

    data: Annotated[str | None, TEXT] = None
    file: Annotated[Path | None, TEXT] = None
    reading: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    rows: Annotated[int | None, whole(20, MAX_ROWS)] = None  # the most rows to use
    samples: Annotated[int | None, _SAMPLES] = None  # the most training rows that rules learn from


@dataclasses.dataclass(frozen=True, kw_only=True)
class TableProblem(DataProblem, PaperProblem):
    """As in the first paper: `networks` on each of `splits` divisions at 80:20."""

    splits: Repeats = 10
    networks: Repeats = 10
    hidden: Hidden = (5, 5)
    epochs: Annotated[int, whole(1, 1_000_000)] = 500
    learning_rate: Annotated[float, number(1e-9, 1)] = 0.001
    batch: Annotated[int, whole(1, 1_000_000)] = 128
    scale: Annotated[str | None, choice(SCALES)] = None  # None is the protocol's own
    explanations: Explanations = 0  # local explanations to time, on the first network


@dataclasses.dataclass(frozen=True, kw_only=True)
class EnsembleProblem(DataProblem):
    """The second paper's protocol. Each ensemble has a split of its own.

    Significance rules are swept over `thresholds`.
    """

    methods: Methods = ("min-links", "significance")
    ensembles: Repeats = 5
    members: Annotated[int, whole(2, POOL_SIZE)] = 5
    hidden: Hidden = (5,)
    thresholds: Annotated[tuple[float, ...], listed(number(0, 1), empty=True)] = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class ShepherdingProblem(PaperProblem):
    """Pairs of policies trained in `scenario`, or the one pair of a finished `run`."""

    scenario: Annotated[Scenario, TEXT] = Scenario()  # noqa: RUF009
    run: Annotated[str | None, TEXT] = None
    frame: Annotated[str, choice(FRAMES)] = "world"
    networks: Repeats = 10
    hidden: Hidden = (5, 5)
    steps: Annotated[int, whole(1, MAX_TRAINING_STEPS)] = 160_000
    extractions: Repeats = 10
    list_extractions: Annotated[int | None, whole(1, MAX_REPEATS)] = None  # for the lists on bins
    samples: Annotated[int, _SAMPLES] = 5_000
    episodes: Annotated[int, whole(1, MAX_EPISODES)] = 50


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkProblem(Problem):
    """The user's own network."""

    file: Annotated[Path, TEXT]
    low: Bounds = None
    high: Bounds = None
    extractions: Repeats = 10
    samples: Annotated[int, _SAMPLES] = 5_000
    explanations: Explanations = 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class ScalingProblem(Problem):
    """Random networks with two hidden layers, in which one size takes each of `values`."""

    vary: Annotated[str, choice(("units", "samples", "inputs"))]
    values: Annotated[tuple[int, ...], listed(whole(1, MAX_SAMPLES))]
    methods: Methods = ("c5", "cnet", "ecdt")
    networks: Repeats = 3
    units: Annotated[int, whole(2, 2_048)] = 10  # of both layers together
    inputs: Annotated[int, whole(1, 1_000)] = 4
    samples: Annotated[int, _SAMPLES] = 5_000
    explanations: Explanations = 0


SECTIONS: dict[str, type[Problem]] = {
    "table": TableProblem,
    "ensemble": EnsembleProblem,
    "shepherding": ShepherdingProblem,
    "network": NetworkProblem,
    "scaling": ScalingProblem,
}
Kind = TypeVar("Kind", bound=Problem)


def protocol_words(problems: Iterable[Problem]) -> str:
    """A label for what shows each of these problems under its main protocol."""
    if len(main := {problem.protocols[0] for problem in problems}) > 1:
        return f"{PROTOCOLS[HELD_OUT]}, or the paper's where a problem has no other"
    return PROTOCOLS[next(iter(main), HELD_OUT)]


@dataclasses.dataclass(frozen=True)
class Study:
    """From `load_study`."""

    title: str
    problems: tuple[Problem, ...]
    methods: Mapping[str, Variant]  # those that its problems use, by name

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [problem for problem in self.problems if isinstance(problem, kind)]
