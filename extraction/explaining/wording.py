"""An explanation in plain words. The command, the page, the window and the films all use these."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from extraction.explaining.ranges import Range
from extraction.model import Model
from extraction.rules.rule import Rule
from extraction.rules.text import DIGITS, plain, rule_lines, with_unit

if TYPE_CHECKING:
    from extraction.explaining.explainer import Explanation


@dataclasses.dataclass(frozen=True)
class Wording:
    model: Model
    phrases: Sequence[str]  # what to call each input in a sentence

    def value(self, position: int, value: float, digits: int = 4) -> str:
        """To `digits` digits of the input's whole range."""
        inputs = self.model.inputs
        span = inputs.high[position] - inputs.low[position] or abs(value) or 1
        decimals = digits - 1 - math.floor(math.log10(span))
        rounded = round(value, decimals) + 0.0
        text = f"{rounded:.{max(decimals, 0)}f}" if decimals < 9 else f"{rounded:.{digits}g}"
        return with_unit(text, inputs.units[position])

    def action(self, action: int) -> str:
        return plain(self.model.actions[action])

    def limits(self, each: Range) -> str:
        low, high = (self.value(each.input, end) for end in (each.low, each.high))
        if each.below is None:
            return "at any value" if each.above is None else f"below {high}"
        return f"above {low}" if each.above is None else f"between {low} and {high}"

    def beyond(self, each: Range) -> str:
        sides = (("below", each.below), ("above", each.above))
        return ", ".join(
            f"{self.action(other)} {side}" for side, other in sides if other is not None
        )

    def headline(self, explanation: Explanation) -> str:
        action, first = self.action(explanation.action), next(iter(explanation.ranges), None)
        if first is None:
            return action
        if first.below is None and first.above is None:
            return f"{action}, however any one input changes"
        return f"{action} while {plain(self.phrases[first.input])} stays {self.limits(first)}"

    def margin(self, explanation: Explanation) -> str | None:
        if explanation.runner_up is None:
            return None
        second = self.action(explanation.runner_up)
        return f"The runner-up is {second}, whose score is {explanation.margin:.3g} lower."

    def counterfactual(self, explanation: Explanation) -> str:
        other, inputs = explanation.counterfactual, self.model.inputs
        if other is None:
            certain = explanation.rule is not None and not inputs.discrete
            return (
                "Every state in the box gets this action."
                if certain
                else "No state with another action was found."
            )
        moved = [
            (abs(new - old) / (inputs.high[i] - inputs.low[i]), i, old, new)
            for i, (old, new) in enumerate(zip(explanation.state, other.at, strict=True))
            if new != old
        ]
        moved.sort(reverse=True)
        changes = [
            self._change(i, old, new) for size, i, old, new in moved if size > moved[0][0] / 100
        ]
        changes = [change for change in changes if change]
        listed = "; ".join(changes[:6]) + (f"; and {len(changes) - 6} more" if changes[6:] else "")
        start = "The smallest change" if other.nearest else "The smallest change found"
        return f"{start} gives {self.action(other.action)}: {listed}."

    def _change(self, position: int, old: float, new: float) -> str:
        phrase = plain(self.phrases[position])
        if self.model.inputs.discrete:
            return phrase if new else ""
        size = with_unit(f"{float(f'{abs(new - old):.2g}'):g}", self.model.inputs.units[position])
        return f"{phrase} {'up' if new > old else 'down'} by {size}"

    def _range_lines(self, explanation: Explanation) -> list[str]:
        rows = [("input", "is now", "same action, moved alone", "beyond that")]
        for each in sorted(explanation.ranges, key=lambda each: each.input):
            name, now = self.model.inputs.names[each.input], explanation.state[each.input]
            rows.append(
                (plain(name), self.value(each.input, now), self.limits(each), self.beyond(each))
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if rows[1:] else []

    def text(self, explanation: Explanation) -> str:
        """The whole explanation, for a terminal."""
        title = (
            f"Rule {explanation.rule:,}" if explanation.rule else "The network's exact rule here"
        )
        rule = rule_lines(Rule(0, explanation.conditions, explanation.action), self.model)
        paragraphs = [
            self.headline(explanation),
            "\n".join(self._range_lines(explanation)),
            "\n".join(filter(None, [self.margin(explanation), self.counterfactual(explanation)])),
            "\n  ".join([f"{title}, tightest condition first, rounded to {DIGITS} digits:", *rule]),
        ]
        return "\n\n".join(filter(None, paragraphs))
