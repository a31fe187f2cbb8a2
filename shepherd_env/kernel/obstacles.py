"""Animals among obstacles. An animal is a point, and its whole path in a step is tested."""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import Record
from shepherd_env.kernel.terrain import CELLS_ACROSS, SOLIDS, STRIDE, Terrain
from shepherd_env.kernel.vectors import length

Point = tuple[float, float]
Index = int | np.integer  # unsigned where it is hot, since Numba tests a signed one for wrapping
SKIN = 1e-6  # metres that an animal keeps from an obstacle, which rounding cannot close
SLIDES = 3  # obstacles that may turn one step, before the animal gives it up


@inline_kernel
def fenced(world: Record, x: float, y: float) -> Point:
    low, high = (0.0, world.field_side) if world.fence else (-math.inf, math.inf)
    return min(max(x, low), high), min(max(y, low), high)


@inline_kernel
def cell_at(world: Record, x: float, y: float) -> int:
    """A point beyond the raster takes the nearest cell, which is nearer to every obstacle."""
    column = min(max((x - world.raster_x) * world.cells_a_metre, 0.0), CELLS_ACROSS - 1.0)
    row = min(max((y - world.raster_y) * world.cells_a_metre, 0.0), CELLS_ACROSS - 1.0)
    return int(np.int32(row) * CELLS_ACROSS + np.int32(column))


@inline_kernel
def beyond_raster(world: Record, x: float, y: float) -> float:
    """At least how far a point is outside the raster. Negative inside it."""
    half = CELLS_ACROSS / 2 / world.cells_a_metre
    return max(abs(x - world.raster_x - half), abs(y - world.raster_y - half)) - half


@inline_kernel
def _from_segment(x: float, y: float, along_x: float, along_y: float) -> Point:
    """To a point from the nearest one of the segment that runs `along` from the origin."""
    share = (x * along_x + y * along_y) / (along_x * along_x + along_y * along_y + 1e-300)
    share = min(max(share, 0.0), 1.0)
    return x - share * along_x, y - share * along_y


@inline_kernel
def _is_within(reach: float, x: float, y: float, along_x: float, along_y: float) -> bool:
    x, y = _from_segment(x, y, along_x, along_y)
    return x * x + y * y < reach * reach


@inline_kernel
def _in_capsule(capsules: np.ndarray, which: Index, point: Point) -> tuple[float, ...]:
    """The point, and the capsule's far tip, as seen from its near tip."""
    x, y = capsules[which, 0], capsules[which, 1]
    return point[0] - x, point[1] - y, capsules[which, 2] - x, capsules[which, 3] - y


@inline_kernel
def _hits(capsules: np.ndarray, which: Index, start: Point, dx: float, dy: float) -> bool:
    x, y, along_x, along_y = _in_capsule(capsules, which, start)
    radius = capsules[which, 4]
    hit = _is_within(radius, -x, -y, dx, dy)
    if along_x == 0.0 and along_y == 0.0:
        return hit
    side, turn, first_tip = along_x * y - along_y * x, along_x * dy - along_y * dx, dy * x - dx * y
    hit |= ((side > 0) != (side + turn > 0)) & ((first_tip > 0) != (first_tip - turn > 0))
    hit |= _is_within(radius, along_x - x, along_y - y, dx, dy)
    hit |= _is_within(radius, x, y, along_x, along_y)
    return hit | _is_within(radius, x + dx, y + dy, along_x, along_y)


@inline_kernel
def _away_from(capsules: np.ndarray, which: Index, point: Point) -> tuple[float, float, float]:
    """The unit vector from a capsule to a point outside it, and the gap between them."""
    x, y, along_x, along_y = _in_capsule(capsules, which, point)
    x, y = _from_segment(x, y, along_x, along_y)
    distance = length(x, y) + 1e-300
    return x / distance, y / distance, distance - capsules[which, 4]


@inline_kernel
def obstacle_between(world: Record, terrain: Terrain, layer: int, start: Point, end: Point) -> int:
    """A capsule that the straight path enters, or -1. Among SOLIDS, the nearest to its start."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    distance, stride = length(dx, dy), STRIDE / world.cells_a_metre
    east, north = dx / (distance + 1e-300), dy / (distance + 1e-300)
    done, x, y, found, least = 0.0, start[0], start[1], -1, math.inf
    while True:
        cell = np.uint32(layer + cell_at(world, x, y))
        room = float(terrain.room[cell])
        if room < min(stride, distance - done + SKIN):
            for place in range(
                np.uint32(terrain.listed[cell]), np.uint32(terrain.listed[cell + 1])
            ):
                which = np.uint32(terrain.listed[place])
                if _hits(terrain.capsules, which, start, dx, dy):
                    if layer != SOLIDS:
                        return int(which)
                    gap = _away_from(terrain.capsules, which, start)[2]
                    if gap < least - SKIN or (gap < least + SKIN and which < found):
                        found, least = int(which), gap
        done += max(room, stride, beyond_raster(world, x, y))
        if layer != SOLIDS:  # a line of sight is long, so clear it from its far end too
            far = cell_at(world, start[0] + east * distance, start[1] + north * distance)
            distance -= max(terrain.room[np.uint32(layer + far)], 0.0)
        if not done < distance:
            return found
        x, y = start[0] + east * done, start[1] + north * done


@kernel
def slide(world: Record, terrain: Terrain, start: Point, end: Point) -> Point:
    """Where an animal ends that makes for `end`. It loses the part of its step into an obstacle."""
    for _ in range(SLIDES):
        which = obstacle_between(world, terrain, SOLIDS, start, end)
        if which < 0:
            return end
        away_x, away_y, gap = _away_from(terrain.capsules, which, start)
        excess = (start[0] - end[0]) * away_x + (start[1] - end[1]) * away_y - (gap - SKIN)
        end = fenced(world, end[0] + excess * away_x, end[1] + excess * away_y)
    return start


@inline_kernel
def moved(world: Record, terrain: Terrain, start: Point, dx: float, dy: float) -> Point:
    """An animal's place after a step, in a field with obstacles."""
    end = fenced(world, start[0] + dx, start[1] + dy)
    middle = cell_at(world, (start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
    room = terrain.room[np.uint32(middle)]
    if room > 0 and dx * dx + dy * dy < 4 * room * room:
        return end
    return slide(world, terrain, start, end)
