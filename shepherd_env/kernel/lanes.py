"""Four float64 numbers as one value in compiled code, with +, -, * and / lane by lane.

The loops over a sheep's neighbours are too short for LLVM to vectorise, and it may not reorder
their sums. Written on lanes they are vector code on any processor, and give the same bits on all.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 4
Lanes = Any
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType()


def _lane(number: int) -> ir.Constant:
    return ir.Constant(ir.IntType(32), number)


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a plain number fills every lane."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind != _LANES:
            number, value = context.cast(builder, value, kind, types.float64), _VECTOR(None)
            for lane in range(WIDTH):
                value = builder.insert_element(value, number, _lane(lane))
        vectors.append(value)
    return vectors


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, *call: emit(builder, *_as_vectors(context, builder, *call))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, row: Any, at: Any) -> Any:
    """`row[at : at + 4]` of a contiguous row. Bounds are not checked."""
    return _LANES(row, types.intp), lambda *call: call[1].load(_address(*call), align=8)


@intrinsic
def store(_: Any, row: Any, at: Any, value: Any) -> Any:
    """`row[at : at + 4] = value`. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(row, types.intp, _LANES), emit


@intrinsic
def fill(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), _lanewise(lambda builder, vector: vector)


@intrinsic
def root(_: Any, value: Any) -> Any:
    """The square root of each lane."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        sqrt = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64")
        return builder.call(sqrt, [vector])

    return _LANES(value), _lanewise(emit)


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, lane by lane."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _LANES(left, right, then, otherwise), _lanewise(emit)


@intrinsic
def any_less(_: Any, left: Any, right: Any) -> Any:
    """Whether `left < right` in any lane."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(left, right), _lanewise(emit)


_ARITHMETIC = {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}
for _operation, _instruction in _ARITHMETIC.items():
    type_callable(_operation)(lambda _: lambda left, right: _LANES if left == _LANES else None)
    for _right in (_LanesType, types.Number):
        lower_builtin(_operation, _LanesType, _right)(_lanewise(_instruction))
