"""Figures 11 and 12, and how time grows with size. All are in CPU seconds of one core."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.figures.panels import (
    literal,
    panels,
    series_style,
    shared_legend,
)
from experiments.study.description import NetworkProblem, ScalingProblem, TableProblem
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings
from shepherd_env.drawing.palette import (
    GRID,
)

_CPU = "Times are CPU seconds of one core, without loading, compiling or evaluation."
_AXES = {"units": "hidden units", "samples": "samples", "inputs": "inputs"}
_LABELS = {"rules": "CPU seconds for all the rules", "explanations": "CPU seconds an explanation"}


def _plot(panel: Axes, findings: Findings, rows: pd.DataFrame, along: str, line: str) -> None:
    for number, (name, method) in enumerate(findings.plan.study.methods.items()):
        means = rows[rows.method == name].groupby(along).method_cpu_seconds.mean()
        if len(means):
            panel.plot(
                means, linestyle=line, label=f" {literal(method.title)}", **series_style(number)
            )
    panel.set(yscale="log", ylabel=_LABELS[rows.stage.iloc[0]])
    panel.grid(axis="y", color=GRID)


def _by_problem(findings: Findings, stage: str) -> Figure | None:
    """Tables in the order of their size, as in the paper, and then the user's networks."""
    study, sizes = findings.plan.study, {}
    for problem in (*study.of_kind(TableProblem), *study.of_kind(NetworkProblem)):
        if not findings.of(problem.name, stage).empty:
            sizes[problem.name] = findings.of(problem.name, "network").iloc[0][["rows", "inputs"]]
    if not sizes:
        return None
    ordered = pd.DataFrame(sizes).T.astype(float).sort_values(["rows", "inputs"])
    rows = pd.concat(findings.of(x, stage).assign(place=i) for i, x in enumerate(ordered.index))
    figure, (panel,) = panels(1, 2 + 0.5 * len(sizes), 4.8, 0.5)
    _plot(panel, findings, rows, "place", "none")
    labels = [
        literal(name) + ("" if pd.isna(count) else f" ({count:,.0f} × {inputs:.0f})")
        for name, count, inputs in ordered.itertuples()
    ]
    panel.set_xticks(range(len(labels)), labels, rotation=40, ha="right", rotation_mode="anchor")
    panel.set(xlabel="problem (rows × inputs)", xlim=(-0.5, len(labels) - 0.5))
    shared_legend(figure)
    return figure


def extraction_times(findings: Findings) -> Iterator[CaptionedFigure]:
    if figure := _by_problem(findings, "rules"):
        title = "Figure 11. Time to extract all the rules"
        yield CaptionedFigure("figure-11", title, f"Means over the networks. {_CPU}", figure)


def explanation_times(findings: Findings) -> Iterator[CaptionedFigure]:
    if figure := _by_problem(findings, "explanations"):
        caption = (
            f"Means over some states of each problem's first network. EC-DT is the local one, "
            f"which builds no tree, and it also drops redundant conditions. {_CPU}"
        )
        yield CaptionedFigure(
            "figure-12", "Figure 12. Time for a local explanation", caption, figure
        )


def scaling_times(findings: Findings) -> Iterator[CaptionedFigure]:
    timed = []
    for problem in findings.plan.study.of_kind(ScalingProblem):
        rows = findings.of(problem.name, "explanations" if problem.explanations else "rules")
        timed += [] if rows.empty else [(problem, rows)]
    if not timed:
        return
    figure, drawn = panels(len(timed), 3.7, 3.8, 0.5)
    for panel, (problem, rows) in zip(drawn, timed, strict=True):
        _plot(panel, findings, rows, "value", "-")
        panel.set(xscale="log", xlabel=_AXES[problem.vary])
        panel.set_xticks(problem.values, [f"{value:,}" for value in problem.values], fontsize=8)
        panel.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
        held = [f"{getattr(problem, x):,} {name}" for x, name in _AXES.items() if x != problem.vary]
        panel.set_title(", ".join(held[: 1 if problem.explanations else 2]), fontsize=10)
    shared_legend(figure)
    caption = f"Means over random networks with two hidden layers and four actions. {_CPU}"
    yield CaptionedFigure("scaling", "How time grows", caption, figure)
