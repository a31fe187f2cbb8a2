"""Saying where some states lie: a range on each of the few inputs that set them apart."""

import math
from typing import NamedTuple

import numpy as np

from extraction.models.inputs import Inputs

_MOST_INPUTS = 3
_LEAST_MEMBERS = 5  # any few states have a range to themselves
_LEAST_GAIN = 0.05  # of the score, for one more input to be named
_LEAST_RECALL = 2 / 3
_RECALL_WEIGHT = 4  # β² of the F-score: a range should hold most members
_MOST_SEARCHED = 50_000
_QUANTILES = np.linspace(0, 1, 41)


class Range(NamedTuple):
    """`low <= x[input] <= high`. An open end is None, and a category is at 0 or 1."""

    input: int
    low: float | None
    high: float | None

    def holds(self, states: np.ndarray) -> np.ndarray:
        values = states[:, self.input]
        low = -np.inf if self.low is None else self.low
        return (low <= values) & (values <= (np.inf if self.high is None else self.high))


def within(ranges: tuple[Range, ...], states: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([np.ones(len(states), bool), *(x.holds(states) for x in ranges)])


def _round_ends(members: np.ndarray) -> np.ndarray:
    """Numbers among and around the members' values, with no more digits than their spread needs."""
    marks = np.quantile(members, _QUANTILES)
    spread = marks[-5] - marks[4] or abs(marks).max() or 1
    places = -math.floor(math.log10(spread / 4))
    steps = marks * 10.0**places
    return np.unique([round(x / 10.0**places, places) for x in np.r_[steps // 1, -(-steps // 1)]])


def _best_range(
    values: np.ndarray, members: np.ndarray, total: int, numeric: bool
) -> tuple[float, float | None, float | None]:
    """The score and the ends of the best range of one input. Of equals, the widest."""
    ends = _round_ends(values[members]) if numeric else np.array([0.0, 1.0])
    lows, highs = np.r_[-np.inf, ends], np.r_[np.inf, ends[::-1]]

    def counts(some: np.ndarray) -> np.ndarray:
        """How many lie in each range, by its low end and its high one."""
        some = np.sort(some)
        return np.asarray(some.searchsorted(highs, "right") - some.searchsorted(lows[:, None]))

    held, found = counts(values), counts(values[members])
    scores = found * (found >= _LEAST_RECALL * total) / (_RECALL_WEIGHT * total + held.clip(0))
    closed = np.isfinite(lows)[:, None].astype(int) + np.isfinite(highs)
    i, j = np.unravel_index((scores * (1 - _LEAST_GAIN / 2) ** closed).argmax(), scores.shape)
    return scores[i, j], float(lows[i]) if i else None, float(highs[j]) if j else None


def describe(states: np.ndarray, members: np.ndarray, inputs: Inputs) -> tuple[Range, ...]:
    """Ranges that hold most `members` and few other states, chosen greedily. There may be none."""
    if len(states) > _MOST_SEARCHED:
        rows = np.linspace(0, len(states) - 1, _MOST_SEARCHED).astype(int)
        states, members = states[rows], members[rows]
    total, ranges = int(members.sum()), list[Range]()
    score = total / (_RECALL_WEIGHT * total + len(states))
    while total >= _LEAST_MEMBERS and len(ranges) < min(_MOST_INPUTS, len(inputs)):
        found = {
            i: _best_range(states[:, i], members, total, inputs.numeric[i])
            for i in range(len(inputs))
            if all(each.input != i for each in ranges)
        }
        best = max(found, key=lambda i: found[i][0])
        if found[best][0] <= score * (1 + _LEAST_GAIN):
            break
        score = found[best][0]
        ranges.append(Range(best, *found[best][1:]))
        kept = ranges[-1].holds(states)
        states, members = states[kept], members[kept]
    return tuple(ranges)
