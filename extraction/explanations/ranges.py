"""How far one input may move alone before the action changes, or the law."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from extraction.explanations.projection import NUDGE
from extraction.explanations.regions import Region, Regions
from extraction.geometry.cutting import ROUNDING
from extraction.models.compiling import kernel
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.counterexamples import close_calls
from extraction.proofs.thresholds import round_numbers
from extraction.rules.tree import Rules

_SAME_BOUNDARY = 64  # nudges


@dataclasses.dataclass(frozen=True)
class Range:
    """The action holds between `low` and `high`. `below` and `above` are the actions at or just
    past each end, or None where it holds up to the box's end, and there.

    For a continuous action it is the law that holds, and they are rules' numbers: 0 in a network.
    """

    input: int
    low: float
    high: float
    below: int | None
    above: int | None
    ties: tuple[bool, bool] = (False, False)  # whether each of those is taken at the end alone


class _Way(NamedTuple):
    """One input, moving toward one `edge` of the box. The `nudge` has that sign."""

    position: int
    edge: float
    nudge: float


def nudge_of(inputs: Inputs, position: int) -> float:
    low, high = inputs.low.item(position), inputs.high.item(position)
    return max(NUDGE * (high - low), 2 * math.ulp(max(abs(low), abs(high))))


def around(value: float) -> tuple[float, float, float]:
    """The value, then the floats on either side of it."""
    return value, math.nextafter(value, -math.inf), math.nextafter(value, math.inf)


def _stops_on_a_tie(inputs: Inputs, position: int, start: float, end: float) -> list[float]:
    """Along a plane, rounding picks the side anew at each value. These are the likely values."""
    values = round_numbers(inputs.low.item(position), inputs.high.item(position))
    between = values[(min(start, end) < values) & (values < max(start, end))]
    return sorted(between.tolist(), reverse=end < start)


@kernel
def _way_out(
    planes: np.ndarray, point: np.ndarray, position: int, sign: float, edge: float
) -> tuple[float, bool]:
    """Where one input leaves the region or meets the `edge`, and whether it runs along a plane."""
    here, reach, along = point[position], sign * edge, False
    for row in range(len(planes)):
        rate, rest = planes[row, position] * sign, 0.0
        for i in range(len(point)):
            if i != position:  # so that a threshold keeps all its bits
                rest += planes[row, i] * point[i]
        rest += planes[row, -2]
        if rate > 0 and rate * (sign * edge) > -rest:
            reach = min(reach, -(rest / rate))
        along |= abs(rest) + abs(rate * (edge - here)) < ROUNDING * planes[row, -1]
    return sign * max(reach, sign * here) + 0.0, along


def _march(
    regions: Regions, region: Region, state: np.ndarray, way: _Way
) -> tuple[list[float], int | None]:
    """The boundaries on the way to a region with another action, and that action, if any."""
    (position, edge, nudge), point, outcome = way, state.copy(), (region.action, region.law)
    ends, sign, step = [], math.copysign(1, nudge), nudge
    while (region.action, region.law) == outcome:
        here = point.item(position)
        end, along = _way_out(region.planes, point, position, sign, edge)
        if along:
            ends += _stops_on_a_tie(regions.model.inputs, position, here, end)
        ends.append(end)
        if (edge - end) / nudge < 1:
            return ends if end == edge else [*ends, edge], None
        step = 2 * step if end == here else nudge  # rounding can keep a state on a plane for long
        point[position] = sign * min(sign * (end + step), sign * edge)
        region = regions.at(point)
    return ends, region.number if region.law else region.action


def _outcomes(model: Model, region: Region, states: np.ndarray) -> np.ndarray:
    """The actions; or for laws, 0 where the region's law holds, and elsewhere the rule's number."""
    if not model.continuous:
        return model.decide(states)
    if not isinstance(model, Rules):  # on a network's boundary, the laws of both sides hold
        return np.zeros(len(states), int)
    leaves = model.locate(states)[0]
    return np.where((model.tree.scores[leaves] == region.law).all(axis=(1, 2)), 0, leaves + 1)


def ways_of(inputs: Inputs) -> list[_Way]:
    """Down and then up, for each input that can move."""
    free = np.flatnonzero(inputs.numeric & (inputs.low < inputs.high)).tolist()
    sides = (inputs.low, -1), (inputs.high, 1)
    return [
        _Way(i, edges.item(i), sign * nudge_of(inputs, i)) for i in free for edges, sign in sides
    ]


def input_ranges(
    regions: Regions, region: Region, state: np.ndarray, ways: list[_Way]
) -> list[Range]:
    """A march steps over ties, so the model is also asked about each boundary that it passed."""
    model, now = regions.model, state.tolist()
    marches = {way: _march(regions, region, state, way) for way in ways}
    limits = {way: (ends[-1], beyond, False) for way, (ends, beyond) in marches.items()}
    probes = [
        (way, end, value)
        for way, (ends, _) in marches.items()
        for end in reversed(ends)  # so that the nearest has the last word
        for value in around(end)[::-1]
        if (
            now[way.position] < value <= way.edge
            if way.nudge > 0
            else way.edge <= value < now[way.position]
        )
    ]
    states = state[None].repeat(len(probes), 0)
    states[np.arange(len(probes)), [x[0].position for x in probes]] = [x[2] for x in probes]
    actions = _outcomes(model, region, states)
    for place in close_calls(model, states):
        way, end, _ = probes[place]
        if end != limits[way][0] or limits[way][1] is None:  # otherwise the range ends there anyway
            actions[place] = model.decide(states[[place]])[0]
    for place in (actions != region.action).nonzero()[0].tolist():
        (way, end, _), other = probes[place], int(actions[place])
        ends, beyond = marches[way]
        if other == beyond and (ends[-1] - end) / way.nudge <= _SAME_BOUNDARY:
            limits[way] = end, other, False
        elif (
            other == _outcomes(model, region, states[place : place + 1])[0]
        ):  # a batch may round otherwise
            limits[way] = end, other, True
    found = list(limits.values())
    return [
        Range(way.position, down[0], up[0], down[1], up[1], ties=(down[2], up[2]))
        for way, down, up in zip(ways[::2], found[::2], found[1::2], strict=True)
    ]
