"""What each operation of a graph means. torch's and ONNX's readers only translate names to these.

An operand is a constant, `Values`, or one of the closing forms below. A step that is not understood
gives `Unread`, which spreads to whatever uses it. So a critic may use anything, and a policy not.
"""

import dataclasses
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from extraction.models.activations import leaky_relu, parse_activation
from extraction.models.decision import Decision
from extraction.readers.values import Values

MAX_ENTRIES = 2**26  # of an array that a step makes
Axes = int | Sequence[int] | np.ndarray | None


@dataclasses.dataclass(frozen=True)
class Unread:
    part: str  # for `refuse`
    like: tuple[int, ...] | None = None  # its shape, if that is known


@dataclasses.dataclass(frozen=True)
class Ranking:
    """Numbers in the same order as `scores`, such as their softmax."""

    scores: Values
    shape: tuple[int, ...]
    part: str
    sums_to_one: bool = False


@dataclasses.dataclass(frozen=True)
class Level:
    """One number a state, such as the highest score. Subtracting it keeps the scores' order."""

    shape: tuple[int, ...]
    part: str = ""


@dataclasses.dataclass(frozen=True)
class Choice:
    """The action's index, or its label."""

    scores: Values
    shape: tuple[int, ...]
    decision: Decision
    labels: tuple[str, ...] | None = None


VARYING = (Values, Unread, Ranking, Level, Choice)


class UnsupportedError(Exception):
    """Its text names what a step cannot do. In it, {} stands for the operation's name."""


def attempt(name: str, step: Callable | None, /, *operands: Any, **settings: Any) -> Any:
    """The step's result, or `Unread`. A step takes exactly the settings that it understands."""
    for operand in (*operands, *settings.values()):
        if isinstance(operand, Unread):
            return operand
    if step is None:
        return Unread(name)
    try:
        inspect.signature(step).bind(*operands, **settings)
    except TypeError:
        return Unread(f"{name} with {', '.join(settings) or 'these operands'}")
    try:
        result = step(*operands, **settings)
    except UnsupportedError as error:
        return Unread(str(error).replace("{}", name))
    unnamed = isinstance(result, Level) and not result.part
    return Level(result.shape, name) if unnamed else result


def plain(operand: Any) -> Values:
    if isinstance(operand, Choice):
        raise UnsupportedError("{} after the choice of an action")
    if isinstance(operand, Ranking | Level):
        raise UnsupportedError(f"{operand.part} before its last layer")
    return Values.of(operand)


def fixed(operand: Any) -> np.ndarray:
    if isinstance(operand, Values):
        raise UnsupportedError("{} on several branches")
    return plain(operand).bias


def rearranged(move: Callable[..., Any], *operands: Any) -> Any:
    """Reshaping, indexing or joining. The source's own `move` is run on the entries' numbers."""
    first = operands[0]
    if len(operands) == 1 and isinstance(first, Ranking | Level | Choice):
        count = math.prod(first.shape)
        places = np.asarray(move(np.arange(count, dtype=float).reshape(first.shape)))
        if not isinstance(first, Level) and not np.array_equal(places.ravel(), np.arange(count)):
            raise UnsupportedError("{} on a softmax or on the choice of an action")
        return dataclasses.replace(first, shape=places.shape)
    parts = [plain(operand) for operand in operands]
    starts = np.cumsum([0.0, *(part.size for part in parts)])
    places = move(*(np.asarray(x.places + start) for x, start in zip(parts, starts, strict=False)))
    return Values.joined(parts).taken(np.asarray(places).astype(np.int64))


def _is_common(operand: Any) -> bool:
    """Whether all its entries are the same."""
    if isinstance(operand, Level | Ranking):
        return isinstance(operand, Level)
    values = plain(operand)
    return values.same_as(values.taken(0 * values.places))


