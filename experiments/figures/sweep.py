"""A sweep as a picture: the map of success over sheep and neighbours, or curves."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from agents.evaluation.sweep import AnyPoint, Sweep
from experiments.figures.panels import literal, panel_grid, series_style
from experiments.formatting.tables import (
    controller_label,
    counted,
    percent,
    rule_count,
    scenario_details,
    setting,
    sweep_axes,
)
from extraction.rules.text import plain
from shepherd_env.drawing.palette import (
    GRID,
    INK,
    SCALE,
    WHITE,
)

_LABELS = {
    "noise": "noise in what the dog sees (m)",
    "delay": "delay (steps)",
    "max_turn": "turn limit (degrees a step)",
}
_SHADES = colormaps[SCALE].with_extremes(bad=WHITE)
_MOST_LABELS, _MOST_LEVELS = 16, 6


def sweep_figure(sweep: Sweep) -> Figure:
    """A map for each controller if sheep, neighbours and at most noise vary. Else, curves.

    Args:
        sweep: From `compare_across`.

    Returns:
        A figure of success over the settings that vary.

    Examples:
        >>> from agents import Heuristic, compare_across
        >>> from experiments.figures import save_figure, sweep_figure
        >>> swept = compare_across({"heuristic": Heuristic()}, "open", 5, sheep=[10, 20])
        >>> save_figure(sweep_figure(swept), "sweep.png")
    """
    axes = sweep_axes(sweep)
    varied = [name for name in axes if len(sweep.values(name)) > 1]
    mapped = varied in (["sheep", "neighbours"], ["sheep", "neighbours", "noise"])
    figure = _maps(sweep) if mapped else _curves(sweep, varied)
    fixed = [_phrase(name, sweep.values(name)[0]) for name in axes if name not in varied]
    fixed += scenario_details(sweep.scenario, axes)
    fence = "inside a fence" if sweep.scenario.fence else "no fence"
    figure.suptitle(", ".join([f"{counted(len(sweep.seeds), 'episode')} a point", *fixed, fence]))
    return figure


def _phrase(name: str, value: float | None) -> str:
    if name == "noise":
        return f"{setting(value)} m of noise" if value else "no noise"
    if name == "delay":
        return f"a delay of {setting(value)}" if value else "no delay"
    if name == "max_turn":
        return "no turn limit" if value == 180 else f"a turn limit of {setting(value)}°"
    return "1 dog" if (name, value) == ("dogs", 1) else f"{setting(value)} {name}"


def _title(sweep: Sweep, name: str) -> str:
    result = sweep.first[name]
    title = literal(plain(controller_label(name, result)))
    if result.rules is None:
        return title
    fidelity = result.fidelity_visited
    faithful = "" if fidelity is None else f", {percent(fidelity, 0)} fidelity"
    return f"{title}: {rule_count(result.rules)}{faithful}"


def _spread(values: list) -> list:
    """Those that get panels of their own: the first, the last, and evenly between."""
    places = np.linspace(0, len(values) - 1, min(len(values), _MOST_LEVELS))
    return [values[round(place)] for place in places]


def _ticks(values: list) -> tuple[range, list[str]]:
    stride = math.ceil(len(values) / _MOST_LABELS)
    places = range((len(values) - 1) % stride, len(values), stride)
    return places, [setting(values[place]) for place in places]


def _draw_map(panel: Axes, sweep: Sweep, name: str, noise: float) -> AxesImage:
    sheep, neighbours = sweep.values("sheep"), sweep.values("neighbours")
    played = {point[:3]: comparison for point, comparison in sweep.points.items()}
    cells = [[played.get((x, y, noise)) for x in sheep] for y in neighbours]
    shares = np.array([[c[name].success_rate if c else np.nan for c in row] for row in cells])
    if max(shares.shape) <= _MOST_LABELS:
        for y, x in np.argwhere(~np.isnan(shares)):
            text, colour = percent(shares[y, x], 0)[:-1], WHITE if shares[y, x] > 0.55 else INK
            size = 10 if len(sheep) <= 10 else 7
            panel.text(x, y, text, ha="center", va="center", color=colour, fontsize=size)
    panel.set_xticks(*_ticks(sheep), fontsize=10 if len(sheep) <= 10 else 8)
    panel.set_yticks(*_ticks(neighbours))
    panel.set(xlabel="sheep", ylabel="neighbours that attract each sheep")
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)
    return panel.imshow(100 * shares, _SHADES, vmin=0, vmax=100, origin="lower", aspect="auto")


def _maps(sweep: Sweep) -> Figure:
    levels, names = _spread(sweep.values("noise")), list(sweep.first)
    shown = [(noise, name) for noise in levels for name in names]
    rows, columns = (len(levels), len(names)) if levels[1:] else panel_grid(len(names))
    figure = Figure(figsize=(4.4 * columns + 1, 4 * rows + 0.4), layout="constrained")
    for place, (noise, name) in enumerate(shown, 1):
        panel = figure.add_subplot(rows, columns, place)
        image = _draw_map(panel, sweep, name, noise)
        level = f"\n{_phrase('noise', noise)}" if levels[1:] else ""
        panel.set_title(_title(sweep, name) + level, fontsize=11)
    bar = figure.colorbar(image, ax=figure.axes, label="success (%)", shrink=1 / rows, pad=0.02)
    bar.ax.spines[:].set_visible(False)
    if sweep.skipped:
        figure.supxlabel("Blank squares would have more neighbours than sheep.", fontsize=9)
    return figure


def _draw_curves(
    success: Axes, steps: Axes, sweep: Sweep, along: str, points: list[AnyPoint]
) -> None:
    values = sweep.values(along)
    places = np.arange(len(values)) if None in values else np.array(values)
    x = places[[values.index(getattr(point, along)) for point in points]]
    for number, name in enumerate(sweep.first):
        results = [sweep.points[p][name] for p in points]
        style: dict[str, Any] = series_style(number) | {"fillstyle": "none"}
        success.plot(x, [100 * r.success_rate for r in results], label=_title(sweep, name), **style)
        low, high = 100 * np.array([r.success_interval for r in results]).T
        success.fill_between(x, low, high, color=style["color"], alpha=0.12, linewidth=0)
        steps.plot(x, [r.mean_steps or np.nan for r in results], **style)
    success.set(ylim=(-3, 103), ylabel="success (%), with its 95% interval")
    steps.set(xlabel=_LABELS.get(along, along), ylabel="mean steps of successes")
    if None in values:
        steps.set_xticks(*_ticks(values))
    elif along != "noise":
        steps.locator_params("x", integer=True)


def _curves(sweep: Sweep, varied: list[str]) -> Figure:
    """Along dogs, or else whatever takes the most values. What else varies has columns."""
    most = max(sweep_axes(sweep), key=lambda name: len(sweep.values(name)))
    along = "dogs" if "dogs" in varied else most
    groups: dict[str, list[AnyPoint]] = {}
    for point in sweep.points:
        title = ", ".join(_phrase(name, getattr(point, name)) for name in varied if name != along)
        groups.setdefault(title, []).append(point)
    columns = _spread(list(groups))
    figure = Figure(figsize=(3.8 * len(columns) + 3.4, 6.6), layout="constrained")
    panels = figure.subplots(2, len(columns), sharex=True, sharey="row", squeeze=False)
    for (success, steps), title in zip(panels.T, columns, strict=True):
        _draw_curves(success, steps, sweep, along, groups[title])
        success.set_title(title, fontsize=11)
    for panel in panels.flat:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color=GRID)
        panel.label_outer()
    panels[1, 0].set_ylim(0, 1.05 * max(panels[1, 0].get_ylim()[1], 1))
    lines = panels[0, 0].get_lines()
    labels = [f" {line.get_label()}" for line in lines]  # a leading "_" would hide a name
    figure.legend(lines, labels, loc="outside lower center", ncols=len(columns) + 1, frameon=False)
    return figure
