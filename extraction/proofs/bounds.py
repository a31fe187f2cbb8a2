"""What a network's scores can be in a cell, and which actions that leaves.

A unit that stays on one piece of its activation is affine. Any other is replaced by its chord,
give or take a new error, as in the zonotopes of Singh et al., "Fast and Effective Robustness
Certification". The affine part is bounded over the cell itself, so with no errors all is exact.

A cell inherits the units that its ancestors settled, as in `geometry.settling`. So only those that
still cut it, in its *front* layer, and the layers after that are worked out for each cell.
"""

import numpy as np

from extraction.geometry.cutting import ROUNDING, cut, measure, span
from extraction.geometry.linking import merged_kernel
from extraction.geometry.settling import (
    Units,
    aim,
    enter,
    feed,
    settle,
    start_sums,
    weights_at,
    width_of,
)
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_SLOT, ZERO, Cells
from extraction.geometry.vertices import range_over
from extraction.models.circuit import BREAKPOINTS, FIRST, INTERCEPT, SLOPE, UPPER, Circuit
from extraction.models.compiling import inline_kernel
from extraction.proofs.layout import (
    AMBIGUOUS,
    ASK_CATEGORY,
    ASK_PLANE,
    CATEGORIES,
    ENTERED,
    FIRST_MODEL,
    OFF,
    ON,
    OPEN,
    STAGE,
    UNSETTLED,
    Cube,
    Scratch,
    Stack,
)
from extraction.proofs.ties import has_tie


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


@merged_kernel
def units_of(stack: Stack, scratch: Scratch, record: np.ndarray) -> Units:
    maps = stack.maps[record[STAGE] - FIRST_MODEL]
    return Units(maps, stack.sums, stack.unsettled, scratch.hull, scratch.trial)


@inline_kernel
def _start_error(circuit: Circuit, layer: int, unit: int, size: float, target: np.ndarray) -> None:
    """Write what an error of this size in a unit adds to each sum of the `layer` after it."""
    weights = circuit.weights[weights_at(circuit, layer, unit) :]
    for row in range(width_of(circuit, layer)):
        target[row] = size * weights[row]


@merged_kernel
def _feed_inputs(
    circuit: Circuit, cube: Cube, cells: Cells, record: np.ndarray, sums: np.ndarray,
    scratch: Scratch,
) -> int:  # fmt: skip
    """Write the first layer's sums, and return how many errors they have.

    An open category is a half, give or take a half, and is posed.
    """
    axes, plane, errors = len(cube.free), scratch.unit, ZERO
    start_sums(circuit, ZERO, sums, axes)
    for i in range(len(cube.middle)):
        for k in range(axes):
            plane[k] = cube.half[i] if cube.free[k] == i else 0.0
        plane[axes] = cube.middle[i] + (record[CATEGORIES + i] == ON)
        if record[CATEGORIES + i] == OPEN:
            start = (axes + 2 + errors) * width_of(circuit, ZERO)
            _start_error(circuit, ZERO, i, 0.5, scratch.layers[0, start:])
            pose(scratch.answers, CATEGORIES + i, ZERO + OFF, CATEGORIES + i, ZERO + ON)
            plane[axes], errors = 0.5, errors + 1
        feed(circuit, ZERO, i, 1.0, 0.0, plane, sums, cells.box)
    return errors


@merged_kernel
def _settle_layers(
    circuit: Circuit, cells: Cells, slot: int, record: np.ndarray, known: np.ndarray, units: Units,
    level: int,
) -> None:  # fmt: skip
    """Go on to the first layer that cuts the cell, or to the last hidden one."""
    layer, count, unsettled = record[ENTERED] - 1, ZERO + record[UNSETTLED], units.unsettled[level]
    while count or layer + 2 < len(circuit.layers):
        if not count:
            layer += 1
            count = enter(circuit, layer, units, level)
        for entry in range(count):
            unsettled[entry, 1] = known[unsettled[entry, 0]]
        count = settle(circuit, cells, slot, units, level, layer, count, count > 0)
        if count:
            break
    record[ENTERED], record[UNSETTLED] = layer + 1, count


@inline_kernel
def _chord(circuit: Circuit, layer: int, low: int, least: float, most: float) -> tuple:
    """A slope, an intercept and an error that hold the activation from `least` to `most`.

    Those are measured from the end of piece `low`, which is the lowest that the unit may be on.
    """
    pieces, high = circuit.pieces[layer], low + 1
    least, most = pieces[low, UPPER] + min(least, 0.0), pieces[low, UPPER] + max(most, 1e-300)
    while most > pieces[high, UPPER]:
        high += 1
    start = pieces[low, SLOPE] * least + pieces[low, INTERCEPT]
    slope = (pieces[high, SLOPE] * most + pieces[high, INTERCEPT] - start) / (most - least)
    under = over = start - slope * least
    for piece in range(low, high):
        bend = (pieces[piece, SLOPE] - slope) * pieces[piece, UPPER] + pieces[piece, INTERCEPT]
        under, over = min(under, bend), max(over, bend)
    return slope, (under + over) / 2, (over - under) / 2


