"""Fitting one law to some of the examples: a robust, sparse regression through its bounds."""

import dataclasses

import numpy as np

from extraction.compacting.boundaries import spreads
from extraction.compacting.examples import Examples

_MOST_ROWS, _STEPS = 1_500, 3
_FLATTEST = 0.995  # a squashed action beyond this share of its half range counts as at its bound
_DAMPING = 0.05  # the slope given to an action that is at its bound, and should be


@dataclasses.dataclass(frozen=True, eq=False)
class FittedLaw:
    weights: np.ndarray  # (outputs, inputs + 1), in the inputs' units
    costs: np.ndarray  # in each example
    price: float


def _sparse_solution(gram: np.ndarray, moments: np.ndarray, price: float) -> np.ndarray:
    """Least squares by backward elimination. A term stays if it lowers the loss by `price`."""
    inverse = np.linalg.inv(gram + (1e-7 * gram[-1, -1] + 1e-300) * np.eye(len(gram)))
    solution, kept = inverse @ moments, np.arange(len(gram) - 1)
    while len(kept):
        worths = solution[kept] ** 2 / inverse[kept, kept]
        if worths.min() >= price:
            break
        dropped = kept[worths.argmin()]
        column = inverse[:, dropped] / inverse[dropped, dropped]
        solution = solution - column * solution[dropped]
        inverse = inverse - np.outer(column, inverse[dropped])
        solution[dropped], kept = 0, kept[kept != dropped]
    return solution


class LawFitter:
    def __init__(self, examples: Examples, term_price: float, rng: np.random.Generator) -> None:
        assert examples.aim is not None
        self._examples, self._aim, self._price, self._rng = examples, examples.aim, term_price, rng
        states, decision = examples.states, self._aim.decision
        self._centre, self._spread = states.mean(axis=0), spreads(states)
        self._terms = np.column_stack(
            [(states - self._centre) / self._spread, np.ones(len(states))]
        )
        self._wanted = self._aim.actions  # the nearest outputs that give the right action
        if decision.squash:
            low, high = np.array(decision.low), np.array(decision.high)
            level = (2 * self._wanted - low - high) / (high - low)
            self._wanted = np.arctanh(level.clip(-_FLATTEST, _FLATTEST))

    def law(self, weights: np.ndarray) -> FittedLaw:
        price = self._price * np.count_nonzero(weights[:, :-1])
        return FittedLaw(weights, self._examples.costs_of(weights), price)

    def around(self, example: int) -> FittedLaw:
        """A law for a few or many of the examples nearest to this one."""
        distances = ((self._terms - self._terms[example]) ** 2).sum(axis=1)
        count = int(len(distances) * 10 ** self._rng.uniform(-2.3, -0.7)) + 3 * self._terms.shape[1]
        return self.fitted(distances.argsort()[:count])

    def fitted(self, rows: np.ndarray, start: FittedLaw | None = None) -> FittedLaw:
        """The law for these examples; or `start`, if no better one is found."""
        if not len(rows) and start:
            return start
        stride = len(rows) // _MOST_ROWS + 1
        some = rows[self._rng.integers(stride) :: stride]
        terms, outputs = self._terms[some], self._wanted[some]
        if start:
            outputs = self._examples.states[some] @ start.weights[:, :-1].T + start.weights[:, -1]
        for _ in range(_STEPS):
            solution = self._step(some, outputs, stride)
            outputs = terms @ solution.T
        weights = solution[:, :-1] / self._spread
        found = self.law(np.column_stack([weights, solution[:, -1] - weights @ self._centre]))
        return min(start or found, found, key=lambda law: law.costs[rows].sum() + law.price)

    def _step(self, rows: np.ndarray, outputs: np.ndarray, stride: int) -> np.ndarray:
        """Reweighted least squares, with the bounds taken as their secant to the wanted output."""
        aim, terms, gaps = self._aim, self._terms[rows], self._wanted[rows] - outputs
        errors = (aim.actions[rows] - aim.decision.actions(outputs)) / aim.tolerances
        usual = (aim.decision.actions(outputs + 1e-6) - aim.decision.actions(outputs)) / 1e-6
        slopes = np.divide(errors, gaps, usual / aim.tolerances, where=abs(gaps) > 1e-9)
        held = abs(slopes) * aim.tolerances < _DAMPING
        targets = np.where(held & (abs(errors) < 0.5), outputs, self._wanted[rows])
        slopes = np.where(held, _DAMPING / aim.tolerances, slopes)
        pulls = stride * self._examples.costs[rows] * aim.pull(errors) * slopes**2
        return np.array(
            [
                _sparse_solution((terms.T * pull) @ terms, (pull * target) @ terms, self._price)
                for pull, target in zip(pulls.T, targets.T, strict=True)
            ]
        )
