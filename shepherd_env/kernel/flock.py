"""One step of one flock, after Strömbom et al. (2014), "Solving the shepherding problem".

The dog and all the sheep move at once, from the old positions.
"""

import math

import numpy as np

from shepherd_env.kernel.cohesion import cohere_to_all, cohere_to_nearest
from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.grid import build_grid
from shepherd_env.kernel.layout import (
    COHERE_X,
    COHERE_Y,
    GRAZE,
    HEADING_X,
    HEADING_Y,
    NOISE_X,
    NOISE_Y,
    REPEL_X,
    REPEL_Y,
    Record,
    X,
    Y,
)
from shepherd_env.kernel.noise import draw_noise
from shepherd_env.kernel.repulsion import repel

_NO_DIRECTION = 1e-24  # a squared length that only rounding keeps from zero


@inline_kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline_kernel
def unit(x: float, y: float) -> tuple[float, float]:
    """The vector scaled to length 1, or zero if it has no direction."""
    squared = x * x + y * y
    scale = 1.0 / math.sqrt(squared) if squared > _NO_DIRECTION else 0.0
    return x * scale, y * scale


@kernel
def survey(world: Record, sheep: np.ndarray, status: Record) -> None:
    """Bring the centre, furthest sheep, radius, `gathered` and `arrived` up to date."""
    x = y = 0.0
    for i in range(world.sheep):
        x, y = x + sheep[X, i], y + sheep[Y, i]
    x, y = x / world.sheep, y / world.sheep
    furthest, most = 0, -1.0
    for i in range(world.sheep):
        squared = (sheep[X, i] - x) ** 2 + (sheep[Y, i] - y) ** 2
        if squared > most:
            furthest, most = i, squared
    status.centre_x, status.centre_y = x, y
    status.furthest_x, status.furthest_y = sheep[X, furthest], sheep[Y, furthest]
    status.radius = math.sqrt(most)
    status.gathered = status.radius <= world.gathering_radius
    near = length(x - world.target_x, y - world.target_y) <= world.target_radius
    status.arrived = status.gathered and near


@inline_kernel
def _count_near_dog(sheep: np.ndarray, status: Record, reach: float) -> int:
    dog_x, dog_y, near = status.dog_x, status.dog_y, 0
    for i in range(sheep.shape[1]):
        near += (sheep[X, i] - dog_x) ** 2 + (sheep[Y, i] - dog_y) ** 2 < reach * reach
    return near


@inline_kernel
def _find_forces(
    world: Record, sheep: np.ndarray, status: Record, work: np.ndarray, index: np.ndarray
) -> None:
    grid = build_grid(world, sheep, status, work, index)
    repel(world, grid, work, index)
    # Only sheep that sense the dog feel cohesion, so a calm flock is not worth ranking.
    if world.neighbours < world.sheep - 1 and _count_near_dog(sheep, status, world.sensing_range):
        cohere_to_nearest(world, grid, work, index)
    else:
        cohere_to_all(world, sheep, status, work)


@kernel
def _choose_steps(world: Record, sheep: np.ndarray, status: Record, work: np.ndarray) -> None:
    """Turn the forces into each sheep's step, a unit vector or zero, in the REPEL rows."""
    dog_x, dog_y, sensing = status.dog_x, status.dog_y, world.sensing_range**2
    inertia, cohesion, noise = world.inertia_weight, world.cohesion_weight, world.noise_weight
    repulsion, fear, graze = world.repulsion_weight, world.dog_weight, world.graze_probability
    for i in range(world.sheep):
        dx, dy = sheep[X, i] - dog_x, sheep[Y, i] - dog_y
        flee_x, flee_y = unit(dx, dy)
        repel_x, repel_y = unit(work[REPEL_X, i], work[REPEL_Y, i])
        cohere_x, cohere_y = unit(work[COHERE_X, i], work[COHERE_Y, i])
        noise_x, noise_y = work[NOISE_X, i], work[NOISE_Y, i]
        herded_x, herded_y = unit(
            inertia * sheep[HEADING_X, i] + cohesion * cohere_x + repulsion * repel_x
            + fear * flee_x + noise * noise_x,
            inertia * sheep[HEADING_Y, i] + cohesion * cohere_y + repulsion * repel_y
            + fear * flee_y + noise * noise_y,
        )  # fmt: skip
        grazes = (repel_x == 0.0) & (repel_y == 0.0) & (work[GRAZE, i] < graze)
        calm_x, calm_y = noise_x if grazes else repel_x, noise_y if grazes else repel_y
        senses = dx * dx + dy * dy < sensing
        work[REPEL_X, i] = herded_x if senses else calm_x
        work[REPEL_Y, i] = herded_y if senses else calm_y


@inline_kernel
def fence_limits(world: Record) -> tuple[float, float]:
    return (0.0, world.field_side) if world.fence else (-math.inf, math.inf)


@kernel
def _take_steps(world: Record, sheep: np.ndarray, work: np.ndarray) -> None:
    """Move the sheep. One that stands still keeps its last heading."""
    low, high = fence_limits(world)
    speed = world.sheep_speed
    for i in range(world.sheep):
        step_x, step_y = work[REPEL_X, i], work[REPEL_Y, i]
        stands = (step_x == 0.0) & (step_y == 0.0)
        last_x, last_y = sheep[HEADING_X, i], sheep[HEADING_Y, i]
        sheep[HEADING_X, i] = last_x if stands else step_x
        sheep[HEADING_Y, i] = last_y if stands else step_y
    for i in range(world.sheep):
        sheep[X, i] = min(max(sheep[X, i] + speed * work[REPEL_X, i], low), high)
    for i in range(world.sheep):
        sheep[Y, i] = min(max(sheep[Y, i] + speed * work[REPEL_Y, i], low), high)


@kernel
def step_flock(
    world: Record,
    sheep: np.ndarray,
    status: Record,
    heading: tuple[float, float],
    work: np.ndarray,
    index: np.ndarray,
) -> None:
    """Advance one flock in place. `heading` is the dog's: a unit vector, or zero to stand.

    The survey in `status` is current before the call, and after it.
    """
    draw_noise(status.seed, status.step, world.sheep, work)
    _find_forces(world, sheep, status, work, index)
    _choose_steps(world, sheep, status, work)
    if _count_near_dog(sheep, status, world.stop_factor * world.repulsion_range) == 0:
        low, high = fence_limits(world)
        status.dog_x = min(max(status.dog_x + world.dog_speed * heading[0], low), high)
        status.dog_y = min(max(status.dog_y + world.dog_speed * heading[1], low), high)
    _take_steps(world, sheep, work)
    status.step += 1
    survey(world, sheep, status)
