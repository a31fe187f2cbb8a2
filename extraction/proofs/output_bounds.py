"""Bounds on a continuous action, as a discrete choice that the sweep can prove things about."""

from collections.abc import Sequence

import numpy as np

from extraction.models.decision import Decision
from extraction.models.model import Model
from extraction.proofs.deciders import with_scores
from extraction.rules.rule import Condition

_FAR = 1e300
_LAST_PLACE = int(np.float64(_FAR).view(np.int64))


def _float_at(place: int) -> float:
    """Floats in order, with 0 at place 0."""
    return float(np.copysign(np.int64(abs(place)).view(np.float64), place))


def _excess(bound: Condition, decision: Decision) -> np.ndarray:
    """Weights of the outputs before their bounds, and a constant: above 0 where `bound`'s sum is.

    The threshold is bisected on the decision itself, since in float64 a tanh does reach its ends.
    """
    used = np.flatnonzero(bound.weights)
    if not np.isfinite([decision.low, decision.high])[:, used].any():
        return np.append(bound.weights, -bound.bound)
    signs = np.sign(bound.weights)

    def above(place: int) -> bool:
        action = decision.actions(signs[None] * _float_at(place))
        return bool(bound.holds(action)[0]) == (bound.op == ">")

    low, high = -_LAST_PLACE, _LAST_PLACE
    if above(low) or not above(high):
        return np.append(0 * signs, 1.0 if above(low) else -1.0)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if above(middle) else (middle, high)
    return np.append(signs, -_float_at(low))


def bounds_judge(model: Model, bounds: Sequence[Condition]) -> tuple[Model, np.ndarray]:
    """A discrete model, and which of its actions is taken just where all the bounds hold.

    That action scores 0, and each other is a bound's breach. Ties go to the lowest action, so the
    strict bounds come first.
    """
    strict = [-_excess(each, model.decision) for each in bounds if each.op == ">"]
    others = [_excess(each, model.decision) for each in bounds if each.op != ">"]
    rows = np.array([*strict, np.zeros(len(model.actions) + 1), *others])
    return with_scores(model, rows, Decision()), np.arange(len(rows)) == len(strict)
