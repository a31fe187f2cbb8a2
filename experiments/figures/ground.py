"""What stands on the ground of a goal-frame map: the line, the flock, the stray and the target."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from experiments.maps.labels import INK
from experiments.maps.polygons import Slice
from shepherd_env import Scenario

PLAQUE = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none", "alpha": 0.92}
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_MOST_DRAWN_SHEEP = 20


def _name(panel: Axes, text: str, x: float, y: float, side: str = "center") -> None:
    panel.annotate(
        text, (x, y), (4 * (side == "left"), -7), textcoords="offset points", ha=side, va="top",
        fontsize=9, color=INK, bbox=PLAQUE, zorder=6,
    )  # fmt: skip


def _draw_sheep(panel: Axes, x: np.ndarray, y: np.ndarray) -> None:
    panel.plot(x, y, "o", markersize=4.5, color="white", markeredgecolor=INK, markeredgewidth=0.7)


def _draw_flock(panel: Axes, x: float, radius: float, sheep: int, reach: float) -> None:
    """The sheep are only a sign: the rules see no more of them than the radius."""
    count = min(sheep, _MOST_DRAWN_SHEEP)
    places = np.arange(count)
    spiral = 0.85 * radius * np.sqrt(places / count) * np.exp(1j * _GOLDEN_ANGLE * places)
    panel.add_patch(Circle((x, 0), radius, facecolor="#ffffffcc", edgecolor=INK, zorder=2))
    _draw_sheep(panel, x + spiral.real, spiral.imag)
    if x - radius > -reach and radius < 0.9 * reach:
        _name(panel, "flock", x, -radius)


def draw_ground(panel: Axes, view: Slice, scenario: Scenario) -> None:
    held = {view.rules.inputs.names[i]: value for i, value in view.held.items()}
    reach, driving = view.limits[1, 0], "flock_radius" in held and not held.get("stray_gap")
    radius = held["flock_radius"] if driving else scenario.gathering_radius
    length = held["target_distance"] if driving else radius + held["stray_gap"]
    panel.plot([-length, 0], [0, 0], color=INK, linewidth=1, linestyle=(0, (4, 3)))
    _draw_flock(panel, 0 if driving else -length, radius, scenario.sheep, reach)
    if driving:
        panel.add_patch(Circle((-length, 0), scenario.target_radius, fill=False, edgecolor=INK))
    else:
        _draw_sheep(panel, np.zeros(1), np.zeros(1))
        _name(panel, "stray", 0, 0)
    if length > 0.9 * reach:
        _name(panel, f"← {'target' if driving else 'flock'}, {length:.3g} m", -reach, 0, "left")
    elif driving:
        _name(panel, "target", -length, 0)
