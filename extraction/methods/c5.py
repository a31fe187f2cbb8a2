"""C5: a pruned tree of single-input tests, learnt from states that the network labels.

The learner is c50py's implementation of Quinlan's C5.0, at its defaults. This is the only file
that imports it.
"""

import numpy as np

from extraction.geometry.walk import TEST, Graft
from extraction.methods.request import Request
from extraction.network import Layer
from extraction.rules.tree import Rules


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


def c5(request: Request) -> Rules:
    states, actions, source = request.examples()
    width = states.shape[1]
    return request.rules([Layer(np.eye(width), np.zeros(width))], fit_c5(states, actions), **source)
