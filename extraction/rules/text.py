"""Rules in words, in their inputs' names and units."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.rules.rule import Condition, Law, Rule
from extraction.rules.view import RulesView

DIGITS = 4
AS_IT_RUNS = 12  # digits
_LARGEST_IN_FULL = 1e8  # 60000 reads better than 6e+04
TUNED = "These rules were tuned in closed loop, and are no copy of their network."


def plain(name: str) -> str:
    """A user's name on one line, with nothing that a terminal would act on."""
    return name if name.isprintable() else repr(name)


def with_unit(number: str, unit: str) -> str:
    return f"{number}{'' if unit in ('', '°') else ' '}{plain(unit)}"


def number_text(value: float, digits: int, span: float = np.inf) -> str:
    """`digits` significant digits, and more for a number that is large beside its input's span."""
    extra = int(np.log10(abs(value) / span)) if 0 < span < abs(value) else 0
    text = f"{value + 0.0:.{min(digits + extra, 17)}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < _LARGEST_IN_FULL else text


def _category(position: int, inputs: Inputs, holds: bool = True) -> str:
    name, positions, levels = inputs.attribute_of(position)
    level = levels[positions.index(position)]
    if inputs.names[position] != f"{name} is {level}":
        return ("" if holds else "not ") + plain(inputs.names[position])
    return f"{plain(name)} is {'' if holds else 'not '}{plain(level)}"


def _term(position: int, inputs: Inputs) -> str:
    numeric = inputs.numeric[position]
    return plain(inputs.names[position]) if numeric else f"[{_category(position, inputs)}]"


