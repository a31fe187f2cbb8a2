"""What a list learns from: states, and what each action would cost in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.rules.draft import Draft

_NEAR_TIE = 0.15  # the closest calls are kept (1 + this) / this times as often as the clearest
_WIDEST_BLUR, _CATEGORY_SWAPS = 0.6, 0.15


class Examples(NamedTuple):
    states: np.ndarray  # (states, inputs)
    costs: np.ndarray  # (states, actions), from 0, with each state's weight folded in

    @classmethod
    def like(cls, draft: Draft, states: np.ndarray, actions: int) -> "Examples":
        """The loss is the share of these states in which a list differs from this one."""
        return cls(states, (draft.decide(states)[:, None] != np.arange(actions)) / len(states))

    def loss(self, draft: Draft) -> float:
        return float(self.costs[np.arange(len(self.costs)), draft.decide(self.states)].sum())


def labelled(
    network: Network, states: np.ndarray, count: int, by_regret: bool, rng: np.random.Generator
) -> Examples:
    """About `count` of the states, whose weights add up to 1. Close calls are kept most often.

    A wrong action costs 1, or `by_regret` the score that it gives up, as a multiple of the mean.
    """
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
    return Examples(
        np.vstack([each.states for _, each in parts]),
        np.vstack([each.costs * share / total for share, each in parts]),
    )


def around(rows: np.ndarray, count: int, inputs: Inputs, rng: np.random.Generator) -> np.ndarray:
    """States near a few rows, blurred as the rows themselves vary, so that they are plausible."""
    own, one, other = rows[rng.integers(len(rows), size=(3, count))]
    states = own + (one - other) * rng.uniform(0, _WIDEST_BLUR, (count, 1))
    for group in inputs.categories:
        swapped = rng.random((count, 1)) < _CATEGORY_SWAPS
        states[:, group] = np.where(swapped, one[:, group], own[:, group])
    return states.clip(inputs.low, inputs.high)
