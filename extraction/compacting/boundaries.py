"""Where a list's conditions matter among the states that it meets."""

import numpy as np

from extraction.rules.draft import Draft

_NEAREST = 0.15  # the share of states that count as being at a boundary
_BLUR = 0.3


def spreads(states: np.ndarray) -> np.ndarray:
    """Each input's standard deviation, or 1 if it is constant."""
    spread = states.std(axis=0)
    return np.where(spread > 0, spread, 1)


def pivots(draft: Draft, states: np.ndarray) -> np.ndarray:
    """For each condition, the point of its boundary among the states that it decides.

    A boundary that is tilted about this point goes on deciding most of them in the same way.
    """
    holds, first, spread = (
        draft.holds(states),
        draft.matches(states).argmax(axis=0),
        spreads(states),
    )
    points = np.empty((len(draft.tests), states.shape[1]))
    for condition, (test, rule) in enumerate(zip(draft.tests, draft.owners, strict=True)):
        others = (draft.owners == rule) & (np.arange(len(holds)) != condition)
        asked = (first >= rule) & holds[others].all(axis=0)
        pool, weights = states[asked] if asked.any() else states, test[:-1]
        gaps = abs(pool @ weights - test[-1])
        middle = pool[gaps <= np.quantile(gaps, _NEAREST)].mean(axis=0)
        normal = weights * spread**2
        points[condition] = middle + normal * (test[-1] - middle @ weights) / (normal @ weights)
    return points


def homes(draft: Draft, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each rule, the mean of the states that it decides, and their spread, blurred a little."""
    fired = draft.fired(states)
    own = [states[fired == rule] if rule in fired else states for rule in range(len(draft))]
    spread = np.hypot([each.std(axis=0) for each in own], _BLUR * spreads(states))
    return np.array([each.mean(axis=0) for each in own]), spread


def through(weights: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The test with these weights whose boundary holds the point."""
    return np.append(weights, weights @ point)
