"""For each sheep, the sum of unit vectors away from the sheep within the repulsion range.

Four sorted sheep at a time meet the later sheep of their own grid row and of the next, so each
pair is met once. Sheep on the very same spot have no direction, and do not repel.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.grid import Grid, places_near
from shepherd_env.kernel.lanes import WIDTH, Lanes, any_less, fill, if_less, load, root, store
from shepherd_env.kernel.layout import (
    LANES_X,
    LANES_Y,
    ORDER,
    REPEL_X,
    REPEL_Y,
    SORTED_X,
    SORTED_Y,
    Record,
)


@inline_kernel
def _offsets(x: Lanes, y: Lanes, other: int, work: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    dx, dy = x - work[SORTED_X, np.uint64(other)], y - work[SORTED_Y, np.uint64(other)]
    return dx, dy, dx * dx + dy * dy


@inline_kernel
def _close_bits(x: Lanes, y: Lanes, first: int, stop: int, reach: float, work: np.ndarray) -> int:
    """Bit k says that place first + k is near some lane: only those need a square root."""
    bits = 0
    for other in range(stop - 1, first - 1, -1):
        squared = _offsets(x, y, other, work)[2]
        bits = 2 * bits + any_less(if_less(0.0, squared, squared, reach), reach)
    return bits


@kernel
def repel(world: Record, grid: Grid, work: np.ndarray, index: np.ndarray) -> None:
    """Fill REPEL_X and REPEL_Y. The LANES rows gather the opposite pushes, four lanes a place."""
    count, reach = world.sheep, world.repulsion_range**2
    back_x, back_y = work[LANES_X], work[LANES_Y]
    for place in range(count):
        store(back_x, WIDTH * place, fill(0.0))
        store(back_y, WIDTH * place, fill(0.0))
    for block in range(0, count, WIDTH):
        x, y = load(work[SORTED_X], block), load(work[SORTED_Y], block)
        sum_x = sum_y = fill(0.0)
        done = block
        for rows_up in range(2):
            first, stop = places_near(block, count, rows_up, 1, grid, index)
            done = max(done, first)
            while done < stop:
                first, done = done, min(done + 63, stop)
                bits = _close_bits(x, y, first, done, reach, work)
                while bits:
                    other, bits = first + trailing_zeros(bits), bits & (bits - 1)
                    dx, dy, squared = _offsets(x, y, other, work)
                    scale = if_less(squared, reach, 1.0, 0.0) / root(squared + 1e-300)
                    sum_x, sum_y = sum_x + dx * scale, sum_y + dy * scale
                    # A pair inside the block is met from both sides: drop its opposite push.
                    back = WIDTH * (other if other >= block + WIDTH else count)
                    store(back_x, back, load(back_x, back) + dx * scale)
                    store(back_y, back, load(back_y, back) + dy * scale)
        # These places' own lanes are complete, and the spare ones past the flock take the sums.
        store(back_x, WIDTH * count, sum_x)
        store(back_y, WIDTH * count, sum_y)
        for lane in range(min(WIDTH, count - block)):
            sheep = np.uint32(index[ORDER, np.uint64(block + lane)])
            work[REPEL_X, sheep] = _net_push(back_x, WIDTH * count + lane, block + lane)
            work[REPEL_Y, sheep] = _net_push(back_y, WIDTH * count + lane, block + lane)


@inline_kernel
def _net_push(row: np.ndarray, own: int, place: int) -> float:
    back = row[np.uint64(WIDTH * place) :]
    return row[np.uint64(own)] - ((back[0] + back[1]) + (back[2] + back[3]))
