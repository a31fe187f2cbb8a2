"""A cell that violates a claim: a state well inside it, and the conditions that bound it."""

import dataclasses
import functools

import numpy as np

from extraction.geometry.facets import Facets
from extraction.geometry.store import ABOVE
from extraction.models.inputs import Inputs
from extraction.proofs.layout import OFF, ON, Cube
from extraction.rules.parsing import CHOSEN
from extraction.rules.rule import Condition

_ZOOM = 1e-6  # the solver is good to 1e-7, so a thinner cell is solved again, magnified


@dataclasses.dataclass(frozen=True, eq=False)
class Violation:
    """A cell in which the two models' actions are not a fine pair, or hang on rounding."""

    share: float  # of the box, if the sweep measures
    inputs: Inputs
    cube: Cube
    planes: np.ndarray  # in the cube
    sides: np.ndarray
    categories: np.ndarray  # OFF, ON or OPEN for each input

    @property
    def _inward(self) -> np.ndarray:
        """The planes, turned so that the cell is below each."""
        turned = self.planes * np.where(self.sides == ABOVE, -1.0, 1.0)[:, None]
        turned[:, -1] = self.planes[:, -1]
        return turned

    @functools.cached_property
    def ball(self) -> tuple[np.ndarray, float]:
        """The centre and the radius of the largest ball in the cell, in the cube."""
        from scipy.optimize import linprog  # slow to import, and only violations need it

        axes, planes = len(self.cube.free), self._inward
        if not axes:
            return np.empty(0), 1.0
        planes = planes[:, :-1] / abs(planes[:, :axes]).max(axis=1, keepdims=True)
        planes /= np.linalg.norm(planes[:, :axes], axis=1, keepdims=True)
        normals = np.vstack([planes[:, :axes], np.eye(axes), -np.eye(axes)])
        limits, centre = np.append(-planes[:, axes], np.ones(2 * axes)), np.zeros(axes)
        rows, goal = np.column_stack([normals, np.ones(len(normals))]), -np.eye(axes + 1)[-1]
        for scale in (1.0, _ZOOM):
            best = linprog(goal, rows, (limits - normals @ centre) / scale, bounds=(None, None))
            if not best.success:
                return centre, np.inf  # so that it cannot pass for a sliver
            centre = centre + scale * best.x[:-1]
            if (radius := float((limits - normals @ centre).min())) > _ZOOM:
                break
        return centre, radius

    @functools.cached_property
    def state(self) -> np.ndarray:
        """The ball's centre, with a real category in each group and no needless digits."""
        (centre, radius), (free, middle, half, *_) = self.ball, self.cube
        state, room = middle.copy(), np.clip(radius, 1e-15, 1) / 10 / np.sqrt(len(free) or 1)
        for i, along in zip(free, centre, strict=True):
            digits = -int(np.floor(np.log10(room) + np.log10(half[i])))
            state[i] = round(float(middle[i] + half[i] * along), digits)
        state[free] = np.clip(state, self.inputs.low, self.inputs.high)[free]
        for group in self.inputs.categories:
            state[next(i for i in group if self.categories[i] != OFF)] = 1.0
        return state + 0.0

    def conditions(self) -> tuple[Condition, ...]:
        """In the inputs' own units, without those that the box and the others imply."""
        free, middle, half, *_ = self.cube
        found, unit = [], np.eye(len(middle))
        for group in (group for group in self.inputs.categories if len(group) > 1):
            chosen = [i for i in group if self.categories[i] == ON]
            for i in chosen or [i for i in group if self.categories[i] == OFF]:
                found.append(Condition(tuple(unit[i].tolist()), ">" if chosen else "<=", CHOSEN))
        if len(self.planes):
            facets = Facets(Inputs(-np.ones(len(free)), np.ones(len(free))))
            for row in sorted(facets.needed(self._inward, self.ball[0])):
                weights = self.planes[row, :-2] / half[free] @ unit[free]
                bound, above = weights @ middle - self.planes[row, -2], self.sides[row] == ABOVE
                found.append(
                    Condition(tuple(weights.tolist()), ">" if above else "<=", float(bound))
                )
        return tuple(found)
