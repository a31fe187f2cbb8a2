"""The map of an episode in any environment: which inputs it spans, and how far."""

import math

import numpy as np

from experiments.maps.informative import most_telling_first
from extraction import Inputs, Network, Rules

_TRIAL_STEPS = 500
_LEAST_FILLED = 0.4  # of the box's side. A path that fills less is looked at more closely
_MARGIN = 0.15  # of the path's extent, on each side


def is_switch(values: np.ndarray) -> bool:
    """Whether an input is only ever off or on, and so makes no axis."""
    return bool(np.isin(values, (0, 1)).all())


def telling_inputs(model: Network | Rules, states: np.ndarray) -> list[int]:
    """The numeric inputs, those that decide most in these states first, and switches last."""
    inputs, trial = model.inputs, states[:: math.ceil(len(states) / _TRIAL_STEPS)]
    free = np.flatnonzero(inputs.numeric & (inputs.low < inputs.high)).tolist()
    ranked = most_telling_first(model, free, np.ascontiguousarray(trial))
    return sorted(ranked, key=lambda i: is_switch(states[:, i]))


def _around(low: float, high: float, values: np.ndarray) -> tuple[float, float]:
    """The box's own ends if the values fill enough of it, and else round ones near the values."""
    least, most = float(values.min()), float(values.max())
    low, high = min(low, least), max(high, most)
    if most - least >= _LEAST_FILLED * (high - low) or (least == most and high - low < np.inf):
        return low, high
    margin = _MARGIN * (most - least or max(abs(most), 1))
    unit = 10.0 ** math.floor(math.log10(2 * margin))
    ends = math.floor((least - margin) / unit) * unit, math.ceil((most + margin) / unit) * unit
    return max(ends[0], low), min(ends[1], high)


def box_around(inputs: Inputs, states: np.ndarray) -> Inputs:
    """A finite box that holds the states, and in which their path is no speck."""
    low, high = inputs.low.copy(), inputs.high.copy()
    for i in np.flatnonzero(inputs.numeric):
        low[i], high[i] = _around(low[i], high[i], states[:, i])
    return Inputs(low, high, inputs.names, inputs.units, inputs.categories)


def in_box(model: Network | Rules, inputs: Inputs) -> Network | Rules:
    """The same decisions, to be drawn over another box."""
    if isinstance(model, Network):
        return model.relabelled(inputs, model.actions)
    return Rules(model.tree, inputs, model.actions, model.decision, model.origin, model.listed)
