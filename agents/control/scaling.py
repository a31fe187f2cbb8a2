"""Policies in an arena of another size. Their lengths go by the flock's, and not the field's."""

import math
import warnings
from typing import Any

import numpy as np

from extraction import InputError, Network, Rules
from extraction.rules.rescaling import rescaled
from shepherd_env import Frame, Scenario

_NEAR_ENOUGH = 1.5
_OTHER_LENGTHS = ("sensing_range", "sheep_speed", "dog_speed", "target_radius")


def scale_between(old: Scenario, new: Scenario) -> float:
    """The repulsion range sets a flock's radius, and how near a dog may come."""
    return new.repulsion_range / old.repulsion_range


def warn_if_out_of_proportion(old: Scenario, new: Scenario) -> None:
    factor = scale_between(old, new)
    ratios = {key: getattr(new, key) / getattr(old, key) for key in _OTHER_LENGTHS}
    others = [f"{x} {ratio:.3g}" for x, ratio in ratios.items() if not 0.9 < ratio / factor < 1.1]
    if others or factor == 1:
        message = f"Rescaling multiplies lengths by {factor:.3g}, as repulsion_range is"
        message += f", but these differ: {', '.join(others)}" if others else ", so nothing changes"
        warnings.warn(f"{message}.", stacklevel=3)


def warn_if_unscaled(factor: float) -> None:
    if not 1 / _NEAR_ENOUGH <= factor <= _NEAR_ENOUGH:
        message = (
            f"This scenario's lengths are {factor:.3g} times those that the policies were made "
            f"for, so they may fail. Add --rescale to compare, replay or export; or in Python, "
            f"use run.rescaled(scenario)."
        )
        warnings.warn(message, stacklevel=4)


def rescaled_policy(policy: Any, frame: Frame, behaviour: str, factor: float) -> Any:
    if isinstance(factor, bool) or not (isinstance(factor, int | float) and 0 < factor < math.inf):
        raise InputError(f"The factor must be a number above 0, not {factor!r}.")
    if not isinstance(policy, Network | Rules):
        raise InputError(f"The {behaviour} policy cannot be rescaled. Read it with load_network.")
    for each in (x for x in frame.inputs[behaviour] if x.unit not in ("m", "°", "")):
        message = f"Only inputs in m are rescaled, and {each.name} is in {each.unit}."
        warnings.warn(message, stacklevel=3)
    factors = np.array([factor if x.unit == "m" else 1.0 for x in frame.inputs[behaviour]])
    return rescaled(policy, factors)
