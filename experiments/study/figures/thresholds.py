"""The threshold figure of a study's ensembles."""

from collections.abc import Iterator

import pandas as pd

from experiments.figures.thresholds import threshold_figure
from experiments.study.description import EnsembleProblem
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings


def threshold_sweeps(findings: Findings) -> Iterator[CaptionedFigure]:
    sweeps = {}
    for problem in findings.plan.study.of_kind(EnsembleProblem):
        sweep, rules = findings.of(problem.name, "sweep"), findings.of(problem.name, "rules")
        if not sweep.empty:
            rows = pd.concat([sweep, rules[rules.threshold.isna()]])
            sweeps[problem.name] = rows.drop(columns="fidelity_uniform")
    if sweeps:
        title = "Significance rules as the threshold moves"
        caption = (
            "Each point is the mean over the ensembles at one threshold, and some thresholds are "
            "labelled. Faint lines are the single ensembles."
        )
        yield CaptionedFigure("thresholds", title, caption, threshold_figure(sweeps))
