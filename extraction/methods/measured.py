"""Extracting rules, timed and measured."""

import dataclasses
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from extraction.errors import InputError, UnhelpfulListWarning
from extraction.evaluation.measurement import Measurement
from extraction.evaluation.trials import Trials
from extraction.geometry.builder import Budget
from extraction.methods import METHODS, find_method, is_exact
from extraction.methods.extracting import extract, make_request
from extraction.methods.request import Request
from extraction.methods.settings import MethodSettings
from extraction.methods.teacher import Teacher
from extraction.methods.unhelpful import warn_if_unhelpful
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.rules.tree import Rules

NotedProgress = Callable[[float, float, str], None]  # done, the likely total, and a note
_RECORDED = (
    "hidden_rules", "samples", "simplified_from", "threshold", "antecedents", "comprehensibility",
    "plays_as_well",
)  # fmt: skip
_OPTIONAL = (
    "fidelity_held_out", "fidelity_in_sample", "accuracy", "accuracy_in_sample", "coverage",
    "rmse", "rmse_visited", "rmse_held_out",
)  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Extraction:
    """Rules and their measurement, from `agents.extract_network` or `agents.extract_run`.

    Attributes:
        rules: The rules.
        measurement: Their size and fidelity.
        seconds: The time that extracting took, without compiling or measuring.
        regions: For exact rules, the network's activation regions, before any simplifying.
        sweep: If it was asked for, the rules at each of the method's sizes.

    Examples:
        >>> from agents import extract_network, load_run
        >>> found = extract_network(load_run("paddock").drive)
        >>> found.regions <= len(found.rules), found.to_dict()["fidelity"]
        (True, 1.0)
    """

    rules: Rules
    measurement: Measurement
    seconds: float
    regions: int | None = None
    sweep: tuple["Extraction", ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd extract --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        rules, found = self.rules, self.measurement
        figures = {
            "method": rules.method,
            "rules": found.rules,
            "constraints_per_rule": found.conditions_per_rule,
            "fidelity": found.uniform.fidelity,
            # The first release also gave this name to a table's held-out rows.
            "fidelity_visited": None
            if found.out_of_sample is found.uniform
            else found.out_of_sample.fidelity,
            "seconds": self.seconds,
            "low": rules.inputs.low.tolist(),
            "high": rules.inputs.high.tolist(),
        }
        optional = {"regions": self.regions} | found.figures(*_OPTIONAL)
        optional["sweep"] = [each.to_dict() for each in self.sweep] or None
        optional |= {name: rules.origin.get(name) for name in _RECORDED}
        return figures | {name: value for name, value in optional.items() if value is not None}


def warm_up(method: str) -> None:
    """Compile and import what a method needs, so that its time is the extraction's alone."""
    layers = [Layer([[1.0]], [0.0], "relu"), Layer([[1.0], [0.0]], [0.0, 0.5])]
    with warnings.catch_warnings(action="ignore", category=UnhelpfulListWarning):
        extract(Network(layers, Inputs([-1], [1])), method, samples=8)


def check_sweep(method: str) -> None:
    if find_method(method).sweep is None:
        owners = ", ".join(name for name, each in METHODS.items() if each.sweep)
        raise InputError(f"--sweep applies only to {owners}. Change --method.")


@dataclasses.dataclass(frozen=True)
class Extractor:
    """Applies any method to networks that play together, by name, or to one alone."""

    teachers: Mapping[str, Teacher]
    settings: MethodSettings  # a method gets those that it reads
    samples: int | None
    seed: int
    budget: Budget
    trials: Callable[[], Trials] | None = None
    progress: NotedProgress | None = None

    def request(self, method: str, name: str, stage: str = "") -> Request:
        record, teacher = find_method(method), self.teachers[name]
        own = MethodSettings(**record.own(self.settings))
        counts = None if own.min_fidelity or stage == "sweeping" else record.counts

        def report(done: int, total: int) -> None:
            self.report(done, total, f"{stage} {done:,} {counts}" if counts else stage)

        given = teacher.network, method, teacher.data, self.samples, self.seed, self.budget
        return dataclasses.replace(make_request(*given, report, own), trials=self.trials)

    def extractions(self, method: str, simplify: bool = False) -> dict[str, Extraction]:
        record = find_method(method)
        found: dict[str, Extraction] = {}
        self.report(0, 1, "compiling")
        warm_up(method)
        groups = [list(self.teachers)] if record.together else [[name] for name in self.teachers]
        for names in groups:
            stage = f"{method} for {' and '.join(names)}" if len(self.teachers) > 1 else method
            requests = {name: self.request(method, name, stage) for name in names}
            self.report(0, 1, stage)
            started = time.perf_counter()
            if record.together:
                made = record.together(requests)
            else:
                made = {name: record.extract(request) for name, request in requests.items()}
            seconds = (time.perf_counter() - started) / len(names)
            found |= {name: self._measured(name, x, seconds, simplify) for name, x in made.items()}
            for name, request in requests.items():
                teacher = self.teachers[name]
                warn_if_unhelpful(made[name], request, name, teacher.visited, teacher.held_out)
        return found

    def swept(self, method: str, name: str) -> tuple[Extraction, ...]:
        sweep = find_method(method).sweep
        assert sweep is not None
        warm_up(method)
        request = dataclasses.replace(self.request(method, name, "sweeping"), budget=Budget())
        started = time.perf_counter()
        steps = sweep(request)
        seconds = (time.perf_counter() - started) / len(steps)
        return tuple(self._measured(name, rules, seconds) for rules in steps)

    def _measured(
        self, name: str, rules: Rules, seconds: float, simplify: bool = False
    ) -> Extraction:
        regions, started = rules.n_regions if is_exact(rules) else None, time.perf_counter()
        if simplify:
            rules = rules.simplified(progress=lambda x, of: self.report(x, of, "simplifying"))
        seconds += time.perf_counter() - started
        return Extraction(rules, self.teachers[name].measure(rules, self.seed), seconds, regions)

    def report(self, done: float, total: float, note: str) -> None:
        if self.progress:
            self.progress(done, total, note.strip())
