"""Figure 5: each table on its first two principal components."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from experiments.figures.panels import (
    literal,
    panels,
)
from experiments.study.description import TableProblem
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings
from experiments.study.jobs.packing import table_from
from extraction.rules.text import plain
from extraction.tables.table import Table
from shepherd_env.drawing.palette import (
    SERIES,
)

_MOST_POINTS, _MOST_PANELS = 2_000, 24


def _draw(panel: Axes, table: Table) -> None:
    from sklearn.decomposition import PCA

    assert table.labels is not None
    spreads = table.states.std(axis=0)
    scaled = (table.states - table.states.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    components = PCA(2, svd_solver="covariance_eigh").fit(scaled)
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_POINTS]
    colours = np.array(SERIES)[table.labels[rows] % len(SERIES)]
    x, y = components.transform(scaled[rows]).T
    panel.scatter(x, y, s=6, c=colours, linewidths=0)
    for name, colour in zip(table.classes, SERIES, strict=False):
        panel.scatter([], [], s=14, c=colour, label=f" {literal(plain(name))[:18]}")
    panel.legend(
        fontsize=6.5, ncols=1 + (len(table.classes) > 4), handletextpad=0, columnspacing=0.4,
        labelspacing=0.2, borderpad=0.3, loc="best",
    )  # fmt: skip
    first, second = components.explained_variance_ratio_
    panel.set(xlabel=f"first component ({first:.0%})", ylabel=f"second ({second:.0%})")
    panel.margins(0.1)


def component_views(findings: Findings) -> Iterator[CaptionedFigure]:
    plan = findings.plan
    tables = {
        problem.name: table_from(job.data["table"].read(), 0)
        for problem in plan.study.of_kind(TableProblem)[:_MOST_PANELS]
        for job in plan.find(problem.name, "network", split=1, network=1)
    }
    if not (tables := {name: table for name, table in tables.items() if len(table.inputs) > 1}):
        return
    figure, drawn = panels(len(tables), 3.3, 3 if len(tables) > 1 else 4.6)
    for panel, (name, table) in zip(drawn, tables.items(), strict=True):
        _draw(panel, table)
        panel.set_title(literal(name), fontsize=11)
    caption = (
        f"Up to {_MOST_POINTS:,} rows of each table, coloured by class. Inputs are standardised, "
        f"and each axis gives its share of the variance."
    )
    yield CaptionedFigure(
        "figure-5", "Figure 5. The first two principal components", caption, figure
    )
