"""What a larger list of rules buys."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from agents import Comparison
from experiments.figures.panels import literal, series_style
from shepherd_env.drawing.palette import (
    INK,
)

_BASELINES: dict[str, Any] = {"heuristic": ":", "network": "--"}
_PANELS = (
    ("success_rate", 100, "success (%)"),
    ("mean_steps", 1, "mean steps, over successes"),
    ("fidelity_visited", 100, "fidelity on the networks' states (%)"),
)


def sizes_figure(comparisons: Mapping[str, Comparison], names: Mapping[int, str]) -> Figure:
    """Success, steps and fidelity against size: a line a comparison, through `names`."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    sizes, legend = sorted(names), []
    panels = figure.subplots(1, len(_PANELS))
    for place, (label, comparison) in enumerate(comparisons.items()):
        style = series_style(place)
        legend.append(Line2D([], [], label=literal(label), **style))
        for panel, (key, scale, _) in zip(panels, _PANELS, strict=True):
            values = [getattr(comparison[names[size]], key) for size in sizes]
            panel.plot(sizes, [None if x is None else scale * x for x in values], **style)
            for name, dashes in _BASELINES.items():
                if name in comparison and (value := getattr(comparison[name], key)) is not None:
                    panel.axhline(
                        scale * value, color=style["color"], linestyle=dashes, linewidth=1
                    )
    for panel, (_, scale, title) in zip(panels, _PANELS, strict=True):
        panel.set(xlabel="most rules a behaviour", ylabel=title, xticks=sizes)
        panel.spines[["top", "right"]].set_visible(False)
        if scale == 100:
            panel.set_ylim(-3, 103)
    legend += [Line2D([], [], color=INK, linestyle=x, label=name) for name, x in _BASELINES.items()]
    figure.legend(handles=legend, loc="outside lower center", ncols=5, frameon=False)
    first = next(iter(comparisons.values()))
    kind = "Tuned rules" if any(first[name].tuned for name in names.values()) else "Copied rules"
    figure.suptitle(f"{kind}, on {len(first.seeds):,} episodes a point")
    return figure
