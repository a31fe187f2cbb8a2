"""The slices of a box that have no volume, but on which single-input tests can disagree.

`x <= 3` and `x < 3` part ways only at 3, and `x > 0` fails only on the face of a box that starts
at 0. Whole numbers and clipped readings land there all the time, so each such slice is swept too.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from extraction.models.inputs import Inputs
from extraction.proofs.layout import Decider

_NEAR = 1e-8  # of an input's range: thresholds that are this close may be swept as one


def with_box(inputs: Inputs, low: np.ndarray, high: np.ndarray) -> Inputs:
    return Inputs(low, high, **inputs.labels())


def _last_values_below(tests: np.ndarray, position: int) -> np.ndarray:
    """For each test of this input alone, the greatest number that falls on its lower side."""
    weights, bounds = tests[tests[:, position] != 0][:, [position, -1]].T
    with np.errstate(over="ignore"):
        points = bounds / weights
        # Any other threshold is a rounded quotient, which nobody meant to the last bit.
        meant = (abs(weights) == 1) | (points == points.astype(np.float32))
    return np.where(weights > 0, points, np.nextafter(points, -np.inf))[meant]


def tied_values(inputs: Inputs, deciders: Sequence[Decider]) -> dict[int, list[float]]:
    """For each input that has any, one value from each gap too narrow for a sweep to see."""
    single = [d.tests[np.count_nonzero(d.tests[:, :-1], axis=1) == 1] for d in deciders]
    tests = np.vstack([np.empty((0, len(inputs) + 1)), *(rows for rows in single if len(rows))])
    found = {}
    for i in np.flatnonzero(inputs.numeric & (inputs.low < inputs.high)).tolist():
        start, end = np.nextafter(inputs.low[i], -np.inf), inputs.high[i]
        edges = np.unique(np.clip([start, end, *_last_values_below(tests, i)], start, end))
        near = _NEAR * (end - start) + 1e-13 * max(abs(start), abs(end))
        if len(edges) > 2 and len(values := edges[1:][np.diff(edges) <= near]):
            found[i] = (values + 0.0).tolist()
    return found


def slices(inputs: Inputs, tied: dict[int, list[float]]) -> Iterator[Inputs]:
    """The box, then each way to pin some inputs to their tied values, the fewest pins first."""
    yield inputs
    for count in range(1, len(tied) + 1):
        for pinned in itertools.combinations(tied, count):
            for values in itertools.product(*(tied[i] for i in pinned)):
                low, high = inputs.low.copy(), inputs.high.copy()
                low[list(pinned)] = high[list(pinned)] = values
                yield with_box(inputs, low, high)
