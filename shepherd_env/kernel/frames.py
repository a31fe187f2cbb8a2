"""Each frame's compiled half: the inputs that a policy sees, and the heading of each move."""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, Record
from shepherd_env.kernel.points import line_of
from shepherd_env.kernel.vectors import length, unit

WORLD_FRAME, GOAL_FRAME = range(2)
_SLANT = math.sqrt(0.5)
# North, south, east, west, then north-east, north-west, south-east, south-west.
COMPASS = np.array(
    [
        (0, 1),
        (0, -1),
        (1, 0),
        (-1, 0),
        (_SLANT, _SLANT),
        (-_SLANT, _SLANT),
        (_SLANT, -_SLANT),
        (-_SLANT, -_SLANT),
    ]
)
# Forward, back, inward, outward, then their diagonals, as changes in (behind, off the line).
GOAL_MOVES = np.array(
    [
        (-1, 0),
        (1, 0),
        (0, -1),
        (0, 1),
        (-_SLANT, -_SLANT),
        (-_SLANT, _SLANT),
        (_SLANT, -_SLANT),
        (_SLANT, _SLANT),
    ]
)


@inline_kernel
def _write_polar(world: Record, dx: float, dy: float, inputs: np.ndarray, at: int) -> None:
    inputs[at] = min(length(dx, dy), world.diagonal)
    inputs[at + 1] = math.degrees(math.atan2(dy, dx))


@inline_kernel
def _observe_world(world: Record, behaviour: int, status: Record, inputs: np.ndarray) -> None:
    x, y = status.centre_x, status.centre_y
    _write_polar(world, x - status.dog_x, y - status.dog_y, inputs, 0)
    if behaviour != COLLECT:
        _write_polar(world, world.target_x - x, world.target_y - y, inputs, 2)
    if behaviour != DRIVE:
        at = 4 if behaviour == WHOLE else 2
        _write_polar(world, status.stray_x - x, status.stray_y - y, inputs, at)


@inline_kernel
def _goal_line(world: Record, behaviour: int, status: Record) -> tuple[float, float, float, float]:
    """The line's unit vector, and how far the dog is behind its start and to the left of it.

    A line of no length points east.
    """
    x, y, east, north = line_of(world, status, behaviour, True)
    if east == 0.0 and north == 0.0:
        east = 1.0
    dx, dy = status.dog_x - x, status.dog_y - y
    return east, north, -(dx * east + dy * north), dy * east - dx * north


@inline_kernel
def _observe_goal(world: Record, behaviour: int, status: Record, inputs: np.ndarray) -> None:
    east, north, behind, left = _goal_line(world, behaviour, status)
    most = world.diagonal
    inputs[0], inputs[1] = min(max(behind, -most), most), min(abs(left), most)
    dx, dy = world.target_x - status.centre_x, world.target_y - status.centre_y
    if behaviour != COLLECT:
        inputs[2], inputs[3] = min(length(dx, dy), most), min(status.radius, most)
    if behaviour != DRIVE:
        at = 4 if behaviour == WHOLE else 2
        dx, dy = unit(status.way_x - status.centre_x, status.way_y - status.centre_y)
        inputs[at] = min(max(status.stray_distance - world.gathering_radius, 0.0), most)
        inputs[at + 1] = east * dx + north * dy


@kernel
def observe(world: Record, frame: int, behaviour: int, status: Record, inputs: np.ndarray) -> None:
    """Fill float32 `inputs`: four for a behaviour, six for the WHOLE task."""
    if frame == GOAL_FRAME:
        _observe_goal(world, behaviour, status, inputs)
    else:
        _observe_world(world, behaviour, status, inputs)


@inline_kernel
def field_vector(
    world: Record, frame: int, behaviour: int, status: Record, first: float, second: float
) -> tuple[float, float]:
    """A vector along the frame's two axes, as (east, north). A dog on the line is left of it."""
    if frame == WORLD_FRAME:
        return first, second
    east, north, _, left = _goal_line(world, behaviour, status)
    leftward = second if left >= 0 else -second
    return first * east - leftward * north, first * north + leftward * east


@inline_kernel
def move_heading(
    world: Record, frame: int, behaviour: int, status: Record, move: int
) -> tuple[float, float]:
    """The unit vector that `move` means in this state."""
    if frame == WORLD_FRAME:
        return COMPASS[move, 0], COMPASS[move, 1]
    return field_vector(world, frame, behaviour, status, -GOAL_MOVES[move, 0], GOAL_MOVES[move, 1])


@kernel
def observe_batch(
    worlds: np.ndarray, frame: int, behaviour: int, statuses: np.ndarray, inputs: np.ndarray
) -> None:
    for row in range(len(statuses)):
        observe(worlds[0], frame, behaviour, statuses[row], inputs[row])


@kernel
def heading_batch(
    worlds: np.ndarray,
    frame: int,
    behaviour: int,
    statuses: np.ndarray,
    moves: np.ndarray,
    headings: np.ndarray,
) -> None:
    for row in range(len(statuses)):
        heading = move_heading(worlds[0], frame, behaviour, statuses[row], moves[row])
        headings[row, 0], headings[row, 1] = heading


@kernel
def turn_batch(
    worlds: np.ndarray, frame: int, behaviour: int, statuses: np.ndarray, vectors: np.ndarray
) -> None:
    for row in range(len(statuses)):
        first, second = vectors[row, 0], vectors[row, 1]
        vector = field_vector(worlds[0], frame, behaviour, statuses[row], first, second)
        vectors[row, 0], vectors[row, 1] = vector
