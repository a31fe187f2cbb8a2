"""What each dog knows: the flock's centre and radius, its own task, and where its lines lead."""

import math

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import SORTED_X, Record, X, Y
from shepherd_env.kernel.routes import FLOCK, STRAY, is_walled_off, waypoint
from shepherd_env.kernel.terrain import MaybeTerrain
from shepherd_env.kernel.vectors import length

FAN, WIDEST_FAN = 0.5, 2.0  # tangents: between two drivers' lines, and from the first to the last
_SPREADS = SORTED_X  # a row of `work` that is free between steps


@inline_kernel
def _nearest_driver(team: np.ndarray, x: float, y: float) -> int:
    nearest, least = 0, math.inf
    for dog in range(len(team)):
        squared = (team[dog].dog_x - x) ** 2 + (team[dog].dog_y - y) ** 2
        if team[dog].drives and squared < least:
            nearest, least = dog, squared
    return nearest


@inline_kernel
def _share_strays(world: Record, sheep: np.ndarray, team: np.ndarray, spreads: np.ndarray) -> None:
    """Furthest first, each to the nearest free dog. Sheep near a stray come along with it."""
    centre_x, centre_y, apart = team[0].centre_x, team[0].centre_y, world.strays_apart**2
    for i in range(world.sheep):
        spreads[i] = (sheep[X, i] - centre_x) ** 2 + (sheep[Y, i] - centre_y) ** 2
    for _ in range(len(team)):
        stray, most = 0, -1.0
        for i in range(world.sheep):
            if spreads[i] > most:
                stray, most = i, spreads[i]
        if most < 0 or math.sqrt(most) <= world.gathering_radius:
            return
        x, y = sheep[X, stray], sheep[Y, stray]
        status = team[_nearest_driver(team, x, y)]
        status.drives, status.stray_x, status.stray_y = False, x, y
        status.stray_distance = math.sqrt(most)
        for i in range(world.sheep):
            near = (sheep[X, i] - x) ** 2 + (sheep[Y, i] - y) ** 2 < apart
            spreads[i] = -1.0 if near else spreads[i]


@inline_kernel
def _leftness(status: Record) -> float:
    east, north = status.way_x - status.centre_x, status.way_y - status.centre_y
    return (status.dog_y - status.centre_y) * east - (status.dog_x - status.centre_x) * north


@inline_kernel
def _fan_out(team: np.ndarray) -> None:
    """Turn the drivers' lines, in the order in which they stand, so that none need cross."""
    for dog in range(len(team)):
        if team[dog].drives:
            mine, before, others = _leftness(team[dog]), 0, 0
            for other in range(len(team)):
                if other != dog and team[other].drives:
                    theirs = _leftness(team[other])
                    others += 1
                    before += theirs > mine or (theirs == mine and other < dog)
            team[dog].fan = (before - others / 2) * min(FAN, WIDEST_FAN / max(others, 1))


@kernel
def _share_out(world: Record, sheep: np.ndarray, team: np.ndarray, work: np.ndarray) -> None:
    gathered = team[0].gathered
    for dog in range(len(team)):
        own = team[dog]
        kept = own.dog_x, own.dog_y, own.facing_x, own.facing_y
        team[dog] = team[0]
        own.dog_x, own.dog_y, own.facing_x, own.facing_y = kept
        team[dog].drives = True
    if not gathered:
        _share_strays(world, sheep, team, work[_SPREADS])
    _fan_out(team)


@inline_kernel
def _survey_flock(world: Record, sheep: np.ndarray, status: Record) -> None:
    x = y = 0.0
    for i in range(world.sheep):
        x, y = x + sheep[X, i], y + sheep[Y, i]
    x, y = x / world.sheep, y / world.sheep
    furthest, most = 0, -1.0
    for i in range(world.sheep):
        squared = (sheep[X, i] - x) ** 2 + (sheep[Y, i] - y) ** 2
        if squared > most:
            furthest, most = i, squared
    status.centre_x = status.stray_way_x = x
    status.centre_y = status.stray_way_y = y
    status.furthest_x = status.stray_x = sheep[X, furthest]
    status.furthest_y = status.stray_y = sheep[Y, furthest]
    status.radius = status.stray_distance = math.sqrt(most)
    status.gathered = status.drives = status.radius <= world.gathering_radius
    near = length(x - world.target_x, y - world.target_y) <= world.target_radius
    status.arrived = status.gathered and near
    status.way_x, status.way_y, status.fan = world.target_x, world.target_y, 0.0


@kernel
def survey(
    world: Record, terrain: MaybeTerrain, sheep: np.ndarray, team: np.ndarray, work: np.ndarray
) -> None:
    """Bring every dog's status up to date. The first one's has the seed and the step."""
    first = team[0]
    _survey_flock(world, sheep, first)
    centre, target = (first.centre_x, first.centre_y), (world.target_x, world.target_y)
    if terrain is not None and world.walls:
        first.way_x, first.way_y = waypoint(world, terrain, FLOCK, centre, target)
        first.arrived = first.arrived and not is_walled_off(world, terrain, centre, target)
    if len(team) > 1:
        _share_out(world, sheep, team, work)
    if terrain is not None and world.walls:
        for dog in range(len(team)):
            status = team[dog]
            stray = status.stray_x, status.stray_y
            status.stray_way_x, status.stray_way_y = waypoint(world, terrain, STRAY, stray, centre)


@kernel
def survey_batch(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    sheep: np.ndarray,
    teams: np.ndarray,
    work: np.ndarray,
) -> None:
    for row in range(len(teams)):
        survey(worlds[0], terrain, sheep[row], teams[row], work)
