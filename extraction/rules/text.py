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


def _group_of(position: int, inputs: Inputs) -> tuple[int, ...]:
    return next((group for group in inputs.categories if position in group), ())


def condition_text(condition: Condition, inputs: Inputs, digits: int = DIGITS) -> str:
    """The condition scaled so that the input that matters most comes first, with weight 1."""
    weights, spans = np.array(condition.weights), inputs.high - inputs.low
    order = [i for i in np.lexsort((-abs(weights), -abs(weights) * spans)) if weights[i]]
    if not order:
        return f"0 {condition.op} {_number(condition.bound, digits)}"
    lead, scale = order[0], weights[order[0]]
    if len(order) == 1 and _group_of(lead, inputs) and 0 <= condition.bound / scale < 1:
        return ("" if (condition.op == ">") == (scale > 0) else "not ") + plain(inputs.names[lead])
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
    inputs, texts = model.inputs, [condition_text(c, model.inputs, digits) for c in rule.conditions]
    # "state is 3" makes "not state is 2" needless.
    chosen = [i for i, name in enumerate(inputs.names) if plain(name) in texts]
    implied = {f"not {plain(inputs.names[j])}" for i in chosen for j in _group_of(i, inputs)}
    texts = [text for text in texts if text not in implied]
    lines = [f"{'and' if place else 'if '} {text}" for place, text in enumerate(texts)]
    return [*lines, f"then {action}" if lines else f"always {action}"]


def box_ranges(inputs: Inputs, digits: int = DIGITS) -> Iterator[str]:
    """Each input's range, and each one-hot group."""
    for i, name in enumerate(inputs.names):
        low, high, group = inputs.low[i], inputs.high[i], _group_of(i, inputs)
        if not group:
            low, high = (_number(end, digits, high - low) for end in (low, high))
            yield f"{plain(name)}: {low} to {with_unit(high, inputs.units[i])}"
        elif i == group[0]:
            yield f"one of {len(group)}: {plain(name)} ... {plain(inputs.names[group[-1]])}"


def listing(model: Model, rules: Iterable[Rule], digits: int = DIGITS) -> Iterator[str]:
    """The box, then the rules, line by line."""
    yield from box_ranges(model.inputs, digits)
    yield f"The rules are made for this box. Numbers are rounded to {digits} digits for reading."
    for rule in rules:
        yield f"\nrule {rule.number}"
        yield from (f"  {line}" for line in rule_lines(rule, model, digits))
