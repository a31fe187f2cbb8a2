"""Rules in words, in their inputs' names and units."""

from collections.abc import Iterable, Iterator

import numpy as np

from extraction.inputs import Inputs
from extraction.model import Model
from extraction.rules.rule import Condition, Rule

DIGITS = 4


def plain(name: str) -> str:
    """A user's name on one line, with nothing that a terminal would act on."""
    return name if name.isprintable() else repr(name)


def with_unit(number: str, unit: str) -> str:
    return f"{number}{'' if unit in ('', '°') else ' '}{plain(unit)}"


def _number(value: float, digits: int, span: float = np.inf) -> str:
    """`digits` significant digits, and more for a number that is large beside its input's span."""
    extra = int(np.log10(abs(value) / span)) if 0 < span < abs(value) else 0
    return f"{value + 0.0:.{min(digits + extra, 17)}g}"


def condition_text(condition: Condition, inputs: Inputs, digits: int = DIGITS) -> str:
    """The condition scaled so that the input that matters most comes first, with weight 1."""
    weights, spans = np.array(condition.weights), inputs.high - inputs.low
    order = [i for i in np.lexsort((-abs(weights), -abs(weights) * spans)) if weights[i]]
    if not order:
        return f"0 {condition.op} {_number(condition.bound, digits)}"
    lead, scale = order[0], weights[order[0]]
    op = condition.op if scale > 0 else {"<=": ">=", ">": "<"}[condition.op]
    terms = [plain(inputs.names[lead])]
    for i in order[1:]:
        weight = weights[i] / scale
        size = _number(abs(weight), digits)
        factor = "" if size == "1" else f"{size} "
        terms.append(f"{'+' if weight > 0 else '-'} {factor}{plain(inputs.names[i])}")
    bound = _number(condition.bound / scale, digits, spans[lead])
    return f"{' '.join(terms)} {op} {with_unit(bound, inputs.units[lead])}"


def rule_lines(rule: Rule, model: Model, digits: int = DIGITS) -> list[str]:
    action = plain(model.actions[rule.action])
    lines = [
        f"{'and' if place else 'if '} {condition_text(condition, model.inputs, digits)}"
        for place, condition in enumerate(rule.conditions)
    ]
    return [*lines, f"then {action}" if lines else f"always {action}"]


def listing(model: Model, rules: Iterable[Rule], digits: int = DIGITS) -> Iterator[str]:
    """The box, then the rules, line by line."""
    inputs = model.inputs
    for name, unit, low, high in zip(
        inputs.names, inputs.units, inputs.low, inputs.high, strict=True
    ):
        low, high = (_number(end, digits, high - low) for end in (low, high))
        yield f"{plain(name)}: {low} to {with_unit(high, unit)}"
    yield f"The rules are made for this box. Numbers are rounded to {digits} digits for reading."
    for rule in rules:
        yield f"\nrule {rule.number}"
        yield from (f"  {line}" for line in rule_lines(rule, model, digits))
