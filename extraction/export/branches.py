"""A few rules as `if` statements, in any language with a `Syntax`.

Sums keep the inputs' order and every digit, so that they round as `tree_decision` does.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from extraction.export.tables import rule_numbers
from extraction.rules.parsing import FLIPPED
from extraction.rules.rule import Condition
from extraction.rules.text import plain
from extraction.rules.tree import Rules

MOST_RULES, MOST_TESTS, MOST_INPUTS = 64, 512, 64  # past any of these, rules become tables
_WIDTH = 76  # of a sum, before its terms go on to another line
INDENT = "    "


class Syntax(NamedTuple):
    """Each function gives lines. A condition or a score comes as the lines that it spans."""

    comment: Callable[[str], str]
    opening: Callable[[Sequence[Sequence[str]]], Iterator[str]]  # from conditions, all to hold
    otherwise: str
    closing: tuple[str, ...]
    verdict: str  # with {rule} and {action}
    highest: Callable[[Sequence[tuple[list[str], str]], Sequence[int]], Iterator[str]]
    law: Callable[[Sequence[tuple[list[str], str]], int], Iterator[str]]  # and its rule's number


def reads_as_branches(rules: Rules) -> bool:
    tree = rules.tree
    tests = MOST_TESTS if rules.kind == "list" else MOST_RULES  # a tree's tests nest
    return (
        len(rules) <= MOST_RULES and len(tree.tests) <= tests and len(rules.inputs) <= MOST_INPUTS
    )


def variables(rules: Rules) -> dict[int, str]:
    """A name for each input in use. It starts with the position, so no keyword can be one."""
    inputs, tree = rules.inputs, rules.tree
    used = np.flatnonzero(tree.tests[:, :-1].any(axis=0) | tree.scores[..., :-1].any(axis=(0, 1)))
    words = [re.findall("[A-Za-z0-9]+", name[:40]) * inputs.named for name in inputs.names]
    return {i: "_".join([f"x{i}", *words[i]]) for i in used.tolist()}


class Branches:
    def __init__(self, rules: Rules, syntax: Syntax) -> None:
        self._rules, self._syntax = rules, syntax
        self._names, self._numbers = variables(rules), rule_numbers(rules.tree)

    def __iter__(self) -> Iterator[str]:
        if self._rules.kind == "list":
            return self._in_order()
        return self._below(0 if len(self._rules.tree.tests) else -1)

    def _in_order(self) -> Iterator[str]:
        for rule in self._rules:
            if not rule.conditions:
                yield from self._leaf(rule.number - 1)
                return
            yield from self._syntax.opening([self._condition(c) for c in rule.conditions])
            yield from indented(self._leaf(rule.number - 1))
            yield from self._syntax.closing

    def _below(self, node: int) -> Iterator[str]:
        if node < 0:
            yield from self._leaf(-1 - node)
            return
        tree = self._rules.tree
        (*weights, bound), (no, yes) = tree.tests[node].tolist(), tree.children[node].tolist()
        yield from self._syntax.opening([self._condition(Condition(tuple(weights), ">", bound))])
        yield from indented(self._below(yes))
        yield self._syntax.otherwise
        yield from indented(self._below(no))
        yield from self._syntax.closing

    def _leaf(self, leaf: int) -> Iterator[str]:
        rules, numbers = self._rules, self._numbers[leaf].tolist()
        comments = [self._syntax.comment(plain(name)) for name in rules.actions]
        if rules.has_scores:
            sums = [self._sum(row[:-1], row[-1]) for row in rules.tree.scores[leaf].tolist()]
            scores = list(zip(sums, comments, strict=True))
            if rules.continuous:
                yield from self._syntax.law(scores, leaf + 1)
            else:
                yield from self._syntax.highest(scores, numbers)
        else:
            action = numbers.index(max(numbers))
            verdict = self._syntax.verdict.format(rule=numbers[action], action=action)
            yield f"{verdict}  {comments[action]}"

    def _condition(self, condition: Condition) -> list[str]:
        sign = -1 if next(filter(None, condition.weights), 0) < 0 else 1
        *lines, last = self._sum([sign * weight for weight in condition.weights])
        op = condition.op if sign > 0 else FLIPPED[condition.op]
        comparison = f"{op} {float(sign * condition.bound) + 0.0!r}"
        return [*lines, last, comparison] if lines else [f"{last} {comparison}"]

    def _sum(self, weights: Sequence[float], constant: float = 0.0) -> list[str]:
        terms = [(float(weight), self._names[i]) for i, weight in enumerate(weights) if weight]
        lines = [""]
        for weight, name in [*terms, (constant, "")] if constant or not terms else terms:
            term = name if name and abs(weight) == 1 else f"{abs(weight)!r} * {name}".rstrip(" *")
            if not lines[0]:
                lines[0] = "-" * (weight < 0) + term
            elif len(lines[-1]) + len(term) < _WIDTH:
                lines[-1] += f" {'-' if weight < 0 else '+'} {term}"
            else:
                lines.append(f"{'-' if weight < 0 else '+'} {term}")
        return lines


def indented(lines: Iterable[str], depth: int = 1) -> Iterator[str]:
    return (INDENT * depth + line for line in lines)


def joined(conditions: Sequence[Sequence[str]], conjunction: str) -> list[str]:
    """One condition a line, with those that span lines indented under their first."""
    lines = []
    for place, (first, *rest) in enumerate(conditions):
        lines += [f"{conjunction} {first}" if place else first, *indented(rest)]
    return lines


def score_lines(scores: Sequence[tuple[list[str], str]]) -> Iterator[str]:
    """The items of a list of scores, each under the comment that names its action."""
    for (first, *rest), comment in scores:
        *lines, last = [first, *indented(rest)]
        yield from [comment, *lines, f"{last},"]
