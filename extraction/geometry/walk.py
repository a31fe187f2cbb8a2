"""The compiled walk that cuts a box by a circuit's units, depth first, and writes a tree.

Inside a cell every unit of the earlier layers stays on one piece of its activation, so this
layer's units are affine in the inputs: each either cuts the cell or is *settled* in it. A settled
unit is added into the next layer's sums, and the cell's parts inherit both, so the work for a
region does not grow with the layer's width. Only cells that exist are ever visited.

After the hidden units, a cell becomes a leaf of affine scores, or is cut further by a *graft*: a
tree of thresholds on the last layer's units.
"""

from typing import NamedTuple

import numpy as np

from extraction.geometry.cutting import cut
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, ZERO, Cells
from extraction.geometry.vertices import enclose, range_over
from extraction.geometry.winners import find_winners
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
from extraction.models.compiling import inline_kernel, kernel

# A waiting cell. PLACE is its number of unsettled units or, in the last layer, its graft node.
LAYER, PLACE, DEPTH = range(3)
# In `nodes`. The last two are leaves of scores, and of a law. A graft's leaf is its action.
TEST, NO_ACTION, LAW = -1, -2, -3
_SPARE_SLOTS = 4
_WORTH_A_HULL = 6  # unsettled units


class Graft(NamedTuple):
    """Node n is a leaf for `actions[n]`, or, where that is TEST, asks `unit > threshold`."""

    actions: np.ndarray
    units: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # (nodes, 2)

    @classmethod
    def leaf(cls, kind: int) -> "Graft":
        """No further cut: each cell is a leaf, of the kind NO_ACTION or LAW."""
        none = np.zeros(1, np.int64)
        return cls(none + kind, none, np.zeros(1), np.zeros((1, 2), np.int64))


class Walk(NamedTuple):
    """A walk's working memory, with a stack of cells by level, and the tree that it writes."""

    maps: np.ndarray  # (units, inputs + 2): each unit's plane in the present cell
    sums: np.ndarray  # for each level: the next layer's planes so far, as (inputs + 2, width)
    unsettled: np.ndarray  # for each level: (unit, lowest piece that it may be on), the next last
    hull: np.ndarray
    plane: np.ndarray
    slots: np.ndarray  # for each level: its cell
    waiting: np.ndarray  # for each level: LAYER, PLACE, DEPTH
    path: np.ndarray  # the side taken at each test above the present cell
    nodes: np.ndarray  # in preorder: TEST, NO_ACTION or an action
    tests: np.ndarray  # (tests, inputs + 1): weights, then the bound
    scores: np.ndarray  # (leaves, actions, inputs + 1)
    winners: np.ndarray  # (leaves, actions)


@inline_kernel
def _width(circuit: Circuit, layer: int) -> int:
    last = layer == len(circuit.layers)
    return 0 if last else circuit.layers[layer, STOP] - circuit.layers[layer, FIRST]


@inline_kernel
def _start_sums(circuit: Circuit, layer: int, sums: np.ndarray, inputs: int) -> None:
    width = _width(circuit, layer)
    for i in range(inputs * width):
        sums[i] = 0.0
    for row in range(width):
        bias = circuit.biases[circuit.layers[layer, FIRST] + row]
        sums[inputs * width + row], sums[(inputs + 1) * width + row] = bias, abs(bias)


@inline_kernel
def _feed(
    circuit: Circuit,
    layer: int,
    unit: int,
    slope: float,
    intercept: float,
    plane: np.ndarray,
    sums: np.ndarray,
    box: np.ndarray,
) -> None:
    """Add a settled unit, whose own plane is `plane`, into the `sums` of the `layer` after it."""
    inputs, width = box.shape[1], _width(circuit, layer)
    at = circuit.layers[layer, WEIGHTS_AT] + (unit - circuit.layers[layer, SOURCE]) * width
    weights, size = circuit.weights[np.uint64(at) :], 0.0
    for i in range(inputs + 1):
        factor, target = slope * plane[i], sums[np.uint64(i * width) :]
        size += abs(factor) * box[1, i] if i < inputs else abs(factor) + abs(intercept)
        factor += intercept if i == inputs else 0.0
        for row in range(width):
            target[row] += weights[row] * factor
    target = sums[np.uint64((inputs + 1) * width) :]
    for row in range(width):
        target[row] += abs(weights[row]) * size


