"""For each sheep, a vector toward the centre of its n nearest neighbours. Its length is arbitrary.

Sheep that tie for the last places share them equally, so the order of the flock does not matter.
Where sheep align, each also gets the sum of its neighbours' headings, in which all who tie count.
"""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.grid import Grid, places_near
from shepherd_env.kernel.lanes import WIDTH, Lanes, any_less, fill, if_less, load, store
from shepherd_env.kernel.layout import (
    ALIGN_X,
    ALIGN_Y,
    COHERE_X,
    COHERE_Y,
    HEADING_X,
    HEADING_Y,
    LANES_SQUARED,
    LANES_X,
    LANES_Y,
    ORDER,
    SORTED_X,
    SORTED_Y,
    Record,
    X,
    Y,
)


@inline_kernel
def cohere_to_all(world: Record, sheep: np.ndarray, status: Record, work: np.ndarray) -> None:
    """The centre of all the others lies in the direction of the flock's centre."""
    centre_x, centre_y = status.centre_x, status.centre_y
    for i in range(world.sheep):
        work[COHERE_X, i] = centre_x - sheep[X, i]
    for i in range(world.sheep):
        work[COHERE_Y, i] = centre_y - sheep[Y, i]


@kernel
def align_to_all(world: Record, sheep: np.ndarray, work: np.ndarray) -> None:
    for heading, result in ((HEADING_X, ALIGN_X), (HEADING_Y, ALIGN_Y)):
        total = 0.0
        for i in range(world.sheep):
            total += sheep[heading, i]
        for i in range(world.sheep):
            work[result, i] = total - sheep[heading, i]


@kernel
def _align_to_nearest(
    block: int, reach: int, grid: Grid, sheep: np.ndarray, work: np.ndarray, index: np.ndarray
) -> None:
    """For the four sheep at `block`. LANES_SQUARED begins with their last neighbours' distances."""
    count, rows = sheep.shape[1], min(reach, grid.cells // grid.columns - 1)
    for place in range(block, min(block + WIDTH, count)):
        x, y, done = 0.0, 0.0, 0
        for rows_up in range(-rows, rows + 1):
            first, stop = places_near(block, count, rows_up, reach, grid, index)
            for other in range(max(first, done), stop):
                dx = work[SORTED_X, other] - work[SORTED_X, place]
                dy = work[SORTED_Y, other] - work[SORTED_Y, place]
                if other != place and dx * dx + dy * dy <= work[LANES_SQUARED, place - block]:
                    x += sheep[HEADING_X, index[ORDER, other]]
                    y += sheep[HEADING_Y, index[ORDER, other]]
            done = max(done, stop)
        work[ALIGN_X, index[ORDER, place]], work[ALIGN_Y, index[ORDER, place]] = x, y


@inline_kernel
def _list_candidates(
    block: int, count: int, reach: int, grid: Grid, work: np.ndarray, index: np.ndarray
) -> tuple[int, Lanes]:
    """Put in the LANES rows the offsets from the four sheep at `block` to all within `reach` rows.

    Returns the length used, and how many lie in the circle that the list is sure to cover.
    """
    x, y = load(work[SORTED_X], block), load(work[SORTED_Y], block)
    used, done, inside, covered = 0, 0, fill(0.0), (reach * grid.height) ** 2
    rows = min(reach, grid.cells // grid.columns - 1)
    for rows_up in range(-rows, rows + 1):
        first, stop = places_near(block, count, rows_up, reach, grid, index)
        for other in range(np.uint32(max(first, done)), np.uint32(stop)):
            dx, dy = fill(work[SORTED_X, other]) - x, fill(work[SORTED_Y, other]) - y
            squared = dx * dx + dy * dy
            store(work[LANES_X], used, dx)
            store(work[LANES_Y], used, dy)
            store(work[LANES_SQUARED], used, squared)
            used, inside = used + WIDTH, inside + if_less(squared, covered, 1.0, 0.0)
        done = max(done, stop)
    return used, inside


@inline_kernel
def _ranked_distance(squares: np.ndarray, used: int, rank: int) -> Lanes:
    """Each lane's `rank`-th smallest entry, from 1: halve a range whose ends are entries."""
    low = high = fill(0.0)
    for at in range(0, used, WIDTH):
        high = if_less(high, load(squares, at), load(squares, at), high)
    while any_less(low, high):
        middle = (low + high) * 0.5
        middle = if_less(middle, high, middle, low)  # rounding must not reach the top
        within, below, above = fill(0.0), low, high
        for at in range(0, used, WIDTH):
            value = load(squares, at)
            within = within + if_less(middle, value, 0.0, 1.0)
            lower, upper = if_less(middle, value, 0.0, value), if_less(middle, value, value, high)
            below, above = if_less(below, lower, lower, below), if_less(upper, above, upper, above)
        low = if_less(within, rank, above, if_less(rank, within, low, below))
        high = if_less(within, rank, high, below)
    return high


@inline_kernel
def _sum_nearest(
    offsets: np.ndarray, squares: np.ndarray, used: int, rank: int, last: Lanes
) -> Lanes:
    """Sum the offsets of the `rank` nearest, the furthest being at squared distance `last`."""
    total = tied_total = taken = tied = fill(0.0)
    for at in range(0, used, WIDTH):
        nearer = if_less(load(squares, at), last, 1.0, 0.0)
        level = if_less(last, load(squares, at), 0.0, 1.0) - nearer
        total, taken = total + load(offsets, at) * nearer, taken + nearer
        tied_total, tied = tied_total + load(offsets, at) * level, tied + level
    return total + tied_total * (fill(rank) - taken) / tied


@kernel
def cohere_to_nearest(
    world: Record, grid: Grid, sheep: np.ndarray, work: np.ndarray, index: np.ndarray
) -> None:
    """Widen the search around four sheep at a time until it holds their neighbours, then rank."""
    count, rank = world.sheep, world.neighbours + 1  # a sheep is its own nearest
    first_reach = math.ceil(math.sqrt(rank * grid.cells / (grid.slices * count * 2)))
    squares = work[LANES_SQUARED]
    for block in range(0, count, WIDTH):
        used, inside, reach = 0, fill(0.0), first_reach
        while used < WIDTH * count and any_less(inside, rank):
            used, inside = _list_candidates(block, count, reach, grid, work, index)
            reach += 1 + reach // 2
        last = _ranked_distance(squares, used, rank)
        for offsets, result in ((LANES_X, COHERE_X), (LANES_Y, COHERE_Y)):
            store(work[offsets], 0, _sum_nearest(work[offsets], squares, used, rank, last))
            for lane in range(min(WIDTH, count - block)):
                work[result, index[ORDER, block + lane]] = work[offsets, lane]
        if world.alignment_weight:
            store(squares, 0, last)
            _align_to_nearest(block, reach, grid, sheep, work, index)
