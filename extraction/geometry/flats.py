"""Regions that may have no volume: whether they hold a state, and float64 states that lie in them.

A region is what is below some planes (see `cutting`), or on those of them that are not `strict`.
"""

from collections.abc import Mapping

import numpy as np

from extraction.geometry.contacts import EMPTY, Workspace, survey
from extraction.models.inputs import Inputs

TOLERANCE = 1e-9  # of each input's range: thresholds that are closer may count as one
DEPENDENT = 1e-9  # planes at a smaller angle are parallel
_ROUNDING = 1e-13  # of each input's size, which matters in a narrow box far from zero
_TRIES = 96


def tolerance_of(inputs: Inputs) -> float:
    free = inputs.numeric & (inputs.low < inputs.high)
    reach = 2 * sizes_of(inputs)[free] / (inputs.high - inputs.low)[free]
    return max(TOLERANCE, _ROUNDING * float(reach.sum()))


def sizes_of(inputs: Inputs) -> np.ndarray:
    """Each input's largest magnitude."""
    return np.maximum(abs(inputs.low), abs(inputs.high))


def flipped(planes: np.ndarray, which: np.ndarray | bool = True) -> np.ndarray:
    """The planes, with `which` of them turned over."""
    turned = np.where(np.asarray(which)[..., None], -planes, planes)
    turned[..., -1] = planes[..., -1]
    return turned


def walls(inputs: Inputs) -> np.ndarray:
    """The box as planes: the upper bounds, then the lower."""
    unit, sizes = np.eye(len(inputs)), sizes_of(inputs)
    return np.column_stack([[*unit, *-unit], [*-inputs.high, *inputs.low], [*sizes, *sizes]])


def heights(planes: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Each state's value on each plane, summed in the order that rules sum it."""
    count = states.shape[-1]
    return (states[..., None, :] * planes[:, :count]).cumsum(axis=-1)[..., -1] + planes[:, count]


def are_met(planes: np.ndarray, strict: np.ndarray, states: np.ndarray) -> np.ndarray:
    values = heights(planes, states)
    return np.where(strict, values < 0, values <= 0)


def _survey(
    space: Workspace, planes: np.ndarray, strict: np.ndarray, probes: np.ndarray
) -> np.ndarray | None:
    under, tests = np.empty(len(probes), bool), np.ascontiguousarray(flipped(planes, strict))
    slot = space.run(survey, tests, strict.astype(np.int64), np.ascontiguousarray(probes), under)
    return None if slot == EMPTY else under


def holds_a_state(space: Workspace, planes: np.ndarray, strict: np.ndarray) -> bool:
    return _survey(space, planes, strict, planes[:0]) is not None


def equalities(space: Workspace, planes: np.ndarray, strict: np.ndarray) -> np.ndarray | None:
    """Which of the planes, then of the box's `walls`, all the region is on. None if it is empty."""
    if not holds_a_state(space, planes, strict):
        return None
    return _survey(space, planes, strict, flipped(np.vstack([planes, walls(space.inputs)])))


def states_on(
    planes: np.ndarray,
    point: np.ndarray,
    inputs: Inputs,
    room: float,
    thresholds: Mapping[int, np.ndarray] | None = None,
) -> np.ndarray:
    """States near `point` that may lie on all the planes to the last bit, the plainest first.

    Some inputs are solved for, and the others move by up to `room` of their range. Only a model
    can say which of the states are right, since it rounds in its own way.
    """
    from scipy.linalg import qr  # slow to import

    widths, grains = inputs.high - inputs.low, np.spacing(sizes_of(inputs))
    normals, rng = planes[:, : len(point)] * widths, np.random.default_rng(0)
    norms = np.linalg.norm(normals, axis=1, keepdims=True)
    triangle, order = qr(normals / norms, mode="r", pivoting=True)
    solved, used = order[: (abs(triangle.diagonal()) > DEPENDENT).sum()], normals.any(axis=0)
    # Sums of short binary fractions are exact. The first few states keep the point's own digits.
    states, steps = np.tile(point, (_TRIES, 1)), _power_of_two(room * widths / 4 + grains)[used]
    shifts = rng.integers(-2, 3, (_TRIES - 4, len(steps))) * (np.arange(4, _TRIES) >= 8)[:, None]
    states[4:, used] = (np.round(point[used] / steps) + shifts) * steps
    inverse = np.linalg.pinv(normals[:, solved] / norms).T * widths[solved] / norms
    for _ in range(2):
        states[:, solved] -= heights(planes, states) @ inverse
    for i in solved.tolist():
        noise = 1e-12 * widths[i] + 16 * grains[i]
        forms = _roundings(states[:, i], noise, (thresholds or {}).get(i), rng)
        chosen = np.append(np.arange(8) % 4, rng.integers(len(forms), size=_TRIES - 8))
        states[:, i] = np.choose(chosen, forms)
    return np.where(widths > 0, np.clip(states, inputs.low, inputs.high), point) + 0.0


def _power_of_two(values: np.ndarray | float) -> np.ndarray:
    return np.ldexp(0.5, np.frexp(values)[1])


def _roundings(
    values: np.ndarray, noise: float, thresholds: np.ndarray | None, rng: np.random.Generator
) -> list[np.ndarray]:
    """What numbers that are off by up to `noise` may truly be."""
    decimal = np.round(values, min(-int(np.ceil(np.log10(noise))), 300))
    binary, known = np.round(values / _power_of_two(noise)) * _power_of_two(noise), decimal
    if thresholds is not None:
        nearest = thresholds[abs(thresholds - values[0]).argmin()]
        known = np.where(abs(values - nearest) <= 100 * noise, nearest, decimal)
    near = values + np.spacing(values) * rng.integers(-3, 4, (2, len(values)))
    return [known, decimal, values, binary, *near]
