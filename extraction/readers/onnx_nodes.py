"""ONNX's operators as steps. A step's parameters are the operator's inputs and attributes."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper

from extraction.readers import closing, steps
from extraction.readers.steps import Choice, Ranking, UnsupportedError

# The operators that only move entries, and the positions of the inputs that hold those. None: all.
MOVES: dict[str, tuple[int, ...] | None] = {
    **dict.fromkeys(("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"), (0,)),
    **dict.fromkeys(("Gather", "GatherElements", "GatherND", "Slice", "Split"), (0,)),
    **dict.fromkeys(("Expand", "Tile", "ArrayFeatureExtractor"), (0,)),
    **dict.fromkeys(("ScatterND", "ScatterElements"), (0, 2)),
    "Where": (1, 2),
    **dict.fromkeys(("Concat", "FeatureVectorizer"), None),
}


def _gemm(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
    broadcast: int = 0,
) -> Any:
    def turned(x: Any, flag: int) -> Any:
        if not isinstance(x, steps.VARYING):
            return x.T if flag else x
        # Older converters leave a state's leading axes of size 1 in place.
        return steps.rearranged(lambda x: x.T if flag else x.reshape(-1, x.shape[-1]), x)

    result = steps.multiply(steps.product(turned(a, transA), turned(b, transB)), alpha)
    return result if c is None else steps.add(result, steps.multiply(c, beta))


def _pairwise(step: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Before opset 7, `broadcast` had to ask for what is now the rule."""
    return lambda first, *rest, broadcast=0: functools.reduce(step, rest, first)


def _reduction(step: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(
        x: Any,
        given: Any = None,
        *,
        axes: Any = None,
        keepdims: int = 1,
        noop_with_empty_axes: int = 0,
    ) -> Any:
        axes = axes if given is None else given
        if noop_with_empty_axes and (axes is None or not np.size(axes)):
            return x
        return step(x, axes, bool(keepdims))

    return reduce


def _choice(lowest: bool) -> Callable[..., Choice]:
    def choose(x: Any, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Choice:
        if select_last_index:
            raise UnsupportedError("{} with select_last_index, which gives ties to the last action")
        return closing.choose(x, axis, bool(keepdims), lowest)

    return choose


def _top(x: Any, k: Any, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> Any:
    if steps.fixed(k).item() != 1:
        raise UnsupportedError("{} of several actions")
    return closing.level(x, axis, True), closing.choose(x, axis, True, not largest)


def _batch_norm(
    *operands: Any,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
    is_test: int = 1,
    spatial: int = 1,
) -> Any:
    if training_mode or not is_test or not spatial:
        raise UnsupportedError("{} in training mode, with the statistics of each batch")
    return steps.normalise(*operands, eps=epsilon)  # type: ignore[misc]


def _dropout(x: Any, share: Any = None, training: Any = None, **_: Any) -> Any:
    if training is not None and steps.fixed(training).any() and (share is None or share.any()):
        raise UnsupportedError("{} in training mode, which draws random numbers")
    return x


def _imputer(x: Any, *, imputed_value_floats: Any, replaced_value_float: float = 0.0) -> Any:
    if not math.isnan(replaced_value_float):
        raise UnsupportedError(f"{{}}, which replaces {replaced_value_float:g}")
    return x  # no state holds NaN


def _normalizer(x: Any, *, norm: bytes = b"MAX") -> Ranking:
    if not (isinstance(x, Ranking) and x.sums_to_one):
        raise UnsupportedError("{}")
    return dataclasses.replace(x, sums_to_one=norm == b"L1")


def _binarizer(x: Any, *, threshold: float = 0.0) -> Choice:
    if math.prod(x.shape) > 1:
        raise UnsupportedError("{}, for several labels at once")
    return closing.exceeds(x, threshold)


def label(classes: np.ndarray, choice: Choice) -> Choice:
    """A classifier's classes name the actions."""
    if choice.labels or classes.size != max(choice.scores.size, 2):
        raise UnsupportedError("{} after the choice of an action")
    return dataclasses.replace(choice, labels=tuple(map(str, classes.flat)), shape=(1, 1))


def rounding_of(code: int) -> float | None:
    """The precision of one of ONNX's types, if it is a float."""
    name = helper.tensor_dtype_to_np_dtype(code).name
    return {"float64": 2**-52, "float32": 2**-23, "float16": 2**-10, "bfloat16": 2**-7}.get(name)


def steps_of(opset: int, precision: float) -> dict[str, Callable[..., Any]]:
    def cast(x: Any, *, to: int, saturate: int = 1, round_mode: bytes = b"up") -> Any:
        return steps.cast(x, rounding_of(to), precision, helper.tensor_dtype_to_np_dtype(to).name)

    def softmax(step: Callable[..., Any]) -> Callable[..., Any]:
        if opset >= 13:
            return lambda x, *, axis=-1: step(x, axis)
        return lambda x, *, axis=1: step(x, list(range(len(x.shape)))[axis:])  # and all later axes

    return {
        "Gemm": _gemm,
        "MatMul": steps.product,
        **dict.fromkeys(("Add", "Sum"), _pairwise(steps.add)),
        "Sub": _pairwise(steps.subtract),
        "Mul": _pairwise(steps.multiply),
        "Div": _pairwise(steps.divide),
        "Neg": lambda x: steps.multiply(x, -1.0),
        "Max": _pairwise(steps.maximum),
        "Min": _pairwise(steps.minimum),
        "BatchNormalization": _batch_norm,
        "Dropout": _dropout,
        "Cast": cast,
        "CastLike": lambda x, like, **_: (
            x
            if isinstance(like, steps.Values)
            else cast(x, to=helper.np_dtype_to_tensor_dtype(getattr(like, "dtype", np.dtype(int))))
        ),
        "Relu": lambda x: steps.activate(x, "relu"),
        "Tanh": lambda x: steps.activate(x, "tanh"),
        "Sigmoid": lambda x: steps.activate(x, "sigmoid"),
        "LeakyRelu": lambda x, *, alpha=0.01: steps.leak(x, alpha),
        "PRelu": steps.leak,
        "HardSigmoid": lambda x, *, alpha=0.2, beta=0.5: steps.clamp(
            steps.plain(x).times(alpha).plus(beta), 0, 1
        ),
        "Clip": lambda x, low=None, high=None, *, min=None, max=None: steps.clamp(
            x, min if low is None else low, max if high is None else high
        ),
        "ReduceSum": _reduction(closing.total),
        "ReduceMean": _reduction(closing.mean),
        **dict.fromkeys(("ReduceMax", "ReduceMin", "ReduceLogSumExp"), _reduction(closing.level)),
        "Softmax": softmax(closing.softmax),
        "LogSoftmax": softmax(closing.log_softmax),
        **dict.fromkeys(("Log", "Exp"), closing.rising),
        "ArgMax": _choice(lowest=False),
        "ArgMin": _choice(lowest=True),
        "TopK": _top,
        "Greater": closing.exceeds,
        "GreaterOrEqual": functools.partial(closing.exceeds, or_equals=True),
        "Round": closing.rounded,
        "Scaler": lambda x, *, offset=0.0, scale=1.0: steps.multiply(
            steps.subtract(x, offset), scale
        ),
        "Imputer": _imputer,
        "Normalizer": _normalizer,
        "Binarizer": _binarizer,
    }
