"""Where an episode begins.

The whole task starts with the sheep in the upper right quarter and the dog in the lower left.
Half of a behaviour's episodes start there too, and the others anywhere, with the dog nearby, so
that a policy meets every bearing.
"""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.flock import fence_limits, survey
from shepherd_env.kernel.layout import COLLECT, DRIVE, HEADING_X, HEADING_Y, WHOLE, Record, X, Y
from shepherd_env.kernel.noise import START_STREAM, stream, uniform

# Numbers of the draws in the start's stream. Sheep i takes _SHEEP + 2i and the next.
_TURN, _ANYWHERE, _DOG_A, _DOG_B, _CENTRE_X, _CENTRE_Y, _SPREAD, _STRAY, _SHEEP = range(9)


@inline_kernel
def _around(x: float, y: float, distance: float, turns: float) -> tuple[float, float]:
    angle = 2 * math.pi * turns
    return x + distance * math.cos(angle), y + distance * math.sin(angle)


@kernel
def _fill_disc(sheep: np.ndarray, key: np.uint64, x: float, y: float, radius: float) -> None:
    for i in range(sheep.shape[1]):
        distance = radius * math.sqrt(uniform(key, _SHEEP + 2 * i))
        sheep[X, i], sheep[Y, i] = _around(x, y, distance, uniform(key, _SHEEP + 2 * i + 1))


@kernel
def _start_in_quarters(
    world: Record, behaviour: int, key: np.uint64, sheep: np.ndarray, status: Record
) -> None:
    half = world.field_side / 2
    status.dog_x, status.dog_y = half * uniform(key, _DOG_A), half * uniform(key, _DOG_B)
    if behaviour == DRIVE:
        x, y = half * (1 + uniform(key, _CENTRE_X)), half * (1 + uniform(key, _CENTRE_Y))
        _fill_disc(sheep, key, x, y, world.gathering_radius / 2)
        return
    for i in range(world.sheep):
        sheep[X, i] = half * (1 + uniform(key, _SHEEP + 2 * i))
        sheep[Y, i] = half * (1 + uniform(key, _SHEEP + 2 * i + 1))


@kernel
def _start_anywhere(
    world: Record, behaviour: int, key: np.uint64, sheep: np.ndarray, status: Record
) -> None:
    side, gathering = world.field_side, world.gathering_radius
    x, y = side * uniform(key, _CENTRE_X), side * uniform(key, _CENTRE_Y)
    if behaviour == COLLECT:
        _fill_disc(sheep, key, x, y, gathering * (0.5 + 2.5 * uniform(key, _SPREAD)))
        # One stray, on the side of the field's middle, where no fence can push it back.
        inward = math.atan2(side / 2 - y, side / 2 - x) / (2 * math.pi)
        distance = gathering * (2 + 2 * uniform(key, _STRAY))
        sheep[X, 0], sheep[Y, 0] = _around(x, y, distance, inward + uniform(key, _SHEEP) / 2 - 0.25)
    else:
        _fill_disc(sheep, key, x, y, gathering / 2)
    distance = side * (1 + 6 * uniform(key, _DOG_A)) / 15  # 10 to 70 m in the usual field
    status.dog_x, status.dog_y = _around(x, y, distance, uniform(key, _DOG_B))


@inline_kernel
def _settle(world: Record, x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """Turn a point about the target, and keep it inside the fence."""
    low, high = fence_limits(world)
    dx, dy = x - world.target_x, y - world.target_y
    x, y = world.target_x + cos * dx - sin * dy, world.target_y + sin * dx + cos * dy
    return min(max(x, low), high), min(max(y, low), high)


@kernel
def start_flock(
    world: Record, behaviour: int, seed: np.uint64, sheep: np.ndarray, status: Record
) -> None:
    """Lay out the episode that `seed` names, for COLLECT, DRIVE or the WHOLE task."""
    key = stream(seed, START_STREAM)
    if behaviour != WHOLE and uniform(key, _ANYWHERE) < 0.5:
        _start_anywhere(world, behaviour, key, sheep, status)
    else:
        _start_in_quarters(world, behaviour, key, sheep, status)
    cos, sin = _around(0.0, 0.0, 1.0, uniform(key, _TURN) if world.turn_start else 0.0)
    status.dog_x, status.dog_y = _settle(world, status.dog_x, status.dog_y, cos, sin)
    for i in range(world.sheep):
        sheep[X, i], sheep[Y, i] = _settle(world, sheep[X, i], sheep[Y, i], cos, sin)
        sheep[HEADING_X, i] = sheep[HEADING_Y, i] = 0.0
    status.seed, status.step = seed, 0
    survey(world, sheep, status)
