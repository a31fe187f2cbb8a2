"""The tables beyond the first paper's three: herding, the second paper's, and scaling."""

from collections.abc import Iterator

import pandas as pd

from experiments.formatting.tables import figure
from experiments.formatting.typesetting import Sheet, TextCell, cells
from experiments.study.description import (
    EnsembleProblem,
    ScalingProblem,
    ShepherdingProblem,
    protocol_words,
)
from experiments.study.findings import Findings
from experiments.study.paper_tables import spread, spread_text

_SPREADS = "Means are given ± a standard deviation."
_PLAYERS = {
    "heuristic": "Heuristic",
    "heuristic4": "Heuristic, four moves",
    "routed": "Heuristic, routed",
    "network": "Networks",
}
_ENSEMBLE_COLUMNS = {  # a heading, and the scale
    "accuracy_in_sample": ("Rule accuracy, in sample", 100),
    "accuracy": ("held out", 100),
    "fidelity_in_sample": ("Fidelity, in sample", 100),
    "fidelity": ("held out", 100),
    "paper_rules": ("Rules", 1),
    "antecedents": ("Antecedents", 1),
    "comprehensibility": ("Comprehensibility", 100),
}


def _percent(shares: pd.Series) -> str:
    return spread_text(spread(100 * shares), 1, share=True)


def _title(findings: Findings, method: str) -> str:
    methods = findings.plan.study.methods
    return methods[method].title if method in methods else _PLAYERS[method]


def herding_sheet(findings: Findings) -> Sheet:
    rows, problems = [], findings.plan.study.of_kind(ShepherdingProblem)
    for problem in problems:
        for method, played in findings.of(problem.name, "herding").groupby("method", sort=False):
            rates, steps = played.success_rate, played.mean_steps.dropna()
            rows.append(
                cells(
                    problem.name, _title(findings, method), f"{len(played)} × {problem.episodes:,}",
                    _percent(rates), _percent(rates.nsmallest(1)), spread_text(spread(steps), 0),
                )
            )  # fmt: skip
    header = ["Problem", "Controller", "Controllers × episodes", "Success (%)", "Worst", "Steps"]
    note = (
        "A rule controller collects and drives by one extraction from each network of a pair. All "
        "that comes from one pair plays the same episodes, as do the heuristics, and training saw "
        f"none of them. Steps are each controller's mean over its successes. {_SPREADS}"
    )
    title = f"Herding by each controller: {protocol_words(problems)}"
    return Sheet("herding", title, header, rows, [note], 2)


def _ensemble_figures(networks: pd.DataFrame, rules: pd.DataFrame) -> list[TextCell]:
    texts = [_percent(networks.accuracy_in_sample), _percent(networks.accuracy)]
    for column, (_, scale) in _ENSEMBLE_COLUMNS.items():
        values = rules[column].astype(float)
        texts.append(_percent(values) if scale > 1 else spread_text(spread(values), 0))
    return cells(*texts)


def ensemble_sheets(findings: Findings) -> list[Sheet]:
    """The means, and each ensemble as in the second paper's Tables 4 to 6."""
    means, singles = [], []
    for problem in findings.plan.study.of_kind(EnsembleProblem):
        networks = findings.of(problem.name, "network")
        for method, rules in findings.of(problem.name, "rules").groupby("method", sort=False):
            names = problem.name, _title(findings, method)
            means.append(cells(*names, len(rules)) + _ensemble_figures(networks, rules))
            singles += [
                cells(*names, int(split))
                + _ensemble_figures(networks[networks.split == split], own)
                for split, own in rules.groupby("split")
            ]
    headings = [heading for heading, _ in _ENSEMBLE_COLUMNS.values()]
    figures = ["Accuracy, in sample", "held out", *headings]
    note = (
        "Accuracy, fidelity and comprehensibility are in per cent. In sample is on the four fifths "
        "that the ensemble and the rules learnt from, which is the paper's kind of measure. "
        "Comprehensibility is antecedents over positive cases × attributes, so lower is simpler."
    )
    methods = findings.plan.study.methods.values()
    if papers := [f'"{x.title}"' for x in methods if x.selection == "paper"]:
        note += (
            f" The paper's selection, which keeps every candidate rule, is that of "
            f"{' and '.join(papers)}. Any other list keeps only the rules that raise its fidelity."
        )
    header = ["Problem", "Variant", "Ensembles", *figures]
    numbered = ["Problem", "Variant", "Ensemble", *figures]
    return [
        Sheet("ensembles", "Rules from ensembles", header, means, [note, _SPREADS], 2),
        Sheet("each-ensemble", "Rules from each ensemble", numbered, singles, [note], 2),
    ]


def scaling_sheet(findings: Findings) -> Sheet:
    rows = []
    for problem in findings.plan.study.of_kind(ScalingProblem):
        timed = findings.of(problem.name, "rules").groupby(["method", "value"], sort=False)
        for (method, value), own in sorted(timed, key=lambda x: problem.methods.index(x[0][0])):
            is_cnet = findings.plan.study.methods[method].use == "cnet"
            hidden = spread_text(spread(own.paper_rules) if is_cnet else None, 0)
            rows.append(
                cells(
                    problem.name, _title(findings, method), f"{figure(value)} {problem.vary}",
                    len(own), spread_text(spread(own.rules), 0), hidden, _percent(own.fidelity),
                )
            )  # fmt: skip
    header = ["Problem", "Variant", "Size", "Networks", "Rules", "Hidden rules", "Fidelity (%)"]
    note = (
        "Rules are those over the inputs, and hidden rules are C-Net's on the last hidden layer. "
        f"Fidelity is on fresh uniform states. Times are in the figures. {_SPREADS}"
    )
    return Sheet("scaling", "Rules from random networks", header, rows, [note], 2)


def other_sheets(findings: Findings) -> Iterator[Sheet]:
    every = [herding_sheet(findings), *ensemble_sheets(findings), scaling_sheet(findings)]
    return (sheet for sheet in every if sheet.rows)
