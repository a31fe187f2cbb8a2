"""The nearest state of a region (see `flats`) to a given one, in the box scaled to a cube."""

import functools
from collections.abc import Iterator

import numpy as np

from extraction.geometry.contacts import Workspace
from extraction.geometry.flats import (
    TOLERANCE,
    are_met,
    equalities,
    heights,
    sizes_of,
    states_on,
    walls,
)
from extraction.models.inputs import Inputs

NUDGE = TOLERANCE  # how far past a boundary a state is put, as a share of the box's width
_HALF_A_BIT = 2.0**-53  # of a sum's terms. Far from zero, a nudge must be that much more
_DEPTHS = (4, 64, 1 / 32, -1)  # in nudges: where to try next, if the model refuses a state


class Projection:
    """It works on *moves* from the state, of the inputs that are free, in units of their ranges."""

    def __init__(self, inputs: Inputs, state: np.ndarray) -> None:
        self._inputs, self._state, self._sizes = inputs, state, np.append(sizes_of(inputs), 1)
        self._free = free = np.flatnonzero(inputs.low < inputs.high)
        self._widths = (inputs.high - inputs.low)[free]
        room = np.array([inputs.high - state, state - inputs.low])[:, free] / self._widths
        self._room, unit = np.maximum(room, 0), np.eye(len(free))
        self._box = np.column_stack([np.vstack([unit, -unit]), -self._room.ravel()])
        self._to_moves = np.zeros((len(state) + 1, len(free) + 2))
        self._to_moves[free, :-2], self._to_moves[:, -2] = unit * self._widths, np.append(state, 1)
        self._goal = np.append(np.zeros(len(free)), 1)

    @functools.cached_property
    def _space(self) -> Workspace:
        return Workspace(Inputs(-self._room[1], self._room[0]))

    def _on_moves(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which planes some move leaves or nears, and those as unit planes on moves."""
        terms = planes[:, : len(self._sizes)]
        rows = terms @ self._to_moves
        rows[:, -1], norms = abs(terms) @ self._sizes, np.sqrt((rows[:, :-2] ** 2).sum(axis=1))
        sloped = norms > 0
        return sloped, rows[sloped] / norms[sloped, None]

    def _solved(self, rows: np.ndarray, depths: np.ndarray | float) -> np.ndarray | None:
        """The nearest state in the box that is `depths` nudges below each plane, if there is one.

        This is Lawson and Hanson's least distance program, solved as non-negative least squares.
        """
        from scipy.optimize import nnls  # slow to import, and only explanations need it

        nudges, matrix = NUDGE + _HALF_A_BIT * rows[:, -1], np.vstack([rows[:, :-1], self._box])
        matrix[: len(rows), -1] += depths * nudges
        multipliers, size = nnls(matrix.T, self._goal, maxiter=30 * len(matrix))
        if size < 1e-6:
            return None
        residual = multipliers @ matrix - self._goal
        oversteps = (matrix @ residual < residual[-1] * NUDGE / 64).any()
        if residual[-1] >= 0 or (oversteps and np.any(depths > 0)):
            return None  # the planes leave no room, by too little for the solver to see
        point = self._state.copy()
        point[self._free] += residual[:-1] / residual[-1] * self._widths
        return point.clip(self._inputs.low, self._inputs.high)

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
