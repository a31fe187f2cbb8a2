"""Each frame's compiled half: the inputs that a policy sees, and the heading of each move."""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.flock import length
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, Record

WORLD_FRAME = 0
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


@inline_kernel
def _write_polar(world: Record, dx: float, dy: float, inputs: np.ndarray, at: int) -> None:
    inputs[at] = min(length(dx, dy), world.diagonal)
    inputs[at + 1] = math.degrees(math.atan2(dy, dx))


@kernel
def observe(world: Record, frame: int, behaviour: int, status: Record, inputs: np.ndarray) -> None:
    """Fill float32 `inputs`: four for a behaviour, six for the WHOLE task."""
    x, y = status.centre_x, status.centre_y
    _write_polar(world, x - status.dog_x, y - status.dog_y, inputs, 0)
    if behaviour != COLLECT:
        _write_polar(world, world.target_x - x, world.target_y - y, inputs, 2)
    if behaviour != DRIVE:
        at = 4 if behaviour == WHOLE else 2
        _write_polar(world, status.furthest_x - x, status.furthest_y - y, inputs, at)


@inline_kernel
def move_heading(
    world: Record, frame: int, behaviour: int, status: Record, move: int
) -> tuple[float, float]:
    """The unit vector that `move` means in this state."""
    return COMPASS[move, 0], COMPASS[move, 1]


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
