"""An ordered list of rules, laid out as tests so that all that walks a tree walks a list too."""

from collections.abc import Sequence

import numpy as np

from extraction.errors import InputError
from extraction.rules.arrays import TreeArrays
from extraction.rules.rule import Condition, Law, Rule, as_law

Outcome = int | Law  # an action's index, or a law
Entry = tuple[Sequence[Condition], Outcome]  # a rule's conditions, and what it then does


def numbered(entries: Sequence[Entry], default: Outcome) -> tuple[Rule, ...]:
    """The default comes last, as a rule with no conditions."""
    return tuple(
        Rule(number, tuple(conditions), *((0, as_law(does)) if np.ndim(does) else (int(does),)))  # type: ignore[arg-type]
        for number, (conditions, does) in enumerate([*entries, ((), default)], 1)
    )


def _leaves(rules: Sequence[Rule], n_inputs: int, n_actions: int) -> tuple[np.ndarray, np.ndarray]:
    """`winners` and `scores`."""
    if not any(rule.law for rule in rules):
        winners = np.array([rule.action for rule in rules])[:, None] == np.arange(n_actions)
        return winners, np.empty((0, n_actions, n_inputs + 1))
    for rule in rules:
        if np.shape(rule.law or ()) != (n_actions, n_inputs + 1):
            raise InputError(
                f"Rule {rule.number} needs a law of {n_actions} outputs, each with {n_inputs} "
                f"weights and then a constant."
            )
    return np.ones((len(rules), 1), bool), np.array([rule.law for rule in rules], np.float64)


def chain(rules: Sequence[Rule], n_inputs: int, n_actions: int) -> TreeArrays:
    """One test a condition. A failed one leads to the next rule, and leaf i is rule i + 1."""
    always = (Condition((0.0,) * n_inputs, "<=", 1.0),)
    rows: list[tuple[float, ...]] = []
    children = []
    for leaf, rule in enumerate(rules[:-1]):
        conditions = rule.conditions or always
        end = len(rows) + len(conditions)
        failed = end if leaf < len(rules) - 2 else -len(rules)
        for condition in conditions:
            if len(condition.weights) != n_inputs or condition.op not in ("<=", ">"):
                raise InputError(f"Rule {rule.number} needs {n_inputs} weights, and <= or >.")
            rows.append((*condition.weights, condition.bound))
            passed = len(rows) if len(rows) < end else -1 - leaf
            children.append((failed, passed) if condition.op == ">" else (passed, failed))
    tests = np.array(rows, np.float64).reshape(-1, n_inputs + 1)
    winners, laws = _leaves(rules, n_inputs, n_actions)
    if not (np.isfinite(tests).all() and np.isfinite(laws).all() and winners.any(axis=1).all()):
        raise InputError(f"Rules need finite numbers, and actions from 0 to {n_actions - 1}.")
    links = np.array(children, np.int32).reshape(-1, 2)
    return TreeArrays(tests, links, winners, laws)


def list_arrays(rules: Sequence[Rule], n_inputs: int) -> dict[str, np.ndarray]:
    """A list as files store it."""
    conditions = [condition for rule in rules for condition in rule.conditions]
    tests = np.array([(*each.weights, each.bound) for each in conditions], np.float64)
    return {
        "tests": tests.reshape(-1, n_inputs + 1),
        "above": np.array([each.op == ">" for each in conditions], np.uint8),
        "lengths": np.array([len(rule.conditions) for rule in rules], np.int64),
        "laws" if rules[-1].law else "choices": np.array([x.law or x.action for x in rules]),
    }


def from_list_arrays(
    tests: np.ndarray, above: np.ndarray, lengths: np.ndarray, choices: np.ndarray
) -> tuple[Rule, ...]:
    """`choices` are actions or laws."""
    fits = len(lengths) == len(choices) > 0 and lengths.sum() == len(tests) == len(above)
    if not fits or lengths.min() < 0 or lengths[-1]:
        raise ValueError("its numbers of rules and conditions do not match")
    conditions = [
        Condition(tuple(row[:-1]), ">" if strict else "<=", row[-1])
        for row, strict in zip(tests.astype(float).tolist(), above.tolist(), strict=True)
    ]
    spans = zip(lengths.cumsum().tolist(), lengths.tolist(), choices.tolist(), strict=True)
    *entries, (_, default) = [(conditions[end - size : end], action) for end, size, action in spans]
    return numbered(entries, default)
