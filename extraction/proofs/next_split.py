"""One decider's next word on a cell: an action, or the split that it needs first."""

import numpy as np

from extraction.geometry.cutting import cut, span
from extraction.geometry.linking import called_kernel, merged_kernel
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, ZERO, Cells
from extraction.models.compiling import inline_kernel
from extraction.proofs.bounds import aim_at_lead, pose
from extraction.proofs.layout import (
    AGAIN,
    AMBIGUOUS,
    ASK_CATEGORY,
    ASK_PLANE,
    CATEGORIES,
    CELL_FULL,
    FIRST_ACTION,
    LOSS,
    NODE,
    OFF,
    ON,
    OPEN,
    SECOND_MODEL,
    STAGE,
    Cube,
    Decider,
    Scratch,
    Stack,
    Tally,
)
from extraction.proofs.ties import has_tie


@inline_kernel
def _project(
    weights: np.ndarray, constant: float, cube: Cube, record: np.ndarray, plane: np.ndarray
) -> int:
    """Write `weights · x + constant` as a plane in the cube.

    Returns an open category that it depends on, which makes the plane void, or -1.
    """
    value, size, sloped = 0.0, abs(constant), False
    for i in range(len(cube.middle)):
        if record[CATEGORIES + i] == OPEN and weights[i] != 0.0:
            return i
        term = weights[i] * (cube.middle[i] + (record[CATEGORIES + i] == ON))
        value, size = value + term, size + abs(term)
    for k in range(len(cube.free)):
        plane[k] = weights[cube.free[k]] * cube.half[cube.free[k]]
        size, sloped = size + abs(plane[k]), sloped or plane[k] != 0.0
    # A level plane was summed just as the rules sum it, so it needs no tolerance.
    plane[len(cube.free)], plane[len(cube.free) + 1] = value + constant, size if sloped else 0.0
    return -1


@inline_kernel
def _ask_category(scratch: Scratch, position: int) -> int:
    pose(scratch.answers, CATEGORIES + position, ZERO + OFF, CATEGORIES + position, ZERO + ON)
    return ASK_CATEGORY


@inline_kernel
def _leads_to(children: np.ndarray, node: int, target: int) -> bool:
    return node >= 0 and (children[node, BELOW] == target or children[node, ABOVE] == target)


@called_kernel
def _misses_rule(
    graph: Decider, cube: Cube, cells: Cells, slots: np.ndarray, stack: Stack, record: np.ndarray,
    plane: np.ndarray,
) -> bool:  # fmt: skip
    """Skip a run of tests that share one way out, if all of the cell takes it sooner or later.

    Such a run is a rule of a list. Without this look ahead, it would cut cells that it misses.
    """
    children, first = graph.children, record[NODE]
    way_out, onward = children[first, BELOW], children[first, ABOVE]
    if not _leads_to(children, onward, way_out):
        way_out, onward = onward, way_out
    if not _leads_to(children, onward, way_out):
        return False
    for clipping in range(2):  # one condition alone usually tells, and that is cheaper
        node, source = first if clipping else onward, slots[0]
        while _leads_to(children, node, way_out):
            test, stay = graph.tests[node], np.int64(children[node, BELOW] == way_out)
            node = children[node, stay]
            if _project(test, -test[-1], cube, record, plane) < 0:
                kept = slots[1 + (source == slots[1])] if clipping else NO_SLOT
                dropped = slots[3] if clipping else NO_SLOT
                below, above = (dropped, kept) if stay else (kept, dropped)
                side = cut(cells, source, below, above, plane)
                if side == 1 - stay and not (
                    side == ABOVE and has_tie(cells, source, slots[3], plane, stack, record)
                ):
                    record[NODE] = way_out
                    return True
                source = kept if clipping and side == ACROSS else source
    return False


@merged_kernel
def ask_test(
    graph: Decider, cube: Cube, cells: Cells, slots: np.ndarray, stack: Stack, record: np.ndarray,
    scratch: Scratch,
) -> int:  # fmt: skip
    """Pass the tests that do not cut the cell, up to one that does or to a leaf.

    The cell is in `slots[0]`, and the next three slots are free.
    """
    while record[NODE] >= 0:
        test, onward = graph.tests[record[NODE]], graph.shortcuts[record[NODE]]
        category = _project(test, -test[-1], cube, record, scratch.plane)
        side = ACROSS if category >= 0 else cut(cells, slots[0], NO_SLOT, NO_SLOT, scratch.plane)
        if side == NO_ROOM:
            return CELL_FULL
        if side == ABOVE and has_tie(cells, slots[0], slots[1], scratch.plane, stack, record):
            side = ACROSS
        if side != ACROSS:
            record[NODE] = onward[side]
        elif _misses_rule(graph, cube, cells, slots, stack, record, scratch.trial):
            continue
        elif category >= 0:
            return _ask_category(scratch, category)
        else:
            pose(
                scratch.answers,
                ZERO + NODE,
                ZERO + onward[BELOW],
                ZERO + NODE,
                ZERO + onward[ABOVE],
            )
            return ASK_PLANE
    return AGAIN


@inline_kernel
def read_scores(scores: np.ndarray, cube: Cube, record: np.ndarray, scratch: Scratch) -> int:
    """Write a leaf's scores as forms. Returns the kind of split that may be needed next."""
    for action in range(len(scores)):
        category = _project(scores[action], scores[action, -1], cube, record, scratch.forms[action])
        if category >= 0:
            return _ask_category(scratch, category)
    return ASK_PLANE


@merged_kernel
def ask_scores(
    errors: int, question: int, weighs_loss: bool, cells: Cells, slot: int, record: np.ndarray,
    at: int, scratch: Scratch, tally: Tally,
) -> int:  # fmt: skip
    """The winner among the scores not yet struck, or else the `question` that would tighten them.

    The actions' pairs start at column `at`. Any action will do where all that are left are fine.
    """
    actions, beaten = tally.fine.shape[1], record[at:]
    first, second, harmless = ZERO - 1, ZERO - 1, record[STAGE] == SECOND_MODEL
    ambiguous = False
    for action in range(actions - 1, -1, -1):
        if not beaten[2 * action]:
            first, second, ambiguous = (
                action,
                first,
                ambiguous or beaten[2 * action + 1] == AMBIGUOUS,
            )
            harmless = harmless and tally.fine[record[FIRST_ACTION], action]
    if (harmless or second < 0) and ambiguous:
        record[AMBIGUOUS] = 1
    if harmless:
        return first
    if second >= 0 and not errors:
        aim_at_lead(scratch.forms, second, first, errors, scratch.plane)
        pose(scratch.answers, at + 2 * second, ZERO + 1, at + 2 * first, ZERO + 1)
    if second >= 0:
        return question
    if weighs_loss:
        error = aim_at_lead(
            scratch.forms, first, ZERO + record[FIRST_ACTION], errors, scratch.trial
        )
        loss = span(cells, slot, scratch.trial)[1] + error
        if error and loss > tally.figures[LOSS]:
            return question
        tally.figures[LOSS] = max(tally.figures[LOSS], loss)
    return first
