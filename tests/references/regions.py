"""Regions and rules by brute force: every activation pattern, each settled by HiGHS."""

import itertools

import numpy as np
from scipy.optimize import linprog

from extraction import Inputs, Layer, Network


def random_network(shape, seed, activation="relu", low=-1.0, high=1.0):
    rng, widths = np.random.default_rng(seed), [int(width) for width in shape.split("-")]
    parts = [
        (rng.normal(size=(after, before)), rng.normal(0, 0.5, after))
        for before, after in itertools.pairwise(widths)
    ]
    layers = [*(Layer(*part, activation) for part in parts[:-1]), Layer(*parts[-1])]
    return Network(layers, Inputs([low] * widths[0], [high] * widths[0]))


def has_volume(conditions, inputs):
    """Whether a ball fits where each (row, strict) has row · (x, 1) > 0, or >= 0 if not strict."""
    middle, half = (inputs.low + inputs.high) / 2, (inputs.high - inputs.low) / 2
    left, right = [np.zeros(len(half) + 1)], [0.0]
    for row, strict in conditions:
        weights, constant = row[:-1] * half, row[:-1] @ middle + row[-1]
        if (norm := np.linalg.norm(weights)) > 0:
            left.append([*(-weights / norm), 1])
            right.append(constant / norm)
        elif constant < 0 or (strict and constant == 0):
            return False
    goal, bounds = [0] * len(half) + [-1], [(-1, 1)] * len(half) + [(None, 1)]
    return -linprog(goal, left, right, bounds=bounds, method="highs").fun > 1e-7


def _affine(layer, before):
    after = layer.weights @ before
    after[:, -1] += layer.bias
    return after


def _regions(layers, before, conditions, inputs):
    if not layers:
        yield before, conditions
        return
    activation, sums = layers[0].activation, _affine(layers[0], before)
    points, one = activation.breakpoints, np.eye(before.shape[1])[-1]
    for pattern in itertools.product(range(len(points) + 1), repeat=len(sums)):
        more = list(conditions)
        for row, piece in zip(sums, pattern, strict=True):
            more += [(row - points[piece - 1] * one, True)] if piece else []
            more += [(points[piece] * one - row, False)] if piece < len(points) else []
        if has_volume(more, inputs):
            after = sums * np.take(activation.slopes, pattern)[:, None]
            after[:, -1] += np.take(activation.intercepts, pattern)
            yield from _regions(layers[1:], after, more, inputs)


def affine_regions(network):
    """Each region's outputs, as rows of weights and a constant, and its conditions."""
    start = np.eye(len(network.inputs), len(network.inputs) + 1)
    for before, conditions in _regions(network.hidden, start, [], network.inputs):
        yield _affine(network.layers[-1], before), conditions


def count(network):
    """The numbers of regions and of rules."""
    inputs, regions, rules = network.inputs, 0, 0
    start = np.eye(len(inputs), len(inputs) + 1)
    for before, conditions in _regions(network.hidden, start, [], inputs):
        scores = np.array(
            [
                _affine(Layer([w], [b]), before)[0]
                for w, b in zip(network.scoring.weights, network.scoring.bias, strict=True)
            ]
        )
        regions += 1
        for action, score in enumerate(scores):
            leads = [(score - other, rival < action) for rival, other in enumerate(scores)]
            rules += has_volume(conditions + leads, inputs)
    return regions, rules