@inline_kernel
def _enter(circuit: Circuit, layer: int, walk: Walk, level: int) -> int:
    """Take the finished sums as `layer`'s planes. Returns the cell's PLACE there."""
    first, width, sums = circuit.layers[layer, FIRST], _width(circuit, layer), walk.sums[level]
    planes, unsettled = walk.maps[first:], walk.unsettled[level]
    for row in range(width):
        unsettled[row, 0], unsettled[row, 1] = first + width - 1 - row, 0
        for i in range(planes.shape[1]):
            planes[row, i] = sums[np.uint64(i * width + row)]
    _start_sums(circuit, layer + 1, sums, planes.shape[1] - 2)
    return width if layer + 1 < len(circuit.layers) else 0


@inline_kernel
def _aim(walk: Walk, unit: int, level: float) -> None:
    """Make `plane` the test: unit > level."""
    for i in range(len(walk.plane)):
        walk.plane[i] = walk.maps[np.uint64(unit), i]
    walk.plane[-2] -= level
    walk.plane[-1] += abs(level)


@inline_kernel
def _settle(circuit: Circuit, cells: Cells, walk: Walk, level: int, layer: int, count: int) -> int:
    """Feed forward the units that do not cut the cell. Returns how many do, or -1 for no room.

    A piece below 0, as ~piece, is one that a cut has just settled.
    """
    unsettled, pieces, left = walk.unsettled[level], circuit.pieces[layer], 0
    has_hull = cells.by_vertices and count >= _WORTH_A_HULL
    if has_hull:
        enclose(cells, walk.slots[level], walk.hull)
    for entry in range(count):
        unit, piece, side = unsettled[entry, 0], unsettled[entry, 1], ABOVE
        plane = walk.maps[np.uint64(unit)]
        least, most = range_over(walk.hull, plane) if has_hull else (-np.inf, np.inf)
        while side == ABOVE and 0 <= piece < circuit.layers[layer, BREAKPOINTS]:
            upper = pieces[piece, UPPER]
            if least <= upper < most:
                _aim(walk, unit, upper)
                side = cut(cells, walk.slots[level], NO_SLOT, NO_SLOT, walk.plane)
            else:
                side = ABOVE if least > upper else BELOW
            piece += side == ABOVE
        if side == NO_ROOM:
            return -1
        if side == ACROSS:
            unsettled[left, 0], unsettled[left, 1], left = unit, piece, left + 1
            continue
        slope, intercept = pieces[max(piece, ~piece), SLOPE], pieces[max(piece, ~piece), INTERCEPT]
        if slope != 0.0 or intercept != 0.0:
            _feed(circuit, layer + 1, unit, slope, intercept, plane, walk.sums[level], cells.box)
    return left


@inline_kernel
def _branch(circuit: Circuit, walk: Walk, level: int, layer: int, place: int, depth: int) -> None:
    """Leave a cut cell's upper part waiting at `level`, and give its lower part the next level."""
    slots, waiting = walk.slots, walk.waiting
    slots[level], slots[level + 2] = slots[level + 2], slots[level]
    waiting[level, LAYER], waiting[level, PLACE], waiting[level, DEPTH] = layer, place, depth
    if layer + 1 < len(circuit.layers):
        for i in range(len(walk.plane) * _width(circuit, layer + 1)):
            walk.sums[level + 1, i] = walk.sums[level, i]
        for entry in range(place):
            for i in range(2):
                walk.unsettled[level + 1, entry, i] = walk.unsettled[level, entry, i]


