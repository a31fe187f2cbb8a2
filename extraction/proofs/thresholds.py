"""The values at which tests of one input change, and what a sweep alone would miss around them.

A sweep takes thresholds within its tolerance for one. Yet `x > 0` and `x > 0.0001` differ on real
states, however wide the box, so such gaps are swept too, as slices. And it knows nothing of how
float64 rounds on a tie, so the models themselves are tried on the states that users tend to meet.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from extraction.models.circuit import BREAKPOINTS, FIRST, STOP, UPPER
from extraction.models.inputs import Inputs
from extraction.proofs.layout import Decider

Thresholds = dict[int, np.ndarray]  # for each free input: its bounds and those between, in order
_NEAR = 1e-8  # of an input's range: thresholds that are this close may be swept as one
_LIKELY_TIES, _NUMBERS_IN_THEM = 2_000, 200_000


def with_box(inputs: Inputs, low: np.ndarray, high: np.ndarray) -> Inputs:
    return Inputs(low, high, **inputs.labels())


def _tests(decider: Decider) -> Iterator[np.ndarray]:
    """Its tests. A network's are the bends of its first layer."""
    weights, biases, layers, pieces = decider.circuit
    if len(decider.tests):
        yield decider.tests
    for first, stop, bends in layers[:1, [FIRST, STOP, BREAKPOINTS]].tolist():
        rows = weights[: first * (stop - first)].reshape(first, -1).T
        for bend in pieces[0, :bends, UPPER]:
            yield np.column_stack([rows, bend - biases[first:stop]])


def thresholds_of(inputs: Inputs, deciders: Sequence[Decider]) -> Thresholds:
    every = [tests for decider in deciders for tests in _tests(decider)]
    single = [tests[np.count_nonzero(tests[:, :-1], axis=1) == 1] for tests in every]
    tests, found = np.vstack([np.empty((0, len(inputs) + 1)), *single]), {}
    for i in np.flatnonzero(inputs.numeric & (inputs.low < inputs.high)).tolist():
        ends = inputs.low[i], inputs.high[i]
        weights, bounds = tests[tests[:, i] != 0][:, [i, -1]].T
        near = abs(bounds) / (2 * max(map(abs, ends))) <= abs(weights)
        points = bounds[near] / weights[near]
        # Any other threshold is a rounded quotient, which nobody meant to the last bit.
        meant = (abs(weights[near]) == 1) | (points == points.astype(np.float32))
        found[i] = np.unique(np.clip([*ends, *points[meant]], *ends)) + 0.0
    return found


def crowded_values(thresholds: Thresholds) -> dict[int, list[float]]:
    """For each input that has any: the ends of each gap too narrow for a sweep, and one within."""
    found = {}
    for i, edges in thresholds.items():
        near = _NEAR * (edges[-1] - edges[0]) + 1e-13 * abs(edges).max()
        if len(edges) > 2 and len(gaps := np.flatnonzero(np.diff(edges) <= near)):
            starts, ends = edges[gaps], edges[gaps + 1]
            found[i] = np.unique([starts, (starts + ends) / 2, ends]).tolist()
    return found


def slices(inputs: Inputs, crowded: dict[int, list[float]]) -> Iterator[Inputs]:
    """The box, then each way to pin some inputs to their crowded values, the fewest pins first."""
    yield inputs
    for count in range(1, len(crowded) + 1):
        for pinned in itertools.combinations(crowded, count):
            for values in itertools.product(*(crowded[i] for i in pinned)):
                low, high = inputs.low.copy(), inputs.high.copy()
                low[list(pinned)] = high[list(pinned)] = values
                yield with_box(inputs, low, high)


def round_numbers(low: float, high: float) -> np.ndarray:
    """Up to 20 multiples of a power of ten, and their halves, in order.

    Each is there as typed and as multiplied: 1.5e-9, 15 * 1e-10 and 1.5 * 1e-9 may all differ.
    """
    reach = (high - low) * 1.001
    digits = min(-math.floor(math.log10(reach / 2)), 0 if reach >= 1 else 300)
    step, coarser = float(f"1e{-digits}"), float(f"1e{1 - digits}")
    halves = (np.ceil(2 * low / step - 1e-6) + np.arange(41)) / 2
    halves = halves[halves <= high / step + 1e-6]
    values = [
        halves * step,
        np.round(halves * step, digits + 1),
        halves[halves % 5 == 0] / 10 * coarser,
    ]
    return np.unique(np.concatenate(values).clip(low, high))


def likely_ties(inputs: Inputs, thresholds: Thresholds, rng: np.random.Generator) -> np.ndarray:
    """States with each input at a bound, a threshold or a round number: all, or a sample."""
    count = min(_LIKELY_TIES, _NUMBERS_IN_THEM // len(inputs) + 1)
    choices = [(list(group), np.eye(len(group))) for group in inputs.categories]
    for i, edges in thresholds.items():
        choices.append(([i], np.union1d(edges, round_numbers(edges[0], edges[-1]))[:, None]))
    total = math.prod(len(values) for _, values in choices)
    states, left = np.tile(inputs.low, (min(total, count), 1)), np.arange(min(total, count))
    for positions, values in choices:
        left, chosen = np.divmod(left, len(values))
        states[:, positions] = values[chosen] if total <= count else rng.choice(values, count)
    return states + 0.0
