"""Lengths and directions."""

import math

from shepherd_env.kernel.compiling import inline_kernel

NO_DIRECTION = 1e-24  # a squared length that only rounding keeps from zero


@inline_kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline_kernel
def unit(x: float, y: float) -> tuple[float, float]:
    """The vector scaled to length 1, or zero if it has no direction."""
    squared = x * x + y * y
    scale = 1.0 / math.sqrt(squared) if squared > NO_DIRECTION else 0.0
    return x * scale, y * scale