@inline_kernel
def _write_test(walk: Walk, tests: int, leaves: int) -> None:
    walk.nodes[tests + leaves] = TEST
    for i in range(walk.tests.shape[1]):
        walk.tests[tests, i] = walk.plane[i]
    walk.tests[tests, -1] = 0.0 - walk.plane[-2]


@inline_kernel
def _write_scores(walk: Walk, leaf: int, scores: np.ndarray) -> None:
    for action in range(walk.scores.shape[1]):
        for i in range(walk.scores.shape[2]):
            walk.scores[leaf, action, i] = scores[action, i]


@kernel
def walk_subtree(
    circuit: Circuit, graft: Graft, cells: Cells, walk: Walk, prefix: np.ndarray, most_leaves: int
) -> tuple[int, int, int, int]:
    """Follow `prefix` from the box in slot `slots[0]`, and write the subtree there.

    It stops after `most_leaves`, or if that is 0, at the subtree's root. Returns the numbers of
    tests and leaves written, of cells left in `waiting`, and the last depth; or -1 for each if the
    arrays were too small.
    """
    last, inputs, slots = len(circuit.layers) - 1, cells.box.shape[1], walk.slots
    outputs = circuit.layers[last, FIRST]
    tests = leaves = level = depth = place = ZERO
    _start_sums(circuit, ZERO, walk.sums[0], inputs)
    for i in range(inputs):
        _feed(circuit, ZERO, i, 1.0, 0.0, walk.maps[i], walk.sums[0], cells.box)
    layer = ZERO - 1
    while True:
        if layer < last and place:
            place = _settle(circuit, cells, walk, level, layer, place)
        if place < 0 or level + _SPARE_SLOTS > len(slots):
            return -1, -1, -1, -1
        if layer < last and not place:
            layer += 1
            place = _enter(circuit, layer, walk, level)
            continue
        if layer < last or graft.actions[place] == TEST:
            if layer < last:
                unit, piece = (
                    walk.unsettled[level, place - 1, 0],
                    walk.unsettled[level, place - 1, 1],
                )
                _aim(walk, unit, circuit.pieces[layer, piece, UPPER])
            else:
                _aim(walk, outputs + graft.units[place], graft.thresholds[place])
            side = cut(cells, slots[level], slots[level + 1], slots[level + 2], walk.plane)
            if side == NO_ROOM:
                return -1, -1, -1, -1
            if side == ACROSS and depth < len(prefix):
                side = walk.path[depth] = prefix[depth]
                slots[level], slots[level + 1 + side] = slots[level + 1 + side], slots[level]
                depth += 1
            elif side == ACROSS:
                if not most_leaves:
                    return 0, 0, 0, depth
                _write_test(walk, tests, leaves)
                _branch(circuit, walk, level, layer, place, depth)
                side = walk.path[depth] = BELOW
                tests, level, depth = tests + 1, level + 1, depth + 1
        else:
            walk.nodes[tests + leaves] = graft.actions[place]
            scores = walk.maps[outputs:]
            _write_scores(walk, leaves, scores)
            if graft.actions[place] == NO_ACTION and not find_winners(
                cells, slots[level:], scores, walk.plane, walk.winners[leaves]
            ):
                return -1, -1, -1, -1
            leaves += 1
            if level == 0 or leaves == most_leaves:
                return tests, leaves, level, depth
            level -= 1
            layer, place = walk.waiting[level, LAYER], walk.waiting[level, PLACE]
            depth = walk.waiting[level, DEPTH] + 1
            side = walk.path[depth - 1] = ABOVE
        if layer == last:
            place = graft.children[place, side]
        else:
            piece = walk.unsettled[level, place - 1, 1]
            walk.unsettled[level, place - 1, 1] = piece + 1 if side == ABOVE else ~piece
