"""The compiled sweep: depth first through the cells in which two models each take one action.

Every split keeps both parts and records what it settled, so no part of the region is lost and the
sweep ends. A test that only touches a cell splits off that face, so no tie is lost either. The
sweep can return at any step and go on later, since all its state is in arrays.
"""

import numpy as np

from extraction.geometry.cutting import cut
from extraction.geometry.linking import called_kernel
from extraction.geometry.settling import inherit
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, ZERO, Cells
from extraction.geometry.vertices import enclose
from extraction.geometry.volume import Faces, volume
from extraction.models.circuit import Circuit
from extraction.models.compiling import inline_kernel, kernel
from extraction.proofs.bounds import bound_scores, strike_losers, units_of
from extraction.proofs.gap_bounds import ask_gap
from extraction.proofs.layout import (
    AGAIN,
    AMBIGUOUS,
    ASK_CATEGORY,
    ASK_PLANE,
    CATEGORIES,
    CELL_FULL,
    CELLS,
    DEPTH,
    DONE,
    ENTERED,
    FINISHED,
    FIRST_ACTION,
    FLAT,
    FOUND,
    LEAST_SHARE,
    NODE,
    OFF,
    ON,
    OPEN,
    OUTSIDE,
    PAUSED,
    PROGRESS,
    SCORED,
    SECOND_MODEL,
    SHARE,
    STACK_FULL,
    STAGE,
    TOP,
    UNSETTLED,
    WIDER,
    Cube,
    Decider,
    Gauge,
    Scratch,
    Stack,
    Tally,
)
from extraction.proofs.next_split import ask_scores, ask_test, read_scores
from extraction.proofs.ties import has_tie

_SPARE_SLOTS = 4


@inline_kernel
def _settle_group(cube: Cube, record: np.ndarray, position: int) -> None:
    """A category that is on turns the others off, and the last one that is open is on."""
    chosen, left, last = record[CATEGORIES + position] == ON, 0, 0
    for i in range(len(cube.groups)):
        if cube.groups[i] == cube.groups[position] and record[CATEGORIES + i] == OPEN:
            record[CATEGORIES + i], left, last = OFF if chosen else OPEN, left + 1, i
    if left == 1 and not chosen:
        record[CATEGORIES + last] = ON


@inline_kernel
def _share_of_categories(cube: Cube, record: np.ndarray) -> float:
    share = 1.0
    for group in range(len(cube.sizes)):
        left = 0
        for i in range(len(cube.groups)):
            left += cube.groups[i] == group and record[CATEGORIES + i] != OFF
        share *= left / cube.sizes[group]
    return share


@inline_kernel
def _copy_cell(cells: Cells, source: int, target: int) -> None:
    cells.sizes[target] = cells.sizes[source]
    for row in range(cells.sizes[source]):
        for i in range(cells.rows.shape[2]):
            cells.rows[target, row, i] = cells.rows[source, row, i]
        for word in range(cells.marks.shape[2]):
            cells.marks[target, row, word] = cells.marks[source, row, word]


@inline_kernel
def _is_above(state: np.ndarray, cube: Cube, plane: np.ndarray) -> bool:
    value = plane[len(cube.free)]
    for k in range(len(cube.free)):
        i = cube.free[k]
        value += plane[k] * (state[i] - cube.middle[i]) / cube.half[i]
    return value > 0


@called_kernel
def _split(
    question: int, circuit: Circuit, cube: Cube, cells: Cells, stack: Stack, scratch: Scratch,
    tally: Tally,
) -> bool:  # fmt: skip
    """Leave the top cell's upper part waiting, and put its lower part on top. False for no room."""
    top, slots, answers = tally.counts[TOP], stack.slots, scratch.answers
    record, position, tied = stack.records[top], answers[ABOVE, 0] - CATEGORIES, False
    if question == ASK_PLANE:
        side = cut(cells, slots[top], slots[top + 1], slots[top + 2], scratch.plane)
        if side == NO_ROOM:
            return False
        if side == ABOVE:
            tied = has_tie(cells, slots[top], slots[top + 1], scratch.plane, stack, record)
        if side == ACROSS:
            slots[top], slots[top + 2] = slots[top + 2], slots[top]
        elif not tied:
            record[answers[side, 0]] = answers[side, 1]
            return True
    else:
        _copy_cell(cells, slots[top], slots[top + 1])
    for k in range(len(scratch.plane)):
        stack.planes[record[DEPTH], k] = scratch.plane[k] if question == ASK_PLANE else 0.0
    stack.sides[record[DEPTH]] = BELOW
    record[DEPTH] += 1
    for column in range(len(record)):
        stack.records[top + 1, column] = record[column]
    if record[ENTERED]:
        units = units_of(stack, scratch, record)
        inherit(circuit, units, top, record[ENTERED] - 1, ZERO + record[UNSETTLED])
    stack.records[top + 1, FLAT] |= tied
    stack.weights[top + 1] = 0.0 if tied else stack.weights[top] / 2
    stack.weights[top] -= stack.weights[top + 1]
    for side in range(2):
        stack.records[top + 1 - side, answers[side, 0]] = answers[side, 1]
        if question == ASK_CATEGORY:
            _settle_group(cube, stack.records[top + 1 - side], position)
    if len(tally.guide):
        if question == ASK_PLANE:
            above = _is_above(tally.guide, cube, scratch.plane)
        else:
            above = tally.guide[position] > 0.5
        stack.records[top + above, STAGE] = DONE
    tally.counts[TOP] += 1
    return True


