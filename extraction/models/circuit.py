"""Piecewise-linear layers as flat arrays, for compiled code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extraction.models.activations import Piecewise
from extraction.models.compiling import inline_kernel
from extraction.models.network import Layer


class Circuit(NamedTuple):
    """Units are numbered through all layers, after the inputs. The last layer has no activation."""

    weights: np.ndarray  # every layer's matrix as (in, out), row after row
    biases: np.ndarray  # (units,)
    layers: np.ndarray  # (layers, 5): the columns below
    pieces: np.ndarray  # (layers, most pieces, 3): the columns below


SOURCE, FIRST, STOP, WEIGHTS_AT, BREAKPOINTS = range(5)  # it reads units SOURCE up to FIRST
UPPER, SLOPE, INTERCEPT = range(3)  # a piece ends at UPPER


def make_circuit(layers: Sequence[Layer]) -> Circuit:
    activations = [x.activation for x in layers if isinstance(x.activation, Piecewise)]
    table = np.zeros((len(layers), 5), np.int64)
    pieces = np.zeros((len(layers), max(len(a.slopes) for a in activations), 3))
    inputs = layers[0].weights.shape[1]
    source, first, at = 0, inputs, 0
    for number, (layer, activation) in enumerate(zip(layers, activations, strict=True)):
        stop, count = first + len(layer.bias), len(activation.breakpoints)
        table[number] = source, first, stop, at, count
        columns = (*activation.breakpoints, np.inf), activation.slopes, activation.intercepts
        pieces[number, : count + 1] = np.column_stack(columns)
        source, first, at = first, stop, at + layer.weights.size
    weights = np.concatenate([layer.weights.T.ravel() for layer in layers])
    biases = np.concatenate([np.zeros(inputs), *(layer.bias for layer in layers)])
    return Circuit(weights, biases, table, pieces)


@inline_kernel
def circuit_action(circuit: Circuit, values: np.ndarray) -> int:
    """The highest score's index. `values` has a place for each unit, with the state in front."""
    weights, biases, layers, pieces = circuit
    for layer in range(len(layers)):
        sources = values[layers[layer, SOURCE] : layers[layer, FIRST]]
        first, stop, at = layers[layer, FIRST], layers[layer, STOP], layers[layer, WEIGHTS_AT]
        for unit in range(np.uint64(first), np.uint64(stop)):
            total = 0.0
            for i in range(len(sources)):
                total += weights[np.uint64(at + i * (stop - first))] * sources[i]
            total, at, piece = total + biases[unit], at + 1, np.uint64(0)
            for lower in range(layers[layer, BREAKPOINTS]):
                piece += np.uint64(total > pieces[layer, lower, UPPER])
            values[unit] = pieces[layer, piece, SLOPE] * total + pieces[layer, piece, INTERCEPT]
    scores, best = values[layers[-1, FIRST] : layers[-1, STOP]], 0
    for action in range(1, len(scores)):
        best = action if scores[action] > scores[best] else best
    return best
