"""A continuous action's head: the closing clip or tanh, as layers and as a `Decision`."""

import math
from collections.abc import Sequence

import numpy as np

from extraction.models.activations import Activation, Piecewise, Smooth, clip
from extraction.models.decision import Decision
from extraction.models.network import Layer

_NO_BOUND = 1e30  # float32's largest number stands for none, and may have been scaled
_ROUNDING = 1e-6  # of a range: a clip that cuts less than this off a tanh is a float32 safeguard


def bounded(
    layers: Sequence[Layer], low: np.ndarray, high: np.ndarray, squash: bool
) -> tuple[list[Layer], Decision]:
    """A decision's bounds must differ, so an output that has one value becomes a constant."""
    *hidden, last = layers
    low, high = (np.where(abs(x) < _NO_BOUND, x, np.copysign(np.inf, x)) for x in (low, high))
    fixed = low == high
    bias = np.where(fixed, 0 if squash else low, last.bias)
    decision = Decision("continuous", low=[*low - fixed], high=[*high + fixed], squash=squash)
    return [*hidden, Layer(last.weights * ~fixed[:, None], bias)], decision


def _clip_ends(activation: Activation) -> tuple[float, float] | None:
    if not isinstance(activation, Piecewise):
        return None
    low = activation.breakpoints[0] if activation.slopes[0] == 0 else -math.inf
    high = activation.breakpoints[-1] if activation.slopes[-1] == 0 else math.inf
    return (low, high) if low < high and activation == clip(low, high) else None


def _scaled(layer: Layer, factors: np.ndarray, shifts: np.ndarray | float) -> Layer:
    """Its sums, scaled and shifted, with no activation."""
    return Layer(factors[:, None] * layer.weights, factors * layer.bias + shifts)


def without_head(layers: Sequence[Layer], closing: int) -> tuple[list[Layer], Decision]:
    """Move the closing steps into the decision, from the last one back, as far as they fit.

    The last `closing` layers only scale each value, after the activation of the layer before.
    """
    *hidden, last = layers
    high = np.full(len(last.bias), np.inf)
    low = -high
    for _ in range(closing):
        before, factors, shifts = hidden[-1], np.diag(last.weights), last.bias
        if isinstance(before.activation, Smooth):
            steepness = 1.0
            if before.activation.name == "sigmoid":  # which is (1 + tanh(z / 2)) / 2
                factors, shifts, steepness = factors / 2, shifts + factors / 2, 0.5
            reach = abs(factors) * (1 - _ROUNDING)
            if (shifts - reach < low).any() or (shifts + reach > high).any():
                break
            last = _scaled(before, steepness * np.sign(factors), 0)
            return bounded([*hidden[:-1], last], shifts - abs(factors), shifts + abs(factors), True)
        if not (ends := _clip_ends(before.activation)):
            break
        reached = np.where(factors == 0, 0, np.outer(ends, np.where(factors == 0, 1, factors)))
        low, high = np.clip(np.sort(reached, axis=0) + shifts, low, high)
        last = _scaled(hidden.pop(), factors, shifts)
    return bounded([*hidden, last], low, high, False)