@called_kernel
def _count(
    action: int, cube: Cube, cells: Cells, slot: int, record: np.ndarray, faces: Faces, tally: Tally
) -> bool:
    """Count a finished cell. Returns whether it is a violation, and large enough to report."""
    share = 0.0
    if tally.measures and not record[FLAT]:
        share = volume(cells, slot, faces) / (1 << cells.dimension)
        share *= _share_of_categories(cube, record)
    tally.counts[CELLS] += 1
    tally.shares[record[FIRST_ACTION], action] += share
    tally.figures[SHARE] = share
    ambiguous = (
        record[AMBIGUOUS] == 1 and not record[FLAT]
    )  # on a tie, scores are bound to be close
    violating = ambiguous or not tally.fine[record[FIRST_ACTION], action]
    return violating and share >= tally.figures[LEAST_SHARE]


@kernel
def sweep(
    deciders: tuple[Decider, Decider, Decider], cube: Cube, cells: Cells, stack: Stack,
    scratch: Scratch, faces: Faces, tally: Tally, gauge: Gauge | None, steps: int, most_cells: int,
) -> int:  # fmt: skip
    """Go on for at most `steps`. After FOUND, the top cell is the violation.

    With no `gauge`, Numba leaves out the code for gaps.
    """
    for _ in range(steps):
        top = tally.counts[TOP]
        record, slots = stack.records[top], stack.slots[top:]
        if record[STAGE] == DONE:
            if top == 0:
                return FINISHED
            tally.counts[TOP] -= 1
            tally.figures[PROGRESS] += stack.weights[top]
            stack.sides[stack.records[top - 1, DEPTH] - 1] = ABOVE
            continue
        if tally.counts[CELLS] >= most_cells:
            break
        if len(slots) < _SPARE_SLOTS or record[DEPTH] == len(stack.sides):
            return STACK_FULL
        if not cells.by_vertices and cells.sizes[slots[0]] == cells.rows.shape[1]:
            return CELL_FULL
        decider, at = deciders[record[STAGE]], CATEGORIES + len(cube.middle)
        is_network = len(decider.circuit.layers) > 0
        if record[NODE] >= 0:
            word = ask_test(decider, cube, cells, slots, stack, record, scratch)
        else:
            word = decider.leaves[-1 - record[NODE]]
        if word == SCORED:
            if cells.by_vertices:
                enclose(cells, slots[0], scratch.hull)
            if is_network:
                errors, word = bound_scores(decider.circuit, cube, cells, stack, top, scratch)
            else:
                word = read_scores(decider.scores[-1 - record[NODE]], cube, record, scratch)
                errors = ZERO - (word == ASK_CATEGORY)
            if gauge is not None and errors >= 0:
                word = ask_gap(errors, word, cells, slots[0], record, scratch, gauge)
            elif errors >= 0:
                weighs = is_network and tally.measures and record[STAGE] == SECOND_MODEL
                strike_losers(cells, slots, stack, record, at, tally.fine.shape[1], errors, scratch)
                word = ask_scores(errors, word, weighs, cells, slots[0], record, at, scratch, tally)
        if word in (ASK_PLANE, ASK_CATEGORY):
            has_room = _split(word, decider.circuit, cube, cells, stack, scratch, tally)
            word = AGAIN if has_room else CELL_FULL
        if word == CELL_FULL:
            return CELL_FULL
        if word == WIDER:
            return FOUND
        if word == OUTSIDE:
            record[STAGE] = DONE
        elif word >= 0 and record[STAGE] == SECOND_MODEL:
            record[STAGE] = DONE
            if _count(word, cube, cells, slots[0], record, faces, tally):
                return FOUND
        elif word >= 0:
            record[STAGE] += 1
            record[NODE], record[FIRST_ACTION] = deciders[record[STAGE]].root, word
            record[ENTERED] = record[UNSETTLED] = 0
            for column in range(at, len(record)):
                record[column] = 0
    return PAUSED
