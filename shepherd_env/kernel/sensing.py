"""What the dogs are told: where every animal was `delay` steps ago, each with an error of its own.

Each position is off by a fresh Gaussian error, of standard deviation `noise` metres east and north.
The centre, the furthest sheep, the radius and whether the flock is gathered all follow from those
positions, so every kind of controller has the same handicap. The target is known exactly.

Sightings wait in a ring of `delay` + 1 slots. Until the first is `delay` steps old, it is shown.
"""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import Record, X, Y
from shepherd_env.kernel.noise import FIRST_SENSING_STREAM, stream, uniform
from shepherd_env.kernel.survey import survey
from shepherd_env.kernel.terrain import MaybeTerrain


@inline_kernel
def _error(key: np.uint64, animal: int, noise: float) -> tuple[float, float]:
    """Two independent Gaussian draws, by Box and Muller's transform."""
    size = noise * math.sqrt(-2 * math.log(1 - uniform(key, 2 * animal)))
    angle = 2 * math.pi * uniform(key, 2 * animal + 1)
    return size * math.cos(angle), size * math.sin(angle)


@kernel
def sight(
    world: Record,
    terrain: MaybeTerrain,
    sheep: np.ndarray,
    team: np.ndarray,
    seen_sheep: np.ndarray,
    seen_team: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fill `seen_team`, and rows X and Y of `seen_sheep`. Errors go by the seed and step alone."""
    key, noise = stream(team[0].seed, FIRST_SENSING_STREAM + team[0].step), world.noise
    for dog in range(len(team)):
        seen_team[dog] = team[dog]
        east, north = _error(key, world.sheep + dog if dog else 0, noise) if noise else (0.0, 0.0)
        seen_team[dog].dog_x, seen_team[dog].dog_y = team[dog].dog_x + east, team[dog].dog_y + north
    for i in range(world.sheep):
        east, north = _error(key, 1 + i, noise) if noise else (0.0, 0.0)
        seen_sheep[X, i], seen_sheep[Y, i] = sheep[X, i] + east, sheep[Y, i] + north
    if noise:
        survey(world, terrain, seen_sheep, seen_team, work)


@kernel
def sight_batch(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    sheep: np.ndarray,
    teams: np.ndarray,
    sheep_rings: np.ndarray,
    team_rings: np.ndarray,
    work: np.ndarray,
) -> None:
    for row in range(len(teams)):
        slot = teams[row, 0].step % team_rings.shape[1]
        seen = sheep_rings[row, slot], team_rings[row, slot]
        sight(worlds[0], terrain, sheep[row], teams[row], seen[0], seen[1], work)
