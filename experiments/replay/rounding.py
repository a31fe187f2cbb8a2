"""Rounding a step's numbers for reading, but never so far that they tell another story.

A reader who puts the shown values into the shown conditions must find what the rules found.
"""

import dataclasses
import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from extraction import Explanation
from extraction.explanations.explanation import Wording
from extraction.models.inputs import Inputs
from extraction.rules.rule import Condition
from extraction.rules.text import condition_text, inequality

_MOST_EXTRA = 13  # digits, after which a float has no more
_NEARLY_A_TIE = 1e-12


class Rounded(NamedTuple):
    wording: Wording  # with the digits that values and ranges need
    digits: int  # that conditions need


def _holds(condition: Condition, state: Sequence[float]) -> bool:
    total = 0.0
    for weight, value in zip(condition.weights, state, strict=True):  # in the rules' own order
        total += weight * value
    return (total > condition.bound) == (condition.op == ">")


class Rounding:
    """For one behaviour. An episode meets the same conditions again and again, so they are kept."""

    def __init__(self, wording: Wording, inputs: Inputs) -> None:
        self._wordings = [
            dataclasses.replace(wording, digits=wording.digits + extra)
            for extra in range(_MOST_EXTRA + 1)
        ]
        self._numeric = inputs.numeric.tolist()
        self.text = functools.cache(lambda x, digits: condition_text(x, inputs, digits))
        self._inequality = functools.cache(lambda x, digits: inequality(x, inputs, digits))

    def _reads_right(
        self, condition: Condition, digits: int, state: Sequence[float], values: Sequence[str]
    ) -> bool:
        if (shown := self._inequality(condition, digits)) is None:
            return True
        terms = [float(weight) * float(values[i]) for i, weight in shown.terms]
        gap = sum(terms) - float(shown.limit)
        if abs(gap) <= _NEARLY_A_TIE * sum(map(abs, terms)):  # a reader sums in decimals
            total = sum(Fraction(x) * Fraction(values[i]) for i, x in shown.terms)
            gap = float(total - Fraction(shown.limit))
        seems = shown.op.endswith("=") if gap == 0 else (gap > 0) == shown.op.startswith(">")
        return seems == _holds(condition, state)

    def of(self, explanation: Explanation, conditions: Sequence[Condition], digits: int) -> Rounded:
        """The fewest digits with which each condition holds or fails as it truly does, and no
        value seems to be on the end of its range.
        """
        state = explanation.state
        ends = [
            (each.input, end)
            for each in explanation.ranges
            for end, beyond in ((each.low, each.below), (each.high, each.above))
            if beyond is not None and end != state[each.input]
        ]
        for extra, wording in enumerate(self._wordings):
            values = [
                wording.number(i, x) if self._numeric[i] else str(x) for i, x in enumerate(state)
            ]
            if any(wording.number(i, end) == values[i] for i, end in ends):
                continue
            for own in dict.fromkeys((digits, digits + extra)):
                if all(self._reads_right(each, own, state, values) for each in conditions):
                    return Rounded(wording, own)
        return Rounded(wording, digits + extra)
