"""A study's jobs, each with its place. A job's settings hold only what decides its result."""

import dataclasses
import enum
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from experiments.runner import Job
from experiments.runner.job import JobFunction
from experiments.study import costs
from experiments.study.description import (
    Problem,
    Study,
    Variant,
)
from experiments.study.jobs.packing import NETWORK
from experiments.study.jobs.rules import extract_rules, time_explanations
from experiments.study.sources import Sources
from extraction.methods.method import Workload


class Stream(enum.IntEnum):
    """Each use of chance has seeds of its own."""

    DATA, SPLIT, NETWORK, RULES, EPISODES = range(5)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A job, and its place in the study, which begins its row of results."""

    job: Job
    problem: str
    stage: str  # network, rules, sweep, explanations or herding
    place: Mapping[str, Any]
    likely_seconds: float


@dataclasses.dataclass
class Plan:
    study: Study
    entries: list[Entry] = dataclasses.field(default_factory=list)
    missing: dict[str, str] = dataclasses.field(default_factory=dict)  # by problem: the reason
    to_download: list[str] = dataclasses.field(default_factory=list)  # in a dry run

    def find(self, problem: str, stage: str, **place: Any) -> Iterator[Job]:
        for entry in self.entries:
            if (entry.problem, entry.stage) == (problem, stage) and (
                place.items() <= entry.place.items()
            ):
                yield entry.job


@dataclasses.dataclass(frozen=True)
class Target:
    """A network to take rules from."""

    job: Job
    place: Mapping[str, Any]
    size: Workload
    samples: int | None
    file: str = NETWORK


class Planner:
    """Adds one problem's jobs to a plan."""

    def __init__(self, plan: Plan, problem: Problem, sources: Sources) -> None:
        self.plan, self.problem, self.sources = plan, problem, sources
        self.methods = [plan.study.methods[name] for name in problem.methods]

    def seed(self, stream: Stream, *numbers: int) -> int:
        """It depends on no count of repeats, so that more repeats keep the earlier ones."""
        sequence = np.random.SeedSequence(self.problem.seed, spawn_key=(stream, *numbers))
        return int(sequence.generate_state(1)[0])

    def add(
        self,
        stage: str,
        place: Mapping[str, Any],
        seconds: float,
        function: JobFunction,
        **job: Any,
    ) -> Job:
        words = [f"{key} {value}" for key, value in place.items()]
        made = Job(function, label=", ".join([self.problem.name, stage, *words]), **job)
        self.plan.entries.append(Entry(made, self.problem.name, stage, place, seconds))
        return made

    def _on(self, target: Target, method: Variant, extraction: int, **more: Any) -> dict[str, Any]:
        numbers = [target.place.get(key, 1) for key in ("split", "network")]
        settings = {
            "file": target.file,
            "method": method.use,
            "options": method.settings,
            "samples": None if method.record.exact else target.samples,
            "seed": self.seed(Stream.RULES, *numbers, extraction),
        }
        if method.record.version > 1:  # the first release's keys hold none
            settings["method_version"] = method.record.version
        table = {name: blob for name, blob in target.job.data.items() if name == "table"}
        return {"settings": settings | more, "needs": {"network": target.job}, "data": table}

    def extract(
        self, target: Target, method: Variant, repeats: int = 1, stage: str = "rules"
    ) -> list[Job]:
        jobs, seconds = [], costs.extraction(method.record, target.size)
        # An exact method needs no states and no seed, so one extraction stands for every repeat.
        for extraction in range(1, 2 if method.record.exact else repeats + 1):
            place = {**target.place, "method": method.name, "extraction": extraction}
            job = self._on(target, method, extraction)
            jobs.append(self.add(stage, place, seconds, extract_rules, **job))
        return jobs

    def explain(self, target: Target, count: int) -> None:
        chosen = [x for x in self.methods if x.record.local or x.record.exact]
        for method in chosen if count else ():
            options = {k: v for k, v in method.settings.items() if k != "min_fidelity"}
            job = self._on(target, method, 1, explanations=count, options=options)
            seconds = count * costs.explanation(method.record, target.size)
            place = {**target.place, "method": method.name}
            self.add("explanations", place, seconds, time_explanations, **job)
