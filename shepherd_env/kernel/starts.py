"""Where an episode begins.

The whole task starts with the sheep and the dogs in their start areas. Half of a behaviour's
episodes start there too, and the others anywhere, with the dogs nearby, so that a policy meets
every bearing. An animal that lands in an obstacle, or is shut in, is drawn again from its area.
"""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import COLLECT, DRIVE, HEADING_X, HEADING_Y, WHOLE, Record, X, Y
from shepherd_env.kernel.noise import PLACES_STREAM, START_STREAM, stream, uniform
from shepherd_env.kernel.obstacles import Point, fenced
from shepherd_env.kernel.routes import is_open
from shepherd_env.kernel.survey import survey
from shepherd_env.kernel.terrain import MaybeTerrain

# Numbers of the draws in the start's stream. Sheep i takes _SHEEP + 2i and the next.
_TURN, _ANYWHERE, _DOG_A, _DOG_B, _CENTRE_X, _CENTRE_Y, _SPREAD, _STRAY, _SHEEP = range(9)
_TURNED_TRIES, _TRIES = 100, 100_000  # a turned area may lie wholly in a pond


@inline_kernel
def _around(x: float, y: float, distance: float, turns: float) -> tuple[float, float]:
    angle = 2 * math.pi * turns
    return x + distance * math.cos(angle), y + distance * math.sin(angle)


@kernel
def _fill_disc(sheep: np.ndarray, key: np.uint64, x: float, y: float, radius: float) -> None:
    for i in range(sheep.shape[1]):
        distance = radius * math.sqrt(uniform(key, _SHEEP + 2 * i))
        sheep[X, i], sheep[Y, i] = _around(x, y, distance, uniform(key, _SHEEP + 2 * i + 1))


@inline_kernel
def _between(low: float, high: float, share: float) -> float:
    """In the order of operations that the seeds' episodes rest on."""
    return (high - low) * (low / (high - low) + share) if high > low else low


@inline_kernel
def _in_area(area: np.ndarray, key: np.uint64, draw: int) -> Point:
    east, north = uniform(key, draw), uniform(key, draw + 1)
    return _between(area[0], area[2], east), _between(area[1], area[3], north)


@inline_kernel
def _dog_key(key: np.uint64, dog: int) -> np.uint64:
    return stream(key, dog) if dog else key


@kernel
def _start_in_areas(
    world: Record, behaviour: int, key: np.uint64, sheep: np.ndarray, team: np.ndarray
) -> None:
    for dog in range(len(team)):
        team[dog].dog_x, team[dog].dog_y = _in_area(world.dog_start, _dog_key(key, dog), _DOG_A)
    if behaviour == DRIVE:
        x, y = _in_area(world.sheep_start, key, _CENTRE_X)
        _fill_disc(sheep, key, x, y, world.gathering_radius / 2)
        return
    for i in range(world.sheep):
        sheep[X, i], sheep[Y, i] = _in_area(world.sheep_start, key, _SHEEP + 2 * i)


@kernel
def _start_anywhere(
    world: Record, behaviour: int, key: np.uint64, sheep: np.ndarray, team: np.ndarray
) -> None:
    side, gathering = world.field_side, world.gathering_radius
    x, y = side * uniform(key, _CENTRE_X), side * uniform(key, _CENTRE_Y)
    if behaviour == COLLECT:
        _fill_disc(sheep, key, x, y, gathering * (0.5 + 2.5 * uniform(key, _SPREAD)))
        # One stray, on the side of the field's middle, where no fence can push it back.
        inward = math.atan2(side / 2 - y, side / 2 - x) / (2 * math.pi)
        distance = gathering * (2 + 2 * uniform(key, _STRAY))
        sheep[X, 0], sheep[Y, 0] = _around(x, y, distance, inward + uniform(key, _SHEEP) / 2 - 0.25)
    else:
        _fill_disc(sheep, key, x, y, gathering / 2)
    for dog in range(len(team)):
        own = _dog_key(key, dog)
        distance = side * (1 + 6 * uniform(own, _DOG_A)) / 15  # 10 to 70 m in the usual field
        team[dog].dog_x, team[dog].dog_y = _around(x, y, distance, uniform(own, _DOG_B))


@inline_kernel
def _turned(world: Record, point: Point, turn: Point) -> Point:
    """Turn a point about the target, by a cosine and a sine, and keep it inside the fence."""
    (cos, sin), dx, dy = turn, point[0] - world.target_x, point[1] - world.target_y
    return fenced(world, world.target_x + cos * dx - sin * dy, world.target_y + sin * dx + cos * dy)


@kernel
def _settle(
    world: Record,
    terrain: MaybeTerrain,
    point: Point,
    turn: Point,
    area: np.ndarray,
    key: np.uint64,
) -> Point:
    point = _turned(world, point, turn)
    if terrain is None:
        return point
    for attempt in range(_TRIES):
        if is_open(world, terrain, point):
            break
        point = _in_area(area, key, 2 * attempt)
        point = _turned(world, point, turn if attempt < _TURNED_TRIES else (1.0, 0.0))
    return point


@kernel
def start_flock(
    world: Record,
    terrain: MaybeTerrain,
    behaviour: int,
    seed: np.uint64,
    sheep: np.ndarray,
    team: np.ndarray,
    work: np.ndarray,
) -> None:
    """Lay out the episode that `seed` names, for COLLECT, DRIVE or the WHOLE task."""
    key, spare = stream(seed, START_STREAM), stream(seed, PLACES_STREAM)
    if behaviour != WHOLE and uniform(key, _ANYWHERE) < 0.5:
        _start_anywhere(world, behaviour, key, sheep, team)
    else:
        _start_in_areas(world, behaviour, key, sheep, team)
    turn = _around(0.0, 0.0, 1.0, uniform(key, _TURN) if world.turn_start else 0.0)
    for dog in range(len(team)):
        status, own = team[dog], stream(spare, world.sheep + dog)
        point = status.dog_x, status.dog_y
        status.dog_x, status.dog_y = _settle(world, terrain, point, turn, world.dog_start, own)
        status.facing_x = status.facing_y = 0.0
    for i in range(world.sheep):
        point, own = (sheep[X, i], sheep[Y, i]), stream(spare, i)
        sheep[X, i], sheep[Y, i] = _settle(world, terrain, point, turn, world.sheep_start, own)
        sheep[HEADING_X, i] = sheep[HEADING_Y, i] = 0.0
    team[0].seed, team[0].step = seed, 0
    survey(world, terrain, sheep, team, work)
