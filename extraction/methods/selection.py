"""Choosing a short, faithful list from candidate rules on bins.

The candidate that is most precise on the undecided cases goes next. Then rules on neighbouring
bins are joined, and those that gain too little are dropped, until the list stops shrinking.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from extraction.methods.ordering import Binned, Cases

_LEAST_GAIN, _OF_CASES = 3, 10_000
_CHUNK = 255  # so that a byte can count the cases


class _CaseSets:
    """Sets of cases as the bits of an integer, since a list is tried thousands of times."""

    def __init__(self, cases: Cases) -> None:
        self.cases, self.all = cases, (1 << len(cases.codes)) - 1
        actions = range(len(cases.request.network.actions))
        self.taking = [self._of(cases.actions == action) for action in actions]
        self._below = [
            [self._of(codes < code) for code in range(last + 2)]
            for codes, (_, last) in zip(cases.codes.T, cases.bins.everything, strict=True)
        ]

    @staticmethod
    def _of(members: np.ndarray) -> int:
        return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")

    def inside(self, span: np.ndarray) -> int:
        inside = self.all
        for below, (first, last) in zip(self._below, span.tolist(), strict=True):
            inside &= below[last + 1] ^ below[first]
        return inside

    def decided(self, rules: Sequence[Binned]) -> list[int]:
        """The cases that each rule decides, and lastly those left to the default."""
        undecided, decided = self.all, []
        for span, _ in rules:
            decided.append(self.inside(span) & undecided)
            undecided ^= decided[-1]
        return [*decided, undecided]


class _Tally:
    """For each candidate, the undecided cases that it admits, gets right, and takes from the
    default wrongly.
    """

    def __init__(self, cases: Cases, candidates: Sequence[Binned]) -> None:
        spans, self._actions = map(np.array, zip(*candidates, strict=True))
        self._cases, self._admitting = cases, []  # by attribute and bin, a bit for each candidate
        for first, last, top in zip(*spans.T, cases.bins.everything[:, 1], strict=True):
            codes = np.arange(top + 1)[:, None]
            self._admitting.append(np.packbits((first <= codes) & (codes <= last), axis=1))
        self.admitted, self.right, self.spoilt = np.zeros((3, len(spans)), int)
        self.add(np.arange(len(cases.codes)), 1)

    def _count(self, rows: np.ndarray) -> np.ndarray:
        counts = np.zeros(len(self._actions), int)
        for start in range(0, len(rows), _CHUNK):
            columns = zip(
                self._admitting, self._cases.codes[rows[start : start + _CHUNK]].T, strict=True
            )
            bits = functools.reduce(np.bitwise_and, (table[codes] for table, codes in columns))
            counts += np.unpackbits(bits, axis=1, count=len(counts)).sum(axis=0, dtype=np.uint8)
        return counts

    def add(self, rows: np.ndarray, sign: int) -> None:
        taken = self._cases.actions[rows]
        for action in set(taken.tolist()):
            counts, own = sign * self._count(rows[taken == action]), self._actions == action
            self.admitted += counts
            self.right += counts * own
            if action == self._cases.default:
                self.spoilt += counts * ~own


def _most_precise_first(cases: Cases, candidates: Sequence[Binned], least: int) -> list[Binned]:
    """A candidate with the default's action gains nothing, but it can shield cases from a later
    rule. So it needs only to be right in `least` cases, and `_pruned` judges it.
    """
    tally, undecided, chosen = _Tally(cases, candidates), np.ones(len(cases.codes), bool), []
    while (useful := tally.right - tally.spoilt >= least).any():
        precision = (tally.right + 1) / (tally.admitted + 2)  # Laplace's estimate
        chosen.append(candidates[(useful * precision).argmax()])
        taken = np.flatnonzero(undecided & cases.bins.inside(cases.codes, chosen[-1][0]))
        undecided[taken] = False
        tally.add(taken, -1)
    return chosen


def _joined(sets: _CaseSets, rules: list[Binned]) -> list[Binned]:
    """Each rule takes in later neighbours with its action, where the list loses no fidelity."""
    bins, (spans, actions) = sets.cases.bins, map(np.array, zip(*rules, strict=True))
    deciding = zip(sets.decided(rules), [*actions, sets.cases.default], strict=True)
    right = sum(decided & sets.taking[action] for decided, action in deciding)
    undecided, later, joined = sets.all, np.ones(len(rules), bool), []
    for place, (span, action) in enumerate(rules):
        if not later[place]:
            continue
        later[place] = False
        untried = later & (actions == action)
        while (near := untried & bins.touching(spans, span)).any():
            untried &= ~near
            for other in np.flatnonzero(near):
                both = bins.hull(span, spans[other])
                taken = sets.inside(both) & undecided
                hits = taken & sets.taking[action]
                if hits.bit_count() >= (taken & right).bit_count() and bins.constrained(both).any():
                    span, later[other], right = both, False, (right & ~taken) | hits
        joined.append((span, action))
        undecided &= ~sets.inside(span)
    return joined


def _pruned(sets: _CaseSets, rules: list[Binned], least: int) -> list[Binned]:
    """Without the rules that gain fewer than `least` cases over the rest of the list."""
    kept, right_without = [], sets.taking[sets.cases.default]
    for (span, action), decided in reversed(list(zip(rules, sets.decided(rules), strict=False))):
        right = sets.taking[action]
        if (decided & right).bit_count() - (decided & right_without).bit_count() >= least:
            kept.append((span, action))
            inside = sets.inside(span)
            right_without = (right_without & ~inside) | (right & inside)
    return kept[::-1]


def precise_list(cases: Cases, candidates: Sequence[Binned]) -> list[Binned]:
    least = math.ceil(_LEAST_GAIN * len(cases.codes) / _OF_CASES)
    rules = _most_precise_first(cases, candidates, least) if candidates else []
    sets, before = _CaseSets(cases), math.inf
    while 0 < len(rules) < before:
        before, rules = len(rules), _pruned(sets, _joined(sets, rules), least)
    return rules
