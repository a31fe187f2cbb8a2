"""The planner: waypoints round walls, and the moves that it makes in a rule's place."""

from collections.abc import Callable, Sequence

import numpy as np

from shepherd_env.errors import SettingError, unknown
from shepherd_env.kernel.layout import make_world
from shepherd_env.kernel.points import detour_batch
from shepherd_env.kernel.routes import node_at, waypoint
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.scenario import Scenario, ScenarioLike, load_scenario
from shepherd_env.state import State, checked_points, own_status

Point = tuple[float, float]
_WHO = ("flock", "stray", "dog")  # in the kernel's order


def has_walls(scenario: Scenario) -> bool:
    """Whether anything needs a route. Lone trees do not."""
    return bool(scenario.obstacle and make_world(scenario)["walls"][0])


def detours(state: State, behaviour: int) -> np.ndarray:
    """(B, 2): the planner's heading for the first dog, or zero where it has none."""
    headings, scenario = np.zeros((len(state), 2)), state.scenario
    if has_walls(scenario):
        world, terrain = make_world(scenario), make_terrain(scenario)
        detour_batch(world, terrain, behaviour, own_status(state), headings)
    return headings


def route_to_target(scenario: Scenario, start: Sequence[float]) -> np.ndarray:
    """The corners of a flock's route from `start`, both ends included."""
    points, terrain = [tuple(start)], make_terrain(scenario)
    if has_walls(scenario):
        node = node_at(make_world(scenario)[0], terrain, (float(start[0]), float(start[1])))
        while (node := terrain.onward[1, node]) > 0:
            points.append(tuple(terrain.nodes[node]))
    return np.array([*points, (scenario.target_x, scenario.target_y)])


def planner(scenario: ScenarioLike) -> Callable[[str, Sequence[float], Sequence[float]], Point]:
    """The field's own planner, as an exported controller takes it from its caller.

    Args:
        scenario: A name, a TOML file or a `Scenario`.

    Returns:
        `route(who, start, end)`, which gives the next waypoint, or `end` if the way is straight.
        `who` is "flock", whose `end` must be the target, or "stray" or "dog".

    Examples:
        >>> from shepherd_env import planner
        >>> route = planner("gate")
        >>> route("dog", (20, 100), (20, 80))
        (20.0, 80.0)
        >>> route("dog", (20, 100), (20, 20))[0] > 20  # east, for the gate
        True
    """
    scenario = load_scenario(scenario)
    world, terrain, walls = make_world(scenario)[0], make_terrain(scenario), has_walls(scenario)

    def route(who: str, start: Sequence[float], end: Sequence[float]) -> Point:
        if who not in _WHO:
            raise unknown("follower of a route", who, _WHO)
        first, last = (tuple(checked_points("A point", x, (2,)).tolist()) for x in (start, end))
        if walls and who == "flock" and last != (scenario.target_x, scenario.target_y):
            raise SettingError(
                f"This planner routes a flock only to its scenario's target, not to {last}. "
                f"Make another, with target_x and target_y set."
            )
        return waypoint(world, terrain, _WHO.index(who), first, last) if walls else last

    return route
