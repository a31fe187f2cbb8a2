"""What a longer list of rules buys."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from agents import Frontier
from agents.evaluation.frontier import Point, recommended
from experiments.figures.panels import literal, panels, series_style, shared_legend
from experiments.formatting.tables import counted, tuned_label
from extraction.methods import method_title
from shepherd_env.drawing.palette import INK

_BASELINES = {"network": "--", "heuristic": ":", "routed": "-."}


class _Panel(NamedTuple):
    title: str
    value: Callable[[Point], float | None]
    scale: int = 100


_PANELS = (
    _Panel("fidelity, visited states (%)", lambda x: x.measurement.visited.fidelity),
    _Panel("fidelity, held-out rows (%)", lambda x: x.measurement.held_out.fidelity),
    _Panel("fidelity, uniform states (%)", lambda x: x.measurement.uniform.fidelity),
    _Panel("accuracy, held-out rows (%)", lambda x: x.measurement.held_out.accuracy),
    _Panel("success (%)", lambda x: x.success_rate),
    _Panel("mean steps, over successes", lambda x: x.mean_steps, 1),
    _Panel("mean return", lambda x: x.mean_return, 1),
)


def _draw(axes: Axes, panel: _Panel, frontiers: Mapping[str, Frontier], chosen: int) -> None:
    def places(points: list[Point]) -> tuple[list, list]:
        pairs = [(x.measurement.rules, panel.value(x)) for x in points]
        pairs = sorted((pair for pair in pairs if None not in pair), key=lambda pair: pair[0] or 0)
        return [x for x, _ in pairs], [panel.scale * (y or 0) for _, y in pairs]

    advice, number = f"recommended: --max-rules {chosen}", len(frontiers)
    for place, (label, frontier) in enumerate(frontiers.items()):
        style = series_style(place)
        axes.plot(*places(list(frontier.sizes.values())), ms=5, label=literal(label), **style)
        axes.plot(*places([frontier.sizes[chosen]]), "o", ms=14, mfc="none", mec=INK, label=advice)
        for name, point in frontier.others.items():
            if point.measurement.rules:
                title = literal(tuned_label(method_title(name), point.measurement.tuned))
                axes.plot(*places([point]), ls="", ms=8, label=title, **series_style(number))
                number += 1
            elif (value := panel.value(point)) is not None and "fidelity" not in panel.title:
                colour = style["color"] if len(frontiers) > 1 else INK
                axes.axhline(panel.scale * value, color=colour, ls=_BASELINES[name], lw=1)
                axes.plot([], [], color=INK, ls=_BASELINES[name], lw=1, label=name)
    axes.set(xscale="log", ylabel=panel.title)
    low, high = axes.get_xlim()
    steps = (1,) if high > 300 * low else (1, 3) if high > 30 * low else (1, 2, 3, 4, 6)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.08)
    if panel.scale == 100:
        low, high = axes.get_ylim()
        axes.set_ylim(min(low, 97), min(high, 100 + 0.06 * (100 - min(low, 97))))


def frontier_figure(frontiers: Frontier | Mapping[str, Frontier]) -> Figure:
    """Draw fidelity and closed-loop results against the number of rules that each model has.

    Args:
        frontiers: From `agents.sweep_sizes`; or several of the same sizes by label, as a line each.

    Returns:
        A panel for each figure that was measured, with the recommended size ringed.

    Examples:
        >>> from agents import load_run, sweep_sizes
        >>> from experiments.figures import frontier_figure
        >>> found = sweep_sizes(load_run("open").drive, sizes=[1, 2], others=[], samples=1_000)
        >>> len(frontier_figure(found).axes)
        1
    """
    named = {"compact": frontiers} if isinstance(frontiers, Frontier) else frontiers
    first, chosen = next(iter(named.values())), recommended(list(named.values()))
    points = [point for each in named.values() for point in each.sizes.values()]
    shown = [x for x in _PANELS if any(x.value(point) is not None for point in points)]
    figure, drawn = panels(len(shown), 3.4, 3.3, 1)
    flocks = points[0].success_rate is not None
    for axes, panel in zip(drawn, shown, strict=True):
        _draw(axes, panel, named, chosen)
        axes.set_xlabel("rules, in both behaviours" if flocks else "rules")
    shared_legend(figure)
    kind = "tuned rules" if any(x.measurement.tuned for x in points) else "rules"
    played = f", on {counted(first.episodes, 'episode')} a point" if first.episodes else ""
    figure.suptitle(f"What more {kind} buy{played}")
    return figure
