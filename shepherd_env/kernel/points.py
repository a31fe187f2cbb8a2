"""Strömbom's switch, and the points that his dog makes for."""

import math

from shepherd_env.kernel.compiling import inline_kernel
from shepherd_env.kernel.flock import unit
from shepherd_env.kernel.layout import COLLECT, DRIVE, Record


@inline_kernel
def switch(status: Record) -> int:
    """Drive a gathered flock, and collect any other."""
    return DRIVE if status.gathered else COLLECT


@inline_kernel
def aim_point(world: Record, status: Record, behaviour: int) -> tuple[float, float]:
    """Behind the centre as seen from the target, or behind the furthest sheep from the centre."""
    if behaviour == DRIVE:
        x, y, gap = status.centre_x, status.centre_y, world.repulsion_range * math.sqrt(world.sheep)
        away_x, away_y = unit(x - world.target_x, y - world.target_y)
    else:
        x, y, gap = status.furthest_x, status.furthest_y, world.repulsion_range
        away_x, away_y = unit(x - status.centre_x, y - status.centre_y)
    return x + gap * away_x, y + gap * away_y
