"""A cell that violates a claim: a state well inside it, and the conditions that bound it."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

import numpy as np

from extraction.geometry.contacts import Workspace
from extraction.geometry.facets import needed_planes
from extraction.geometry.flats import DEPENDENT, equalities, flipped, heights, states_on, walls
from extraction.geometry.store import ABOVE
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.models.network import Network
from extraction.proofs.layout import OFF, ON, Cube
from extraction.proofs.thresholds import Thresholds
from extraction.rules.parsing import CHOSEN
from extraction.rules.rule import Condition

Refutes = Callable[[np.ndarray], np.ndarray]  # which states of a batch are counterexamples
_ZOOM = 1e-6  # the solver is good to 1e-7, so a thinner cell is solved again, magnified
_OF_A_PLANE, _OF_ITS_TERMS = 1e-13, 1e-15  # by so much, rounding alone can part planes that meet


def close_calls(model: Model, states: np.ndarray) -> np.ndarray:
    """Where the states are that a network may decide one way in a batch, another alone."""
    if not isinstance(model, Network) or model.continuous or not len(states):
        return np.empty(0, int)
    scores = np.sort(model.scores(states), axis=1)
    return np.flatnonzero(scores[:, -1] - scores[:, -2] <= 1e-12 * abs(scores).max())


def first_refuting(refutes: Refutes, states: np.ndarray) -> np.ndarray | None:
    """The first counterexample that is one alone too: a network rounds a batch differently."""
    wrong = states[refutes(states)] if len(states) > 1 else states
    return next((state for state in wrong if refutes(state[None])[0]), None)


@dataclasses.dataclass(eq=False)
class Violation:
    """A cell in which the two models' actions are not a fine pair, or hang on rounding."""

    share: float  # of the box, if the sweep measures
    flat: bool  # whether it is a tie, and has no volume
    inputs: Inputs
    cube: Cube
    planes: np.ndarray  # in the cube
    sides: np.ndarray
    categories: np.ndarray  # OFF, ON or OPEN for each input
    state: np.ndarray = dataclasses.field(init=False)  # a counterexample, once it is `confirmed`

    @functools.cached_property
    def _space(self) -> Workspace:
        return Workspace(Inputs(-np.ones(len(self.cube.free)), np.ones(len(self.cube.free))))

    @functools.cached_property
    def _planes(self) -> tuple[np.ndarray, np.ndarray]:
        """Unit planes, with the cube's own: those that the cell is below, and those it is on."""
        inward = flipped(self.planes, self.sides == ABOVE)
        planes = np.vstack([inward, walls(self._space.inputs)])
        planes /= abs(planes[:, :-2]).max(axis=1, keepdims=True)
        planes /= np.linalg.norm(planes[:, :-2], axis=1, keepdims=True)
        on = equalities(self._space, inward, self.sides == ABOVE) if self.flat else None
        return (planes, planes[:0]) if on is None else (planes[~on], planes[on])

    @functools.cached_property
    def ball(self) -> tuple[np.ndarray, float]:
        """The centre and the radius of the largest ball in the cube that the cell holds.

        For a tie, the ball is as flat as the tie.
        """
        from scipy.linalg import null_space
        from scipy.optimize import linprog  # slow to import, and only violations need it

        if not (axes := len(self.cube.free)):
            return np.empty(0), 1.0
        (below, on), centre, ways = self._planes, np.zeros(axes), np.eye(axes)
        if len(on):
            centre = np.linalg.lstsq(on[:, :-2], -on[:, -2], DEPENDENT)[0]
            ways = null_space(on[:, :-2], DEPENDENT)
        normals, limits = below[:, :-2], -below[:, -2]
        rows = np.column_stack([normals @ ways, np.ones(len(normals))])
        for scale in (1.0, _ZOOM) if ways.size else ():
            goal, room = -np.eye(rows.shape[1])[-1], (limits - normals @ centre) / scale
            if not (best := linprog(goal, rows, room, bounds=(None, None))).success:
                return centre, np.inf  # so that it cannot pass for a sliver
            centre = centre + scale * ways @ best.x[:-1]
            if (limits - normals @ centre).min() > _ZOOM:
                break
        return centre, float((limits - normals @ centre).min(initial=1.0))

    @property
    def is_near_miss(self) -> bool:
        """Whether it is a tie only to the sweep's tolerance, between planes that do not meet."""
        if not self.flat:
            return False
        on = self._planes[1]
        gaps = abs(heights(on, self.ball[0]))
        return bool(gaps.max(initial=0) > _OF_A_PLANE + _OF_ITS_TERMS * on[:, -1].max(initial=0))

    def _in_units(self, planes: np.ndarray) -> np.ndarray:
        """Planes of the cube as weights and a constant, in the inputs' own units."""
        free, middle, half, *_ = self.cube
        weights = np.zeros((len(planes), len(middle)))
        weights[:, free] = planes[:, :-2] / half[free]
        return np.column_stack([weights, planes[:, -2] - weights @ middle])

    def _candidates(self, thresholds: Thresholds) -> np.ndarray:
        """The ball's centre, with real categories and no needless digits. On a tie, several."""
        (centre, radius), (free, middle, half, *_) = self.ball, self.cube
        state, room = middle.copy(), np.clip(radius, 1e-15, 1) / 10 / np.sqrt(len(free) or 1)
        for i, along in zip(free, centre, strict=True):
            digits = -int(np.floor(np.log10(room) + np.log10(half[i])))
            state[i] = round(float(middle[i] + half[i] * along), digits)
        return self._real(state, room / 2, thresholds)

    def _real(self, state: np.ndarray, room: float, thresholds: Thresholds) -> np.ndarray:
        """The state in the box and with real categories, or on a tie, some within `room` of it."""
        state[self.cube.free] = np.clip(state, self.inputs.low, self.inputs.high)[self.cube.free]
        for group in self.inputs.categories:
            state[next(i for i in group if self.categories[i] != OFF)] = 1.0
        if self.flat and len(on := self._planes[1]):
            return states_on(self._in_units(on), state, self.inputs, room, thresholds)
        return state[None] + 0.0

    def approaches(self, corner: np.ndarray, thresholds: Thresholds) -> Iterator[np.ndarray]:
        """States at a corner, and then ever further in: the corner may be another rule's."""
        free, middle, half, *_ = self.cube
        for share in (0.0, *np.geomspace(1e-13, 1, 14)):
            state = middle.copy()
            state[free] += half[free] * (
                corner + share * (self.ball[0] - corner) if share else corner
            )
            yield self._real(state, share and share * min(self.ball[1], 1) / 20, thresholds)

    def confirmed(self, refutes: Refutes, thresholds: Thresholds) -> bool:
        """Look for a `state` in the cell that is a counterexample on the models themselves."""
        state = first_refuting(refutes, self._candidates(thresholds))
        if state is not None:
            self.state = state
        return state is not None

    def conditions(self) -> tuple[Condition, ...]:
        """In the inputs' own units, without those that the box and the others imply."""
        found, unit, strict = [], np.eye(len(self.inputs)), self.sides == ABOVE
        for group in (group for group in self.inputs.categories if len(group) > 1):
            chosen = [i for i in group if self.categories[i] == ON]
            for i in chosen or [i for i in group if self.categories[i] == OFF]:
                found.append(Condition(tuple(unit[i].tolist()), ">" if chosen else "<=", CHOSEN))
        if len(self.planes):
            inward = flipped(self.planes, strict)
            rows = np.sort(needed_planes(self._space, inward, strict, self.ball[0]))
            for row, (*weights, rest) in zip(
                rows, self._in_units(self.planes[rows]).tolist(), strict=True
            ):
                found.append(Condition(tuple(weights), ">" if strict[row] else "<=", 0.0 - rest))
        return tuple(found)
