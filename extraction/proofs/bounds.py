"""What a network's scores can be in a cell, and which actions that leaves.

A unit that stays on one piece of its activation is affine. Any other is replaced by its chord,
give or take a new error, as in the zonotopes of Singh et al., "Fast and Effective Robustness
Certification". The affine part is bounded over the cell itself, so with no errors all is exact.
"""

import numpy as np

from extraction.geometry.cutting import ROUNDING, measure
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_SLOT, ZERO, Cells
from extraction.geometry.vertices import range_over
from extraction.models.circuit import (
    BREAKPOINTS,
    FIRST,
    INTERCEPT,
    SLOPE,
    SOURCE,
    STOP,
    UPPER,
    WEIGHTS_AT,
    Circuit,
)
from extraction.models.compiling import inline_kernel
from extraction.proofs.layout import (
    AMBIGUOUS,
    ASK_CATEGORY,
    ASK_PLANE,
    CATEGORIES,
    OFF,
    ON,
    OPEN,
    Cube,
    Scratch,
    Stack,
)
from extraction.proofs.linking import cut, has_tie, merged_kernel, span


@inline_kernel
def pose(answers: np.ndarray, below: int, if_below: int, above: int, if_above: int) -> None:
    """Say which column of the record each side of a split sets, and to what."""
    answers[BELOW, 0], answers[BELOW, 1] = below, if_below
    answers[ABOVE, 0], answers[ABOVE, 1] = above, if_above


@merged_kernel
def _side(cells: Cells, slot: int, hull: np.ndarray, plane: np.ndarray, error: float) -> int:
    """Where the cell lies, from a plane that may be off by `error`. ACROSS if that is unsure."""
    least, most = range_over(hull, plane)
    margin = error + measure(cells, plane)[1]
    if least <= margin and most >= -margin:
        if error == 0.0:
            return cut(cells, slot, NO_SLOT, NO_SLOT, plane)
        least, most = span(cells, slot, plane)
    return ABOVE if least > margin else BELOW if most < -margin else ACROSS


@inline_kernel
def _start_forms(cube: Cube, record: np.ndarray, forms: np.ndarray, answers: np.ndarray) -> int:
    """Write the inputs' forms. An open category is a half, give or take a half, and is posed."""
    axes, errors = len(cube.free), ZERO
    for i in range(len(cube.middle)):
        errors += record[CATEGORIES + i] == OPEN
    column = axes + 2
    for i in range(len(cube.middle)):
        for k in range(axes + 2 + errors):
            forms[i, k] = 0.0
        forms[i, axes] = cube.middle[i] + (record[CATEGORIES + i] == ON)
        if record[CATEGORIES + i] == OPEN:
            forms[i, axes], forms[i, column], column = 0.5, 0.5, column + 1
            pose(answers, CATEGORIES + i, ZERO + OFF, CATEGORIES + i, ZERO + ON)
    for k in range(axes):
        forms[cube.free[k], k] = cube.half[cube.free[k]]
    return errors


@inline_kernel
def _sum_layer(
    circuit: Circuit, layer: int, forms: np.ndarray, targets: np.ndarray, box: np.ndarray, used: int
) -> None:
    """Write the layer's sums to `targets`, in the first `used` columns."""
    shape, axes = circuit.layers[layer], box.shape[1]
    width = shape[STOP] - shape[FIRST]
    for row in range(width):
        for k in range(used):
            targets[row, k] = 0.0
        targets[row, axes] = circuit.biases[shape[FIRST] + row]
        targets[row, axes + 1] = abs(targets[row, axes])
    for unit in range(shape[SOURCE], shape[FIRST]):
        source, size, loose = forms[unit], abs(forms[unit, axes]), False
        for k in range(axes):
            size += abs(source[k]) * box[1, k]
        for k in range(axes + 2, used):
            loose |= source[k] != 0.0
        source[axes + 1] = 0.0
        weights = circuit.weights[np.uint64(shape[WEIGHTS_AT] + (unit - shape[SOURCE]) * width) :]
        for row in range(width if loose or size else 0):
            target, weight = targets[row], weights[row]
            for k in range(used if loose else axes + 1):
                target[k] += weight * source[k]
            target[axes + 1] += abs(weight) * size


@inline_kernel
def _aim(form: np.ndarray, level: float, plane: np.ndarray) -> None:
    for k in range(len(plane)):
        plane[k] = form[k]
    plane[-2] -= level
    plane[-1] += abs(level)


@inline_kernel
def _chord(pieces: np.ndarray, low: int, high: int, least: float, most: float) -> tuple:
    """A slope, an intercept and an error that hold the activation from `least` to `most`."""
    start = pieces[low, SLOPE] * least + pieces[low, INTERCEPT]
    slope = (pieces[high, SLOPE] * most + pieces[high, INTERCEPT] - start) / (most - least)
    under = over = start - slope * least
    for piece in range(low, high):
        bend = (pieces[piece, SLOPE] - slope) * pieces[piece, UPPER] + pieces[piece, INTERCEPT]
        under, over = min(under, bend), max(over, bend)
    return slope, (under + over) / 2, (over - under) / 2


