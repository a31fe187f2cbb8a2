"""The steps that take in all of a state's scores: sums, softmax, and the choice of an action."""

import dataclasses
import math
from typing import Any

import numpy as np

from extraction.models.decision import Decision
from extraction.readers.steps import (
    MAX_ENTRIES,
    Axes,
    Choice,
    Level,
    Ranking,
    UnsupportedError,
    fixed,
    plain,
)
from extraction.readers.values import Values


def _reduced(shape: tuple[int, ...], axes: Axes, keep: bool) -> tuple[int, ...]:
    """The shape that is left. No axes means all."""
    listed = [] if axes is None else [int(x) % max(len(shape), 1) for x in fixed(axes).ravel()]
    if listed == [0] and len(shape) > 1 and shape[0] == 1:
        raise UnsupportedError("{} across the batch (axis 0), which mixes its states")
    gone = listed or range(len(shape))
    return tuple(1 if i in gone else n for i, n in enumerate(shape) if keep or i not in gone)


def _over_all(operand: Any, axes: Axes, keep: bool) -> tuple[Values, tuple[int, ...]]:
    scores = operand.scores if isinstance(operand, Ranking) else plain(operand)
    shape = _reduced(operand.shape, axes, keep)
    if (count := math.prod(shape)) > 1:
        raise UnsupportedError(
            f"{{}} over {count} separate groups of outputs, for several decisions or a distribution"
        )
    return scores, shape


def total(operand: Any, axes: Axes, keep: bool) -> Any:
    if isinstance(operand, Ranking) and operand.sums_to_one:
        return np.ones(_over_all(operand, axes, keep)[1])
    values = plain(operand)
    kept = _reduced(values.shape, axes, True)
    if math.prod(kept) * values.size > MAX_ENTRIES:
        raise UnsupportedError("{} on too many values")
    sums = np.arange(math.prod(kept))
    matrix = sums[:, None] == np.broadcast_to(sums.reshape(kept), values.shape).ravel()
    return values.mapped(matrix.astype(float), _reduced(values.shape, axes, keep))


def mean(operand: Any, axes: Axes, keep: bool) -> Values:
    sums = total(plain(operand), axes, keep)
    return sums.times(sums.size / operand.size)


def level(operand: Any, axes: Axes, keep: bool) -> Level:
    return Level(_over_all(operand, axes, keep)[1])


def log_softmax(operand: Any, axes: Axes) -> Ranking:
    scores, _ = _over_all(operand, axes, True)
    if scores.size == 1:
        raise UnsupportedError("{} of a single output, which is always the same")
    return Ranking(scores, operand.shape, "a softmax")


def softmax(operand: Any, axes: Axes) -> Ranking:
    return dataclasses.replace(log_softmax(operand, axes), sums_to_one=True)


def rising(operand: Any) -> Ranking:
    """A logarithm or an exponential, which is read only after a softmax."""
    if not isinstance(operand, Ranking):
        raise UnsupportedError("{}")
    return dataclasses.replace(operand, sums_to_one=False)


def choose(operand: Any, axes: Axes, keep: bool, lowest: bool = False) -> Choice:
    scores, shape = _over_all(operand, axes, keep)
    if scores.size == 1:
        raise UnsupportedError("{} of a single output, which is always 0")
    return Choice(scores, shape, Decision("lowest" if lowest else "highest"))


def exceeds(operand: Any, threshold: Any, or_equals: bool = False) -> Choice:
    if not isinstance(operand, Values) or operand.size != 1 or fixed(threshold).size != 1:
        raise UnsupportedError("{} on several values")
    scores, limit = operand, fixed(threshold).item()
    if (found := scores.logit()) and found[1].item() > 0:
        share = (limit - scores.bias.item()) / found[1].item()
        if 0 < share < 1:
            scores, limit = found[0], math.log(share / (1 - share))
    if not math.isfinite(limit):
        raise UnsupportedError("{} with infinity")
    limit = math.nextafter(limit, -math.inf) if or_equals else limit
    return Choice(scores, operand.shape, Decision("threshold", limit))


def is_probability(operand: Any) -> bool:
    """Whether it is one sigmoid, as it is."""
    found = isinstance(operand, Values) and operand.logit()
    return bool(found and found[1].tolist() == [1] and not operand.bias.any())


def rounded(operand: Any) -> Choice:
    if not is_probability(operand):
        raise UnsupportedError("{}")
    return exceeds(operand, 0.5)
