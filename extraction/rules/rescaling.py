"""A model in other units: it decides at `factors × x` as the old one did at `x`."""

from typing import Any

import numpy as np

from extraction.models.ensemble import Ensemble
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.rules import lists
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules


def _tidy(numbers: np.ndarray) -> np.ndarray:
    """Without the last bit's rounding, so that 0.3 × 0.04 reads as 0.012."""
    return np.array([float(f"{x:.15g}") for x in numbers.ravel()]).reshape(numbers.shape)


def _condition(condition: Condition, factors: np.ndarray) -> Condition:
    """Its lengths keep their weights, so that it reads as before, with another bound."""
    scale = next(iter(factors[(np.array(condition.weights) != 0) & (factors != 1)]), 1)
    numbers = np.append(condition.weights / factors, condition.bound) * scale
    *weights, bound = _tidy(numbers).tolist()
    return Condition(tuple(weights), condition.op, bound)


def _rules(rules: Rules, inputs: Inputs, factors: np.ndarray) -> Rules:
    columns, rest = np.append(factors, 1), (inputs, rules.actions, rules.decision, rules.origin)
    if not rules.listed:
        tree = rules.tree
        return Rules(tree._replace(tests=tree.tests / columns, scores=tree.scores / columns), *rest)
    entries: list = [
        (
            [_condition(each, factors) for each in rule.conditions],
            _tidy(np.array(rule.law) / columns) if rule.law else rule.action,
        )
        for rule in rules.listed
    ]
    listed = lists.numbered(entries[:-1], entries[-1][1])
    return Rules(lists.chain(listed, len(inputs), len(rules.actions)), *rest, listed)


def rescaled(model: Network | Rules, factors: np.ndarray) -> Any:
    """`factors` has a positive number for each input."""
    old = model.inputs
    inputs = Inputs(old.low * factors, old.high * factors, **old.labels())
    if isinstance(model, Rules):
        return _rules(model, inputs, factors)
    if isinstance(model, Ensemble):
        return Ensemble([rescaled(member, factors) for member in model.members])
    first, *others = model.layers
    layers = [Layer(first.weights / factors, first.bias, first.activation), *others]
    centre = None if model.centre is None else model.centre * factors
    return Network(layers, inputs, model.actions, model.decision, centre)
