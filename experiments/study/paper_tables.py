"""The first paper's Tables 1 to 3 with its figures beside ours, and where the two part."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.formatting.typesetting import Sheet, TextCell, cells
from experiments.study.description import (
    BEHAVIOUR_SUFFIXES,
    NetworkProblem,
    Problem,
    ShepherdingProblem,
    TableProblem,
)
from experiments.study.findings import Findings
from experiments.study.published import CREDIT, Spread, published
from experiments.study.statistics import MethodTests, compare_methods
from extraction.tables.report import counted

_MARKS = {0.01: "‡", 0.05: "†"}
_TESTS = (
    "Each cell is a mean ± a standard deviation, and the best mean is bold. It has † or ‡ where "
    "the ANOVA and its two-sided Welch t-test against every other method all have p below 0.05 or "
    "0.01. The tests take one value a network: the mean of its extractions."
)
_RECONSTRUCTED = (
    "The paper's supplement is not available, so the shepherding setting is our reconstruction, "
    "and its published figures come from another field, training and sample."
)


@dataclasses.dataclass(frozen=True)
class Measure:
    name: str
    column: str
    title: str
    note: str
    table: int | None = None  # the paper's

    @property
    def is_share(self) -> bool:
        """A share is shown in per cent, and more of it is better."""
        return self.column == "fidelity"


MEASURES = (
    Measure(
        "table-1", "fidelity", "Table 1. Accuracy of the networks and fidelity of the rules (%)",
        "Both are on the held-out fifth of a table. A policy's fidelity is on 100,000 fresh "
        "uniform states.", 1,
    ),
    Measure(
        "table-2", "paper_rules", "Table 2. Number of rules, as the paper counts them",
        "An EC-DT rule is an activation region, and a C-Net rule is one on the last hidden layer. "
        "A list's default is not counted.", 2,
    ),
    Measure(
        "table-3", "paper_conditions", "Table 3. Conditions in a rule, as the paper counts them",
        "EC-DT has one for each hidden unit, and one for the output where there are two classes. "
        "C-Net has its own, and one for each unit before the last hidden layer.", 3,
    ),
    Measure(
        "rules", "rules", "Number of rules over the inputs",
        "These are the rules that shepherd stores and runs: each has one action, and a list's "
        "default counts.",
    ),
    Measure(
        "conditions", "conditions_per_rule", "Conditions in a rule over the inputs",
        "As stored, before any simplifying.",
    ),
)  # fmt: skip


def spread(values: pd.Series) -> Spread:
    return Spread(float(values.mean()), float(values.std()) if len(values) > 1 else None)


def spread_text(found: Spread | None, digits: int = 2, share: bool = False) -> str:
    """A share is never rounded up to 100, which here means exact."""
    if found is None or np.isnan(found.mean):
        return "-"
    mean = min(found.mean, 100 - 10**-digits) if share and found.mean < 100 else found.mean
    deviation = "" if found.deviation is None else f" ± {found.deviation:,.{digits}f}"
    return f"{mean:,.{digits}f}{deviation}"


@dataclasses.dataclass(frozen=True, eq=False)
class Line:
    """One problem, or one behaviour of it, under one measure."""

    name: str
    measure: Measure
    rows: pd.DataFrame  # of its extractions
    ours: Mapping[str, Spread]  # by method, with the accuracy under "network"
    theirs: Mapping[str, Spread]
    reconstructed: bool

    @functools.cached_property
    def tests(self) -> MethodTests:
        rows = self.rows.fillna({"split": 1})
        means = rows.groupby(["method", "split", "network"], sort=False)[self.measure.column].mean()
        samples = {name: means[name].to_numpy(float) for name in rows.method.unique()}
        return compare_methods(samples, self.measure.is_share)

    @property
    def repeats(self) -> str:
        """Of the jobs that succeeded."""
        networks = len(self.rows[["split", "network"]].drop_duplicates())
        extractions = int(self.rows.extraction.max())
        return counted(networks, "network") + (f" × {extractions}" if extractions > 1 else "")

    def outside(self, method: str) -> bool:
        """Whether our mean is more than two of the paper's deviations from its mean."""
        mean, deviation = self.theirs[method]
        return round(abs(self.ours[method].mean - mean), 9) > round(2 * (deviation or 0), 9)


def _parts(problem: Problem) -> dict[str, dict[str, Any]]:
    if isinstance(problem, ShepherdingProblem):
        return {problem.name + x: {"behaviour": name} for name, x in BEHAVIOUR_SUFFIXES.items()}
    return {problem.name: {}} if isinstance(problem, TableProblem | NetworkProblem) else {}


