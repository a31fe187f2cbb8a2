"""The compiled walk that cuts a box by a circuit's units, depth first, and writes a tree.

Inside a cell every earlier unit stays on one piece of its activation, so the next unit is affine
in the inputs: it either cuts the cell or leaves it whole. Only cells that exist are ever visited.
After the hidden units, a cell becomes a leaf of affine scores, or is cut further by a *graft*: a
tree of thresholds on the last layer's units.
"""

from typing import NamedTuple

import numpy as np

from extraction.circuit import (
    BREAKPOINTS,
    FIRST,
    INTERCEPT,
    SLOPE,
    SOURCE,
    STOP,
    UPPER,
    WEIGHTS_AT,
    Circuit,
)  # fmt: skip
from extraction.compiling import inline_kernel, kernel
from extraction.geometry.cutting import cut
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, Cells

LAYER, UNIT, PLACE, DEPTH = range(4)  # a waiting cell's next cut. PLACE is a piece or a graft node
TEST, NO_ACTION = -1, -2  # in `nodes`; a graft's leaf is written as its action
_SPARE_SLOTS = 4


class Graft(NamedTuple):
    """Node n is a leaf for `actions[n]`, or, where that is TEST, asks `unit > threshold`."""

    actions: np.ndarray
    units: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # (nodes, 2)


class Walk(NamedTuple):
    """A walk's working memory, and the tree that it writes, in preorder."""

    maps: np.ndarray  # (units, inputs + 2): each unit's plane in the present cell
    pieces: np.ndarray  # (units, 2): each unit's slope and intercept there
    plane: np.ndarray
    slots: np.ndarray  # the slot of the cell at each level of the stack
    waiting: np.ndarray  # (levels, 4)
    path: np.ndarray  # the side taken at each test above the present cell
    nodes: np.ndarray  # TEST, NO_ACTION or an action
    tests: np.ndarray  # (tests, inputs + 1): weights, then the bound
    scores: np.ndarray  # (leaves, actions, inputs + 1)
    winners: np.ndarray  # (leaves, actions)


@inline_kernel
def _compose(circuit: Circuit, layer: int, walk: Walk, box: np.ndarray) -> None:
    """Work out a layer's planes from those of the layer before."""
    source, first = circuit.layers[layer, SOURCE], circuit.layers[layer, FIRST]
    stop, maps, inputs = circuit.layers[layer, STOP], walk.maps, box.shape[1]
    weights, width = circuit.weights[circuit.layers[layer, WEIGHTS_AT] :], first - source
    for unit in range(first, stop):
        for i in range(inputs):
            maps[unit, i] = 0.0
        maps[unit, inputs], maps[unit, inputs + 1] = circuit.biases[unit], abs(circuit.biases[unit])
    for offset in range(width):
        slope, intercept = walk.pieces[source + offset, 0], walk.pieces[source + offset, 1]
        if slope == 0.0 and intercept == 0.0:
            continue
        earlier = maps[source + offset]
        size = abs(earlier[inputs])
        for i in range(inputs):
            size += abs(earlier[i]) * box[1, i]
        constant, size = slope * earlier[inputs] + intercept, slope * size + abs(intercept)
        for row in range(stop - first):
            weight, target = weights[np.uint64(row * width + offset)], maps[np.uint64(first + row)]
            for i in range(inputs):
                target[i] += weight * slope * earlier[i]
            target[np.uint64(inputs)] += weight * constant
            target[np.uint64(inputs + 1)] += abs(weight) * size


@inline_kernel
def _aim(walk: Walk, unit: int, level: float) -> None:
    """Make `plane` the test: unit > level."""
    for i in range(len(walk.plane)):
        walk.plane[i] = walk.maps[unit, i]
    walk.plane[-2] -= level
    walk.plane[-1] += abs(level)


@inline_kernel
def _aim_at_lead(walk: Walk, later: int, earlier: int) -> None:
    """Make `plane` the test: the later score beats the earlier."""
    for i in range(len(walk.plane)):
        walk.plane[i] = walk.maps[later, i] - walk.maps[earlier, i]
    walk.plane[-1] = walk.maps[later, -1] + walk.maps[earlier, -1]


@inline_kernel
def _wins_somewhere(
    cells: Cells, walk: Walk, level: int, first: int, action: int, rivals: np.ndarray
) -> int:
    """ABOVE if some part of the cell is left after cutting it by each rival's lead."""
    source, spare = walk.slots[level], walk.slots[level + 3]
    kept, dropped = walk.slots[level + 1], walk.slots[level + 2]
    for rival in range(len(rivals)):
        if rival == action or not rivals[rival]:
            continue
        _aim_at_lead(walk, first + max(action, rival), first + min(action, rival))
        below, above, losing = (kept, dropped, ABOVE) if action < rival else (dropped, kept, BELOW)
        side = cut(cells, source, below, above, walk.plane)
        if side == ACROSS:
            source, kept, spare = kept, spare, kept
        elif side == losing or side == NO_ROOM:  # noqa: SIM109
            return BELOW if side == losing else NO_ROOM
    return ABOVE


