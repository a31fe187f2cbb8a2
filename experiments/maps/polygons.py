"""A slice of a rule model as exact polygons, on a map that runs from 0 to 1 both ways."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping

import numpy as np

from extraction import Rules
from extraction.geometry.polytope import Polytope
from extraction.models.model import Model
from extraction.rules.rule import restrict
from extraction.rules.tree import Cell
from shepherd_env import Frame
from shepherd_env.drawing.palette import (
    action_colour,
    arrow_outline,
    pale,
)
from shepherd_env.frames.field_map import FieldMap

_LONGEST_ARROW = 0.035  # half its length, as a share of the map's side
_CELLS = 500  # a side of the grid on which rules and network are compared
ARROWS_ACROSS = 12  # even, so that none is on a field map's line


@dataclasses.dataclass(frozen=True)
class RulePatch:
    """One rule's polygon."""

    rule: int
    action: int
    colour: str
    corners: np.ndarray

    @functools.cached_property
    def room(self) -> float:
        """Half the length of an arrow that fits in the middle."""
        offsets = self.corners - self.corners.mean(axis=0)
        edges = np.roll(offsets, -1, axis=0) - offsets
        areas = np.abs(offsets[:, 0] * edges[:, 1] - offsets[:, 1] * edges[:, 0])
        lengths = np.hypot(*edges.T)
        clearance = (areas[lengths > 0] / lengths[lengths > 0]).min()
        return min(0.9 * float(clearance), _LONGEST_ARROW)


def lattice(across: int) -> np.ndarray:
    """The middles of a grid's squares, row by row from the bottom."""
    middles = (np.arange(across) + 0.5) / across
    return np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)


@dataclasses.dataclass(frozen=True, eq=False)
class Slice:
    """Without `reach`, the map spans the box.

    With it, it is the frame's field map: the ground around what the dog pushes, that many metres
    each way, with the line running leftward from its middle. The two sides mirror each other.
    """

    rules: Rules
    axes: tuple[int, int]
    held: Mapping[int, float]
    frame: Frame | None  # whose moves the actions are
    reach: float | None = None
    network: Model | None = None  # to set the rules against

    @property
    def field_map(self) -> FieldMap | None:
        return self.frame.field_map if self.frame and self.reach else None

    @functools.cached_property
    def limits(self) -> np.ndarray:
        """The map's lower left and upper right corners, in the inputs' units."""
        if self.reach:
            return self.reach * np.array([(-1, -1), (1, 1)])
        return np.array([self.rules.inputs.low, self.rules.inputs.high])[:, list(self.axes)]

    def place(self, values: np.ndarray) -> np.ndarray:
        return (values - self.limits[0]) / (self.limits[1] - self.limits[0])

    def values(self, places: np.ndarray) -> np.ndarray:
        return self.limits[0] + places * (self.limits[1] - self.limits[0])

    def states(self, places: np.ndarray) -> np.ndarray:
        """The state at each of some places on the map, kept within the box on the two axes."""
        inputs, axes, values = self.rules.inputs, list(self.axes), self.values(places)
        if self.reach:
            values[:, 1] = abs(values[:, 1])
        states = np.tile([float(self.held.get(i, 0)) for i in range(len(inputs))], (len(places), 1))
        states[:, axes] = values.clip(inputs.low[axes], inputs.high[axes])
        return states

    @functools.cached_property
    def network_actions(self) -> np.ndarray:
        """On a square grid, from the bottom row: its action where that is not the rules', or -1."""
        assert self.network is not None
        rows = []
        for places in np.split(lattice(_CELLS), 20):  # a wide network would fill the memory
            theirs = self.network.predict(states := self.states(places))
            rows.append(np.where(theirs != self.rules.predict(states), theirs, -1))
        return np.reshape(rows, (_CELLS, _CELLS))

    def _layers(self) -> Iterator[Cell]:
        """Each of a list's rules in full. Its disjoint cells would be many, with false edges."""
        low, high = self.rules.inputs.low.copy(), self.rules.inputs.high.copy()
        low[list(self.held)] = high[list(self.held)] = list(self.held.values())
        whole = Polytope.box(low, high)
        for rule in reversed(self.rules.listed):
            if part := restrict(whole, rule.conditions):
                yield Cell(rule.number, rule.action, part)

    @functools.cached_property
    def patches(self) -> list[RulePatch]:
        """In the order to paint them: a list's earlier rules cover its later ones."""
        rules, patches = self.rules, []
        for cell in self._layers() if rules.listed else rules.cells(self.held):
            corners, colour = cell.polytope.polygon(*self.axes), action_colour(cell.action)
            if rules.listed and cell.rule == len(rules) and not self.reach:
                colour = pale(colour)
            for side in (corners, corners * (1, -1)) if self.reach else (corners,):
                patches.append(RulePatch(cell.rule, cell.action, colour, self.place(side)))
        return patches

    def arrows_at(self, places: np.ndarray, size: float) -> list[np.ndarray]:
        """The outline of the move at each of some places."""
        if self.frame is None:
            return []
        directions = self.frame.arrows[self.rules.locate(self.states(places))[1]]
        if self.reach:
            directions[places[:, 1] < 0.5, 1] *= -1
        return [arrow_outline(*pair, size) for pair in zip(places, directions, strict=True)]

    def arrows(self) -> list[np.ndarray]:
        """Outlines: one a polygon for a tree, or on a lattice for a list or the ground."""
        if self.reach or self.rules.listed or self.frame is None:
            return self.arrows_at(lattice(ARROWS_ACROSS), 0.24 / ARROWS_ACROSS)
        return [
            arrow_outline(each.corners.mean(axis=0), self.frame.arrows[each.action], each.room)
            for each in self.patches
        ]
