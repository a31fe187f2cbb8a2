"""What a law makes of one state, and the tangent that stands in for a smooth network's law."""

from typing import Any

import numpy as np

from extraction.models.activations import Activation, Smooth
from extraction.models.model import Model
from extraction.models.network import Network
from extraction.rules.rule import Law, as_law


def _slopes(activation: Activation, sums: np.ndarray) -> np.ndarray:
    if not isinstance(activation, Smooth):
        return np.take(activation.slopes, np.searchsorted(activation.breakpoints, sums))
    values = activation(sums)
    return 1 - values**2 if activation.name == "tanh" else values * (1 - values)


def tangent(network: Network, state: np.ndarray) -> Law:
    """The law with the network's outputs and their gradient at this state."""
    values, weights = state, np.eye(len(state))
    for layer in network.layers:
        sums = layer.weights @ values + layer.bias
        weights = _slopes(layer.activation, sums)[:, None] * (layer.weights @ weights)
        values = layer.activation(sums)
    return as_law(np.column_stack([weights, values - weights @ state]))


def law_fields(model: Model, law: Law, state: np.ndarray) -> dict[str, Any]:
    """The fields of an `Explanation` that a continuous action fills."""
    decision, weights = model.decision, np.array(law)[:, :-1]
    outputs, low, high = model.scores(state[None])[0], decision.low, decision.high
    if decision.squash:
        slopes = np.subtract(high, low) / 2 * _slopes(Smooth("tanh"), outputs)
    else:
        slopes = (low <= outputs) & (outputs <= high)
    clipped = [
        None if decision.squash or start < output < end else "low" if output <= start else "high"
        for start, output, end in zip(low, outputs, high, strict=True)
    ]
    return {
        "action": tuple(decision.actions(outputs[None])[0].tolist()),
        "law": law,
        "outputs": tuple(outputs.tolist()),
        "contributions": as_law(weights * state + 0.0),
        "gradient": as_law(slopes[:, None] * weights + 0.0),
        "clipped": tuple(clipped),
    }
