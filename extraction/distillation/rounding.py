"""Numbers short enough to read aloud. Rules are stored just as they print."""

import itertools
import re

import numpy as np

from extraction.distillation.boundaries import pivots
from extraction.models.inputs import Inputs
from extraction.rules.draft import Draft
from extraction.rules.rule import Condition
from extraction.rules.text import DIGITS, condition_text

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")


def _significant(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}") + 0.0


def _prints_in_full(test: np.ndarray, inputs: Inputs) -> bool:
    condition = Condition(tuple(test[:-1]), ">", test[-1])
    short, full = (_NUMBER.findall(condition_text(condition, inputs, n)) for n in (DIGITS, 12))
    return list(map(float, short)) == list(map(float, full))


def _shorter_tests(test: np.ndarray, pivot: np.ndarray, inputs: Inputs) -> list[np.ndarray]:
    """Versions of a test, the shortest first. The term that prints first has weight 1 or -1."""
    weights = test[:-1] / abs(test[np.argmax(abs(test[:-1]) * (inputs.high - inputs.low))])
    versions = []
    for digits, bound_digits in sorted(itertools.product(range(1, DIGITS + 1), range(13)), key=sum):
        short = np.array([_significant(weight, digits) for weight in weights])
        bound = _significant(short @ pivot, bound_digits) if bound_digits else 0.0
        versions.append(np.append(short, bound))
    return [version for version in versions if _prints_in_full(version, inputs)] or versions


def rounded(draft: Draft, states: np.ndarray, inputs: Inputs, tolerance: float) -> Draft:
    """Each condition in the fewest digits that keep its verdict in all but `tolerance`."""
    for condition, pivot in enumerate(pivots(draft, states)):
        versions = np.array(_shorter_tests(draft.tests[condition], pivot, inputs))
        verdicts = versions[:, :-1] @ states.T > versions[:, -1:]
        changed = (verdicts != draft.holds(states)[condition]).mean(axis=1)
        draft = draft.with_test(condition, versions[np.maximum(changed, tolerance).argmin()])
    return draft
