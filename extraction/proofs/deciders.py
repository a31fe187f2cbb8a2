"""Models, regions and boxes in the form that a sweep reads."""

from collections.abc import Sequence

import numpy as np

from extraction.errors import InputError, UnsuitedError
from extraction.models.circuit import Circuit, make_circuit
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.models.network import Layer, Network, smooth_activation
from extraction.proofs.layout import OUTSIDE, SCORED, Cube, Decider
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules

_NO_CIRCUIT = Circuit(np.empty(0), np.empty(0), np.empty((0, 5), np.int64), np.empty((0, 0, 3)))
_NO_TESTS, _NO_CHILDREN = np.empty((0, 0)), np.empty((0, 2), np.int32)
_NO_SCORES = np.empty((0, 0, 0))
_INSIDE_OR_NOT = np.array([0, OUTSIDE])


def graph_decider(tests: np.ndarray, children: np.ndarray, leaves: np.ndarray) -> Decider:
    """Tests whose leaves hold actions."""
    root = 0 if len(tests) else -1
    return Decider(tests, children, children, leaves, _NO_SCORES, _NO_CIRCUIT, root)


ALWAYS = graph_decider(_NO_TESTS, _NO_CHILDREN, _INSIDE_OR_NOT)  # the whole box, or action 0


def _shortcuts(rules: Rules) -> np.ndarray:
    """Lead each failed condition of a list to the next rule that does not repeat it.

    A tree that was saved as text is then swept as fast as the tree.
    """
    shortcuts, next_rule = rules.tree.children.copy(), -len(rules.listed)
    start, targets = len(shortcuts), dict[Condition, int]()
    for rule in reversed(rules.listed[:-1]):
        start -= len(rule.conditions) or 1
        targets = {each: targets.get(each, next_rule) for each in rule.conditions}
        for test, condition in enumerate(rule.conditions, start):
            shortcuts[test, int(condition.op == "<=")] = targets[condition]
        next_rule = start
    return shortcuts


def model_decider(model: Model) -> Decider:
    if isinstance(model, Rules):
        tests, children, winners, scores = model.tree
        graph = graph_decider(tests, children, winners.argmax(axis=1))
        if model.has_scores:
            graph = graph._replace(leaves=np.full(len(winners), SCORED), scores=scores)
        return graph._replace(shortcuts=_shortcuts(model)) if model.listed else graph
    if not isinstance(model, Network):
        raise InputError(
            f"Only rules and networks can be certified, not {type(model).__name__}. "
            f"Use load_rules or load_network."
        )
    if smooth := smooth_activation(model.hidden):
        instead = "laws with --method compact" if model.continuous else "rules with --method c5"
        raise UnsuitedError(
            f"A proof needs piecewise-linear activations, and this network uses {smooth}. "
            f"Extract {instead}, and certify those."
        )
    circuit = make_circuit([*model.hidden, model.scoring])
    return ALWAYS._replace(leaves=np.array([SCORED]), circuit=circuit)


def with_scores(model: Model, rows: np.ndarray, decision: Decision) -> Model:
    """The model with other scores: each row weighs its outputs, and then adds a constant."""
    weights, constants = rows[:, :-1], rows[:, -1]
    names = [f"score {i}" for i in range(len(rows))]
    if isinstance(model, Rules):
        scores = weights @ model.tree.scores
        scores[:, :, -1] += constants
        tree = model.tree._replace(scores=scores, winners=np.ones(scores.shape[:2], bool))
        return Rules(tree, model.inputs, names, decision, model.origin, model.listed)
    assert isinstance(model, Network)
    last = Layer(weights @ model.scoring.weights, weights @ model.scoring.bias + constants)
    return Network([*model.hidden, last], model.inputs, names, decision)


def region_decider(tests: np.ndarray, sides: Sequence[int] | np.ndarray) -> Decider:
    """The states that are on the given side of each test."""
    count = len(sides)
    children = np.full((count, 2), -2, np.int32)
    children[np.arange(count), np.array(sides, np.int64)] = [*range(1, count), -1][:count]
    return graph_decider(tests, children, _INSIDE_OR_NOT)


def conditions_decider(conditions: Sequence[Condition]) -> Decider:
    if not conditions:
        return ALWAYS
    tests = np.array([(*condition.weights, condition.bound) for condition in conditions], float)
    return region_decider(tests, [condition.op == ">" for condition in conditions])


def make_cube(inputs: Inputs) -> Cube:
    inputs.require_box()
    half, groups = (inputs.high - inputs.low) / 2, np.full(len(inputs), -1)
    for number, group in enumerate(inputs.categories):
        groups[list(group)] = number
    middle, half = np.where(groups < 0, [inputs.low + half, half], 0.0)
    sizes = np.array([len(group) for group in inputs.categories], np.int64)
    return Cube(np.flatnonzero(half), middle, half, groups, sizes)
