import numpy as np

from extraction import Inputs, Layer, Network
from extraction.rules.draft import Draft

ORIGIN = {"method": "distill"}


def model(low, high, actions=3):
    return Network([Layer(np.zeros((actions, len(low))), np.zeros(actions))], Inputs(low, high))


def random_draft(rng, inputs):
    owners = np.repeat(np.arange(4), rng.integers(1, 3, 4))
    weights = rng.normal(size=(len(owners), inputs.low.size)) / (inputs.high - inputs.low)
    weights[:, 1:] *= rng.random(weights[:, 1:].shape) < 0.6
    bounds = (weights * inputs.sample(len(owners), rng)).sum(axis=1)
    return Draft(np.column_stack([weights, bounds]), owners, rng.integers(3, size=5))
