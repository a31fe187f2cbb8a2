"""Noise on the dog's inputs: it is told where every animal is, each with an error of its own.

At each step, each sheep's position and each dog's are off by a fresh Gaussian error, of standard
deviation `noise` metres east and north. The centre, the furthest sheep, the radius and whether the
flock is gathered all follow from those positions, so every kind of controller has the same
handicap. The target is known exactly, and the flock itself moves as ever.
"""

import math
import numbers

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from extraction import InputError
from shepherd_env import State
from shepherd_env.kernel.layout import Record, X, Y, make_scratch, make_world
from shepherd_env.kernel.noise import stream, uniform
from shepherd_env.kernel.survey import survey
from shepherd_env.kernel.terrain import MaybeTerrain, make_terrain

MAX_NOISE = 100_000.0
_FIRST_STREAM = 2**32  # one a step, far above those that the flock draws from


def checked_noise(noise: object) -> float:
    if (
        isinstance(noise, numbers.Real)
        and not isinstance(noise, bool)
        and 0 <= float(noise) <= MAX_NOISE
    ):
        return abs(float(noise))
    raise InputError(f"noise must be from 0 to {MAX_NOISE:,.0f} metres, not {noise!r}.")


@inline_kernel
def _error(key: np.uint64, animal: int, noise: float) -> tuple[float, float]:
    """Two independent Gaussian draws, by Box and Muller's transform."""
    size = noise * math.sqrt(-2 * math.log(1 - uniform(key, 2 * animal)))
    angle = 2 * math.pi * uniform(key, 2 * animal + 1)
    return size * math.cos(angle), size * math.sin(angle)


@kernel
def misjudge(
    world: Record,
    terrain: MaybeTerrain,
    noise: float,
    sheep: np.ndarray,
    team: np.ndarray,
    seen: np.ndarray,
    work: np.ndarray,
) -> None:
    """Write the sheep as the dogs see them in rows X and Y of `seen`, and make `team` match.

    The errors depend on the episode's seed and step alone, and scale with `noise`.
    """
    key = stream(team[0].seed, _FIRST_STREAM + team[0].step)
    for dog in range(len(team)):
        status, (east, north) = team[dog], _error(key, world.sheep + dog if dog else 0, noise)
        status.dog_x, status.dog_y = status.dog_x + east, status.dog_y + north
    for i in range(world.sheep):
        east, north = _error(key, 1 + i, noise)
        seen[X, i], seen[Y, i] = sheep[X, i] + east, sheep[Y, i] + north
    survey(world, terrain, seen, team, work)


@kernel
def _misjudge_batch(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    noise: float,
    sheep: np.ndarray,
    teams: np.ndarray,
    work: np.ndarray,
) -> None:
    for row in range(len(teams)):
        misjudge(worlds[0], terrain, noise, sheep[row], teams[row], sheep[row], work)


def sensed(state: State, noise: float) -> State:
    """The batch as the dog sees it."""
    if not noise:
        return state
    sheep, statuses = state.sheep.transpose(0, 2, 1).copy(), state._status.copy()
    field = make_world(state.scenario), make_terrain(state.scenario)
    _misjudge_batch(*field, noise, sheep, statuses, make_scratch(state.scenario, 1)[0][0])
    return State(state.scenario, sheep.transpose(0, 2, 1).copy(), statuses)
