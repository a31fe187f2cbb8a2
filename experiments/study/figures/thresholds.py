"""The threshold figure of a study's ensembles."""

import itertools
from collections.abc import Iterator

import pandas as pd

from experiments.figures.thresholds import threshold_figure
from experiments.study.description import EnsembleProblem, Variant
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings
from extraction.methods.settings import SELECTIONS


def threshold_sweeps(findings: Findings) -> Iterator[CaptionedFigure]:
    sweeps, study = {}, findings.plan.study
    for selection, problem in itertools.product(SELECTIONS[::-1], study.of_kind(EnsembleProblem)):
        sweep, rules = (findings.of(problem.name, stage) for stage in ("sweep", "rules"))
        rows = pd.concat([sweep, rules[rules.threshold.isna()]]).drop(columns="fidelity_uniform")
        variants = {x: study.methods.get(x, Variant(x, x)) for x in rows.method}
        # A method that makes no such choice stands in the default selection's panel.
        rows = rows.loc[[variants[name].selection == selection for name in rows.method]]
        if (rows.stage == "sweep").any():
            names = rows.method.str.removesuffix(f", {selection}")  # the panel's title says that
            sweeps[f"{problem.name}, {selection} selection"] = rows.assign(method=names)
    if sweeps:
        title = "Significance rules as the threshold moves"
        caption = (
            "Each point is the mean over the ensembles at one threshold, and some thresholds are "
            "labelled. Faint lines are the single ensembles."
        )
        yield CaptionedFigure("thresholds", title, caption, threshold_figure(sweeps))