def _fewer_terms(condition: Condition, inputs: Inputs) -> tuple[np.ndarray, float]:
    """A one-hot group sums to 1, so one of its weights can move into the bound."""
    weights, bound = np.array(condition.weights), condition.bound
    for group in map(list, inputs.categories):
        if weights[group].all():
            shift = np.sort(weights[group])[len(group) // 2]
            weights[group], bound = weights[group] - shift, bound - shift
    return weights, bound


def term_order(weights: np.ndarray, inputs: Inputs) -> list[int]:
    """The inputs that a condition names, by how much they matter in the box.

    A number whose weight is already 1 or -1 leads, so that a condition prints as it was written.
    """
    sizes, numeric = abs(weights), inputs.numeric
    ranking = np.lexsort((-sizes, -sizes * (inputs.high - inputs.low), ~numeric))
    order = [i for i in ranking.tolist() if weights[i]]
    lead = next((i for i in order if sizes[i] == 1 and numeric[i] == numeric[order[0]]), None)
    return sorted(order, key=lambda i: i != lead)


class Inequality(NamedTuple):
    """A condition's numbers as they are printed."""

    terms: list[tuple[int, str]]  # each input's position and weight. The first weight is 1
    op: str
    limit: str


def inequality(condition: Condition, inputs: Inputs, digits: int) -> Inequality | None:
    """None for a condition on no input, or on one category alone."""
    (weights, bound), spans = _fewer_terms(condition, inputs), inputs.high - inputs.low
    if not (order := term_order(weights, inputs)):
        return None
    lead, scale = order[0], weights[order[0]]
    if len(order) == 1 and not inputs.numeric[lead] and (bound < 0) != (bound < scale):
        return None
    op = condition.op if scale > 0 else {"<=": ">=", ">": "<"}[condition.op]
    terms = [(lead, "1")]
    for i in order[1:]:
        far = abs(inputs.low[i]) / spans[i] if spans[i] else 0  # then its last digits matter too
        terms.append((i, number_text(weights[i] / scale, digits + int(np.log10(max(far, 1))))))
    return Inequality(terms, op, number_text(bound / scale, digits, spans[lead]))


def condition_text(condition: Condition, inputs: Inputs, digits: int = DIGITS) -> str:
    """The condition scaled so that its first term has weight 1."""
    if (shown := inequality(condition, inputs, digits)) is None:
        weights, bound = _fewer_terms(condition, inputs)
        for i in np.flatnonzero(weights).tolist():
            return _category(i, inputs, (condition.op == ">") == (weights[i] > 0))
        return f"0 {condition.op} {number_text(bound, digits)}"
    (lead, _), *others = shown.terms
    terms = [_term(lead, inputs)]
    for i, weight in others:
        size = weight.removeprefix("-")
        factor = "" if size == "1" else f"{size} "
        terms.append(f"{'+' if size == weight else '-'} {factor}{_term(i, inputs)}")
    return f"{' '.join(terms)} {shown.op} {with_unit(shown.limit, inputs.units[lead])}"


def sum_text(row: Sequence[float], names: Sequence[str], spans: np.ndarray, digits: int) -> str:
    """Weights and then a constant as a sum. The terms that vary most over `spans` come first."""
    order = np.argsort(-np.abs(row[:-1]) * spans, kind="stable").tolist()
    terms = [(row[i], names[i]) for i in order if row[i]] + [(row[-1], "")] * (row[-1] != 0)
    words = []
    for weight, name in terms:
        size = number_text(abs(weight), digits)
        words += ["-" if weight < 0 else "+", name if size == "1" and name else f"{size} {name}"]
    text = " ".join(word.rstrip() for word in words)
    return "-" + text[2:] if text.startswith("-") else text[2:] or "0"


def _squashed(text: str, low: float, high: float, digits: int) -> str:
    terms = ((high - low) / 2, (low + high) / 2)
    return sum_text(terms, [f"tanh({text})"], np.ones(1), digits)


def law_lines(law: Law, model: Model | RulesView, digits: int = DIGITS) -> list[str]:
    """An equation for each output. A clip is left to `output_ranges`."""
    inputs, decision, lines = model.inputs, model.decision, []
    names = [_term(i, inputs) for i in range(len(inputs))]
    spans = np.where(np.isfinite(widths := inputs.high - inputs.low), widths, 1)
    for name, row, low, high in zip(model.actions, law, decision.low, decision.high, strict=True):
        text = sum_text(row, names, spans, digits)
        lines.append(
            f"{plain(name)} = {_squashed(text, low, high, digits) if decision.squash else text}"
        )
    return lines


def outcome_lines(rule: Rule, model: Model | RulesView, digits: int = DIGITS) -> list[str]:
    """What a rule does: its action, or its law's equations."""
    return law_lines(rule.law, model, digits) if rule.law else [plain(model.actions[rule.action])]


def output_ranges(model: Model | RulesView, digits: int = DIGITS) -> Iterator[str]:
    """A sentence for each output that is clipped."""
    decision = model.decision
    for name, *ends in zip(model.actions, decision.low, decision.high, strict=False):
        low, high = (number_text(end, digits) if np.isfinite(end) else "" for end in ends)
        span = (
            f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
        )
        if (low or high) and not decision.squash:
            yield f"{plain(name)} is clipped to {span}."


def _after(opening: str, lines: Sequence[str]) -> str:
    return f"{opening} " + f",\n{' ' * (len(opening) + 1)}".join(lines)


def rule_lines(rule: Rule, model: Model | RulesView, digits: int = DIGITS) -> list[str]:
    """A line for each condition, and last what the rule does, with a break between outputs."""
    inputs, texts = model.inputs, [condition_text(c, model.inputs, digits) for c in rule.conditions]
    # "state is 3" makes "state is not 2" needless.
    chosen = [g for g in inputs.categories if any(_category(i, inputs) in texts for i in g)]
    implied = {_category(i, inputs, False) for group in chosen for i in group}
    texts = [text for text in texts if text not in implied]
    lines = [f"{'and' if place else 'if '} {text}" for place, text in enumerate(texts)]
    return [*lines, _after("then" if lines else "always", outcome_lines(rule, model, digits))]


def box_ranges(inputs: Inputs, digits: int = DIGITS) -> Iterator[str]:
    """Each input's range, and each one-hot group."""
    for name, (i, *_), levels in inputs.attributes:
        if levels:
            shown = levels if len(levels) <= 8 else (*levels[:3], "...", levels[-1])
            yield f"{plain(name)}: one of {len(levels)} ({', '.join(map(plain, shown))})"
        else:
            ends = inputs.low[i], inputs.high[i]
            low, high = (number_text(end, digits, ends[1] - ends[0]) for end in ends)
            yield f"{plain(name)}: {low} to {with_unit(high, inputs.units[i])}"


def listing(model: RulesView, rules: Iterable[Rule], digits: int = DIGITS) -> Iterator[str]:
    """The box, then the rules, line by line."""
    yield from box_ranges(model.inputs, digits)
    exact = model.listed and all(
        rule_lines(x, model, digits) == rule_lines(x, model, AS_IT_RUNS) for x in model.listed
    )
    rounding = f"Numbers are rounded to {digits} digits for reading."
    yield f"The rules are made for this box. {'Their numbers are in full.' if exact else rounding}"
    yield from output_ranges(model, digits)
    if model.tuned:
        yield TUNED
    if model.listed:
        yield "The first rule that holds decides."
    for rule in rules:
        yield f"\nrule {rule.number}"
        lines = rule_lines(rule, model, digits)
        if model.listed and 1 < rule.number == len(model):
            lines = [_after("otherwise", outcome_lines(rule, model, digits))]
        yield from (f"  {line}" for line in "\n".join(lines).split("\n"))
