"""Activations: piecewise linear by breakpoints and slopes, or smooth by name. None ever falls."""

import dataclasses
import functools
import math
import re
from typing import Any

import numpy as np

from extraction.errors import InputError


@dataclasses.dataclass(frozen=True)
class Piecewise:
    """A continuous function with `slopes[k]` up to and including `breakpoints[k]`.

    Its first piece is `slopes[0] * z + offset`.
    """

    breakpoints: tuple[float, ...]
    slopes: tuple[float, ...]
    offset: float = 0.0

    def __post_init__(self) -> None:
        finite = np.isfinite([*self.breakpoints, *self.slopes, self.offset]).all()
        ordered = (np.diff(self.breakpoints) > 0).all()
        if not (finite and ordered and len(self.slopes) == len(self.breakpoints) + 1):
            raise InputError("An activation needs rising breakpoints, and one slope more of them.")
        if min(self.slopes) < 0:
            raise InputError("An activation's slopes must not be negative.")

    @functools.cached_property
    def intercepts(self) -> np.ndarray:
        """Piece k is `slopes[k] * z + intercepts[k]`."""
        return np.cumsum([self.offset, *(-np.diff(self.slopes) * self.breakpoints)])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self == RELU:
            return np.maximum(values, 0.0)
        piece = np.searchsorted(self.breakpoints, values)
        return np.take(self.slopes, piece) * values + self.intercepts[piece]

    def last_at_most(self, level: float) -> float:
        """The z for which `f(x) <= level` means `x <= z`."""
        piece = int(np.searchsorted(self(np.array(self.breakpoints)), level, side="right"))
        if self.slopes[piece] == 0:
            return math.inf if level >= self.intercepts[piece] else -math.inf
        return float((level - self.intercepts[piece]) / self.slopes[piece])


@dataclasses.dataclass(frozen=True)
class Smooth:
    """tanh or sigmoid. Exact rules cannot be made through these."""

    name: str

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.tanh(values) if self.name == "tanh" else (1 + np.tanh(values / 2)) / 2

    def last_at_most(self, level: float) -> float:
        """The z for which `f(x) <= level` means `x <= z`."""
        with np.errstate(divide="ignore"):
            return float(
                np.arctanh(level) if self.name == "tanh" else 2 * np.arctanh(2 * level - 1)
            )


Activation = Piecewise | Smooth
IDENTITY = Piecewise((), (1.0,))
RELU = Piecewise((0.0,), (0.0, 1.0))


def leaky_relu(slope: float) -> Piecewise:
    return Piecewise((0.0,), (float(slope), 1.0))


def clip(low: float, high: float) -> Piecewise:
    """Either end may be infinite."""
    if math.isinf(low):
        return IDENTITY if math.isinf(high) else Piecewise((float(high),), (1.0, 0.0))
    if math.isinf(high):
        return Piecewise((float(low),), (0.0, 1.0), float(low))
    return Piecewise((float(low), float(high)), (0.0, 1.0, 0.0), float(low))


_NAMED: dict[str, Activation] = {
    "identity": IDENTITY,
    "relu": RELU,
    "leaky_relu": leaky_relu(0.01),
    "relu6": clip(0, 6),
    "hardtanh": clip(-1, 1),
    "tanh": Smooth("tanh"),
    "sigmoid": Smooth("sigmoid"),
}


def parse_activation(description: Any) -> Activation:
    """From a name, `leaky_relu:SLOPE`, or a dictionary of breakpoints, slopes and offset."""
    if isinstance(description, Piecewise | Smooth):
        return description
    if isinstance(description, dict):
        points, slopes = (tuple(map(float, description[key])) for key in ("breakpoints", "slopes"))
        return Piecewise(points, slopes, float(description.get("offset", 0.0)))
    if sloped := re.fullmatch(r"leaky_relu:(\d*\.?\d+(e-\d+)?)", str(description)):
        return leaky_relu(float(sloped[1]))
    if not isinstance(description, str) or description not in _NAMED:
        raise InputError(f"Unknown activation {description!r}. Choose from {', '.join(_NAMED)}.")
    return _NAMED[description]


def listed_activations(given: Any) -> list[Activation]:
    """From a user's option: one activation, or several as a list or with commas."""
    parts = [x.strip().lower() for x in given.split(",")] if isinstance(given, str) else given
    return [parse_activation(x) for x in (parts if isinstance(parts, list | tuple) else [parts])]


def hidden_activations(given: Any, count: int) -> list[Activation]:
    """For `count` hidden layers, from one activation for all or one for each."""
    listed = listed_activations(given)
    if len(listed) not in (1, count):
        raise InputError(
            f"--activation lists {len(listed)}, for {count} hidden layer{'s' * (count != 1)}. "
            f"Give one for all, or one for each."
        )
    return listed * count if len(listed) == 1 else listed


def describe_activation(activation: Activation) -> str | dict[str, Any]:
    """The inverse of `parse_activation`."""
    names = [name for name, known in _NAMED.items() if known == activation]
    return names[0] if names else dataclasses.asdict(activation)


def refuse_activation(activation: str | None) -> None:
    if activation is not None:
        raise InputError("it names its own activations. Leave out --activation.")
