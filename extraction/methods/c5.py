"""C5: a pruned tree of single-input tests, learnt from states that the network labels.

The learner is c50py's implementation of Quinlan's C5.0, at its defaults. This is the only file
that imports it.
"""

from collections.abc import Callable

import numpy as np

from extraction.geometry.walk import TEST, Graft
from extraction.methods.request import CHOOSING_STREAM, Request
from extraction.network import Layer
from extraction.rules.tree import Rules

SAMPLE_SIZES = (100_000, 400_000)
_FEWEST_SAMPLES = 25_000  # for a layer so wide that neither size is affordable
_MOST_VALUES = 8_000_000  # samples × features: about a minute of c50py
_TRIAL_STATES = 50_000
_GOAL = 0.91


def fit_c5(features: np.ndarray, actions: np.ndarray) -> Graft:
    from c50py import C5Classifier  # brings in scikit-learn, which takes a second

    nodes = [C5Classifier(infer_categorical=False).fit(features, actions).tree_]
    children = []
    for node in nodes:  # grows as it goes
        children.append((0, 0) if node.is_leaf else (len(nodes), len(nodes) + 1))
        if not node.is_leaf:
            nodes += [node.children["left"], node.children["right"]]
    return Graft(
        actions=np.array([n.predicted_class if n.is_leaf else TEST for n in nodes], np.int64),
        units=np.array([0 if n.is_leaf else n.feature_index for n in nodes], np.int64),
        thresholds=np.array([0 if n.is_leaf else n.threshold for n in nodes], np.float64),
        children=np.array(children, np.int64),
    )


def _graft_actions(graft: Graft, features: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(features), np.int64)
    while len(rows := np.flatnonzero(graft.actions[nodes] == TEST)):
        at = nodes[rows]
        above = features[rows, graft.units[at]] > graft.thresholds[at]
        nodes[rows] = graft.children[at, above.astype(int)]
    return graft.actions[nodes]


def learn_graft(
    request: Request, features: Callable[[np.ndarray], np.ndarray], goal: float
) -> tuple[Graft, dict[str, int]]:
    """C5 from the states' `features` to the network's actions, and a record of its examples.

    Given neither data nor a number of samples, it takes the first of `SAMPLE_SIZES` whose tree
    reaches fidelity `goal` on other states, or the last that is affordable.
    """
    network = request.network
    if request.data is not None:
        states = request.data
        return fit_c5(features(states), network.predict(states)), {"data_rows": len(states)}
    trial = request.draw(_TRIAL_STATES, CHOOSING_STREAM)
    trial_features, expected = features(trial), network.predict(trial)
    affordable = [n for n in SAMPLE_SIZES if n * trial_features.shape[1] <= _MOST_VALUES]
    for size in [request.samples] if request.samples else affordable or [_FEWEST_SAMPLES]:
        states = request.draw(size)
        graft = fit_c5(features(states), network.predict(states))
        if np.mean(_graft_actions(graft, trial_features) == expected) >= goal:
            break
    return graft, {"samples": size, "seed": request.seed}


def c5(request: Request) -> Rules:
    graft, source = learn_graft(request, lambda states: states, _GOAL)
    width = len(request.network.inputs)
    return request.rules([Layer(np.eye(width), np.zeros(width))], graft, **source)
