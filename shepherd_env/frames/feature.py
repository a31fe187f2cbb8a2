"""One input of a frame: its value, its range, and how it reads in a sentence."""

import dataclasses
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shepherd_env.errors import SettingError
from shepherd_env.scenario import Scenario
from shepherd_env.state import State

_LARGEST = 1e30  # well within a float32


@dataclasses.dataclass(frozen=True)
class Feature:
    """One input of a frame. `make_frame` takes your own.

    Attributes:
        name: What rules call it: letters, digits and underscores.
        compute: From a `State` of B flocks to B numbers. None for a built-in input.
        low: The least value. Lower ones are clipped to it.
        high: The greatest. A built-in input has neither: its unit and the field bound it.
        unit: Such as "m".
        phrase: What to call it in a sentence. The default is its name, with spaces.
        signed: Whether a built-in distance can be negative.
        short_phrase: What to call it in a rule, where `phrase` is too long.
        clause: How it reads with an amount at `{}`. The default is "<its phrase> is {}".
        negated_clause: The same for minus the input, so that no amount need be negative.

    Raises:
        SettingError: The name, the function or the range is not as above.

    Examples:
        >>> from shepherd_env import Feature
        >>> height = Feature("dog_north", lambda state: state.dog[:, 1], low=0, high=150, unit="m")
        >>> height.phrase
        'the dog north'
    """

    name: str
    compute: Callable[[State], ArrayLike] | None = None
    low: float | None = None
    high: float | None = None
    unit: str = ""
    phrase: str = ""
    signed: bool = False
    short_phrase: str = ""
    clause: str = ""
    negated_clause: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise SettingError(f"A feature's name is one word, such as spread, not {self.name!r}.")
        if not all(isinstance(getattr(self, key), str) for key in ("unit", "phrase")):
            raise SettingError(f"Feature {self.name!r}: its unit and its phrase must be text.")
        for clause in filter(None, (self.clause, self.negated_clause)):
            if not clause.count("{}") == clause.count("{") == clause.count("}") == 1:
                raise SettingError(f"Feature {self.name!r}: a clause has one {{}}, for the amount.")
        vars(self).update(phrase=self.phrase or f"the {self.name.replace('_', ' ')}")
        if self.compute is None:
            return
        if not callable(self.compute):
            raise SettingError(
                f"Feature {self.name!r} needs a function of a State, after its name."
            )
        ends: Any = self.low, self.high
        real = all(isinstance(end, numbers.Real) and math.fabs(end) < _LARGEST for end in ends)
        if not (real and ends[0] < ends[1]):
            raise SettingError(
                f"Feature {self.name!r} needs a finite low below its high, not {ends[0]!r} and "
                f"{ends[1]!r}. They bound the box in which its rules are exact."
            )
        vars(self).update(low=float(ends[0]), high=float(ends[1]))

    def limits(self, scenario: Scenario) -> tuple[float, float]:
        """Find its range.

        Args:
            scenario: Its field's diagonal bounds a built-in distance.

        Returns:
            The least and the greatest value.
        """
        if self.low is not None and self.high is not None:
            return self.low, self.high
        high = {"m": scenario.diagonal, "°": 180.0, "": 1.0}[self.unit]
        return -high if self.signed or self.unit != "m" else 0.0, high


def values_of(feature: Feature, state: State) -> np.ndarray:
    """Call the user's function, and check what it returns."""
    assert feature.compute is not None
    values = np.asarray(feature.compute(state))
    if values.shape != (len(state),) or values.dtype.kind not in "biuf":
        raise SettingError(
            f"Feature {feature.name!r} must return one number a flock, shape ({len(state)},), not "
            f"{values.dtype} of shape {values.shape}."
        )
    if np.isnan(values).any():
        raise SettingError(
            f"Feature {feature.name!r} returned NaN. Return a number in every state."
        )
    return np.clip(values.astype(float), feature.low, feature.high)


TARGET_DISTANCE = Feature(
    "target_distance",
    unit="m",
    phrase="the flock's distance to the target",
    clause="the flock is {} from the target",
)
