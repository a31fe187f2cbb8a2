"""Rules as a text to edit. Unlike the printed rules, it neither scales nor rounds a number.

It holds no fidelity, score or method, since an edit would make them false.
"""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import Inputs
from extraction.rules.parsing import CHOSEN, FLIPPED, IS, category_values, most_conditions
from extraction.rules.rule import Condition
from extraction.rules.scanner import spelled, spelled_in_sum
from extraction.rules.text import TUNED, with_unit
from extraction.rules.text_reader import FORMAT, MAX_BYTES, MAX_NAMES, VERSION
from extraction.rules.view import RulesView

_INTRODUCTION = """\
# Rules to read and edit. The first whose conditions all hold decides, and `else` takes the rest.
# Rules are numbered by their place, so the `rule` lines are optional.
"""
_TOO_BIG = "These rules are too big for text. Save them as .json or .npz, or simplify them first."


def exact_text(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def ranked(condition: Condition, inputs: Inputs) -> list[int]:
    """The inputs in use, numbers before categories, and those that matter most first."""
    sizes, spans = np.abs(condition.weights), inputs.high - inputs.low
    order = np.lexsort((-sizes, -sizes * (spans / (spans.max() or 1)), ~inputs.numeric))
    return [i for i in order.tolist() if sizes[i]] or [0]


class _ConditionWriter:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs, columns = inputs, category_values(inputs)
        self._categories = {
            position: (spelled_in_sum(column), spelled(value))
            for column, values in columns.items()
            for value, position in values.items()
        }
        self._terms = [spelled_in_sum(name) for name in inputs.names]
        for position, parts in self._categories.items():
            self._terms[position] = f"[{IS.join(parts)}]"
        # "3 m" would be read as a term, if an input were named m.
        names = (*filter(None, inputs.names), *filter(None, columns))
        self._units = [
            unit if spelled_in_sum(unit) == unit and not unit.startswith(names) else ""
            for unit in inputs.units
        ]

    def text(self, condition: Condition) -> str:
        """The input that matters most comes first, with a positive weight."""
        sizes = np.abs(condition.weights)
        lead, *others = ranked(condition, self._inputs)
        sign = -1 if condition.weights[lead] < 0 else 1
        op, bound = condition.op if sign > 0 else FLIPPED[condition.op], sign * condition.bound
        if lead in self._categories and (sizes[lead], bound, others) == (1, CHOSEN, []):
            return (IS if op[0] == ">" else f"{IS}not ").join(self._categories[lead])
        words = [self._term(sizes[lead], lead)]
        for i in others:
            words += ["+" if sign * condition.weights[i] > 0 else "-", self._term(sizes[i], i)]
        unit = self._units[lead] if sizes[lead] == 1 else ""
        return " ".join([*words, op, with_unit(exact_text(bound), unit)])

    def sum(self, row: Sequence[float]) -> str:
        """A law's output: its terms, and then its constant."""
        *weights, constant = row
        order = ranked(Condition(tuple(weights), ">", 0), self._inputs)
        terms = [(weights[i], self._term(abs(weights[i]), i)) for i in order if weights[i]]
        terms += [(constant, exact_text(abs(constant)))] * (constant != 0 or not terms)
        text = " ".join(f"{'-' if weight < 0 else '+'} {term}" for weight, term in terms)
        return text.replace("- ", "-", 1) if text[0] == "-" else text[2:]

    def _term(self, size: float, position: int) -> str:
        return self._terms[position] if size == 1 else f"{exact_text(size)} {self._terms[position]}"


def _plain_categories(inputs: Inputs) -> dict[int, str]:
    """Each group's line, at its first input; or none, unless such lines say all there is to say."""
    lines, columns = {}, category_values(inputs)
    for column, values in columns.items():
        group = list(values.values())
        in_order = group == list(range(group[0], group[0] + len(group)))
        usual = all((inputs.low[i], inputs.high[i], inputs.units[i]) == (0, 1, "") for i in group)
        if in_order and usual:
            lines[group[0]] = f"input {spelled(column)}: one of {', '.join(map(spelled, values))}"
    groups = tuple(sorted(tuple(values.values()) for values in columns.values()))
    return lines if len(lines) == len(columns) and groups == inputs.categories else {}


def _actions(rules: RulesView) -> Iterator[str]:
    decision = rules.decision
    if not decision.continuous:
        yield f"actions: {', '.join(map(spelled, rules.actions))}"
    elif decision.squash:
        yield "# A law's value z is squashed: its range's middle + half its width × tanh(z)."
    elif np.isfinite([decision.low, decision.high]).any():
        yield "# A law's value is clipped to its output's range."
    for name, *ends in zip(rules.actions, decision.low, decision.high, strict=False):
        span = " to ".join(map(exact_text, ends)) if np.isfinite(ends).any() else "any"
        yield f"output {spelled(name)}: {span}{', squashed' * decision.squash}"


def _declarations(rules: RulesView) -> Iterator[str]:
    inputs = rules.inputs
    categories = _plain_categories(inputs)
    for i, (name, unit) in enumerate(zip(inputs.names, inputs.units, strict=True)):
        if i in categories:
            yield categories[i]
        elif inputs.numeric[i] or not categories:
            high = with_unit(exact_text(inputs.high[i]), unit and spelled(unit))
            yield f"input {spelled(name)}: {exact_text(inputs.low[i])} to {high}"
    for group in () if categories else inputs.categories:
        yield f"group: {', '.join(spelled(inputs.names[i]) for i in group)}"
    yield from _actions(rules)
    if inputs.schema:
        yield "# Where a table holds these inputs, and its label."
        yield f"table: {json.dumps(inputs.schema.to_dict())}"


def _blocks(rules: RulesView) -> Iterator[str]:
    if rules.method == "rounded":
        yield "# The numbers were rounded, so these are not quite the rules they were made from.\n"
    yield f"format: {FORMAT} {VERSION if rules.decision.continuous else 1}\n\n"
    yield from (f"{line}\n" for line in _declarations(rules))
    writer = _ConditionWriter(rules.inputs)
    text = functools.cache(writer.text)
    always = [Condition((0.0,) * len(rules.inputs), "<=", 1.0)]
    # An action that wins only on a tie has no number. It goes last, so that the others keep theirs.
    ties = np.argwhere(rules.leaves.all_taken() & ~rules.tree.winners).tolist()
    for number, rule in enumerate(
        itertools.chain(rules, itertools.starmap(rules.leaf_rule, ties)), 1
    ):
        equations = zip(rules.actions, map(writer.sum, rule.law or ()), strict=False)
        action = ",\n       ".join(f"{spelled(name)} = {total}" for name, total in equations)
        action = action or spelled(rules.actions[rule.action])
        if number == len(rules) + 1:
            yield "\n# The rest decide only where scores tie.\n"
        if number == len(rules) + len(ties):  # in a tree too, it has just what the others leave
            yield f"\nrule {number}\n  else {action}\n"
        else:
            conditions = "\n  and ".join(map(text, rule.conditions or always))
            yield f"\nrule {number}\n  if  {conditions}\n  then {action}\n"


def check_fits_text(rules: RulesView) -> None:
    """Nothing is written that could not be read again."""
    if len(set(rules.actions)) < len(rules.actions):
        raise InputError("Two actions share a name, so text cannot tell them apart. Rename one.")
    conditions = round(rules.conditions_per_rule * len(rules))
    names = max(len(rules.inputs), len(rules.actions))
    if conditions > most_conditions(rules.inputs) or names > MAX_NAMES:
        raise InputError(_TOO_BIG)


def _checked_blocks(rules: RulesView) -> Iterator[str]:
    check_fits_text(rules)
    size = len(_INTRODUCTION)
    for block in _blocks(rules):
        size += len(block.encode())
        if size > MAX_BYTES:
            raise InputError(_TOO_BIG)
        yield block


def text_source(rules: RulesView) -> Iterator[str]:
    yield _INTRODUCTION + f"# {TUNED}\n" * rules.tuned
    yield from _checked_blocks(rules)


def sections_source(policies: Mapping[str, RulesView], note: str) -> Iterator[str]:
    """Several policies under their names. Each section, cut out, is a rules file."""
    yield f"{_INTRODUCTION}# {note}\n"
    for name, rules in policies.items():
        yield f"\n# ======== {name} ========\n" + f"# {TUNED}\n" * rules.tuned
        yield from _checked_blocks(rules)
