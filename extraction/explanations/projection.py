"""The nearest state of a region (see `flats`) to a given one, in the box scaled to a cube."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from extraction.geometry.contacts import Workspace
from extraction.geometry.flats import (
    TOLERANCE,
    are_met,
    equalities,
    heights,
    states_on,
    walls,
)
from extraction.models.compiling import kernel
from extraction.models.inputs import Inputs

NUDGE = TOLERANCE  # how far past a boundary a state is put, as a share of the box's width
_HALF_A_BIT = 2.0**-53  # of a sum's terms. Far from zero, a nudge must be that much more
_DEPTHS = (4, 64, 1 / 32, -1)  # in nudges: where to try next, if the model refuses a state


class _Box(NamedTuple):
    """The box as seen from a state."""

    state: np.ndarray
    low: np.ndarray
    high: np.ndarray
    free: np.ndarray  # the inputs that can move


@kernel
def _write_moves(box: _Box, planes: np.ndarray, sloped: np.ndarray, rows: np.ndarray) -> int:
    """Mark the planes that are `sloped`, write those as unit planes on moves, and count them."""
    count, inputs = 0, len(box.state)
    for row in range(len(planes)):
        value, size, square = 0.0, 0.0, 0.0
        for i in range(inputs):
            value += planes[row, i] * box.state[i]
            size += abs(planes[row, i]) * max(abs(box.low[i]), abs(box.high[i]))
        rows[count, -2] = value + planes[row, inputs]
        rows[count, -1] = size + abs(planes[row, inputs])
        for place in range(len(box.free)):
            i = box.free[place]
            rows[count, place] = planes[row, i] * (box.high[i] - box.low[i])
            square += rows[count, place] ** 2
        sloped[row] = square > 0
        if sloped[row]:
            for place in range(rows.shape[1]):
                rows[count, place] /= math.sqrt(square)
            count += 1
    return count


@kernel
def _write_program(box: _Box, rows: np.ndarray, depths: np.ndarray, matrix: np.ndarray) -> None:
    """Into zeros: the planes, each moved in by its depth, then the box's upper and lower walls."""
    for row in range(len(rows)):
        for place in range(matrix.shape[1]):
            matrix[row, place] = rows[row, place]
        matrix[row, -1] += depths[row] * (NUDGE + _HALF_A_BIT * rows[row, -1])
    for place in range(len(box.free)):
        i, upper, lower = box.free[place], len(rows) + place, len(rows) + len(box.free) + place
        matrix[upper, place], matrix[lower, place] = 1.0, -1.0
        matrix[upper, -1] = -max((box.high[i] - box.state[i]) / (box.high[i] - box.low[i]), 0.0)
        matrix[lower, -1] = -max((box.state[i] - box.low[i]) / (box.high[i] - box.low[i]), 0.0)


@kernel
def _make_move(
    box: _Box, matrix: np.ndarray, depths: np.ndarray, residual: np.ndarray, point: np.ndarray
) -> bool:
    """False if the planes leave no room, by too little for the solver to see."""
    residual[-1] -= 1.0
    deep = oversteps = False
    for row in range(len(matrix)):
        value = 0.0
        for place in range(len(residual)):
            value += matrix[row, place] * residual[place]
        oversteps |= value < residual[-1] * NUDGE / 64
        deep |= row < len(depths) and depths[row] > 0
    for place in range(len(box.free)):
        i = box.free[place]
        point[i] += residual[place] / residual[-1] * (box.high[i] - box.low[i])
    for i in range(len(point)):
        point[i] = min(max(point[i], box.low[i]), box.high[i])
    return not (residual[-1] >= 0 or (oversteps and deep))


class Projection:
    """It works on *moves* from the state, of the inputs that are free, in units of their ranges."""

    def __init__(self, inputs: Inputs, state: np.ndarray) -> None:
        self._inputs, self._state = inputs, state
        self._free = free = (inputs.low < inputs.high).nonzero()[0]
        self._widths = (inputs.high - inputs.low)[free]
        self._box = _Box(state, inputs.low, inputs.high, free)
        self._goal = np.zeros(len(free) + 1)
        self._goal[-1] = 1

    @functools.cached_property
    def _space(self) -> Workspace:
        ends = np.array([self._inputs.low, self._inputs.high]) - self._state
        low, high = ends[:, self._free] / self._widths
        return Workspace(Inputs(np.minimum(low, 0), np.maximum(high, 0)))

    def _on_moves(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which planes some move leaves or nears, and those as unit planes on moves."""
        sloped, rows = np.empty(len(planes), bool), np.empty((len(planes), len(self._free) + 2))
        return sloped, rows[: _write_moves(self._box, np.ascontiguousarray(planes), sloped, rows)]

    def _solved(self, rows: np.ndarray, depths: np.ndarray | float) -> np.ndarray | None:
        """The nearest state in the box that is `depths` nudges below each plane, if there is one.

        This is Lawson and Hanson's least distance program, solved as non-negative least squares.
        """
        from scipy.optimize import nnls  # slow to import, and only explanations need it

        matrix = np.zeros((len(rows) + 2 * len(self._free), len(self._goal)))
        _write_program(self._box, rows, each := np.full(len(rows), depths, float), matrix)
        multipliers, size = nnls(matrix.T, self._goal, maxiter=30 * len(matrix))
        if size < 1e-6:
            return None
        point = self._state.copy()
        return point if _make_move(self._box, matrix, each, multipliers @ matrix, point) else None

    def onto(self, planes: np.ndarray, depth: float = 1.0) -> np.ndarray | None:
        """The nearest state that is `depth` nudges below all the planes, if there is one."""
        sloped, rows = self._on_moves(planes)
        if not sloped.all() and (heights(planes[~sloped], self._state) > 0).any():
            return None
        return self._solved(rows, depth)

    def into(self, planes: np.ndarray, strict: np.ndarray) -> Iterator[np.ndarray]:
        """Batches of states for a model to check, all about as near as any in the region.

        There are none only if the region holds no state. The first usually does.
        """
        sloped, rows = self._on_moves(planes)
        if not (sloped.all() or are_met(planes[~sloped], strict[~sloped], self._state).all()):
            return
        if (point := self._solved(rows, 1.0)) is not None:
            yield point[None]
        if (on := equalities(self._space, rows, strict[sloped])) is None:
            return
        sides = np.append(self._free, self._free + len(self._state))
        faces = walls(self._inputs)[sides]
        flat = np.vstack([planes[sloped], faces])[on]
        for depth in _DEPTHS:
            if (point := self._solved(rows, np.where(on[: len(rows)], -1, depth))) is None:
                continue
            if not len(flat):
                yield point[None]
                continue
            yield states_on(flat, point, self._inputs, NUDGE)
            touched = -heights(faces, point) <= NUDGE * np.tile(self._widths, 2)
            if touched.any():  # a tie may be nearest where it leaves the box
                yield states_on(np.vstack([flat, faces[touched]]), point, self._inputs, NUDGE)
        yield self._state[None][:0]
