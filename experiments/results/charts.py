"""Where the marks of the report's charts go, in percent. The page draws them, in its own colours
and at its own width.
"""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from agents import Comparison, Heuristic, Result, record
from experiments.formatting.tables import controller_label, figure, percent
from shepherd_env import Scenario
from shepherd_env.drawing.field import scale_bar_metres, viewport_of
from shepherd_env.routing import has_walls, route_to_target

_PADDING = 0.06  # of an axis, at each end
_LABEL_PIXELS, _LEAST_HEIGHT = 22, 240


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(100 * (_PADDING + share * (1 - 2 * _PADDING)), 2)


def _axis(values: Iterable[float], unit: str = "") -> Axis:
    """Few ticks, and whole ones, so that their texts never meet."""
    low, high = min(seen := [*values] or [0]), max(seen)
    low = min(low, math.floor(high) - 1)
    ticks = MaxNLocator(3, steps=[1, 2, 5], integer=True).tick_values(low, high)
    return Axis(low, high, [(float(x), f"{x + 0.0:,.0f}{unit}") for x in ticks if low <= x <= high])


class Row(NamedTuple):
    text: str
    middle: float | None = None
    line: tuple[float, ...] = ()
    box: tuple[float, ...] = ()


def _success(result: Result) -> Row:
    interval = tuple(100 * end for end in result.success_interval)
    return Row(percent(result.success_rate), 100 * result.success_rate, interval)


def _steps(result: Result) -> Row:
    if not result.success.any():
        return Row("no success")
    low, first, median, third, high = np.percentile(
        result.steps[result.success], [5, 25, 50, 75, 95]
    ).tolist()
    return Row(figure(median), median, (low, high), (first, third))


def _extra_steps(result: Result) -> Row:
    if (paired := result.steps_difference) is None:
        return Row("no shared success" if result.success_difference else "the reference")
    return Row(f"{paired.mean:+z,.0f}", paired.mean, paired.interval or ())


def row_charts(comparison: Comparison) -> list[dict[str, Any]]:
    """Success, the spread of steps and the extra steps, each with a row for every controller."""

    def chart(title: str, row_of: Callable[[Result], Row], unit: str = "") -> dict[str, Any]:
        rows = [(controller_label(name, x), row_of(x)) for name, x in comparison.items()]
        values = [x for _, row in rows if row.middle is not None for x in (row.middle, *row.line)]
        zero = row_of is _extra_steps
        axis = _axis(values + [0] * zero, unit) if values else Axis(0, 1, [])
        return {"title": title, "rows": rows, "axis": axis, "zero": zero and bool(values)}

    charts = [
        chart("Success, with its 95% interval", _success, "%"),
        chart("Steps of successes: median, quartiles, 5% to 95%", _steps),
    ]
    if comparison.reference and len(comparison) > 1:
        title = f"Extra steps over {comparison.reference}, with their 95% interval"
        charts.append(chart(title, _extra_steps))
    return charts


def _spread(wanted: list[float], gap: float) -> list[float]:
    """Rising places from 0 to 100, each as near to where it is wanted as that `gap` allows."""
    places = list(wanted)
    for i in range(1, len(places)):
        places[i] = max(places[i], places[i - 1] + gap)
    last = len(places) - 1
    return [round(min(x, 100 - gap / 2 - (last - i) * gap), 2) for i, x in enumerate(places)]


def fidelity_chart(results: Mapping[str, Result]) -> dict[str, Any] | None:
    """Fidelity against size. The names stand in a column beside it, where none covers another."""
    points = sorted(
        (100 * x.fidelity, 100 * visited, math.log10(x.rules or 1), controller_label(name, x))
        for name, x in results.items()
        if x.fidelity is not None
        for visited in [x.fidelity if x.fidelity_visited is None else x.fidelity_visited]
    )
    if not points:
        return None
    uniform, visited, sizes, names = zip(*points, strict=True)
    powers = range(math.floor(min(sizes)), math.floor(max(sizes)) + 2)
    ticks = [(x, f"{10**x:,}" if x < 3 else f"{10 ** (x - 3):,}k") for x in powers]
    across, up = Axis(powers[0], powers[-1], [*ticks]), _axis([*uniform, *visited, 100], "%")
    height = max(_LEAST_HEIGHT, _LABEL_PIXELS * (len(points) + 1))
    labels = _spread([*map(up.at, uniform)], 100 * _LABEL_PIXELS / height)
    marks = zip(names, sizes, uniform, visited, labels, strict=True)
    return {"across": across, "up": up, "height": height, "marks": [*marks][::-1]}


def field_picture(scenario: Scenario, seed: int) -> dict[str, Any]:
    """The field in metres, as an episode starts."""
    start = record(Heuristic(), dataclasses.replace(scenario, max_steps=1), seed).states[:1]
    view = viewport_of(start)

    def points(places: Any) -> str:
        return " ".join(f"{x:.2f},{y:.2f}" for x, y in places)

    return {
        "seed": seed,
        "view": view,
        "bar": scale_bar_metres(view.side),
        "sheep": start.sheep[0].round(2).tolist(),
        "dogs": start.dogs[0].round(2).tolist(),
        # A lone point has no stroke, so the first is given twice.
        "obstacles": [(points([x.points[0], *x.points]), x.radius) for x in scenario.obstacle],
        "route": has_walls(scenario) and points(route_to_target(scenario, start.centre[0])),
    }
