"""Rules, and where they differ from their network, as sentences: in a frame's words, if any."""

import itertools
from collections.abc import Sequence

import numpy as np

from extraction import Inputs, Rules
from extraction.evaluation.subgroups import Range
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import (
    AS_IT_RUNS,
    condition_text,
    number_text,
    outcome_lines,
    plain,
    rule_lines,
    term_order,
    with_unit,
)
from shepherd_env.frames import Feature
from shepherd_env.frames.registry import frame_with_inputs, frame_with_moves

Known = tuple[Feature, ...]


def known_inputs(inputs: Inputs) -> Known:
    """A frame's words for these inputs, or none."""
    found = frame_with_inputs(inputs.names)
    return found[0].inputs[found[1]] if found else ()


def _noun(known: Feature) -> str:
    return known.short_phrase or known.phrase


def _template(known: Feature) -> str:
    return known.clause or _noun(known).replace("{", "{{").replace("}", "}}") + " is {}"


def _clause(condition: Condition, rules: Rules, inputs: Known, digits: int) -> str:
    """The condition solved for the input that `shepherd show` puts first."""
    weights, spans = np.array(condition.weights), rules.inputs.high - rules.inputs.low
    if not weights.any():
        return condition_text(condition, rules.inputs, digits)
    lead, *others = term_order(weights, rules.inputs)
    template = _template(inputs[lead])
    scale, bound = weights[lead], condition.bound / weights[lead]
    above = (condition.op == ">") == (scale > 0)
    if bound < 0 and inputs[lead].negated_clause:
        template = inputs[lead].negated_clause
        scale, bound, above = -scale, -bound, not above
    limit = number_text(bound, digits, spans[lead])
    amount = with_unit(limit, inputs[lead].unit) if bound or not others else ""
    for i in sorted(others, key=lambda i: weights[i] / scale > 0):  # sums before differences
        factor, noun = -weights[i] / scale, _noun(inputs[i])
        noun = noun.replace("the dog's", "its") if template.startswith("the dog ") else noun
        times = "" if abs(factor) == 1 else f"{number_text(abs(factor), digits)} × "
        amount += f" {'+' if factor > 0 else '-'} {times}{noun}"
    amount = "-" + amount[3:] if amount.startswith(" - ") else amount.removeprefix(" + ")
    words = ("less than", "more than") if condition.op == ">" else ("at most", "at least")
    return template.format(f"{words[bool(above)]} {f'({amount})' if others else amount}")


def _with_one_subject(clauses: Sequence[str]) -> list[str]:
    """Clauses that all have one subject name it once."""
    if len({clause.partition(" is ")[0] for clause in clauses}) != 1:
        return list(clauses)
    return [clauses[0], *(clause.partition(" is ")[2] or clause for clause in clauses[1:])]


def clauses_of(rule: Rule, rules: Rules, inputs: Known, digits: int = AS_IT_RUNS) -> list[str]:
    """Each condition: in the words of `inputs` or, with none, as `shepherd show` prints it."""
    if not inputs:
        return [line[4:] for line in rule_lines(rule, rules, digits)[:-1]]
    return _with_one_subject([_clause(each, rules, inputs, digits) for each in rule.conditions])


def in_words(rules: Rules, inputs: Known | None = None, digits: int = AS_IT_RUNS) -> list[str]:
    """One numbered sentence for each rule. `inputs` are by default those of the rules' frame."""
    inputs = known_inputs(rules.inputs) if inputs is None else inputs
    return [f"{rule.number}. {sentence(rule, rules, inputs, digits)}" for rule in rules]


def sentence(rule: Rule, rules: Rules, inputs: Known, digits: int, joint: str = " ") -> str:
    """`joint` comes before each "and"."""
    clauses = clauses_of(rule, rules, inputs, digits)
    default = "Otherwise" if 1 < rule.number == len(rules) else "Always"
    opening = f"If {f'{joint}and '.join(clauses)}," if clauses else default
    verb = "set" if rule.law else "go" if frame_with_moves(rules.actions) else "choose"
    return f"{opening} {verb} {f'{joint}and '.join(outcome_lines(rule, rules, digits))}."


def _range_clause(span: Range, inputs: Inputs) -> str:
    position, low, high = span
    if not inputs.numeric[position]:
        weights = tuple(np.eye(1, len(inputs), position)[0])
        return condition_text(Condition(weights, ">" if low else "<=", 0.5), inputs)
    known = known_inputs(inputs)
    template = _template(known[position]) if known else "{}"
    negated = known[position].negated_clause if known else ""
    if negated and high is not None and high <= 0:
        template, low, high = negated, -high, None if low is None else -low
    elif negated and low is not None and low < 0 and high is None:
        template, high, low = negated, -low, None
    elif negated and low is not None and low < 0:  # "from 3 m in front of the flock to 5 m behind"
        unit = inputs.units[position]
        first = negated.format(with_unit(f"{-low:.12g}", unit))
        second = template.format(with_unit(f"{high:.12g}", unit))
        if (subject := first.partition(" is ")[0]) == second.partition(" is ")[0]:
            return f"{first.replace(' is ', ' is from ', 1)} to{second[len(subject) + 3 :]}"
    if negated and (low, high) == (0, None):  # simply behind, or in front
        template = template.replace("{} ", "")
    ends = [f"{end + 0.0:.12g}" for end in (low, high) if end is not None]
    amount = " to ".join(dict.fromkeys(ends))
    opening = "at most " if low is None else "at least " if high is None else ""
    clause = template.format(opening + with_unit(amount, inputs.units[position]))
    return clause if known else f"{plain(inputs.names[position])} is {clause}"


def place_in_words(ranges: Sequence[Range], inputs: Inputs) -> str:
    """Such as "the dog is 3 to 8 m behind the stray and at most 2 m off the line"."""
    clauses = [_range_clause(each, inputs) for each in sorted(ranges, key=lambda x: x.input)]
    if known_inputs(inputs):
        runs = itertools.groupby(clauses, lambda clause: clause.partition(" is ")[0])
        clauses = [clause for _, run in runs for clause in _with_one_subject(list(run))]
    return " and ".join(clauses)
