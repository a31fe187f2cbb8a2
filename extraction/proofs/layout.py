"""The arrays that a sweep works on.

A sweep cuts the box by three *deciders* in turn: a region, then two models. Its cells lie in a cube
from -1 to 1 with an axis for each input that is free to vary, so nothing depends on the inputs'
scale. Pinned inputs are constants, and a one-hot group is split by its categories, not by planes.
"""

from typing import NamedTuple

import numpy as np

from extraction.models.circuit import Circuit

# The columns of a cell's record. A category for each input follows, then a pair for each action,
# and then the lowest piece that each unit may be on, as in `geometry.settling`.
# A network has ENTERED so many layers, and the last of them has so many UNSETTLED units.
# A cell is AMBIGUOUS if rounding errors choose its action. It counts as a violation.
# A FLAT one has no volume: it is a tie, as in `geometry.contacts`, or a part of one.
STAGE, NODE, FIRST_ACTION, DEPTH, AMBIGUOUS, FLAT, ENTERED, UNSETTLED, CATEGORIES = range(9)
REGION, FIRST_MODEL, SECOND_MODEL, DONE = range(4)  # stages
OFF, ON, OPEN = range(3)  # a one-hot input is OPEN while it may be 0 or 1; any other input is OFF
# What a decider says of a cell, if not an action. SCORED only marks a leaf.
SCORED, OUTSIDE, ASK_PLANE, ASK_CATEGORY, AGAIN, CELL_FULL, WIDER = range(-1, -8, -1)
FINISHED, PAUSED, FOUND, STACK_FULL = range(4)  # why a sweep returns, if not CELL_FULL
TOP, CELLS = range(2)  # in `Tally.counts`
PROGRESS, LOSS, SHARE, LEAST_SHARE = range(4)  # in `Tally.figures`
# In `Gauge.figures`: the gap to beat, and by how much; the most by which the two models' actions
# differ for one output; the gap at the corner; and the highest bound on any finished cell.
LEVEL, SLACK, OFFSET, REACHED, BOUND = range(5)


class Decider(NamedTuple):
    """A graph of tests as in `TreeArrays`, or a network: one SCORED leaf, and a circuit."""

    tests: np.ndarray
    children: np.ndarray
    shortcuts: np.ndarray  # like `children`, but past rules of a list that must fail as well
    leaves: np.ndarray  # each leaf's action, SCORED or OUTSIDE
    scores: np.ndarray
    circuit: Circuit
    root: int


class Cube(NamedTuple):
    """Input `free[k]` is its `middle` plus its `half` times axis k."""

    free: np.ndarray
    middle: np.ndarray  # (inputs,); 0 for a one-hot input
    half: np.ndarray  # (inputs,)
    groups: np.ndarray  # (inputs,): the one-hot group of each, or -1
    sizes: np.ndarray  # (groups,): how many categories each has at the start


class Stack(NamedTuple):
    """The cells that wait, one on each level, and the way to the top one."""

    slots: np.ndarray
    records: np.ndarray  # int32 (levels, columns)
    weights: np.ndarray  # (levels,): halved by each split, to measure progress
    planes: np.ndarray  # (depth, axes + 2); zero for a split of categories
    sides: np.ndarray  # (depth,)
    maps: np.ndarray  # as in `Units`, for each of the two models
    sums: np.ndarray  # as in `Units`
    unsettled: np.ndarray


class Scratch(NamedTuple):
    """A *form* is a plane, then the weights of unknown errors that each lie from -1 to 1."""

    forms: np.ndarray  # (actions, axes + 2 + errors): the scores
    layers: np.ndarray  # the forms of two layers in turn, each flat, as (axes + 2 + errors, width)
    unit: np.ndarray  # one unit's form
    plane: np.ndarray  # the plane to cut by
    trial: np.ndarray  # any other plane
    hull: np.ndarray
    answers: np.ndarray  # for each side of a split: a column of the record, and its new value


class Gauge(NamedTuple):
    """For a sweep that seeks the largest gap between two models with one continuous output."""

    ends: np.ndarray  # (2, 3): each one's low, high and whether it squashes; empty in other sweeps
    first: np.ndarray  # the first model's output as a plane, while the second cuts its cell
    corner: np.ndarray  # of a cell with a WIDER gap
    figures: np.ndarray


class Tally(NamedTuple):
    """What a sweep looks for, and what it has met."""

    fine: np.ndarray  # bool (first's actions, second's actions): the pairs that are no violation
    guide: np.ndarray  # a state, whose cell alone is followed; or empty
    measures: bool  # whether volumes and the worst loss are wanted
    shares: np.ndarray  # like `fine`: the share of the box that each pair has
    counts: np.ndarray
    figures: np.ndarray
