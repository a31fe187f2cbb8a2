"""How a map lies on the field, for a frame whose two map axes are the dog's position.

Such a frame has a line, from what the dog pushes to where that should go. The map's origin is the
line's start, its x runs back along the line, and its two sides mirror each other.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from shepherd_env.scenario import Scenario
from shepherd_env.state import State

_REACH_SHARE = 0.375  # of the field's diagonal: 80 m in the usual field, where sheep sense to 65


class Landmark(NamedTuple):
    """What stands at one end of the line, in a map's metres."""

    name: str  # "stray", "flock" or "target"
    x: float
    radius: float


class FieldLines(NamedTuple):
    """Where the line lies on the field, with a row for each state. A map's y is to its right."""

    names: np.ndarray  # (B, 2): the landmarks at its start and its end, which may be "waypoint"
    starts: np.ndarray  # (B, 2)
    ends: np.ndarray  # (B, 2)
    forward: np.ndarray  # (B, 2): a unit vector, even for a line of no length
    sides: np.ndarray  # (B,): 1 if the dog is right of the line, and -1 if it is left

    def _axes(self, row: int) -> np.ndarray:
        east, north = self.forward[row]
        return np.array([(-east, -north), (north, -east)])

    def on_field(self, row: int, points: np.ndarray) -> np.ndarray:
        """From a map's metres to the field's."""
        return self.starts[row] + points @ self._axes(row)

    def on_map(self, row: int, points: np.ndarray) -> np.ndarray:
        return (points - self.starts[row]) @ self._axes(row).T


@dataclasses.dataclass(frozen=True)
class FieldMap:
    lines: Callable[[State], FieldLines]
    # The line's two ends, from a behaviour and the values at which its map holds inputs, by name.
    landmarks: Callable[[str, Mapping[str, float], Scenario], tuple[Landmark, Landmark]]
    legend: str


def usual_reach(diagonal: float) -> float:
    """How far from what it pushes a dog does nearly all of its work."""
    return float(f"{_REACH_SHARE * diagonal:.2g}")
