"""C5: a pruned tree of single-input tests, learnt from states that the network labels.

The learner is c50py's implementation of Quinlan's C5.0, at its defaults. Only this file and
`c5_learner` import it.

In rule-set mode C5.0 turns the tree into fewer, overlapping rules that vote. Here the most
confident rule that holds decides instead, which makes them an ordered list.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from extraction.geometry.walk import TEST, Graft
from extraction.methods.method import Method, Workload
from extraction.methods.request import Request
from extraction.models.network import Layer
from extraction.models.streams import CHOOSING_STREAM
from extraction.rules import lists
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules

SAMPLE_SIZES = (100_000, 400_000)
_RULE_SET_SAMPLES = 20_000  # choosing the set takes time as the square of the tree's size
_FEWEST_SAMPLES = 25_000  # for a layer so wide that neither size is affordable
_MOST_VALUES = 8_000_000  # samples × features: about a minute of c50py
_TRIAL_STATES = 50_000
_GOAL = 0.91


def fit_c5(features: np.ndarray, actions: np.ndarray) -> Graft:
    from extraction.methods.c5_learner import QuickC5  # scikit-learn takes a second to import

    nodes = [QuickC5(infer_categorical=False).fit(features, actions).tree_]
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


class RuleSet(NamedTuple):
    entries: list[lists.Entry]
    default: int

    def graft(self, width: int) -> Graft:
        listed = lists.numbered(*self)
        actions = np.array([rule.action for rule in listed])
        tests, children, *_ = lists.chain(listed, width, actions.max() + 1)
        leaves = (0, len(listed))
        return Graft(
            actions=np.concatenate([np.full(len(tests), TEST), actions]),
            units=np.pad(tests[:, :-1].argmax(axis=1), leaves),
            thresholds=np.pad(tests[:, -1], leaves),
            children=np.pad(
                np.where(children < 0, len(tests) - 1 - children, children), [leaves, (0, 0)]
            ).astype(np.int64),
        )


def fit_rule_set(features: np.ndarray, actions: np.ndarray) -> RuleSet:
    from c50py import C5RulesClassifier

    learnt = C5RulesClassifier(infer_categorical=False).fit(features, actions)
    axes = np.eye(features.shape[1]).tolist()
    entries: list[lists.Entry] = [
        (
            [Condition(tuple(axes[x.feature]), x.op, float(x.value)) for x in rule.conditions],
            int(rule.label),
        )
        for rule in learnt.rules_
    ]
    return RuleSet(entries, int(learnt.default_class_))


def learn_rule_set(
    request: Request, features: Callable[[np.ndarray], np.ndarray]
) -> tuple[RuleSet, dict[str, int]]:
    """As `learn_graft`, in rule-set mode."""
    if (states := request.data) is not None:
        source = {"data_rows": len(states)}
    else:
        states = request.draw(request.samples or _RULE_SET_SAMPLES)
        source = {"samples": len(states), "seed": request.seed}
    return fit_rule_set(features(states), request.network.predict(states)), source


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
    if request.settings.rule_set:
        rule_set, source = learn_rule_set(request, lambda states: states)
        return request.listed(rule_set.entries, rule_set.default, **source)
    graft, source = learn_graft(request, lambda states: states, _GOAL)
    width = len(request.network.inputs)
    return request.rules([Layer(np.eye(width), np.zeros(width))], graft, **source)


def _seconds(work: Workload) -> float:
    return 4.5 * (work.states / 5_000) ** 1.5 if work.uniform else 2e-5 * work.inputs * work.states


METHOD = Method(
    name="c5",
    title="C5",
    help="A pruned tree of single-input tests, by c50py's C5.0",
    extract=c5,
    settings=("rule_set",),
    by_default=True,
    counts="regions",
    seconds=_seconds,
)
