"""Extracting rules, timed and measured."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from extraction.errors import InputError
from extraction.evaluation.measurement import Measurement
from extraction.geometry.builder import Budget, Progress
from extraction.methods import METHODS, find_method, is_exact
from extraction.methods.extracting import extract, make_request
from extraction.methods.request import Request
from extraction.methods.settings import MethodSettings
from extraction.methods.teacher import Teacher
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.rules.tree import Rules

NotedProgress = Callable[[float, float, str], None]  # done, the likely total, and a note
_RECORDED = (
    "hidden_rules", "samples", "simplified_from", "threshold", "antecedents", "comprehensibility",
)  # fmt: skip
_OPTIONAL = (
    "fidelity_held_out", "fidelity_in_sample", "accuracy", "accuracy_in_sample", "coverage",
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
    extract(Network(layers, Inputs([-1], [1])), method, samples=8)


def check_sweep(method: str) -> None:
    if find_method(method).sweep is None:
        owners = ", ".join(name for name, each in METHODS.items() if each.sweep)
        raise InputError(f"--sweep applies only to {owners}. Change --method.")


def _swept(teacher: Teacher, request: Request) -> tuple[Extraction, ...]:
    sweep, started = find_method(request.method).sweep, time.perf_counter()
    assert sweep is not None
    steps = sweep(request)
    seconds = (time.perf_counter() - started) / len(steps)
    return tuple(Extraction(x, teacher.measure(x, request.seed), seconds) for x in steps)


def measured_extraction(
    teacher: Teacher,
    method: str,
    settings: MethodSettings,
    *,
    samples: int | None,
    seed: int,
    budget: Budget,
    simplify: bool,
    sweep: bool = False,
    progress: NotedProgress | None = None,
) -> Extraction:
    """Of `settings`, the method gets those that it reads."""
    record, report = find_method(method), progress or (lambda *_: None)
    own = MethodSettings(**record.own(settings))

    def request(note: Callable[[int], str], budget: Budget) -> Request:
        counted: Progress = lambda done, total: report(done, total, note(done))  # noqa: E731
        given = teacher.network, method, teacher.data, samples, seed, budget
        return make_request(*given, counted, own)

    report(0, 1, "")
    warm_up(method)
    swept = _swept(teacher, request(lambda done: "sweeping", Budget())) if sweep else ()
    started = time.perf_counter()
    rules = record.extract(
        request(lambda done: "" if own.min_fidelity else f"{done:,} {record.counts}", budget)
    )
    regions = rules.n_regions if is_exact(rules) else None
    if simplify:
        rules = rules.simplified(progress=lambda done, total: report(done, total, "simplifying"))
    seconds = time.perf_counter() - started
    return Extraction(rules, teacher.measure(rules, seed), seconds, regions, swept)
