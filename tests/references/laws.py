"""Small continuous models for tests."""

import itertools

import numpy as np

from extraction import Decision, Inputs, Layer, Network, Rules
from extraction.rules.rule import Condition

PENDULUM = Inputs([-1, -1, -8], [1, 1, 8], ["cos", "sin", "spin"], ["", "", "rad/s"])


def random_actor(seed, widths=(3, 6, 6, 2), squash=False, activation="relu"):
    """Its outputs often reach their bounds."""
    rng = np.random.default_rng(seed)
    layers = [
        Layer(rng.normal(size=(m, n)) / n**0.5, rng.normal(size=m) / 3, activation)
        for n, m in itertools.pairwise(widths)
    ]
    layers[-1] = Layer(2 * layers[-1].weights, layers[-1].bias)
    low = -rng.uniform(0.5, 2, widths[-1])
    decision = Decision("continuous", low=low, high=low + 2.5, squash=squash)
    return Network(layers, Inputs([-2] * widths[0], [2] * widths[0]), None, decision)


def pendulum_laws():
    """Balance near the top, and otherwise push along with the swing."""
    top = [Condition((1.0, 0.0, 0.0), ">", 0.8)]
    torque = Decision("continuous", low=[-2], high=[2])
    entries, swing = [(top, [[0, -12, -2.2, 0]])], [[0, -0.8, 0.45, 0]]
    return Rules.from_list(entries, swing, PENDULUM, ["torque"], {"method": "text"}, torque)


def steering_laws(frame, inputs):
    """For the goal frame: go round what is pushed, and then close in on the line."""
    wide = [Condition((1.0, 0.0, 0.0, 0.0), "<=", 5.0)]
    around, closing = (
        [[0, 0, 0, 0, -1], [0, -0.05, 0, 0, 2]],
        [[0.1, 0, 0, 0, -0.5], [0, -0.2, 0, 0, 0]],
    )
    return Rules.from_list([(wide, around)], closing, inputs, frame.axes, {"method": "text"})


def random_laws(seed, actor, decision=None):
    """Four laws for an actor's task, with its decision unless another is given."""
    rng, inputs = np.random.default_rng(seed), len(actor.inputs)

    def condition():
        return Condition(tuple(rng.normal(size=inputs).tolist()), ">", rng.normal())

    *laws, default = rng.normal(size=(4, len(actor.actions), inputs + 1)) / 3
    entries = [([condition(), condition()], law) for law in laws]
    labels = actor.inputs, actor.actions, {"method": "text"}
    return Rules.from_list(entries, default, *labels, decision or actor.decision)
