"""What a list learns from: states, and what each action would cost in them."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.models.decision import TOLERANCE, Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.rules.draft import Draft

_NEAR_TIE = 0.15  # the closest calls are kept (1 + this) / this times as often as the clearest
_MISS = 0.4  # so an error of three tolerances costs about as much as a wrong action
_WIDE_TOLERANCE = 0.15  # of an output's range
_WIDEST_BLUR, _CATEGORY_SWAPS = 0.6, 0.15


class Aim(NamedTuple):
    """The continuous action to take in each state, and what a miss costs."""

    actions: np.ndarray  # (states, outputs)
    decision: Decision  # that the laws will have
    tolerances: np.ndarray  # for each output: beyond this, an error's cost grows ever more slowly

    @classmethod
    def of(cls, actions: np.ndarray, decision: Decision, share: float) -> "Aim":
        return cls(actions, decision, share * decision.ranges(actions))

    def costs(self, actions: np.ndarray) -> np.ndarray:
        """Cauchy's loss, so that a law leaves what it cannot fit to another."""
        return _MISS * np.log1p((((actions - self.actions) / self.tolerances) ** 2).sum(axis=1))

    @staticmethod
    def pull(errors: np.ndarray) -> np.ndarray:
        """The slope of `costs` against each squared error, in tolerances."""
        return _MISS / (1 + (errors**2).sum(axis=1, keepdims=True))


class Examples(NamedTuple):
    states: np.ndarray  # (states, inputs)
    costs: np.ndarray  # (states, actions), from 0, with each state's weight folded in
    aim: Aim | None = None  # for laws. `costs` is then one column: the weights

    @classmethod
    def like(cls, draft: Draft, states: np.ndarray, actions: int) -> "Examples":
        """The loss is the share of these states in which a list differs from this one."""
        own = draft.decide(states)
        if draft.decision.continuous:
            weights = np.full((len(states), 1), 1 / len(states))
            return cls(states, weights, Aim.of(own, draft.decision, TOLERANCE))
        return cls(states, (own[:, None] != np.arange(actions)) / len(states))

    def subset(self, rows: np.ndarray) -> "Examples":
        aim = self.aim and self.aim._replace(actions=self.aim.actions[rows])
        return Examples(self.states[rows], self.costs[rows], aim)

    def costs_of(self, action: Any) -> np.ndarray:
        """In each state, of an action or a law."""
        if self.aim is None:
            return self.costs[:, action]
        outputs = self.states @ action[:, :-1].T + action[:, -1]
        return self.costs[:, 0] * self.aim.costs(self.aim.decision.actions(outputs))

    def costs_by_rule(self, draft: Draft) -> np.ndarray:
        """(rules, states): if that rule fired."""
        return np.array([self.costs_of(action) for action in draft.actions])

    def loss(self, draft: Draft) -> float:
        fired = draft.fired(self.states)
        return float(self.costs_by_rule(draft)[fired, np.arange(len(fired))].sum())


def _aimed(network: Model, states: np.ndarray, by_regret: bool) -> Examples:
    """`by_regret`, only large errors matter, and a clip stands in for a squash: it reads better."""
    decision, share = network.decision, TOLERANCE
    if by_regret:
        decision, share = dataclasses.replace(decision, squash=False), _WIDE_TOLERANCE
    aim = Aim.of(network.decide(states), decision, share)
    return Examples(states, np.full((len(states), 1), 1 / len(states)), aim)


def labelled(
    network: Model, states: np.ndarray, count: int, by_regret: bool, rng: np.random.Generator
) -> Examples:
    """About `count` of the states, whose weights add up to 1. Close calls are kept most often.

    A wrong action costs 1, or `by_regret` the score that it gives up, as a multiple of the mean.
    """
    if network.continuous:
        return _aimed(network, rng.permutation(states)[:count], by_regret)
    scores = network.scores(states)
    regrets = scores.max(axis=1, keepdims=True) - scores
    odds = np.ones(len(states))
    if len(states) > count:
        closeness = np.sort(regrets)[:, :2].sum(axis=1).argsort(kind="stable").argsort()
        odds = 1 / (closeness / len(states) + _NEAR_TIE)
        odds = np.minimum(1, odds * count / odds.sum())
    kept = rng.random(len(states)) < odds
    costs = 1.0 * (scores.argmax(axis=1)[:, None] != np.arange(scores.shape[1]))
    if by_regret and regrets.any():
        costs = regrets / regrets[regrets > 0].mean()
    return Examples(states[kept], costs[kept] / odds[kept, None] / len(states))


def mixed(parts: Sequence[tuple[float, Examples]]) -> Examples:
    """Sets of examples in these proportions. An empty one gives up its share."""
    total = sum(share for share, each in parts if len(each.states))
    aims = [each.aim for _, each in parts if each.aim]
    return Examples(
        np.vstack([each.states for _, each in parts]),
        np.vstack([each.costs * share / total for share, each in parts]),
        aims[0]._replace(actions=np.vstack([aim.actions for aim in aims])) if aims else None,
    )


def around(rows: np.ndarray, count: int, inputs: Inputs, rng: np.random.Generator) -> np.ndarray:
    """States near a few rows, blurred as the rows themselves vary, so that they are plausible."""
    own, one, other = rows[rng.integers(len(rows), size=(3, count))]
    states = own + (one - other) * rng.uniform(0, _WIDEST_BLUR, (count, 1))
    for group in inputs.categories:
        swapped = rng.random((count, 1)) < _CATEGORY_SWAPS
        states[:, group] = np.where(swapped, one[:, group], own[:, group])
    return states.clip(inputs.low, inputs.high)
