"""An exact explanation, and its words for the terminal, the page, the window and the films."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from extraction.explanations.nearest import Counterfactual
from extraction.explanations.ranges import Range
from extraction.models.inputs import Attribute
from extraction.models.model import Model
from extraction.models.network import Network
from extraction.rules.rule import Condition, Law, Rule
from extraction.rules.text import (
    DIGITS,
    law_lines,
    number_text,
    output_ranges,
    plain,
    rule_lines,
    with_unit,
)
from extraction.rules.tree import Rules


@dataclasses.dataclass(frozen=True)
class Explanation:
    """Why one state gets its action, from `explain`. Printing it gives words.

    A continuous action is explained by its `law`, and `conditions` and `ranges` say where that
    holds. It has no runner-up, margin, counterfactual or significance.

    Attributes:
        state: The inputs' values.
        action: The action's index; or if continuous, its value for each output.
        rule: The number of the rule that fires, or None for a network's local rule.
        conditions: The rule's conditions that the box and the others do not imply, tightest first.
        ranges: How far each input may move alone without changing the action, tightest first.
        runner_up: The second-best action, where the model has scores.
        margin: Its distance below the best score.
        counterfactual: The nearest state with another action, or None if none was found.
        model: What was explained.
        significance: For a network, each input's share in the decision. A one-hot group is one.
        category_actions: For each one-hot group, the action with each category in turn.
        everywhere: Whether every state of the box was shown to get this action.
        law: For each output of a continuous action, a weight for each input and then a constant.
        outputs: What the law gives here, before any clip or squash.
        contributions: For each output, each input's weight times its value. With the law's
            constant they sum to `outputs`.
        gradient: For each output, the action's change per unit of each input, after the bounds.
        clipped: For each output, "low" or "high" if it is at that clip, and otherwise None.
        exact: False for a smooth network, whose `law` is its tangent and holds at this state only.

    Examples:
        >>> from agents import load_run
        >>> from extraction import explain
        >>> found = explain(load_run("open").rules("small", "drive"), [60, 5, 100, 8])
        >>> found.rule, round(found.counterfactual.at[0], 1)
        (1, 52.4)
    """

    state: tuple[float, ...]
    action: Any
    rule: int | None
    conditions: tuple[Condition, ...]
    ranges: tuple[Range, ...]
    runner_up: int | None
    margin: float | None
    counterfactual: Counterfactual | None
    model: Network | Rules = dataclasses.field(repr=False, compare=False)
    significance: tuple[float, ...] | None = None
    category_actions: tuple[tuple[Any, ...], ...] = ()
    everywhere: bool = False
    law: Law | None = None
    outputs: tuple[float, ...] = ()
    contributions: tuple[tuple[float, ...], ...] = ()
    gradient: tuple[tuple[float, ...], ...] = ()
    clipped: tuple[str | None, ...] = ()
    exact: bool = True

    def __str__(self) -> str:
        return Wording(self.model, self.model.inputs.names).text(self)

    def to_dict(self) -> dict[str, Any]:
        """The explanation, as `shepherd explain --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        return explanation_dict(self)


def explanation_dict(explanation: Any) -> dict[str, Any]:
    """Either kind of explanation's fields, with the model's names in place of the model."""
    model = explanation.model
    content = dataclasses.asdict(dataclasses.replace(explanation, model=None))
    del content["model"]
    return content | {"inputs": model.inputs.names, "actions": model.actions}


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _few(names: Sequence[str]) -> str:
    return ", ".join(map(plain, names[:4])) + (f" and {len(names) - 4} more" if names[4:] else "")


@functools.lru_cache(maxsize=256)  # a step's numbers are each asked for several times
def _in_span(value: float, span: float, digits: int) -> str:
    decimals = digits - 1 - math.floor(math.log10(span))
    rounded = round(value, decimals) + 0.0
    if decimals < digits + 5:
        return f"{rounded:.{max(decimals, 0)}f}"
    return number_text(rounded, digits, span)


@dataclasses.dataclass(frozen=True)
class Wording:
    model: Model
    phrases: Sequence[str]  # what to call each input in a sentence
    digits: int = 4  # of an input's whole range

    @functools.cached_property
    def _spans(self) -> list[float]:
        return (self.model.inputs.high - self.model.inputs.low).tolist()

    def number(self, position: int, value: float) -> str:
        return _in_span(value + 0.0, self._spans[position] or abs(value) or 1, self.digits)

    def value(self, position: int, value: float) -> str:
        return with_unit(self.number(position, value), self.model.inputs.units[position])

    def now(self, attribute: Attribute, state: Sequence[float]) -> str:
        values = [state[i] for i in attribute.positions]
        if attribute.levels:
            return plain(attribute.levels[values.index(1)])
        return self.value(attribute.positions[0], values[0])

    def action(self, action: int) -> str:
        """Beyond a law's range, it is another rule's number."""
        if self.model.continuous:
            return f"rule {action:,}" if action else "another law"
        return plain(self.model.actions[action])

    def limits(self, each: Range, state: Sequence[float] | None = None) -> str:
        """An end that `state` is right on is said to be included."""
        if each.below is None and each.above is None:
            return "at any value"
        low, high = self.value(each.input, each.low), self.value(each.input, each.high)
        if each.low == each.high:
            return f"at {low}"
        now = state[each.input] if state else None
        if each.below is None:
            return f"{'at or ' * (now == each.high)}below {high}"
        if each.above is None:
            return f"{'at or ' * (now == each.low)}above {low}"
        return f"between {low} and {high}"

    def beyond(self, each: Range) -> str:
        sides = ("below", each.below, each.low), ("above", each.above, each.high)
        return ", ".join(
            f"{self.action(other)} {f'at {self.value(each.input, end)}' if tie else side}"
            for (side, other, end), tie in zip(sides, each.ties, strict=True)
            if other is not None
        )

    def headline(self, explanation: Explanation) -> str:
        if explanation.law:
            return ", ".join(self._output(explanation, i) for i in range(len(explanation.law)))
        action, first = self.action(explanation.action), next(iter(explanation.ranges), None)
        if first is None or (first.below is None and first.above is None):
            groups = zip(self.model.inputs.categories, explanation.category_actions, strict=True)
            for group, actions in groups:
                if len(set(actions)) > 1:
                    attribute = self.model.inputs.attribute_of(group[0])
                    kept = self._levels(attribute, actions, explanation.action)
                    return f"{action} while {plain(attribute.name)} is {kept}"
            return f"{action}, however any one input changes" if first else action
        limits = self.limits(first, explanation.state)
        return f"{action} while {plain(self.phrases[first.input])} stays {limits}"

    def _output(self, explanation: Explanation, output: int) -> str:
        value = number_text(explanation.action[output], DIGITS)
        clip = {"low": " (at its lower clip)", "high": " (at its upper clip)", None: ""}
        return f"{plain(self.model.actions[output])} = {value}{clip[explanation.clipped[output]]}"

    def margin(self, explanation: Explanation) -> str | None:
        if explanation.runner_up is None:
            return None
        second = self.action(explanation.runner_up)
        return f"The runner-up is {second}, whose score is {explanation.margin:.3g} lower."

    def counterfactual(self, explanation: Explanation) -> str:
        if explanation.everywhere:
            return "Every state in the box gets this action."
        return self.change(explanation.state, explanation.counterfactual)

    def change(self, state: Sequence[float], other: Counterfactual | None) -> str:
        inputs = self.model.inputs
        if other is None:
            return "No state with another action was found."
        spans = np.where(inputs.numeric & (inputs.low < inputs.high), inputs.high - inputs.low, 1)
        moved = [
            (abs(new - old) / spans[i], i, old, new)
            for i, (old, new) in enumerate(zip(state, other.at, strict=True))
            if new != old
        ]
        moved.sort(reverse=True)
        changes = [
            self._change(i, old, new) for size, i, old, new in moved if size > moved[0][0] / 100
        ]
        changes = [change for change in changes if change]
        listed = "; ".join(changes[:6]) + (f"; and {len(changes) - 6} more" if changes[6:] else "")
        start = "The smallest change" if other.nearest else "The smallest change found"
        return f'{start} gives "{self.action(other.action)}": {listed}.'

    def _change(self, position: int, old: float, new: float) -> str:
        phrase = plain(self.phrases[position])
        if not self.model.inputs.numeric[position]:
            return phrase if new else ""
        size = with_unit(f"{float(f'{abs(new - old):.2g}'):g}", self.model.inputs.units[position])
        return f"{phrase} {'up' if new > old else 'down'} by {size}"

    @staticmethod
    def _levels(attribute: Attribute, actions: Sequence[int], action: int) -> str:
        return _few([x for x, its in zip(attribute.levels, actions, strict=True) if its == action])

    def _leeway(self, attribute: Attribute, explanation: Explanation) -> tuple[str, str]:
        """Where the action holds as this attribute alone changes, and what lies beyond."""
        if attribute.levels and explanation.law:
            return "in this category", ""
        if attribute.levels:
            group = self.model.inputs.categories.index(attribute.positions)
            actions, own = explanation.category_actions[group], explanation.action
            others = [
                f"{self.action(other)} for {self._levels(attribute, actions, other)}"
                for other in sorted(set(actions) - {own})
            ]
            kept = self._levels(attribute, actions, own) if others else "at any value"
            return kept, "; ".join(others)
        ranges = (each for each in explanation.ranges if each.input == attribute.positions[0])
        each = next(ranges, None)
        if each is None:
            return "cannot move", ""
        return self.limits(each, explanation.state), self.beyond(each)

    def _input_lines(self, explanation: Explanation) -> list[str]:
        shares = explanation.significance
        rows = [["input", "is now", "significance", "same action, moved alone", "beyond that"]]
        for place, each in enumerate(self.model.inputs.attributes):
            now, share = self.now(each, explanation.state), f"{shares[place]:.0%}" if shares else ""
            rows.append([plain(each.name), now, share, *self._leeway(each, explanation)])
        return aligned([row if shares else row[:2] + row[3:] for row in rows])

    def _contribution_lines(self, explanation: Explanation, law: Law) -> list[str]:
        def cells(values: Iterable[float]) -> list[str]:
            return [number_text(value, DIGITS) for value in values]

        decision, terms = self.model.decision, np.array(explanation.contributions)
        titles = [f"adds to {plain(name)}" for name in self.model.actions]
        rows = [["input", "is now", *titles, "same law, moved alone", "beyond that"]]
        for each in self.model.inputs.attributes:
            added = cells(terms[:, list(each.positions)].sum(axis=1))
            now = self.now(each, explanation.state)
            rows.append([plain(each.name), now, *added, *self._leeway(each, explanation)])
        total = "before tanh" if decision.squash else "before the clip" * any(explanation.clipped)
        rows.append(["constant", "", *cells(row[-1] for row in law), "", ""])
        rows.append([f"sum {total}".strip(), "", *cells(explanation.outputs), "", ""])
        return aligned([row if explanation.exact else row[:-2] for row in rows])

    def _gradient_lines(self, explanation: Explanation) -> list[str]:
        rows = [["per unit of", *(f"{plain(name)} changes by" for name in self.model.actions)]]
        for i in np.flatnonzero(self.model.inputs.numeric):
            slopes = (number_text(row[i], DIGITS) for row in explanation.gradient)
            rows.append([plain(self.model.inputs.names[i]), *slopes])
        return aligned(rows)

    def _rule_lines(self, explanation: Explanation) -> list[str]:
        model, number, law = self.model, explanation.rule, explanation.law
        if law and not explanation.exact:
            title = "This network is smooth, so it has no exact law. Its tangent is only local:"
            return [title, *law_lines(law, model)]
        if isinstance(model, Rules) and model.listed and number:
            own = model.rule(number)
            if number == len(model) and law:
                return ["No rule holds here, so the default decides:", *law_lines(law, model)]
            if number == len(model):
                return [f"No rule holds here, so the default decides: {self.action(own.action)}."]
            title = f"Rule {number:,}, the first that holds, rounded to {DIGITS} digits:"
            return [title, *rule_lines(own, model)]
        title = f"The network's exact {'law' if law else 'rule'} here"
        if isinstance(model, Rules):
            title = f"Rule {number:,}" if number else "The rule for this tie"
        rule = rule_lines(
            Rule(0, explanation.conditions, 0 if law else explanation.action, law), model
        )
        return [f"{title}, tightest condition first, rounded to {DIGITS} digits:", *rule]

    def text(self, explanation: Explanation) -> str:
        """The whole explanation, for a terminal."""
        rule = ["\n".join(self._rule_lines(explanation)).replace("\n", "\n  ")]
        if explanation.law:
            slopes = [] if explanation.exact else self._gradient_lines(explanation)
            instead = "ranges" if explanation.exact else "gradient"
            paragraphs = [
                self._contribution_lines(explanation, explanation.law),
                slopes,
                [*rule, *output_ranges(self.model)],
                [f"A continuous action has no runner-up or counterfactual. See its {instead}."],
            ]
        else:
            others = [self.margin(explanation), self.counterfactual(explanation)]
            paragraphs = [self._input_lines(explanation), list(filter(None, others)), rule]
        return "\n\n".join([self.headline(explanation), *map("\n".join, filter(None, paragraphs))])
