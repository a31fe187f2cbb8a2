"""The compiled walk that cuts a box by a circuit's units, depth first, and writes a tree.

Each unit either cuts a cell or is settled in it (see `settling`), so only cells that exist are
ever visited.

After the hidden units, a cell becomes a leaf of affine scores, or is cut further by a *graft*: a
tree of thresholds on the last layer's units.
"""

from typing import NamedTuple

import numpy as np

from extraction.geometry.cutting import cut
from extraction.geometry.settling import Units, aim, enter, feed, inherit, settle, start_sums
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, ZERO, Cells
from extraction.geometry.vertices import enclose
from extraction.geometry.winners import find_winners
from extraction.models.circuit import FIRST, UPPER, Circuit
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

    units: Units
    slots: np.ndarray  # for each level: its cell
    waiting: np.ndarray  # for each level: LAYER, PLACE, DEPTH
    path: np.ndarray  # the side taken at each test above the present cell
    nodes: np.ndarray  # in preorder: TEST, NO_ACTION or an action
    tests: np.ndarray  # (tests, inputs + 1): weights, then the bound
    scores: np.ndarray  # (leaves, actions, inputs + 1)
    winners: np.ndarray  # (leaves, actions)


@inline_kernel
def _branch(circuit: Circuit, walk: Walk, level: int, layer: int, place: int, depth: int) -> None:
    """Leave a cut cell's upper part waiting at `level`, and give its lower part the next level."""
    slots, waiting = walk.slots, walk.waiting
    slots[level], slots[level + 2] = slots[level + 2], slots[level]
    waiting[level, LAYER], waiting[level, PLACE], waiting[level, DEPTH] = layer, place, depth
    if layer + 1 < len(circuit.layers):
        inherit(circuit, walk.units, level, layer, place)


@inline_kernel
def _write_test(walk: Walk, tests: int, leaves: int) -> None:
    walk.nodes[tests + leaves] = TEST
    for i in range(walk.tests.shape[1]):
        walk.tests[tests, i] = walk.units.plane[i]
    walk.tests[tests, -1] = 0.0 - walk.units.plane[-2]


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
    outputs, units = circuit.layers[last, FIRST], walk.units
    tests = leaves = level = depth = place = ZERO
    start_sums(circuit, ZERO, units.sums[0], inputs)
    for i in range(inputs):
        feed(circuit, ZERO, i, 1.0, 0.0, units.maps[i], units.sums[0], cells.box)
    layer = ZERO - 1
    while True:
        if layer < last and place:
            if has_hull := cells.by_vertices and place >= _WORTH_A_HULL:
                enclose(cells, slots[level], units.hull)
            place = settle(circuit, cells, slots[level], units, level, layer, place, has_hull)
        if place < 0 or level + _SPARE_SLOTS > len(slots):
            return -1, -1, -1, -1
        if layer < last and not place:
            layer += 1
            place = enter(circuit, layer, units, level)
            continue
        if layer < last or graft.actions[place] == TEST:
            if layer < last:
                unit, piece = (
                    units.unsettled[level, place - 1, 0],
                    units.unsettled[level, place - 1, 1],
                )
                aim(units.maps[unit], circuit.pieces[layer, piece, UPPER], units.plane)
            else:
                aim(units.maps[outputs + graft.units[place]], graft.thresholds[place], units.plane)
            side = cut(cells, slots[level], slots[level + 1], slots[level + 2], units.plane)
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
            scores = units.maps[outputs:]
            _write_scores(walk, leaves, scores)
            if graft.actions[place] == NO_ACTION and not find_winners(
                cells, slots[level:], scores, units.plane, walk.winners[leaves]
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
            piece = units.unsettled[level, place - 1, 1]
            units.unsettled[level, place - 1, 1] = piece + 1 if side == ABOVE else ~piece
