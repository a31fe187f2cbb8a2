"""The built-in rewards, each a function of a flock's status before and after a step."""

import math

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.flock import length
from shepherd_env.kernel.layout import COLLECT, DRIVE, Record
from shepherd_env.kernel.points import aim_point, switch

SUCCESS_BONUS = 10.0


@inline_kernel
def _to_target(world: Record, status: Record) -> float:
    return length(status.centre_x - world.target_x, status.centre_y - world.target_y)


@inline_kernel
def _dog_to(status: Record, point: tuple[float, float]) -> float:
    return length(status.dog_x - point[0], status.dog_y - point[1])


@kernel
def _driving_cost(world: Record, status: Record) -> float:
    point = aim_point(world, status, DRIVE)
    dog_x, dog_y = status.dog_x - status.centre_x, status.dog_y - status.centre_y
    aim_x, aim_y = point[0] - status.centre_x, point[1] - status.centre_y
    angle = math.atan2(abs(dog_x * aim_y - dog_y * aim_x), dog_x * aim_x + dog_y * aim_y)
    return 0.3 * _to_target(world, status) + 20 * angle + 0.5 * _dog_to(status, point)


@inline_kernel
def _task_cost(world: Record, status: Record) -> float:
    spread = max(status.radius - world.gathering_radius, 0.0)
    point = aim_point(world, status, switch(status))
    return _to_target(world, status) + spread + 0.5 * _dog_to(status, point)


@kernel
def reward(world: Record, behaviour: int, before: Record, after: Record) -> float:
    if behaviour == DRIVE:
        return _driving_cost(world, before) - _driving_cost(world, after)
    if behaviour == COLLECT:
        # The point is held: it jumps when another sheep becomes the furthest.
        point = aim_point(world, before, COLLECT)
        # The radius is noisy: at three times this weight, some seeds herd far more slowly.
        return (_dog_to(before, point) - _dog_to(after, point) + before.radius - after.radius) / 3
    return _task_cost(world, before) - _task_cost(world, after) + SUCCESS_BONUS * after.arrived
