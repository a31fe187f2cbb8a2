"""One step of one flock, after Strömbom et al. (2014), "Solving the shepherding problem".

The dogs and all the sheep move at once, from the old positions.
"""

import numpy as np

from shepherd_env.kernel.cohesion import align_to_all, cohere_to_all, cohere_to_nearest
from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.grid import build_grid
from shepherd_env.kernel.layout import (
    ALIGN_X,
    ALIGN_Y,
    COHERE_X,
    COHERE_Y,
    DOGS_SENSED,
    FLEE_X,
    FLEE_Y,
    FORCE_X,
    FORCE_Y,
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
from shepherd_env.kernel.noise import SPEED_STREAM, draw_noise, stream, uniform
from shepherd_env.kernel.obstacles import Point, fenced, moved, obstacle_between
from shepherd_env.kernel.repulsion import repel
from shepherd_env.kernel.survey import survey
from shepherd_env.kernel.terrain import SOLIDS, MaybeTerrain
from shepherd_env.kernel.vectors import unit


@inline_kernel
def _count_near_dog(sheep: np.ndarray, status: Record, reach: float) -> int:
    dog_x, dog_y, near = status.dog_x, status.dog_y, 0
    for i in range(sheep.shape[1]):
        near += (sheep[X, i] - dog_x) ** 2 + (sheep[Y, i] - dog_y) ** 2 < reach * reach
    return near


@kernel
def _find_forces(
    world: Record, sheep: np.ndarray, team: np.ndarray, work: np.ndarray, index: np.ndarray
) -> None:
    status = team[0]
    grid = build_grid(world, sheep, status, work, index)
    repel(world, grid, work, index)
    # Only sheep that sense a dog feel cohesion, so a calm flock is not worth ranking.
    for dog in range(len(team) if world.neighbours < world.sheep - 1 else 0):
        if _count_near_dog(sheep, team[dog], world.sensing_range):
            cohere_to_nearest(world, grid, sheep, work, index)
            return
    cohere_to_all(world, sheep, status, work)
    if world.alignment_weight:
        align_to_all(world, sheep, work)


@kernel
def _flee_team(world: Record, sheep: np.ndarray, team: np.ndarray, work: np.ndarray) -> None:
    """Sum the unit vectors from the dogs that each sheep senses."""
    sensing = world.sensing_range**2
    for i in range(world.sheep):
        work[FLEE_X, i] = work[FLEE_Y, i] = work[DOGS_SENSED, i] = 0.0
    for dog in range(len(team)):
        dog_x, dog_y = team[dog].dog_x, team[dog].dog_y
        for i in range(world.sheep):
            dx, dy = sheep[X, i] - dog_x, sheep[Y, i] - dog_y
            senses, (x, y) = 1.0 if dx * dx + dy * dy < sensing else 0.0, unit(dx, dy)
            work[FLEE_X, i] += senses * x
            work[FLEE_Y, i] += senses * y
            work[DOGS_SENSED, i] += senses


@kernel
def _choose_steps(
    world: Record,
    sheep: np.ndarray,
    status: Record,
    work: np.ndarray,
    in_team: bool | None,
    swayed: bool | None,
) -> None:
    """Turn the forces into each sheep's step, a unit vector or zero, in the REPEL rows.

    `in_team` and `swayed` (by alignment or a force) are True or None. Numba compiles each case
    apart, so the usual one pays nothing for the others.
    """
    dog_x, dog_y, sensing = status.dog_x, status.dog_y, world.sensing_range**2
    inertia, cohesion, noise = world.inertia_weight, world.cohesion_weight, world.noise_weight
    repulsion, fear, graze = world.repulsion_weight, world.dog_weight, world.graze_probability
    alignment = world.alignment_weight
    for i in range(world.sheep):
        if in_team is None:
            dx, dy = sheep[X, i] - dog_x, sheep[Y, i] - dog_y
            senses = dx * dx + dy * dy < sensing
        else:
            dx, dy, senses = work[FLEE_X, i], work[FLEE_Y, i], work[DOGS_SENSED, i] > 0
        flee_x, flee_y = unit(dx, dy)
        repel_x, repel_y = unit(work[REPEL_X, i], work[REPEL_Y, i])
        cohere_x, cohere_y = unit(work[COHERE_X, i], work[COHERE_Y, i])
        noise_x, noise_y = work[NOISE_X, i], work[NOISE_Y, i]
        sum_x = inertia * sheep[HEADING_X, i] + cohesion * cohere_x + repulsion * repel_x
        sum_y = inertia * sheep[HEADING_Y, i] + cohesion * cohere_y + repulsion * repel_y
        sum_x, sum_y = (
            sum_x + fear * flee_x + noise * noise_x,
            sum_y + fear * flee_y + noise * noise_y,
        )
        grazes = (repel_x == 0.0) & (repel_y == 0.0) & (work[GRAZE, i] < graze)
        calm_x, calm_y = noise_x if grazes else repel_x, noise_y if grazes else repel_y
        if swayed is not None:
            align_x, align_y = unit(work[ALIGN_X, i], work[ALIGN_Y, i])
            force_x, force_y = work[FORCE_X, i], work[FORCE_Y, i]
            sum_x += alignment * align_x + force_x
            sum_y += alignment * align_y + force_y
            calm_x, calm_y = unit(calm_x + force_x, calm_y + force_y)
        herded_x, herded_y = unit(sum_x, sum_y)
        work[REPEL_X, i] = herded_x if senses else calm_x
        work[REPEL_Y, i] = herded_y if senses else calm_y


@kernel
def _remember_headings(world: Record, sheep: np.ndarray, work: np.ndarray) -> None:
    """One that stands still keeps its last heading."""
    for i in range(world.sheep):
        step_x, step_y = work[REPEL_X, i], work[REPEL_Y, i]
        stands = (step_x == 0.0) & (step_y == 0.0)
        last_x, last_y = sheep[HEADING_X, i], sheep[HEADING_Y, i]
        sheep[HEADING_X, i] = last_x if stands else step_x
        sheep[HEADING_Y, i] = last_y if stands else step_y


@kernel
def _vary_speeds(world: Record, seed: np.uint64, work: np.ndarray) -> None:
    key = stream(seed, SPEED_STREAM)
    for i in range(world.sheep):
        factor = 1 + world.speed_spread * (2 * uniform(key, i) - 1)
        work[REPEL_X, i], work[REPEL_Y, i] = factor * work[REPEL_X, i], factor * work[REPEL_Y, i]


@kernel
def _take_steps(world: Record, sheep: np.ndarray, work: np.ndarray) -> None:
    speed, (low, high) = world.sheep_speed, fenced(world, -np.inf, np.inf)
    for i in range(world.sheep):
        sheep[X, i] = min(max(sheep[X, i] + speed * work[REPEL_X, i], low), high)
    for i in range(world.sheep):
        sheep[Y, i] = min(max(sheep[Y, i] + speed * work[REPEL_Y, i], low), high)


@kernel
def _take_steps_among_obstacles(
    world: Record, terrain: MaybeTerrain, sheep: np.ndarray, work: np.ndarray
) -> None:
    for i in range(world.sheep):
        dx, dy = world.sheep_speed * work[REPEL_X, i], world.sheep_speed * work[REPEL_Y, i]
        sheep[X, i], sheep[Y, i] = moved(world, terrain, (sheep[X, i], sheep[Y, i]), dx, dy)


@kernel
def _is_held_back(world: Record, terrain: MaybeTerrain, sheep: np.ndarray, dog: Point) -> bool:
    """Whether a near sheep is free to move off. For a cornered one, a dog would wait for ever."""
    reach = world.repulsion_range
    for i in range(world.sheep):
        dx, dy = sheep[X, i] - dog[0], sheep[Y, i] - dog[1]
        if dx * dx + dy * dy < (world.stop_factor * reach) ** 2:
            east, north = unit(dx, dy)
            beyond = sheep[X, i] + reach * east, sheep[Y, i] + reach * north
            if obstacle_between(world, terrain, SOLIDS, dog, beyond) < 0:
                return True
    return False


@inline_kernel
def _turn_toward(world: Record, status: Record, east: float, north: float) -> Point:
    """The nearest direction that `max_turn` allows. A dog that is sent straight back turns left."""
    x, y = status.facing_x, status.facing_y
    if (x or y) and x * east + y * north < world.turn_cos:
        cos, sin = world.turn_cos, world.turn_sin if x * north >= y * east else -world.turn_sin
        east, north = unit(cos * x - sin * y, sin * x + cos * y)
    status.facing_x, status.facing_y = east, north
    return east, north


@inline_kernel
def _move_dog(
    world: Record,
    terrain: MaybeTerrain,
    sheep: np.ndarray,
    status: Record,
    east: float,
    north: float,
) -> None:
    x, y = status.dog_x, status.dog_y
    near = _count_near_dog(sheep, status, world.stop_factor * world.repulsion_range)
    if near and (terrain is None or _is_held_back(world, terrain, sheep, (x, y))):
        return
    east, north = unit(east, north)
    if world.max_turn and (east or north):
        east, north = _turn_toward(world, status, east, north)
    dx, dy = world.dog_speed * east, world.dog_speed * north
    status.dog_x, status.dog_y = (
        moved(world, terrain, (x, y), dx, dy)
        if terrain is not None
        else fenced(world, x + dx, y + dy)
    )


@kernel
def step_flock(
    world: Record,
    terrain: MaybeTerrain,
    sheep: np.ndarray,
    team: np.ndarray,
    headings: np.ndarray,
    work: np.ndarray,
    index: np.ndarray,
) -> None:
    """Advance one flock in place. `headings` has a vector for each dog, or zero to stand.

    The survey in `team` is current before the call, and after it. Where the scenario has a force,
    the caller has put it in the FORCE rows of `work`.
    """
    status = team[0]
    draw_noise(status.seed, status.step, world.sheep, work)
    _find_forces(world, sheep, team, work, index)
    if world.alignment_weight or world.force:
        _flee_team(world, sheep, team, work)
        _choose_steps(world, sheep, status, work, True, True)
    elif len(team) > 1:
        _flee_team(world, sheep, team, work)
        _choose_steps(world, sheep, status, work, True, None)
    else:
        _choose_steps(world, sheep, status, work, None, None)
    for dog in range(len(team)):
        _move_dog(world, terrain, sheep, team[dog], headings[dog, 0], headings[dog, 1])
    _remember_headings(world, sheep, work)
    if world.speed_spread:
        _vary_speeds(world, status.seed, work)
    if terrain is not None:
        _take_steps_among_obstacles(world, terrain, sheep, work)
    else:
        _take_steps(world, sheep, work)
    status.step += 1
    survey(world, terrain, sheep, team, work)
