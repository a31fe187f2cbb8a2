"""Rules as a Graphviz graph, to look at. Its numbers are rounded as `shepherd show` rounds them."""

import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from extraction.errors import InputError
from extraction.export.exported_rules import ExportedRules
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import DIGITS, condition_text, outcome_lines, rule_lines
from extraction.rules.tree import Rules

MAX_RULES = 20_000
ROUNDED = f"Numbers are rounded to {DIGITS} digits for reading."
_WIDTH = 100
# Graphviz reads HTML's entities in any label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_LEAF = 'style="rounded,filled", fillcolor="#eeeeee"'


def label(lines: Iterable[str]) -> str:
    """A label of lines set flush left. Each is a string of its own, since long ones are refused."""
    wrapped = (
        part for line in lines for part in textwrap.wrap(line, _WIDTH, subsequent_indent="    ")
    )
    return "label=" + " + ".join(f'"{part.translate(_ESCAPES)}\\l"' for part in wrapped)


def graph(header: Iterable[str], statements: Iterable[str]) -> Iterator[str]:
    yield "digraph rules {\n"
    yield f'  graph [fontname="Helvetica", labelloc=t, labeljust=l, {label(header)}];\n'
    yield '  node [fontname="Helvetica", shape=box];\n  edge [fontname="Helvetica"];\n'
    yield from (f"  {statement}\n" for statement in statements)
    yield "}\n"


def nodes_and_edges(subject: ExportedRules) -> Iterator[str]:
    """The statements for one policy, whose first node is named `root_of(subject)`."""
    rules = subject.rules
    if len(rules) > MAX_RULES:
        fewer = "--method compact" if rules.continuous else "--simplify"
        raise InputError(
            f"{len(rules):,} rules are too many to draw; the limit is {MAX_RULES:,}. "
            f"Use shepherd plot, or make fewer with extract {fewer}."
        )
    return (_chain if rules.kind == "list" else _tree)(rules, subject.name)


def root_of(subject: ExportedRules) -> str:
    return f"{subject.name}_{0 if len(subject.rules.tree.tests) else 'leaf0'}"


def _fork(name: str, question: Iterable[str], yes: str, no: str) -> Iterator[str]:
    yield f"{name} [{label(question)}];"
    yield f'{name} -> {yes} [label=" yes"];'
    yield f'{name} -> {no} [label=" no"];'


def _outcome(rule: Rule, rules: Rules) -> list[str]:
    title, lines = f"rule {rule.number}:", outcome_lines(rule, rules)
    return [title, *lines] if rule.law else [f"{title} {lines[0]}"]


def _chain(rules: Rules, name: str) -> Iterator[str]:
    for i, rule in enumerate(rules):
        yield f"{name}_leaf{i} [{label(_outcome(rule, rules))}, {_LEAF}];"
        if rule.number < len(rules):
            following = f"{name}_{i + 1}" if rule.number + 1 < len(rules) else f"{name}_leaf{i + 1}"
            question = rule_lines(rule, rules)[:-1] or ["always"]
            yield from _fork(f"{name}_{i}", question, f"{name}_leaf{i}", following)


def _tree(rules: Rules, name: str) -> Iterator[str]:
    tree = rules.tree
    for i, ((*weights, bound), children) in enumerate(
        zip(tree.tests.tolist(), tree.children.tolist(), strict=True)
    ):
        no, yes = (f"{name}_{c}" if c >= 0 else f"{name}_leaf{-1 - c}" for c in children)
        question = condition_text(Condition(tuple(weights), ">", bound), rules.inputs)
        yield from _fork(f"{name}_{i}", [question], yes, no)
    for leaf, winners in enumerate(tree.winners):
        lines, rivals = [], int(winners.sum()) - 1
        for action in np.flatnonzero(winners).tolist():
            rule = rules.leaf_rule(leaf, action)
            leads = rule.conditions[len(rule.conditions) - rivals :]  # the rest are drawn above
            lines += _outcome(rule, rules)
            lines += [f"    {x}" for x in rule_lines(Rule(0, leads, action), rules)[:-1]]
        yield f"{name}_leaf{leaf} [{label(lines)}, {_LEAF}];"


def dot_source(subject: ExportedRules) -> Iterator[str]:
    return graph([*subject.header(), ROUNDED], nodes_and_edges(subject))
