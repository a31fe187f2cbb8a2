"""Significance rules' fidelity against their comprehensibility, as the threshold moves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from experiments.figures.panels import literal, panels, series_style, shared_legend
from extraction import Extraction
from shepherd_env.drawing.palette import INK, WHITE

_LABELS = {
    "fidelity_in_sample": "in sample",
    "fidelity": "held out",
    "fidelity_uniform": "fresh uniform states",
}
_LABEL_ROOM = (0.11, 0.06)  # as shares of a panel's width and height


def _row(extraction: Extraction) -> dict[str, float | None]:
    origin, measured = extraction.rules.origin, extraction.measurement
    row = {"split": 1} | {key: origin[key] for key in ("threshold", "comprehensibility")}
    if not measured.in_sample.states:
        return row | {"fidelity_uniform": measured.uniform.fidelity}
    return row | {
        "fidelity_in_sample": measured.in_sample.fidelity,
        "fidelity": measured.out_of_sample.fidelity,
    }


def sweep_rows(sweep: Sequence[Extraction]) -> pd.DataFrame:
    """One model's sweep, in the columns of a study's rows."""
    return pd.DataFrame(map(_row, sweep), dtype=float)


def _label_thresholds(panel: Axes, points: pd.DataFrame) -> None:
    """As many as there is room for."""
    panel.autoscale_view()
    labelled: list[np.ndarray] = []
    for threshold, x, y in points.itertuples():
        place = (panel.transData - panel.transAxes).transform((x, y))
        if all((abs(place - other) > _LABEL_ROOM).any() for other in labelled):
            labelled.append(place)
            panel.annotate(
                f"{threshold:g}", (x, y), (0, 6), textcoords="offset points", ha="center",
                fontsize=8, color=INK, path_effects=[withStroke(linewidth=2.5, foreground=WHITE)],
            )  # fmt: skip


def _draw(panel: Axes, rows: pd.DataFrame) -> None:
    columns = [name for name in _LABELS if name in rows and rows[name].notna().any()]

    def percents(some: pd.DataFrame, by: str) -> pd.DataFrame:
        return 100 * some.groupby(by)[["comprehensibility", *columns]].mean()

    means, others = percents(rows, "threshold"), rows[rows.threshold.isna()]
    splits = [percents(own, "threshold") for _, own in rows.groupby("split")]
    for number, column in enumerate(columns):
        style, label = series_style(number), _LABELS[column]
        for own in splits if len(splits) > 1 else ():
            panel.plot(own.comprehensibility, own[column], color=style["color"], alpha=0.2, lw=0.8)
        panel.plot(means.comprehensibility, means[column], ms=4, label=label, **style)
        for method, point in percents(others, "method").dropna().iterrows() if len(others) else ():
            panel.plot(
                point.comprehensibility, point[column], "*", color=style["color"], ms=13,
                markeredgecolor=INK, label=f" {literal(method)}, {label}",
            )  # fmt: skip
    if means.comprehensibility.max() > 100 * max(means.comprehensibility.min(), 0.01):
        panel.set_xscale("symlog", linthresh=0.1, linscale=0.3)  # it ticks only at powers of ten
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set(xlabel="comprehensibility\n(% of possible antecedents; lower is simpler)")
    panel.set(ylabel="fidelity (%)")
    panel.margins(0.08)
    _label_thresholds(panel, means[["comprehensibility", columns[0]]])


def threshold_figure(sweeps: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title, from rows with a study's columns.

    A line is the mean over the splits, and each split has a faint one. Rows without a threshold
    are another method's, and are stars.
    """
    figure, drawn = panels(len(sweeps), 4.4, 4.4, 0.7)
    for panel, (title, rows) in zip(drawn, sweeps.items(), strict=True):
        _draw(panel, rows)
        panel.set_title(literal(title), fontsize=11)
    shared_legend(figure, "Each point is a threshold, and some are labelled.")
    return figure
