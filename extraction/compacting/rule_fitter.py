"""Fitting one rule, when each state has a gain or a loss for being taken by it."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.compacting.boundaries import spreads
from extraction.compacting.examples import Examples
from extraction.compacting.halfspace import fit_test, holds
from extraction.compacting.style import Style

_FIRST_BANDS = (0.05, 0.15, 0.4)  # a refit moves a little or a lot
_SKETCH_STATES = 800  # on each side of a new test
_INPUTS_TRIED = 12  # at once; a regression's time grows as their square


class FittedRule(NamedTuple):
    action: Any  # an index, or a `FittedLaw`
    tests: tuple[np.ndarray, ...]  # on standardised inputs
    holds: tuple[np.ndarray, ...]  # each test's verdict in each example
    matches: np.ndarray
    price: float


def _all(verdicts: Iterable[np.ndarray], among: np.ndarray) -> np.ndarray:
    return functools.reduce(np.logical_and, verdicts, among)


class RuleFitter:
    def __init__(self, examples: Examples, style: Style, rng: np.random.Generator) -> None:
        self._style, self._rng, states = style, rng, examples.states
        self._centre, self._spread = states.mean(axis=0), spreads(states)
        self._states = np.ascontiguousarray(((states - self._centre) / self._spread).T)
        self._everywhere = np.ones(len(states), bool)

    def standard(self, test: np.ndarray) -> np.ndarray:
        return np.append(test[:-1] * self._spread, test[-1] - test[:-1] @ self._centre)

    def in_units(self, test: np.ndarray) -> np.ndarray:
        weights = test[:-1] / self._spread
        return np.append(weights, test[-1] + weights @ self._centre)

    def rule(
        self, action: Any, tests: Sequence[np.ndarray] = (), verdicts: Sequence[np.ndarray] = ()
    ) -> FittedRule:
        verdicts = tuple(verdicts or (holds(self._states, test) for test in tests))
        price = sum(map(self._style.price, tests))
        return FittedRule(action, tuple(tests), verdicts, _all(verdicts, self._everywhere), price)

    def refitted(self, rule: FittedRule, gains: np.ndarray, reshape: bool) -> FittedRule:
        """Each condition fitted again with the others held, or dropped if it does not pay.

        With `reshape`, terms may also come and go, and a condition may be added.
        """
        at_stake, tests, verdicts = gains != 0, list(rule.tests), list(rule.holds)
        for place in reversed(range(len(tests))):
            rows = np.flatnonzero(_all(verdicts[:place] + verdicts[place + 1 :], at_stake))
            own, test = gains[rows], tests[place]
            best = (own * verdicts[place][rows]).sum() - self._style.price(test), test
            for inputs, terms in self._shapes(test, rows, gains, reshape):
                band = _FIRST_BANDS[self._rng.integers(len(_FIRST_BANDS))]
                best = max(best, self._fit(rows, gains, best[1], inputs, terms, band), key=_worth)
            if len(tests) > 1 and own.sum() >= best[0]:
                del tests[place], verdicts[place]
            elif best[1] is not test:
                tests[place], verdicts[place] = best[1], holds(self._states, best[1])
        if reshape and len(tests) < self._style.conditions:
            rows = np.flatnonzero(_all(verdicts, at_stake))
            if (further := self._further_test(rows, gains)) is not None:
                tests, verdicts = [*tests, further], [*verdicts, holds(self._states, further)]
        return self.rule(rule.action, tests, verdicts)

    def sketched(self, action: Any, gains: np.ndarray, start: Sequence[np.ndarray]) -> FittedRule:
        """A new rule around one cluster of the gains, which may begin with the tests `start`."""
        wanted, shunned = self._cluster(np.flatnonzero(gains > 0), gains), np.flatnonzero(gains < 0)
        tests, most = [], self._style.conditions
        for place in range(most):
            if place < min(len(start), most - 1):
                test = start[place]
            else:  # losses count less while a further condition can still shut them out
                test = self._between(wanted, shunned, gains, 2 if place < most - 1 else 0.5)
            if not test[:-1].any():
                break
            tests.append(test)
            verdicts = holds(self._states, test)
            wanted, shunned = wanted[verdicts[wanted]], shunned[verdicts[shunned]]
        return self.refitted(self.rule(action, tests), gains, reshape=False)

    def _fit(
        self,
        rows: np.ndarray,
        gains: np.ndarray,
        start: np.ndarray,
        inputs: np.ndarray,
        terms: int,
        band: float,
    ) -> tuple[float, np.ndarray]:
        """A test, and its gain less its price."""
        gain, test = fit_test(self._states, rows, gains, start, inputs, terms, band)
        return gain - self._style.price(test) if test[:-1].any() else -np.inf, test

    def _shapes(
        self, test: np.ndarray, rows: np.ndarray, gains: np.ndarray, reshape: bool
    ) -> list[tuple[np.ndarray, int]]:
        """The inputs to choose from, and how many to choose."""
        own = np.flatnonzero(test[:-1])
        shapes, skipped = [(own, len(own))], self._rng.integers(3)
        if reshape and len(own) > 1 and skipped != 0:
            shapes.append((own, len(own) - 1))
        if reshape and len(own) < len(self._states) and skipped != 1:
            wider = np.union1d(own, self._promising(rows, gains))
            shapes.append((wider, min(len(own) + 1, self._style.terms)))
        return shapes

    def _promising(self, rows: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Of many inputs, a random few: most often those that tell the gains from the losses."""
        if len(self._states) <= _INPUTS_TRIED or not len(rows):
            return np.arange(len(self._states))
        rows = rows[:: len(rows) // _SKETCH_STATES + 1]
        own = gains[rows]
        centred = own - abs(own) * own.sum() / abs(own).sum()
        leanings = abs((self._states[:, rows] * centred).sum(axis=1))
        odds = (leanings + leanings.mean()) * self._rng.exponential(size=len(leanings))
        return np.sort(np.argsort(-odds)[:_INPUTS_TRIED])

    def _further_test(self, rows: np.ndarray, gains: np.ndarray) -> np.ndarray | None:
        """One that shuts out a cluster of the losses that a rule takes, if that pays."""
        own = gains[rows]
        if -own[own < 0].sum() < 9 * self._style.term_price:
            return None
        test = self._between(rows[own > 0], self._cluster(rows[own < 0], gains), gains, 2)
        inputs = np.flatnonzero(test[:-1])
        worth, test = self._fit(rows, gains, test, inputs, len(inputs), 0.1)
        return test if worth > own.sum() else None

    def _cluster(self, rows: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Some or all of the rows: those nearest to one of them."""
        centre = rows[weighted_draw(abs(gains[rows]), self._rng)]
        distances = ((self._states[:, rows] - self._states[:, centre, None]) ** 2).sum(axis=0)
        return rows[distances.argsort()[: max(12, int(len(rows) * self._rng.uniform(0.15, 1.2)))]]

    def _between(
        self, wanted: np.ndarray, shunned: np.ndarray, gains: np.ndarray, balance: float
    ) -> np.ndarray:
        """A new test that parts two sets, with the wanted weighing `balance` times the others."""
        blank, weights, sides = np.zeros(len(self._states) + 1), np.zeros(len(gains)), []
        if not (len(wanted) and len(shunned)):
            return blank
        scale = min(gains[wanted].sum(), -gains[shunned].sum()) ** 0.5
        scale *= max(gains[wanted].sum(), -gains[shunned].sum()) ** 0.5
        for rows, total in ((wanted, balance * scale), (shunned, scale)):
            stride = len(rows) // _SKETCH_STATES + 1
            sides.append(some := rows[self._rng.integers(stride) :: stride])
            weights[some] = gains[some] * total / abs(gains[some].sum())
        rows = np.concatenate(sides)
        inputs = self._promising(rows, weights)
        sizes = range(1, min(self._style.terms, len(inputs)) + 1)
        return max((self._fit(rows, weights, blank, inputs, n, 1.0) for n in sizes), key=_worth)[1]


def _worth(scored: tuple[float, np.ndarray]) -> float:
    return scored[0]


def weighted_draw(weights: np.ndarray, rng: np.random.Generator) -> int:
    totals = weights.cumsum()
    return int(np.searchsorted(totals, (1 - rng.random()) * totals[-1]))