@inline_kernel
def _influence(circuit: Circuit, layer: int, row: int) -> float:
    """The size of the weights that leave a unit."""
    after, total = circuit.layers[layer + 1], 0.0
    width = after[STOP] - after[FIRST]
    for target in range(width):
        total += abs(circuit.weights[after[WEIGHTS_AT] + row * width + target])
    return total


@merged_kernel
def bound_scores(
    circuit: Circuit, cube: Cube, cells: Cells, slot: int, record: np.ndarray, scratch: Scratch
) -> tuple[int, int]:
    """Write the scores' forms, and pose the split that would tighten them most.

    Returns the number of errors, or -1 if there are too many to hold, and the kind of split.
    """
    actions = circuit.layers[-1, STOP] - circuit.layers[-1, FIRST]
    forms, trial, axes = scratch.forms[actions:], scratch.trial, len(cube.free)
    known = record[CATEGORIES + len(cube.middle) + 2 * actions :]
    errors, at = _start_forms(cube, record, forms, scratch.answers), len(record) - len(known)
    question, greatest = ASK_CATEGORY if errors else ASK_PLANE, -1.0
    for layer in range(len(circuit.layers)):
        shape, pieces, used = circuit.layers[layer], circuit.pieces[layer], axes + 2 + errors
        last = layer + 1 == len(circuit.layers)
        targets = scratch.forms if last else forms[shape[FIRST] :]
        _sum_layer(circuit, layer, forms, targets, cells.box, used)
        for unit in range(shape[FIRST], shape[FIRST] if last else shape[STOP]):
            form, error = forms[unit], 0.0
            low, high = ZERO + known[2 * unit], min(known[2 * unit + 1], shape[BREAKPOINTS])
            for k in range(axes + 2, used):
                error += abs(form[k])
            while low < high:
                _aim(form, pieces[low, UPPER], trial)
                side = _side(cells, slot, scratch.hull, trial, error)
                if side == ACROSS:
                    break
                low, high = (low + 1, high) if side == ABOVE else (low, low)
            known[2 * unit], known[2 * unit + 1] = low, high
            slope, intercept = pieces[low, SLOPE], pieces[low, INTERCEPT]
            for k in range(used, axes + 2 + errors):
                form[k] = 0.0
            if low < high:
                least, most = span(cells, slot, trial)
                bend, top = pieces[low, UPPER], low + 1
                least, most = bend + min(least - error, 0.0), bend + max(most + error, 1e-300)
                while top < high and most > pieces[top, UPPER]:
                    top += 1
                slope, intercept, gap = _chord(pieces, low, top, least, most)
                gain = gap * _influence(circuit, layer, unit - shape[FIRST])
                if used == axes + 2 and not gain <= greatest:  # only an exact unit can be cut by
                    greatest = gain
                    _aim(form, bend, scratch.plane)
                    pose(scratch.answers, at + 2 * unit + 1, low, at + 2 * unit, low + 1)
                if axes + 2 + errors == len(form):
                    return -1, question
                for other in range(shape[FIRST], unit):
                    forms[other, axes + 2 + errors] = 0.0
                form[axes + 2 + errors], errors = gap, errors + 1
            for k in range(used):
                form[k] *= slope
            form[axes] += intercept
    return errors, question


@inline_kernel
def aim_at_lead(
    forms: np.ndarray, ahead: int, behind: int, errors: int, plane: np.ndarray
) -> float:
    """Make `plane` one score less another. Returns the most by which it may be off."""
    error = 0.0
    for k in range(len(plane)):
        plane[k] = forms[ahead, k] - forms[behind, k]
    plane[-1] = forms[ahead, len(plane) - 1] + forms[behind, len(plane) - 1]
    for k in range(len(plane), len(plane) + errors):
        error += abs(forms[ahead, k] - forms[behind, k])
    return error


@merged_kernel
def strike_losers(
    cells: Cells, slots: np.ndarray, stack: Stack, record: np.ndarray, at: int, actions: int,
    errors: int, scratch: Scratch,
) -> None:  # fmt: skip
    """Set `record[at + 2 * action]` where another beats it in the whole cell. One is always left.

    Where the two are within rounding throughout, yet not equal, the winner's next entry is
    AMBIGUOUS.
    """
    lead, beaten = scratch.trial, record[at:]
    for later in range(actions):
        for earlier in range(later):
            if beaten[2 * earlier] or beaten[2 * later]:
                continue
            error = aim_at_lead(scratch.forms, later, earlier, errors, lead)
            side = _side(cells, slots[0], scratch.hull, lead, error)
            if side == ACROSS:
                continue
            least, most = range_over(scratch.hull, lead)
            was_cut = side == ABOVE and error == 0.0 and least <= measure(cells, lead)[1]
            if was_cut and has_tie(cells, slots[0], slots[1], lead, stack, record):
                continue
            winner, loser = (later, earlier) if side == ABOVE else (earlier, later)
            beaten[2 * loser] = 1
            if 0 < max(-least, most) <= ROUNDING * lead[-1]:
                beaten[2 * winner + 1] = AMBIGUOUS
