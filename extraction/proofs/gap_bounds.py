"""How far apart two continuous actions can be in a cell, and the split that would tell more.

The first model's output is affine there, and the second's is affine give or take its errors. Each
clip or tanh is replaced by its chord, as a unit's bend is in `bounds`. Cutting where a chord is
furthest off makes a clip exact, and divides a tanh's error by about four.
"""

import numpy as np

from extraction.geometry.cutting import cut, span
from extraction.geometry.linking import called_kernel, merged_kernel
from extraction.geometry.store import ACROSS, NO_SLOT, ZERO, Cells
from extraction.models.compiling import inline_kernel
from extraction.proofs.bounds import pose
from extraction.proofs.layout import (
    AMBIGUOUS,
    ASK_PLANE,
    BOUND,
    FIRST_MODEL,
    LEVEL,
    OFFSET,
    REACHED,
    SLACK,
    STAGE,
    WIDER,
    Gauge,
    Scratch,
)

_LOW, _HIGH, _SQUASH = range(3)


@inline_kernel
def _bounded(ends: np.ndarray, value: float) -> float:
    """As `Decision.actions`."""
    if ends[_SQUASH]:
        return (ends[_LOW] + ends[_HIGH]) / 2 + (ends[_HIGH] - ends[_LOW]) / 2 * np.tanh(value)
    return min(max(value, ends[_LOW]), ends[_HIGH])


@inline_kernel
def _chord(ends: np.ndarray, least: float, most: float) -> tuple[float, float, float, float]:
    """A slope, an intercept and an error that hold the action, and where the error is greatest."""
    start, bends = _bounded(ends, least), (ends[_LOW], ends[_HIGH])
    slope = max(_bounded(ends, most) - start, 0.0) / max(most - least, 1e-300)
    if ends[_SQUASH]:
        parallel = np.arctanh(np.sqrt(max(1 - 2 * slope / (ends[_HIGH] - ends[_LOW]), 0.0)))
        bends = -parallel, parallel
    under, over, furthest = 0.0, 0.0, least
    for bend in bends:
        if least < bend < most:
            off = _bounded(ends, bend) - start - slope * (bend - least)
            furthest = bend if abs(off) > max(over, -under) else furthest
            under, over = min(under, off), max(over, off)
    return slope, start - slope * least + (under + over) / 2, (over - under) / 2, furthest


@inline_kernel
def _steepest(ends: np.ndarray, least: float, most: float) -> float:
    if not ends[_SQUASH]:
        return 1.0
    return (ends[_HIGH] - ends[_LOW]) / 2 / np.cosh(max(least, -most, 0.0)) ** 2


@inline_kernel
def _mix(a: float, first: np.ndarray, b: float, second: np.ndarray, plane: np.ndarray) -> None:
    for k in range(len(plane)):
        plane[k] = a * first[k] - b * second[k]


@merged_kernel
def _highest_corner(cells: Cells, slot: int, plane: np.ndarray, point: np.ndarray) -> None:
    span(cells, slot, plane)  # it leaves each vertex's value, or a tableau at the highest
    best = 0
    for vertex in range(cells.sizes[slot] if cells.by_vertices else 0):
        best = vertex if cells.values[vertex] > cells.values[best] else best
    for k in range(len(point)):
        point[k] = cells.rows[slot, best, k] if cells.by_vertices else cells.rows[slot, k, -1]


@inline_kernel
def _action_at(ends: np.ndarray, form: np.ndarray, point: np.ndarray) -> float:
    value = form[len(point)]
    for k in range(len(point)):
        value += form[k] * point[k]
    return _bounded(ends, value)


@merged_kernel
def _posed(form: np.ndarray, level: float, cells: Cells, slot: int, scratch: Scratch) -> bool:
    """Pose the cut at which the form has this level, unless it would leave the cell whole."""
    trial = scratch.trial
    _mix(1.0, form, 0.0, form, trial)
    trial[-2], trial[-1] = trial[-2] - level, trial[-1] + abs(level)
    if cut(cells, slot, NO_SLOT, NO_SLOT, trial) != ACROSS:
        return False
    _mix(1.0, trial, 0.0, trial, scratch.plane)
    pose(scratch.answers, ZERO + AMBIGUOUS, ZERO, ZERO + AMBIGUOUS, ZERO)  # nothing to record
    return True


@called_kernel
def ask_gap(
    errors: int, question: int, cells: Cells, slot: int, record: np.ndarray, scratch: Scratch,
    gauge: Gauge,
) -> int:  # fmt: skip
    """0 once this model is done with the cell, WIDER for a corner past the level, or a split."""
    first, second, trial = gauge.first, scratch.forms[0], scratch.trial
    if record[STAGE] == FIRST_MODEL:
        _mix(1.0, second, 0.0, second, first)
        return question if errors else 0
    mine, theirs, figures, error = gauge.ends[0], gauge.ends[1], gauge.figures, 0.0
    for k in range(len(first), len(first) + errors):
        error += abs(second[k])
    low, high = span(cells, slot, first)
    least, most = span(cells, slot, second[: len(first)])
    least, most = least - error, most + error
    # Three bounds: by the ends of the two ranges, by the gap before the bounds, and by the chords.
    bound = max(
        _bounded(mine, high) - _bounded(theirs, least), _bounded(theirs, most) - _bounded(mine, low)
    )
    _mix(1.0, first, 1.0, second, trial)
    down, up = span(cells, slot, trial)
    steepest = _steepest(mine, min(low, least), max(high, most))
    bound = min(bound, steepest * (max(up, -down) + error) + figures[OFFSET])
    my_slope, my_intercept, my_error, my_bend = _chord(mine, low, high)
    slope, intercept, their_error, bend = _chord(theirs, least, most)
    _mix(my_slope, first, slope, second, trial)
    trial[-2] += my_intercept - intercept
    down, up = span(cells, slot, trial)
    their_error += slope * error
    bound = min(bound, max(up, -down) + my_error + their_error)
    if bound > figures[LEVEL] + figures[SLACK]:
        if not errors:
            _mix(1.0 if up > -down else -1.0, trial, 0.0, trial, trial)
            _highest_corner(cells, slot, trial, gauge.corner)
            gap = _action_at(mine, first, gauge.corner) - _action_at(theirs, second, gauge.corner)
            figures[REACHED] = abs(gap)
            if abs(gap) > figures[LEVEL] + figures[SLACK] / 2:
                return WIDER
        fine = figures[SLACK] / 8
        if my_error > max(their_error, fine) and _posed(first, my_bend, cells, slot, scratch):
            return ASK_PLANE
        if errors:
            return question
        if their_error > fine and _posed(second, bend, cells, slot, scratch):
            return ASK_PLANE
        if my_error > fine and _posed(first, my_bend, cells, slot, scratch):
            return ASK_PLANE
    figures[BOUND] = max(figures[BOUND], bound)
    return 0
