"""The next waypoint, from one point toward another, along the roadmap."""

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import Record
from shepherd_env.kernel.obstacles import Index, Point, beyond_raster, cell_at, obstacle_between
from shepherd_env.kernel.terrain import SOLIDS, WALLS, Terrain
from shepherd_env.kernel.vectors import length

FLOCK, STRAY, DOG = np.arange(3)  # who follows a route. Numba would compile again for each int
_TO_TARGET = 1  # a row of `onward`


@kernel
def is_walled_off(world: Record, terrain: Terrain, start: Point, end: Point) -> bool:
    return obstacle_between(world, terrain, WALLS, start, end) >= 0


@inline_kernel
def _place(terrain: Terrain, node: int) -> Point:
    return terrain.nodes[np.uint32(node), 0], terrain.nodes[np.uint32(node), 1]


@kernel
def _node_in_sight(world: Record, terrain: Terrain, point: Point) -> int:
    """A near node that no wall hides; or else the nearest, as its bitwise complement."""
    cell = np.uint32(cell_at(world, point[0], point[1]))
    room = terrain.room[WALLS + cell]
    for rank in range(terrain.nearest.shape[1]):
        node = int(terrain.nearest[cell, rank])
        x, y = _place(terrain, node)
        near = room > 0 and (x - point[0]) ** 2 + (y - point[1]) ** 2 < room * room
        if near or not is_walled_off(world, terrain, point, (x, y)):
            return node
    return ~int(terrain.nearest[cell, 0])


@kernel
def node_at(world: Record, terrain: Terrain, point: Point) -> int:
    node = _node_in_sight(world, terrain, point)
    return max(node, ~node)


@kernel
def is_open(world: Record, terrain: Terrain, point: Point) -> bool:
    """Whether a point is outside every obstacle, with a way to the target."""
    inside = obstacle_between(world, terrain, SOLIDS, point, point) >= 0
    return not inside and _node_in_sight(world, terrain, point) >= 0


@kernel
def waypoint(world: Record, terrain: Terrain, who: Index, start: Point, end: Point) -> Point:
    """The point to make for: `end` itself, if the way there is straight.

    A stray or a dog goes straight unless a wall is in the way. The flock, whose `end` is the
    target, is wide, and so keeps to its route until it is nearly there.
    """
    ahead = world.dog_ahead if who == DOG else world.flock_ahead
    direct = who != FLOCK or length(end[0] - start[0], end[1] - start[1]) < ahead
    direct = direct or beyond_raster(world, start[0], start[1]) > 0
    if direct and not is_walled_off(world, terrain, start, end):
        return end
    row = _TO_TARGET if who == FLOCK else terrain.onward[0, node_at(world, terrain, end)]
    node = node_at(world, terrain, start)
    x, y = _place(terrain, node)
    while terrain.onward[np.uint32(row), np.uint32(node)] >= 0:
        node = int(terrain.onward[np.uint32(row), np.uint32(node)])
        next_x, next_y = _place(terrain, node)
        step = length(next_x - x, next_y - y)
        if step >= ahead:
            return x + (next_x - x) * (ahead / step), y + (next_y - y) * (ahead / step)
        x, y, ahead = next_x, next_y, ahead - step
    return (x, y) if length(x - start[0], y - start[1]) > world.repulsion_range else end
