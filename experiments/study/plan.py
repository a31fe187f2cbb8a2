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
    PAPER,
    PROTOCOLS,
    PaperProblem,
    Problem,
    Study,
    Variant,
)
from experiments.study.jobs.packing import NETWORK
from experiments.study.jobs.paper import explain_judged_states, prune_exact_rules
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
    protocol: str
    stage: str  # network, rules, sweep, explanations or herding
    place: Mapping[str, Any]
    likely_seconds: float


@dataclasses.dataclass
class Plan:
    study: Study
    entries: list[Entry] = dataclasses.field(default_factory=list)
    missing: dict[str, str] = dataclasses.field(default_factory=dict)  # by problem: the reason
    to_download: list[str] = dataclasses.field(default_factory=list)  # in a dry run

    def main_protocol(self, problem: str) -> str:
        return next(x.protocols[0] for x in self.study.problems if x.name == problem)

    def find(
        self, problem: str, stage: str, protocol: str | None = None, **place: Any
    ) -> Iterator[Job]:
        wanted = problem, stage, protocol or self.main_protocol(problem)
        for entry in self.entries:
            if (entry.problem, entry.stage, entry.protocol) == wanted and (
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
    rank: int = 1  # among its problem's networks, taking one from each split in turn


class Planner:
    """Adds one problem's jobs under one protocol to a plan."""

    def __init__(self, plan: Plan, problem: Problem, protocol: str, sources: Sources) -> None:
        self.plan, self.problem, self.protocol, self.sources = plan, problem, protocol, sources
        self.is_main = protocol == problem.protocols[0]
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
        name, protocol = self.problem.name, self.protocol
        label = ", ".join([name, *[PROTOCOLS[PAPER]] * (protocol == PAPER), stage, *words])
        made = Job(function, label=label, **job)
        self.plan.entries.append(Entry(made, name, protocol, stage, place, seconds))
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

    def _as_in_the_paper(self, target: Target, method: Variant) -> list[Job]:
        """EC-DT is pruned, and a list explains every state that it is judged on."""
        assert isinstance(self.problem, PaperProblem)
        size, place = target.size, {**target.place, "method": method.name, "extraction": 1}
        drawn = {"states": target.samples} if size.uniform else {}
        if method.record.exact:
            job = self._on(target, method, 1, **drawn)
            seconds = costs.extraction(method.record, size)
            return [self.add("rules", place, seconds, prune_exact_rules, **job)]
        if target.rank > self.problem.paper_lists:
            return []
        job = self._on(target, method, 1, options=method.local_settings, **drawn)
        seconds = costs.explained_list(method.record, size)
        return [self.add("rules", place, seconds, explain_judged_states, **job)]

    def extract(
        self, target: Target, method: Variant, repeats: int = 1, stage: str = "rules"
    ) -> list[Job]:
        if self.protocol == PAPER and (method.record.exact or method.record.local):
            return self._as_in_the_paper(target, method)
        if self.protocol == PAPER and method.use == "cnet":
            method = dataclasses.replace(method, settings={**method.settings, "rule_set": True})
        jobs, seconds = [], costs.extraction(method.record, target.size)
        # An exact method needs no states and no seed, so one extraction stands for every repeat.
        for extraction in range(1, 2 if method.record.exact else repeats + 1):
            place = {**target.place, "method": method.name, "extraction": extraction}
            job = self._on(target, method, extraction)
            jobs.append(self.add(stage, place, seconds, extract_rules, **job))
        return jobs

    def explain(self, target: Target, count: int) -> None:
        chosen = [x for x in self.methods if x.record.local or x.record.exact]
        for method in chosen if count and self.is_main else ():
            job = self._on(target, method, 1, explanations=count, options=method.local_settings)
            seconds = count * costs.explanation(method.record, target.size)
            place = {**target.place, "method": method.name}
            self.add("explanations", place, seconds, time_explanations, **job)