def lines(findings: Findings, measure: Measure) -> Iterator[Line]:
    scale = 100 if measure.is_share else 1
    for problem in findings.plan.study.problems:
        for name, place in _parts(problem).items():
            if (rows := findings.of(problem.name, "rules", **place)).empty:
                continue
            by_method = rows.groupby("method", sort=False)[measure.column]
            ours = {method: spread(scale * values) for method, values in by_method}
            if measure.is_share and isinstance(problem, TableProblem):
                ours["network"] = spread(scale * findings.of(problem.name, "network").accuracy)
            paper = published(measure.table or 0, problem, place.get("behaviour"))
            theirs = {method: paper[method] for method in ours if method in paper}
            yield Line(name, measure, rows, ours, theirs, bool(place and theirs))


def _our_cell(line: Line, method: str) -> TextCell:
    text, result = spread_text(line.ours.get(method), 2, line.measure.is_share), line.tests
    if method not in result.best or not result.t_tests:
        return TextCell(text)
    marks = [mark for level, mark in _MARKS.items() if result.p is not None and result.p < level]
    return TextCell(text, True, "".join(marks[:1]))


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _source_notes(shown: Sequence[Line]) -> list[str]:
    notes = [f"Published figures are from {CREDIT}."] if any(x.theirs for x in shown) else []
    return notes + [_RECONSTRUCTED] * any(line.reconstructed for line in shown)


def _titles(findings: Findings) -> dict[str, str]:
    methods = findings.plan.study.methods
    return {"network": "Network's accuracy"} | {name: x.title for name, x in methods.items()}


def _measure_sheet(measure: Measure, shown: Sequence[Line], titles: Mapping[str, str]) -> Sheet:
    columns, rows = [name for name in titles if any(name in line.ours for line in shown)], []
    for line in shown:
        anova = p_text(line.tests.anova.p) if line.tests.anova else "-"
        ours = [_our_cell(line, method) for method in columns]
        rows.append([*cells(line.name, line.repeats), *ours, TextCell(anova)])
        if line.theirs:
            theirs = [spread_text(line.theirs.get(method)) for method in columns]
            source = "published, another setting" if line.reconstructed else "published"
            rows.append(cells("", source, *theirs, ""))
    notes = [measure.note, _TESTS]
    if any(line.rows.extraction.max() > 1 for line in shown):
        notes.append("× gives the extractions from each network. EC-DT, being exact, runs once.")
    header = ["Problem", "Repeats", *(titles[name] for name in columns), "ANOVA p"]
    return Sheet(measure.name, measure.title, header, rows, notes + _source_notes(shown), 2)


def _ranking(spreads: Mapping[str, Spread], measure: Measure) -> list[list[str]]:
    """Groups of tied methods, the best first."""

    def rank(method: str) -> float:
        return round(spreads[method].mean, 2) * (-1 if measure.is_share else 1)

    methods = sorted((name for name in spreads if name != "network"), key=rank)
    return [list(tied) for _, tied in itertools.groupby(methods, rank)]


def _departure_sheet(compared: Sequence[Line], titles: Mapping[str, str]) -> Sheet:
    rows = []
    for line in compared:
        outside = [
            f"{titles[method]} {'above' if line.ours[method].mean > mean else 'below'}"
            for method, (mean, _) in line.theirs.items()
            if line.outside(method)
        ]
        ours, theirs = (
            ", ".join(
                " = ".join(map(titles.__getitem__, tied)) for tied in _ranking(x, line.measure)
            )
            for x in ({method: line.ours[method] for method in line.theirs}, line.theirs)
        )
        rankings = ours, "the same" if ours == theirs else theirs
        rows.append(cells(line.measure.table, line.name, ", ".join(outside) or "none", *rankings))
    header = ["Table", "Problem", "Outside its mean ± 2 deviations", "Our ranking", "Its ranking"]
    notes = ["Rankings are by the mean, the best first.", *_source_notes(compared)[1:]]
    return Sheet("departures", "Where we part from the paper", header, rows, notes, len(header))


def paper_sheets(findings: Findings) -> Iterator[Sheet]:
    titles, every = _titles(findings), {x: list(lines(findings, x)) for x in MEASURES}
    for measure, shown in every.items():
        if shown:
            yield _measure_sheet(measure, shown, titles)
    if compared := [line for shown in every.values() for line in shown if line.theirs]:
        yield _departure_sheet(compared, titles)


STATISTICS_COLUMNS = ("table", "problem", "test", "best", "against", "statistic", "p")


def statistics_rows(findings: Findings) -> Iterator[tuple]:
    """Every ANOVA and t-test behind the tables."""
    for measure in MEASURES:
        for line in lines(findings, measure):
            best, anova, t_tests = line.tests
            if anova:
                yield measure.name, line.name, "ANOVA", None, None, *anova
            for method, test in t_tests.items():
                if test:
                    yield measure.name, line.name, "Welch t", best[0], method, *test
