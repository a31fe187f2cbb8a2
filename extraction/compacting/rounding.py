"""Numbers short enough to read aloud. Rules are stored just as they print."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from extraction.compacting.boundaries import pivots, spreads
from extraction.compacting.examples import Examples
from extraction.models.inputs import Inputs
from extraction.rules.draft import Draft
from extraction.rules.rule import Condition
from extraction.rules.text import DIGITS, condition_text

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")
_NEAREST_STATES = 1_500  # that a condition's versions are first tried on
_FINALISTS, _MOST_WEIGHTS = 12, 3
_LEADING = 0.3  # a term may lead if it moves the sum this much, beside the one that moves it most

Written = tuple[float, int]  # a number, and its significant digits


def _written(number: float, digits: int, span: float = math.inf) -> Iterator[Written]:
    """The number in up to so many digits, and more where it is large beside its input's span."""
    extra = int(math.log10(abs(number) / span)) if 0 < span < abs(number) else 0
    seen = set()
    for count in range(1, digits + extra + 1):
        if (short := float(f"{number:.{count}g}") + 0.0) not in seen:
            seen.add(short)
            yield short, count


def _prints_in_full(test: np.ndarray, inputs: Inputs) -> bool:
    condition = Condition(tuple(test[:-1]), ">", test[-1])
    short, full = (_NUMBER.findall(condition_text(condition, inputs, n)) for n in (DIGITS, 15))
    return list(map(float, short)) == list(map(float, full))


def _short_weights(weights: np.ndarray, others: list[int]) -> Iterator[tuple[np.ndarray, int]]:
    """Each weight at each length; or, if there are many, all at one length."""
    choices = [list(_written(weights[i], DIGITS - 1)) for i in others]
    chosen = itertools.product(*choices)
    if len(others) > _MOST_WEIGHTS:
        chosen = [[each[:n][-1] for each in choices] for n in range(1, DIGITS)]  # type: ignore[assignment]
    for numbers in chosen:
        short = weights.copy()
        short[others] = [value for value, _ in numbers]
        yield short, sum(digits for _, digits in numbers)


def _leads(draft: Draft, states: np.ndarray, inputs: Inputs) -> np.ndarray:
    """The input that each condition is solved for: as often as it can be, the same one."""
    sways = abs(draft.tests[:, :-1]) * spreads(states)
    sways *= inputs.numeric | ~sways[:, inputs.numeric].any(axis=1, keepdims=True)
    sways /= sways.max(axis=1, keepdims=True)
    return ((sways >= _LEADING) * sways.sum(axis=0)).argmax(axis=1)


def _versions(
    test: np.ndarray, lead: int, pivot: np.ndarray, inputs: Inputs
) -> tuple[np.ndarray, np.ndarray]:
    """Short tests through about this point, in which `lead` has weight ±1; and their digits."""
    others = [i for i in np.flatnonzero(test[:-1]).tolist() if i != lead]
    weights, span = test[:-1] / abs(test[lead]), inputs.high[lead] - inputs.low[lead]
    versions = [
        (*short, bound, digits + more)
        for short, digits in _short_weights(weights, others)
        for bound, more in [(0.0, 0), *_written(short @ pivot, DIGITS, span)]
    ]
    return np.array(versions)[:, :-1], np.array(versions)[:, -1]


def _stakes(draft: Draft, condition: int, examples: Examples) -> np.ndarray:
    """What each example gains if this condition holds in it."""
    verdicts, rule = draft.holds(examples.states), draft.owners[condition]
    verdicts[condition] = True
    matches = np.array([verdicts[draft.owners == n].all(axis=0) for n in range(len(draft))])
    later, costs = rule + 1 + matches[rule + 1 :].argmax(axis=0), examples.costs_by_rule(draft)
    gains = costs[later, np.arange(len(later))] - costs[rule]
    return gains * (matches.argmax(axis=0) == rule)


def _short_law(law: np.ndarray, examples: Examples, digit_price: float) -> np.ndarray:
    """Each output in turn. Its constant makes up for its weights, amid the examples."""
    middle = examples.states.mean(axis=0)
    for output, row in enumerate(law):
        versions, span = [], abs(row[:-1]) @ examples.states.std(axis=0) or math.inf
        for short, digits in _short_weights(row[:-1], np.flatnonzero(row[:-1]).tolist()):
            level = row[-1] + (row[:-1] - short) @ middle
            for constant, more in [(0.0, 0), *_written(level, DIGITS - 1, span)]:
                version = law.copy()
                version[output] = *short, constant
                loss = examples.costs_of(version).sum() + digit_price * (digits + more)
                versions.append((loss, version))
        law = min(versions, key=lambda version: version[0])[1]
    return law


def rounded(
    draft: Draft, examples: Examples, usual: np.ndarray, inputs: Inputs, digit_price: float
) -> Draft:
    """Each condition and law in turn. A digit is kept only if it lowers the loss by `digit_price`.

    It is also arranged for reading, by what matters in the `usual` states: the leading input of
    each condition, and first in each rule the condition that most often says no.
    """
    leads = _leads(draft, usual, inputs)
    for condition, pivot in enumerate(pivots(draft, examples.states)):
        test, gains = draft.tests[condition], _stakes(draft, condition, examples)
        states, gains = examples.states[gains != 0], gains[gains != 0]
        versions, digits = _versions(test, leads[condition], pivot, inputs)
        nearest = abs(states @ test[:-1] - test[-1]).argsort()[:_NEAREST_STATES]
        for rows, count in ((nearest, _FINALISTS), (slice(None), 1)):
            taken = versions[:, :-1] @ states[rows].T > versions[:, -1:]
            ranked = np.argsort(digit_price * digits - (taken * gains[rows]).sum(1), kind="stable")
            printable = (n for n in ranked if _prints_in_full(versions[n], inputs))
            kept = list(itertools.islice(printable, count)) or ranked[:count]
            versions, digits = versions[kept], digits[kept]
        draft = draft.with_test(condition, versions[0])
    fired = draft.fired(examples.states)
    for rule, law in enumerate(draft.actions if examples.aim else ()):
        own = examples.subset(fired == rule) if rule in fired else examples
        draft = draft.with_action(rule, _short_law(law, own, digit_price))
    order = np.lexsort((draft.holds(usual).sum(axis=1), draft.owners))
    return dataclasses.replace(draft, tests=draft.tests[order])