def add(left: Any, right: Any) -> Any:
    closing = [x for x in (left, right) if isinstance(x, Level | Ranking)]
    if closing and (_is_common(left) or _is_common(right)):
        shape = np.broadcast_shapes(*(getattr(x, "shape", ()) for x in (left, right)))
        kept = right if _is_common(left) else left
        if _is_common(kept):
            return Level(shape, closing[0].part)
        if isinstance(kept, Ranking):
            return Ranking(kept.scores, shape, kept.part)
        return Ranking(plain(kept), shape, closing[0].part)
    return plain(left).plus(plain(right))


def subtract(left: Any, right: Any) -> Any:
    return add(left, multiply(right, -1.0))


def multiply(left: Any, right: Any) -> Any:
    if not isinstance(left, VARYING):
        left, right = right, left
    factors = fixed(right)
    if isinstance(left, Ranking | Level) and factors.size == 1:
        shape = np.broadcast_shapes(left.shape, factors.shape)
        if isinstance(left, Level):
            return Level(shape, left.part)
        if factors.item() > 0:
            return Ranking(left.scores, shape, left.part, left.sums_to_one and factors.item() == 1)
    return plain(left).times(factors)


def divide(left: Any, right: Any) -> Any:
    if isinstance(right, Values):
        raise UnsupportedError("{} by a value that depends on the state")
    if not fixed(right).all():
        raise UnsupportedError("{} by zero")
    return multiply(left, 1 / fixed(right))


def product(left: Any, right: Any) -> Values:
    """`left @ right`, of which one is a matrix of weights."""
    on_left = not isinstance(left, VARYING)
    values, weights = (plain(right), fixed(left)) if on_left else (plain(left), fixed(right))
    if math.prod(weights.shape[:-2]) > 1:
        raise UnsupportedError("{} with several matrices at once")
    try:
        shape = (weights @ values.bias if on_left else values.bias @ weights).shape
    except ValueError:
        shapes = f"{values.shape} and {weights.shape}"
        raise UnsupportedError(f"{{}} on shapes that do not chain, {shapes}") from None
    if math.prod(shape) * values.size > 2 * MAX_ENTRIES:
        raise UnsupportedError("{} on too many values")
    matrix: Any = weights.reshape(weights.shape[-2:])
    matrix = np.atleast_2d(matrix if on_left else matrix.T)
    if on_left and len(values.shape) > 1:
        matrix = np.kron(matrix, np.eye(values.shape[-1]))
    return values.mapped(np.kron(np.eye(values.size // matrix.shape[1]), matrix), shape)


def activate(operand: Any, name: str) -> Values:
    return plain(operand).activated(parse_activation(name))


def leak(operand: Any, slope: Any) -> Values:
    slopes = fixed(slope)
    if not 0 <= slopes.min() == slopes.max():
        raise UnsupportedError("{} with a negative slope, or with one for each unit")
    return plain(operand).activated(leaky_relu(slopes.max()))


def clamp(operand: Any, low: Any = None, high: Any = None) -> Values:
    low, high = fixed(-math.inf if low is None else low), fixed(math.inf if high is None else high)
    return (
        plain(operand).plus(np.zeros(np.broadcast_shapes(low.shape, high.shape))).clipped(low, high)
    )


def maximum(left: Any, right: Any) -> Values:
    return clamp(left, right) if isinstance(left, VARYING) else clamp(right, left)


def minimum(left: Any, right: Any) -> Values:
    return clamp(left, None, right) if isinstance(left, VARYING) else clamp(right, None, left)


def normalise(operand: Any, gain: Any, shift: Any, mean: Any, variance: Any, eps: float) -> Values:
    """Batch normalisation with stored statistics, one for each place on axis 1."""
    values = plain(operand)
    gain, shift, mean, variance = (
        fixed(x).reshape(-1, *[1] * (len(values.shape) - 2)) for x in (gain, shift, mean, variance)
    )
    return values.plus(-mean).times(gain / np.sqrt(variance + eps)).plus(shift)


def cast(operand: Any, rounding: float | None, precision: float, kind: str) -> Any:
    """`rounding` is the new type's, if it is a float, and `precision` that of the weights."""
    if isinstance(operand, Choice) and kind != "bool":
        return operand
    if rounding is None or rounding > precision:
        raise UnsupportedError(f"a cast to {kind} ({{}})")
    return operand
