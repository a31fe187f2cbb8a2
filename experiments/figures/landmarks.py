"""What stands on a map of the field: the line, and the flock, stray or target at its ends."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from experiments.figures.panels import LABEL_BOX
from experiments.maps.labels import known_as
from experiments.maps.polygons import Slice
from shepherd_env import Scenario
from shepherd_env.drawing.palette import INK, WHITE
from shepherd_env.frames.field_map import Landmark
from shepherd_env.routing import has_walls

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_MOST_DRAWN_SHEEP = 20


def _name(panel: Axes, text: str, x: float, y: float, side: str = "center") -> None:
    panel.annotate(
        text, (x, y), (4 * (side == "left"), -7), textcoords="offset points", ha=side, va="top",
        fontsize=9, color=INK, bbox=LABEL_BOX, zorder=6,
    )  # fmt: skip


def _draw_sheep(panel: Axes, x: np.ndarray, y: np.ndarray) -> None:
    panel.plot(x, y, "o", markersize=4.5, color=WHITE, markeredgecolor=INK, markeredgewidth=0.7)


def _draw_flock(panel: Axes, x: float, radius: float, sheep: int) -> None:
    """The sheep are only a sign: the rules see no more of them than the radius."""
    count = min(sheep, _MOST_DRAWN_SHEEP)
    places = np.arange(count)
    spiral = 0.85 * radius * np.sqrt(places / count) * np.exp(1j * _GOLDEN_ANGLE * places)
    panel.add_patch(Circle((x, 0), radius, facecolor=(WHITE, 0.8), edgecolor=INK, zorder=2))
    _draw_sheep(panel, x + spiral.real, spiral.imag)


def _draw_landmark(panel: Axes, landmark: Landmark, sheep: int, reach: float) -> None:
    name, x, radius = landmark
    if name == "flock":
        _draw_flock(panel, x, radius, sheep)
    elif name == "stray":
        _draw_sheep(panel, np.array([x]), np.zeros(1))
    else:
        panel.add_patch(Circle((x, 0), radius, fill=False, edgecolor=INK))
    if x < -0.9 * reach:
        _name(panel, f"← {name}, {-x:.3g} m", -reach, 0, "left")
    elif radius < 0.9 * reach:
        _name(panel, name, x, -radius)


def draw_landmarks(panel: Axes, view: Slice, scenario: Scenario) -> None:
    assert view.field_map and view.reach
    held = {view.rules.inputs.names[i]: value for i, value in view.held.items()}
    known = known_as(view.rules.inputs, view.frame)
    assert known  # only a frame's rules have a field map
    start, end = view.field_map.landmarks(known[1], held, scenario)
    panel.plot([end.x, start.x], [0, 0], color=INK, linewidth=1, linestyle=(0, (4, 3)))
    if has_walls(scenario):  # the line points along the route, and not straight at its end
        end = end._replace(name=f"{end.name},\nby the route") if end.name == "target" else end
    for landmark in (end, start):
        _draw_landmark(panel, landmark, scenario.sheep, view.reach)
