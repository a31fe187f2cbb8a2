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
    PAPER,
    PROTOCOLS,
    NetworkProblem,
    Problem,
    ShepherdingProblem,
    TableProblem,
    Variant,
)
from experiments.study.findings import Findings
from experiments.study.measures import MEASURES, Beside, Measure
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

    def repeats(self, methods: Mapping[str, Variant]) -> str:
        """Of the jobs that succeeded. The lists may have fewer."""

        def words(rows: pd.DataFrame) -> str:
            networks, each = (
                len(rows[["split", "network"]].drop_duplicates()),
                rows.extraction.max(),
            )
            return counted(networks, "network") + (f" × {each:.0f}" if each > 1 else "")

        lists = self.rows[[methods[name].record.local is not None for name in self.rows.method]]
        fewer = len(lists) and words(lists) != words(self.rows)
        return words(self.rows) + (f"; lists, {words(lists)}" if fewer else "")

    def spread_of(self, method: str, column: str) -> Spread:
        return spread(self.measure.scale * self.rows[self.rows.method == method][column])

    def outside(self, method: str, column: str | None = None) -> bool:
        """Whether our mean is more than two of the paper's deviations from its mean."""
        mean, deviation = self.theirs[method]
        ours = self.spread_of(method, column) if column else self.ours[method]
        return round(abs(ours.mean - mean), 9) > round(2 * (deviation or 0), 9)


def _parts(problem: Problem) -> dict[str, dict[str, Any]]:
    if isinstance(problem, ShepherdingProblem):
        return {problem.name + x: {"behaviour": name} for name, x in BEHAVIOUR_SUFFIXES.items()}
    return {problem.name: {}} if isinstance(problem, TableProblem | NetworkProblem) else {}


def lines(findings: Findings, measure: Measure) -> Iterator[Line]:
    scale, protocol = measure.scale, measure.protocol
    for problem in findings.plan.study.problems:
        for name, place in _parts(problem).items():
            if (rows := findings.of(problem.name, "rules", protocol=protocol, **place)).empty:
                continue
            by_method = rows.groupby("method", sort=False)[measure.column]
            ours = {method: spread(scale * values) for method, values in by_method}
            if measure.is_share and isinstance(problem, TableProblem):
                networks = findings.of(problem.name, "network", protocol=protocol)
                ours["network"] = spread(scale * networks.accuracy)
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


def _titles(methods: Mapping[str, Variant]) -> dict[str, str]:
    return {"network": "Network's accuracy"} | {name: x.title for name, x in methods.items()}


def _columns(
    measure: Measure, shown: Sequence[Line], methods: Mapping[str, Variant]
) -> Iterator[tuple[str, str, str | None]]:
    """Each one's heading and method, and the column of the rows if it is not the measure's."""
    for name, title in _titles(methods).items():
        if not any(name in line.ours for line in shown):
            continue
        if beside := measure.beside_of(methods.get(name)):
            yield f"{title}, {beside.own_heading}", name, None
            yield beside.heading, name, beside.column
        else:
            yield title, name, None


def _measure_sheet(
    measure: Measure, shown: Sequence[Line], methods: Mapping[str, Variant]
) -> Sheet:
    columns, rows = list(_columns(measure, shown, methods)), []
    for line in shown:
        anova = p_text(line.tests.anova.p) if line.tests.anova else "-"
        ours = [
            TextCell(spread_text(line.spread_of(method, column), 2, measure.is_share))
            if column
            else _our_cell(line, method)
            for _, method, column in columns
        ]
        rows.append([*cells(line.name, line.repeats(methods)), *ours, TextCell(anova)])
        if line.theirs:
            theirs = ["" if x else spread_text(line.theirs.get(method)) for _, method, x in columns]
            source = "published, another setting" if line.reconstructed else "published"
            rows.append(cells("", source, *theirs, ""))
    notes = [measure.note, _TESTS]
    if any(line.rows.extraction.max() > 1 for line in shown):
        notes.append("× gives the extractions from each network. EC-DT, being exact, runs once.")
    header = ["Problem", "Repeats", *(heading for heading, *_ in columns), "ANOVA p"]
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
    protocol = compared[0].measure.protocol
    name = "paper-departures" if protocol == PAPER else "departures"
    title = f"Where we part from the paper: {PROTOCOLS[protocol]}"
    return Sheet(name, title, header, rows, notes, len(header))


def _within_text(own: Sequence[Line], method: str, beside: Beside | None) -> str:
    if not (own := [line for line in own if method in line.theirs]):
        return "-"
    text = f"{sum(not line.outside(method) for line in own)} of {len(own)}"
    if beside and beside.column != "rules":  # the paper has nothing like a count over the inputs
        text += f" ({beside.heading}: {sum(not x.outside(method, beside.column) for x in own)})"
    return text


def _within_sheet(compared: Sequence[Line], methods: Mapping[str, Variant]) -> Sheet:
    titles = _titles(methods)
    columns, rows = [x for x in titles if any(x in line.theirs for line in compared)], []
    for measure in sorted(dict.fromkeys(x.measure for x in compared), key=lambda x: x.table or 0):
        own = [line for line in compared if line.measure == measure]
        counts = [_within_text(own, x, measure.beside_of(methods.get(x))) for x in columns]
        rows.append(cells(measure.table, measure.protocol, *counts))
    header = ["Table", "Protocol", *(titles[name] for name in columns)]
    note = (
        "Each cell counts the problems on which our mean is within two of the paper's deviations."
    )
    return Sheet("within", "Means within two deviations of the paper's", header, rows, [note], 2)


def paper_sheets(findings: Findings) -> Iterator[Sheet]:
    methods, every = findings.plan.study.methods, {x: list(lines(findings, x)) for x in MEASURES}
    compared = [line for shown in every.values() for line in shown if line.theirs]
    if compared:
        yield _within_sheet(compared, methods)
    for protocol in PROTOCOLS:
        for measure, shown in every.items():
            if shown and measure.protocol == protocol:
                yield _measure_sheet(measure, shown, methods)
        if own := [line for line in compared if line.measure.protocol == protocol]:
            yield _departure_sheet(own, _titles(methods))


STATISTICS_COLUMNS = ("table", "problem", "protocol", "test", "best", "against", "statistic", "p")


def statistics_rows(findings: Findings) -> Iterator[tuple]:
    """Every ANOVA and t-test behind the tables."""
    for measure in MEASURES:
        for line in lines(findings, measure):
            (best, anova, t_tests), place = line.tests, (measure.name, line.name, measure.protocol)
            if anova:
                yield *place, "ANOVA", None, None, *anova
            for method, test in t_tests.items():
                if test:
                    yield *place, "Welch t", best[0], method, *test