@inline_kernel
def _influence(circuit: Circuit, layer: int, unit: int) -> float:
    """The size of the weights from a unit into the `layer` after it."""
    weights, total = circuit.weights[weights_at(circuit, layer, unit) :], 0.0
    for row in range(width_of(circuit, layer)):
        total += abs(weights[row])
    return total


@inline_kernel
def _feed_errors(
    circuit: Circuit, layer: int, unit: int, slope: float, form: np.ndarray, target: np.ndarray
) -> None:
    """As `feed`, for the weights of a unit's errors."""
    weights, width = circuit.weights[weights_at(circuit, layer, unit) :], width_of(circuit, layer)
    for k in range(len(form)):
        factor, sums = slope * form[k], target[np.uint64(k * width) :]
        for row in range(width):
            sums[row] += weights[row] * factor


@merged_kernel
def _find_piece(
    circuit: Circuit, layer: int, piece: int, error: float, cells: Cells, slot: int,
    scratch: Scratch,
) -> int:  # fmt: skip
    """The lowest piece that `scratch.unit` may be on, or ~piece if it is the only one."""
    while piece >= 0:
        side = BELOW
        if piece < circuit.layers[layer, BREAKPOINTS]:
            aim(scratch.unit, circuit.pieces[layer, piece, UPPER], scratch.trial)
            side = _side(cells, slot, scratch.hull, scratch.trial, error)
        if side == ACROSS:
            break
        piece = piece + 1 if side == ABOVE else ~piece
    return piece


@merged_kernel
def bound_scores(
    circuit: Circuit, cube: Cube, cells: Cells, stack: Stack, level: int, scratch: Scratch
) -> tuple[int, int]:
    """Write the scores' forms, and pose the split that would tighten them most.

    Returns the number of errors, or -1 if there are too many to hold, and the kind of split.
    """
    record, slot = stack.records[level], stack.slots[level]
    units, form, trial = units_of(stack, scratch, record), scratch.unit, scratch.trial
    at = CATEGORIES + len(cube.middle) + 2 * len(scratch.forms)
    known, exact, used = record[at:], len(trial), len(trial)
    if not record[ENTERED]:
        used += _feed_inputs(circuit, cube, cells, record, units.sums[level], scratch)
    question, greatest = ASK_CATEGORY if used > exact else ASK_PLANE, -1.0
    if question == ASK_PLANE:
        _settle_layers(circuit, cells, slot, record, known, units, level)
    front, target, source = record[ENTERED] - 1, scratch.layers[0], scratch.layers[1]
    width = width_of(circuit, front + 1)
    for i in range(exact * width):
        target[i] = units.sums[level, i]
    for layer in range(max(front, 0), len(circuit.layers) - 1):
        rows, columns, pieces = ZERO + record[UNSETTLED], used, circuit.pieces[layer]
        if layer > front:
            source, target, rows, width = target, source, width, width_of(circuit, layer + 1)
            start_sums(circuit, layer + 1, target, exact - 2)
            for i in range(exact * width, used * width):
                target[i] = 0.0
        for row in range(rows):
            error = 0.0
            if layer == front:
                unit, piece = units.unsettled[level, row, 0], units.unsettled[level, row, 1]
                for k in range(exact):
                    form[k] = units.maps[unit, k]
            else:
                unit = circuit.layers[layer, FIRST] + row
                piece = ZERO + known[unit]
                if piece < 0 and pieces[~piece, SLOPE] == 0.0 and pieces[~piece, INTERCEPT] == 0.0:
                    continue
                for k in range(columns):
                    form[k] = source[np.uint64(k * rows + row)]
                for k in range(exact, columns if piece >= 0 else 0):
                    error += abs(form[k])
                piece = _find_piece(circuit, layer, piece, error, cells, slot, scratch)
            known[unit] = piece
            if piece < 0:
                slope, intercept = pieces[~piece, SLOPE], pieces[~piece, INTERCEPT]
            else:
                aim(form, pieces[piece, UPPER], trial)
                least, most = span(cells, slot, trial)
                slope, intercept, gap = _chord(circuit, layer, piece, least - error, most + error)
                if layer == front:  # only an exact unit can be cut by
                    gain = gap * _influence(circuit, layer + 1, unit)
                    if not gain < greatest:
                        greatest = gain
                        aim(form, pieces[piece, UPPER], scratch.plane)
                        pose(scratch.answers, at + unit, ~piece, at + unit, piece + 1)
                if used == len(form):
                    return -1, question
                _start_error(circuit, layer + 1, unit, gap, target[used * width :])
                used += 1
            feed(circuit, layer + 1, unit, slope, intercept, form, target, cells.box)
            errors = form[exact:columns]
            _feed_errors(circuit, layer + 1, unit, slope, errors, target[exact * width :])
    for action in range(width):
        for k in range(used):
            scratch.forms[action, k] = target[k * width + action]
    return used - exact, question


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
