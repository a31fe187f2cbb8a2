"""How far one input may move alone before the action changes."""

import dataclasses

import numpy as np

from extraction.explanations.regions import Region, Regions
from extraction.models.inputs import Inputs

NUDGE = 1e-9  # how far past a boundary counts as across it, as a share of the box's width


@dataclasses.dataclass(frozen=True)
class Range:
    """The action holds from `low` to `high`. `below` and `above` are the actions past each end,
    or None where the end is the box's.
    """

    input: int
    low: float
    high: float
    below: int | None
    above: int | None


def _march(
    regions: Regions, region: Region, state: np.ndarray, position: int, edge: float, nudge: float
) -> tuple[float, int | None]:
    """Go from region to region toward `edge`, until one has another action."""
    point, action = state.copy(), region.action
    while region.action == action:
        rates = region.planes[:, position] * np.sign(nudge)
        ahead = rates > 0
        room = -(region.planes[ahead, :-2] @ point + region.planes[ahead, -2]) / rates[ahead]
        end = point[position] + np.sign(nudge) * max(room.min(initial=np.inf), 0.0)
        if (edge - end) / nudge < 1:
            return edge, None
        point[position] = end + nudge
        region = regions.at(point)
    return float(end), region.action


def input_range(
    regions: Regions, region: Region, state: np.ndarray, inputs: Inputs, position: int
) -> Range:
    edges = float(inputs.low[position]), float(inputs.high[position])
    nudge = max(NUDGE * (edges[1] - edges[0]), 8 * float(np.spacing(np.abs(edges).max())))
    (low, below), (high, above) = (
        _march(regions, region, state, position, edge, sign * nudge)
        for edge, sign in zip(edges, (-1, 1), strict=True)
    )
    return Range(position, low, high, below, above)
