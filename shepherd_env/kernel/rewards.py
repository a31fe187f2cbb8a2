"""The built-in rewards, each a function of a dog's status before and after a step.

A waypoint, and a driver's turn of its line, are held over the step, because both jump.
"""

import math

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import COLLECT, DRIVE, Record
from shepherd_env.kernel.points import aim_gap, aim_point, switch
from shepherd_env.kernel.vectors import length, unit

SUCCESS_BONUS = 10.0


@inline_kernel
def _to_waypoint(status: Record, held: Record) -> float:
    return length(status.centre_x - held.way_x, status.centre_y - held.way_y)


@inline_kernel
def _driving_point(world: Record, status: Record, held: Record) -> tuple[float, float]:
    dx, dy = held.way_x - status.centre_x, held.way_y - status.centre_y
    east, north = unit(dx - held.fan * dy, dy + held.fan * dx)
    gap = aim_gap(world, DRIVE)
    return status.centre_x - gap * east, status.centre_y - gap * north


@inline_kernel
def _dog_to(status: Record, point: tuple[float, float]) -> float:
    return length(status.dog_x - point[0], status.dog_y - point[1])


@kernel
def _driving_cost(world: Record, status: Record, held: Record) -> float:
    point = _driving_point(world, status, held)
    dog_x, dog_y = status.dog_x - status.centre_x, status.dog_y - status.centre_y
    aim_x, aim_y = point[0] - status.centre_x, point[1] - status.centre_y
    angle = math.atan2(abs(dog_x * aim_y - dog_y * aim_x), dog_x * aim_x + dog_y * aim_y)
    return 0.3 * _to_waypoint(status, held) + 20 * angle + 0.5 * _dog_to(status, point)


@inline_kernel
def _task_cost(world: Record, status: Record, held: Record) -> float:
    spread = max(status.radius - world.gathering_radius, 0.0)
    point = aim_point(world, status, switch(status), True)
    return _to_waypoint(status, held) + spread + 0.5 * _dog_to(status, point)


@kernel
def reward(world: Record, behaviour: int, before: Record, after: Record) -> float:
    if behaviour == DRIVE:
        return _driving_cost(world, before, before) - _driving_cost(world, after, before)
    if behaviour == COLLECT:
        # The point is held: it jumps when another sheep becomes the furthest.
        point = aim_point(world, before, COLLECT, True)
        # The radius is noisy: at three times this weight, some seeds herd far more slowly.
        return (_dog_to(before, point) - _dog_to(after, point) + before.radius - after.radius) / 3
    fall = _task_cost(world, before, before) - _task_cost(world, after, before)
    return fall + SUCCESS_BONUS * after.arrived
