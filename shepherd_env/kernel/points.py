"""Strömbom's switch, the line that a dog works on, and the points that his dog makes for."""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, Record
from shepherd_env.kernel.obstacles import Point
from shepherd_env.kernel.routes import DOG, waypoint
from shepherd_env.kernel.terrain import Terrain
from shepherd_env.kernel.vectors import unit


@inline_kernel
def switch(status: Record) -> int:
    """Drive a gathered flock, and collect any other. In a team, a dog with no stray drives."""
    return DRIVE if status.drives else COLLECT


@inline_kernel
def line_of(
    world: Record, status: Record, behaviour: int, routed: bool
) -> tuple[float, float, float, float]:
    """What the dog pushes, and the unit vector toward where that should go, or zero."""
    if (switch(status) if behaviour == WHOLE else behaviour) == DRIVE:
        x, y = status.centre_x, status.centre_y
        to_x, to_y = (status.way_x, status.way_y) if routed else (world.target_x, world.target_y)
        dx, dy = to_x - x, to_y - y
        if status.fan:
            dx, dy = dx - status.fan * dy, dy + status.fan * dx
    else:
        x, y = status.stray_x, status.stray_y
        dx = (status.stray_way_x if routed else status.centre_x) - x
        dy = (status.stray_way_y if routed else status.centre_y) - y
    east, north = unit(dx, dy)
    return x, y, east, north


@inline_kernel
def aim_gap(world: Record, behaviour: int) -> float:
    return world.repulsion_range * (math.sqrt(world.sheep) if behaviour == DRIVE else 1.0)


@inline_kernel
def aim_point(world: Record, status: Record, behaviour: int, routed: bool) -> Point:
    """On the line: behind the centre when driving, and behind the stray when collecting."""
    x, y, east, north = line_of(world, status, behaviour, routed)
    gap = aim_gap(world, behaviour)
    return x - gap * east, y - gap * north


@kernel
def detour(world: Record, terrain: Terrain, status: Record, behaviour: int) -> Point:
    """The planner's heading, or zero.

    It leads a dog to the point on its line, while walls hide both that and what the dog pushes.
    """
    behaviour = switch(status) if behaviour == WHOLE else behaviour
    dog = status.dog_x, status.dog_y
    pushed = line_of(world, status, behaviour, True)[:2]
    if waypoint(world, terrain, DOG, dog, pushed) == pushed:
        return 0.0, 0.0
    aim = aim_point(world, status, behaviour, True)
    x, y = waypoint(world, terrain, DOG, dog, aim)
    return (0.0, 0.0) if (x, y) == aim else unit(x - dog[0], y - dog[1])


@inline_kernel
def follow_planner(
    world: Record, terrain: Terrain, status: Record, behaviour: int, heading: np.ndarray
) -> None:
    """Put the planner's heading in place of the dog's own, if it has one."""
    east, north = detour(world, terrain, status, behaviour)
    if east or north:
        heading[0], heading[1] = east, north


@kernel
def detour_batch(
    worlds: np.ndarray, terrain: Terrain, behaviour: int, statuses: np.ndarray, headings: np.ndarray
) -> None:
    for row in range(len(statuses)):
        follow_planner(worlds[0], terrain, statuses[row], behaviour, headings[row])
