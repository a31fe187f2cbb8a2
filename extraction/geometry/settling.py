"""A circuit's units in a cell, kept so that the cell's parts need not work them out again.

Inside a cell every unit of the earlier layers stays on one piece of its activation, so this
layer's units are affine in the inputs: each either cuts the cell or is *settled* in it. A settled
unit is added into the next layer's sums, and the cell's parts inherit both, so the work for a
cell does not grow with the layer's width. The tree builder and the proofs both go depth first
this way, with a stack of cells by level.
"""

from typing import NamedTuple

import numpy as np

from extraction.geometry.cutting import ROUNDING, cut, measure
from extraction.geometry.linking import merged_kernel
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, Cells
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


class Units(NamedTuple):
    """A piece below 0, as ~piece, is one that the unit is known to stay on."""

    maps: np.ndarray  # (units, inputs + 2): each unit's plane in the present cell
    sums: np.ndarray  # for each level: the next layer's planes so far, as (inputs + 2, width)
    unsettled: np.ndarray  # for each level: (unit, lowest piece that it may be on), last unit first
    hull: np.ndarray  # a bounding box of the present cell
    plane: np.ndarray  # scratch


@inline_kernel
def width_of(circuit: Circuit, layer: int) -> int:
    last = layer == len(circuit.layers)
    return 0 if last else circuit.layers[layer, STOP] - circuit.layers[layer, FIRST]


@inline_kernel
def weights_at(circuit: Circuit, layer: int, unit: int) -> np.uint64:
    """Where the weights from a unit into the `layer` after it start."""
    row = (unit - circuit.layers[layer, SOURCE]) * width_of(circuit, layer)
    return np.uint64(circuit.layers[layer, WEIGHTS_AT] + row)


@inline_kernel
def start_sums(circuit: Circuit, layer: int, sums: np.ndarray, inputs: int) -> None:
    width = width_of(circuit, layer)
    for i in range(inputs * width):
        sums[i] = 0.0
    for row in range(width):
        bias = circuit.biases[circuit.layers[layer, FIRST] + row]
        sums[inputs * width + row], sums[(inputs + 1) * width + row] = bias, abs(bias)


@inline_kernel
def feed(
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
    inputs, width = box.shape[1], width_of(circuit, layer)
    weights, size = circuit.weights[weights_at(circuit, layer, unit) :], 0.0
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
def enter(circuit: Circuit, layer: int, units: Units, level: int) -> int:
    """Take the finished sums as `layer`'s planes. Returns how many units it has to settle."""
    first, width, sums = circuit.layers[layer, FIRST], width_of(circuit, layer), units.sums[level]
    planes, unsettled = units.maps[first:], units.unsettled[level]
    for row in range(width):
        unsettled[row, 0], unsettled[row, 1] = first + width - 1 - row, 0
        for i in range(planes.shape[1]):
            planes[row, i] = sums[np.uint64(i * width + row)]
    start_sums(circuit, layer + 1, sums, planes.shape[1] - 2)
    return width if layer + 1 < len(circuit.layers) else 0


@inline_kernel
def aim(form: np.ndarray, level: float, plane: np.ndarray) -> None:
    """Make `plane` the test: form > level."""
    for i in range(len(plane)):
        plane[i] = form[i]
    plane[-2] -= level
    plane[-1] += abs(level)


@merged_kernel
def settle(
    circuit: Circuit, cells: Cells, slot: int, units: Units, level: int, layer: int, count: int,
    has_hull: bool,
) -> int:  # fmt: skip
    """Feed forward the units that do not cut the cell. Returns how many do, or -1 for no room."""
    unsettled, pieces, left = units.unsettled[level], circuit.pieces[layer], 0
    for entry in range(count):
        unit, piece, side = unsettled[entry, 0], unsettled[entry, 1], ABOVE
        plane = units.maps[np.uint64(unit)]
        least, most = range_over(units.hull, plane) if has_hull else (-np.inf, np.inf)
        while side == ABOVE and 0 <= piece < circuit.layers[layer, BREAKPOINTS]:
            upper = pieces[piece, UPPER]
            if most <= upper:
                side = BELOW
            elif least <= upper or least - upper <= measure(cells, plane)[1] + ROUNDING * abs(
                upper
            ):
                aim(plane, upper, units.plane)
                side = cut(cells, slot, NO_SLOT, NO_SLOT, units.plane)
            piece += side == ABOVE
        if side == NO_ROOM:
            return -1
        if side == ACROSS:
            unsettled[left, 0], unsettled[left, 1], left = unit, piece, left + 1
            continue
        slope, intercept = pieces[max(piece, ~piece), SLOPE], pieces[max(piece, ~piece), INTERCEPT]
        if slope != 0.0 or intercept != 0.0:
            feed(circuit, layer + 1, unit, slope, intercept, plane, units.sums[level], cells.box)
    return left


@inline_kernel
def inherit(circuit: Circuit, units: Units, level: int, layer: int, count: int) -> None:
    """Give the next level this one's sums, and its `count` unsettled units of `layer`."""
    for i in range(len(units.plane) * width_of(circuit, layer + 1)):
        units.sums[level + 1, i] = units.sums[level, i]
    for entry in range(count):
        for i in range(2):
            units.unsettled[level + 1, entry, i] = units.unsettled[level, entry, i]
