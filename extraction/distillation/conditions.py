"""The sparse linear condition that takes in the most gain.

It starts from single inputs and tilts toward one more at a time, as long as that pays.
"""

import numpy as np

MOST_TERMS = 3
_BINS = 256
_TILTS = np.tan(np.radians([-80, -68, -56, -45, -34, -22, -12, -5, 5, 12, 22, 34, 45, 56, 68, 80]))
_STARTS, _PARTNERS = 2, 8  # how many inputs are tried first, and as further terms


def _best_cuts(
    states: np.ndarray, gains: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each direction, the best gain on either side of a cut, and the test for it."""
    values = directions @ states.T
    middle, spread = values.mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True) + 1e-30
    # Bins are even in z / (1 + |z|): fine where the states are dense, and open at both ends.
    scores = (values - middle) / spread
    bins = ((scores / (1 + abs(scores)) + 1) * (_BINS / 2)).astype(np.intp).clip(0, _BINS - 1)
    below = np.array([np.bincount(row, gains, _BINS) for row in bins]).cumsum(axis=1)[:, :-1]
    sides = np.hstack([gains.sum() - below, below])
    best = sides.argmax(axis=1)
    edges = (best % (_BINS - 1) + 1) / (_BINS / 2) - 1
    bounds = middle[:, 0] + spread[:, 0] * edges / (1 - abs(edges))
    signs = np.where(best < _BINS - 1, 1.0, -1.0)
    return sides.max(axis=1), np.column_stack([directions, bounds]) * signs[:, None]


def best_condition(states: np.ndarray, gains: np.ndarray, price: float) -> tuple[float, np.ndarray]:
    """The test whose states have the greatest sum of `gains`, less `price` a term; and that sum."""
    states, gains = states[gains != 0], gains[gains != 0]
    count = states.shape[1]
    if not len(states):
        return -np.inf, np.zeros(count + 1)
    spread = states.std(axis=0)
    axes = np.diag(1 / np.where(spread > 0, spread, 1))
    alone, tests = _best_cuts(states, gains, axes)
    ranked = np.argsort(-alone, kind="stable")
    found = []
    for first in ranked[:_STARTS]:
        gain, test = alone[first] - price, tests[first]
        for terms in range(2, min(MOST_TERMS, count) + 1):
            weights = test[:-1] / max((states @ test[:-1]).std(), 1e-30)
            partners = [i for i in ranked if not weights[i]][:_PARTNERS]
            tilted = weights + (axes[partners, None] * _TILTS[:, None]).reshape(-1, count)
            sums, longer = _best_cuts(states, gains, tilted)
            if sums.max() - terms * price <= gain:
                break
            gain, test = sums.max() - terms * price, longer[sums.argmax()]
        found.append((float(gain), test))
    return max(found, key=lambda each: each[0])