@inline_kernel
def _find_winners(cells: Cells, walk: Walk, level: int, first: int, winners: np.ndarray) -> bool:
    """Mark the scores that are highest in some part of the cell. False if there was no room."""
    left = len(winners)
    for later in range(len(winners)):
        winners[later] = True
        for earlier in range(later):
            if winners[earlier] and winners[later]:
                _aim_at_lead(walk, first + later, first + earlier)
                side = cut(cells, walk.slots[level], -1, -1, walk.plane)
                if side == NO_ROOM:
                    return False
                if side != ACROSS:
                    winners[earlier if side == ABOVE else later], left = False, left - 1
    # Two scores that cross both win somewhere. With more, one may be covered by the others.
    for action in range(len(winners)):
        if left > 2 and winners[action]:
            side = _wins_somewhere(cells, walk, level, first, action, winners)
            if side == NO_ROOM:
                return False
            if side == BELOW:
                winners[action], left = False, left - 1
    return True


@inline_kernel
def _follow(
    circuit: Circuit, graft: Graft, walk: Walk, layer: int, unit: int, place: int, side: int
) -> tuple[int, int]:
    """The unit and place that come after a cell turns out to be on `side` of its test."""
    if layer == len(circuit.layers) - 1:
        return unit, graft.children[place, side]
    place += side
    if side == ABOVE and place < circuit.layers[layer, BREAKPOINTS]:
        return unit, place
    walk.pieces[unit, 0] = circuit.pieces[layer, place, SLOPE]
    walk.pieces[unit, 1] = circuit.pieces[layer, place, INTERCEPT]
    return unit + 1, 0


@kernel
def walk_subtree(
    circuit: Circuit, graft: Graft, cells: Cells, walk: Walk, prefix: np.ndarray, most_leaves: int
) -> tuple[int, int, int, int]:
    """Follow `prefix` from the box in slot `slots[0]`, and write the subtree there.

    It stops after `most_leaves`. Returns the numbers of tests and leaves written, of cells left
    in `waiting`, and the last leaf's depth; or -1 for each if the arrays were too small.
    """
    last = len(circuit.layers) - 1
    tests = leaves = level = depth = layer = place = 0
    unit, slots = circuit.layers[0, FIRST], walk.slots
    _compose(circuit, 0, walk, cells.box)
    while True:
        if layer < last and unit == circuit.layers[layer, STOP]:
            layer += 1
            _compose(circuit, layer, walk, cells.box)
        if level + _SPARE_SLOTS > len(slots):
            return -1, -1, -1, -1
        if layer < last or graft.actions[place] == TEST:
            side = BELOW
            if layer == last:
                _aim(walk, unit + graft.units[place], graft.thresholds[place])
            else:
                _aim(walk, unit, circuit.pieces[layer, place, UPPER])
            if layer == last or circuit.layers[layer, BREAKPOINTS]:
                side = cut(cells, slots[level], slots[level + 1], slots[level + 2], walk.plane)
            if side == NO_ROOM:
                return -1, -1, -1, -1
            if side == ACROSS and depth < len(prefix):
                side = walk.path[depth] = prefix[depth]
                slots[level], slots[level + 1 + side] = slots[level + 1 + side], slots[level]
                depth += 1
            elif side == ACROSS:
                _write_test(walk, tests, leaves)
                walk.waiting[level, LAYER], walk.waiting[level, UNIT] = layer, unit
                walk.waiting[level, PLACE], walk.waiting[level, DEPTH] = place, depth
                slots[level], slots[level + 2] = slots[level + 2], slots[level]
                side = walk.path[depth] = BELOW
                tests, level, depth = tests + 1, level + 1, depth + 1
        else:
            walk.nodes[tests + leaves] = graft.actions[place]
            if graft.actions[place] == NO_ACTION:
                _write_scores(walk, leaves, unit)
                if not _find_winners(cells, walk, level, unit, walk.winners[leaves]):
                    return -1, -1, -1, -1
            leaves += 1
            if level == 0 or leaves == most_leaves:
                return tests, leaves, level, depth
            level -= 1
            layer, unit = walk.waiting[level, LAYER], walk.waiting[level, UNIT]
            place, depth = walk.waiting[level, PLACE], walk.waiting[level, DEPTH] + 1
            side = walk.path[depth - 1] = ABOVE
        unit, place = _follow(circuit, graft, walk, layer, unit, place, side)


@inline_kernel
def _write_test(walk: Walk, tests: int, leaves: int) -> None:
    walk.nodes[tests + leaves] = TEST
    for i in range(walk.tests.shape[1]):
        walk.tests[tests, i] = walk.plane[i]
    walk.tests[tests, -1] = 0.0 - walk.plane[-2]


@inline_kernel
def _write_scores(walk: Walk, leaf: int, first: int) -> None:
    for action in range(walk.scores.shape[1]):
        for i in range(walk.scores.shape[2]):
            walk.scores[leaf, action, i] = walk.maps[first + action, i]
