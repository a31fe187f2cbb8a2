"""Significance rules' fidelity against their comprehensibility, as the threshold moves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.figures.saving import literal
from experiments.maps.labels import INK
from extraction.methods.measured import Extraction


def _series(results: Sequence[Extraction]) -> dict[str, list[float | None]]:
    """The first is on the states that `--min-fidelity` goes by."""
    if not results[0].measurement.in_sample.states:
        return {"fresh uniform states": [each.measurement.uniform.fidelity for each in results]}
    return {
        "in sample": [each.measurement.in_sample.fidelity for each in results],
        "held out": [each.measurement.judged.fidelity for each in results],
    }


def _draw(panel: Axes, results: Sequence[Extraction]) -> None:
    sizes = np.array([100 * each.rules.origin["comprehensibility"] for each in results])
    styles: tuple[dict[str, Any], ...] = (
        {"color": "#0072b2", "marker": "o"},
        {"color": "#d55e00", "marker": "s", "ls": "--"},
    )
    series = {name: 100 * np.array(shares, float) for name, shares in _series(results).items()}
    for (name, shares), style in zip(series.items(), styles, strict=False):
        panel.plot(sizes, shares, label=name, markersize=4, **style)
    panel.set_xscale("symlog", linthresh=0.1, linscale=0.3)
    panel.xaxis.set_major_formatter("{x:g}")
    panel.margins(0.08)
    panel.set(xlabel="comprehensibility (% of possible antecedents; lower is simpler)")
    panel.set(ylabel="fidelity (%)")
    panel.spines[["top", "right"]].set_visible(False)
    panel.autoscale_view()
    labelled: list[np.ndarray] = []
    for result, point in zip(
        results, np.column_stack([sizes, next(iter(series.values()))]), strict=True
    ):
        place = panel.transAxes.inverted().transform(panel.transData.transform(point))
        if all(abs(place - other).max() > 0.07 for other in labelled):
            labelled.append(place)
            panel.annotate(
                f"{result.rules.origin['threshold']:g}", point, (-3, 5),
                textcoords="offset points", ha="right", fontsize=8, color=INK,
            )  # fmt: skip


def threshold_figure(sweeps: Mapping[str, Sequence[Extraction]]) -> Figure:
    """A panel for each title, from an `Extraction`'s sweep."""
    figure = Figure(figsize=(5.6 * len(sweeps), 4.8), layout="constrained")
    panels = figure.subplots(1, len(sweeps), squeeze=False)[0]
    for panel, (title, results) in zip(panels, sweeps.items(), strict=True):
        _draw(panel, results)
        panel.set_title(literal(title))
    handles, names = panels[0].get_legend_handles_labels()
    title = "Each point is a threshold, and some are labelled."
    figure.legend(handles, names, title=title, loc="outside lower center", ncols=2, frameon=False)
    return figure
