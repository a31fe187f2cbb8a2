"""A slice of a rule model as exact polygons, on a map that runs from 0 to 1 both ways."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from extraction import Rules
from extraction.geometry.polytope import Polytope
from extraction.models.decision import TOLERANCE
from extraction.models.model import Model
from extraction.rules.rule import restrict
from extraction.rules.tree import Cell
from shepherd_env import Frame
from shepherd_env.drawing.palette import (
    action_colour,
    arrow_outline,
    law_colour,
    pale,
)
from shepherd_env.frames.field_map import FieldMap

_LONGEST_ARROW = 0.035  # half its length, as a share of the map's side
CELLS = 500  # a side of the grid on which laws are shaded, and set against a network
_EDGE_POINTS = 300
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


def steering(frame: Frame) -> np.ndarray:
    """The arrow that a map draws for each output of a steering law."""
    return frame.arrows[[frame.moves.index(axis) for axis in frame.axes]]


def scale_ends(model: Model, actions: np.ndarray) -> np.ndarray:
    """(outputs, 2): the ends of each one's colour scale. `actions` stand in for missing bounds."""
    bounds = np.array([model.decision.low, model.decision.high]).T
    seen = np.array([actions.min(axis=0), actions.max(axis=0)]).T
    both_signs = (seen[:, 0] < 0) & (seen[:, 1] > 0) & np.isinf(bounds).all(axis=1)
    seen[both_signs] = abs(seen[both_signs]).max(axis=1, keepdims=True) * (-1, 1)  # 0 is pale
    ends = np.where(np.isfinite(bounds), bounds, seen)
    return ends + (ends[:, :1] == ends[:, 1:]) * np.isinf(bounds) * (-1, 1)


@dataclasses.dataclass(frozen=True, eq=False)
class Slice:
    """Without `reach`, the map spans the box.

    With it, it is the frame's field map: the ground around what the dog pushes, that many metres
    each way, with the line running leftward from its middle. The two sides mirror each other.

    Rules over one input have it as both axes, and their map is a `strip`.
    """

    rules: Rules | Any  # or a network, which has no polygons and is only `sampled`
    axes: tuple[int, int]
    held: Mapping[int, float]
    frame: Frame | None  # whose moves the actions are
    reach: float | None = None
    network: Model | None = None  # to set the rules against

    @property
    def field_map(self) -> FieldMap | None:
        return self.frame.field_map if self.frame and self.reach else None

    @property
    def strip(self) -> bool:
        return self.axes[0] == self.axes[1]

    @property
    def shaded(self) -> bool:
        """Whether an output is shown on a colour scale. A dog's laws are arrows instead."""
        return self.rules.continuous and self.frame is None

    @functools.cached_property
    def limits(self) -> np.ndarray:
        """The map's lower left and upper right corners, in the inputs' units."""
        if self.reach:
            return self.reach * np.array([(-1, -1), (1, 1)])
        return np.array([self.rules.inputs.low, self.rules.inputs.high])[:, list(self.axes)]

    def place(self, values: np.ndarray) -> np.ndarray:
        places = (values - self.limits[0]) / (self.limits[1] - self.limits[0])
        return np.where((False, self.strip), 0.5, places)

    def values(self, places: np.ndarray) -> np.ndarray:
        return self.limits[0] + places * (self.limits[1] - self.limits[0])

    def states(self, places: np.ndarray) -> np.ndarray:
        """The state at each of some places on the map, kept within the box on the two axes."""
        inputs, axes, values = self.rules.inputs, list(self.axes), self.values(places)
        if self.reach:
            values[:, 1] = abs(values[:, 1])
        elif self.strip:
            values[:, 1] = values[:, 0]
        states = np.tile([float(self.held.get(i, 0)) for i in range(len(inputs))], (len(places), 1))
        states[:, axes] = values.clip(inputs.low[axes], inputs.high[axes])
        return states

    def sampled(self, across: int, model: Model | None = None) -> np.ndarray:
        """The action of the rules, or of `model`, on a square grid from the bottom row."""
        decide, places = (self.rules if model is None else model).decide, lattice(across)
        parts = np.array_split(places, 1 + len(places) // 12_500)  # a wide network fills the memory
        actions = np.concatenate([decide(self.states(part)) for part in parts])
        return actions.reshape(across, across, *actions.shape[1:])

    @functools.cached_property
    def actions(self) -> np.ndarray:
        return self.sampled(CELLS)

    @functools.cached_property
    def gaps(self) -> np.ndarray:
        """On that grid, for each output of laws: whether it is too far from the network's."""
        assert self.network is not None
        theirs = self.sampled(CELLS, self.network)
        ranges = self.network.decision.ranges(theirs.reshape(CELLS**2, -1))
        return abs(self.actions - theirs) > TOLERANCE * ranges

    @functools.cached_property
    def network_actions(self) -> np.ndarray:
        """On that grid: its action where that is not the rules', or -1. Against laws, 0 or -1."""
        if self.rules.continuous:
            return np.where(self.gaps.any(axis=2), 0, -1)
        theirs = self.sampled(CELLS, self.network)
        return np.where(theirs != self.actions, theirs, -1)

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
            colour = action_colour(cell.action)
            if rules.continuous:
                colour = law_colour(cell.rule)
            elif rules.listed and cell.rule == len(rules) and not self.reach:
                colour = pale(colour)
            patches += [RulePatch(cell.rule, cell.action, colour, x) for x in self._corners(cell)]
        return patches

    def _corners(self, cell: Cell) -> list[np.ndarray]:
        corners = cell.polytope.polygon(*self.axes)
        places = self.place(corners)
        if self.strip:
            left, right = places[:, 0].min(), places[:, 0].max()
            return [np.array([(left, 0), (right, 0), (right, 1), (left, 1)])]
        return [places, self.place(corners * (1, -1))] if self.reach else [places]

    def borders(self) -> list[np.ndarray]:
        """Each polygon's outline. It is NaN where an earlier rule of a list covers it."""
        outlines = [np.vstack([each.corners, each.corners[:1]]) for each in self.patches]
        for place, patch in enumerate(self.patches if self.rules.listed else ()):
            ends = outlines[place]
            points = np.linspace(ends[:-1], ends[1:], _EDGE_POINTS, axis=1).reshape(-1, 2)
            points[self.rules.fired(self.states(points)) < patch.rule] = np.nan
            outlines[place] = points
        return outlines

    def _directions(self, places: np.ndarray) -> np.ndarray:
        """Unit vectors, and zero where a law stands still."""
        assert self.frame is not None
        actions = self.rules.decide(self.states(places))
        if not self.rules.continuous:
            return self.frame.arrows[actions]
        lengths = np.hypot(*actions.T)[:, None]
        return actions @ steering(self.frame) / np.where(lengths > 0, lengths, 1)

    def arrows_at(self, places: np.ndarray, size: float) -> list[np.ndarray]:
        """The outline of the move at each of some places."""
        if self.frame is None:
            return []
        directions = self._directions(places)
        if self.reach:
            directions[places[:, 1] < 0.5, 1] *= -1
        return [arrow_outline(*pair, size) for pair in zip(places, directions, strict=True)]

    def arrows(self) -> list[np.ndarray]:
        """Outlines: one a polygon for a tree, or on a lattice for a list, laws or the ground."""
        if self.reach or self.rules.listed or self.rules.continuous or self.frame is None:
            return self.arrows_at(lattice(ARROWS_ACROSS), 0.24 / ARROWS_ACROSS)
        return [
            arrow_outline(each.corners.mean(axis=0), self.frame.arrows[each.action], each.room)
            for each in self.patches
        ]
