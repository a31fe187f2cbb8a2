"""A short list of rules as sentences about the dog and the flock, with every number as it runs."""

import numpy as np

from extraction import Rules
from extraction.rules.rule import Condition
from extraction.rules.text import with_unit
from shepherd_env.frames import Input


def _noun(known: Input) -> str:
    return known.short_phrase or known.phrase


def _clause(condition: Condition, rules: Rules, inputs: tuple[Input, ...]) -> str:
    """The condition solved for the input that `shepherd show` puts first."""
    weights, spans = np.array(condition.weights), rules.inputs.high - rules.inputs.low
    lead, *others = (i for i in np.argsort(-abs(weights) * spans, kind="stable") if weights[i])
    template = inputs[lead].clause or f"{_noun(inputs[lead])} is {{}}"
    scale, bound = weights[lead], condition.bound / weights[lead]
    above = (condition.op == ">") == (scale > 0)
    if bound < 0 and inputs[lead].negated_clause:
        template = inputs[lead].negated_clause
        scale, bound, above = -scale, -bound, not above
    amount = with_unit(f"{bound + 0.0:.12g}", inputs[lead].unit) if bound or not others else ""
    for i in sorted(others, key=lambda i: weights[i] / scale > 0):  # sums before differences
        factor, noun = -weights[i] / scale, _noun(inputs[i])
        noun = noun.replace("the dog's", "its") if template.startswith("the dog ") else noun
        times = "" if abs(factor) == 1 else f"{abs(factor):.12g} × "
        amount += f" {'+' if factor > 0 else '-'} {times}{noun}"
    amount = "-" + amount[3:] if amount.startswith(" - ") else amount.removeprefix(" + ")
    words = ("less than", "more than") if condition.op == ">" else ("at most", "at least")
    return template.format(f"{words[bool(above)]} {f'({amount})' if others else amount}")


def in_words(rules: Rules, inputs: tuple[Input, ...]) -> list[str]:
    """One numbered sentence for each rule of a list over a frame's `inputs`."""
    lines = []
    for rule in rules:
        clauses = [_clause(condition, rules, inputs) for condition in rule.conditions]
        if len({clause.partition(" is ")[0] for clause in clauses}) == 1:  # one subject
            clauses[1:] = [clause.partition(" is ")[2] for clause in clauses[1:]]
        default = "Otherwise" if len(rules) > 1 else "Always"
        opening = f"If {' and '.join(clauses)}," if clauses else default
        lines.append(f"{rule.number}. {opening} go {rules.actions[rule.action]}.")
    return lines
