"""Strömbom's own dog: it heads straight for the collecting or the driving point."""

import dataclasses

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from shepherd_env import State
from shepherd_env.kernel.frames import COMPASS
from shepherd_env.kernel.layout import WHOLE, Record, make_world
from shepherd_env.kernel.points import aim_point, detour_batch, switch
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.routing import has_walls


@inline_kernel
def heuristic_heading(
    world: Record, status: Record, four_moves: bool, routed: bool
) -> tuple[float, float]:
    x, y = aim_point(world, status, switch(status), routed)
    x, y = x - status.dog_x, y - status.dog_y
    if not four_moves:
        return x, y
    move = (0 if y >= 0 else 1) if abs(y) >= abs(x) else (2 if x > 0 else 3)
    return COMPASS[move, 0], COMPASS[move, 1]


@kernel
def _heading_batch(
    worlds: np.ndarray, statuses: np.ndarray, four_moves: bool, routed: bool, headings: np.ndarray
) -> None:
    for row in range(len(statuses)):
        heading = heuristic_heading(worlds[0], statuses[row], four_moves, routed)
        headings[row, 0], headings[row, 1] = heading


@dataclasses.dataclass(frozen=True)
class Heuristic:
    """Strömbom's own dog, which heads straight for the collecting or the driving point.

    Attributes:
        four_moves: Take the compass move that is nearest to that heading.
        routed: Take those points on the route, and let the planner lead round walls.

    Examples:
        >>> from agents import Heuristic, record
        >>> record(Heuristic(), "open", seed=1).success
        True
    """

    four_moves: bool = False
    routed: bool = False

    def headings(self, state: State) -> np.ndarray:
        """Steer the dog.

        Args:
            state: A batch of flocks.

        Returns:
            An (east, north) vector for each flock, or for a team, (B, D, 2).
        """
        scenario, statuses = state.scenario, state._status.ravel()
        world, headings = make_world(scenario), np.empty((len(statuses), 2))
        _heading_batch(world, statuses, self.four_moves, self.routed, headings)
        if self.routed and has_walls(scenario):
            detour_batch(world, make_terrain(scenario), WHOLE, statuses, headings)
        return by_flock(headings, state)


def by_flock(headings: np.ndarray, state: State) -> np.ndarray:
    """From a row for each dog, to what a controller returns."""
    shape = state._status.shape
    return headings if shape[1] == 1 else headings.reshape(*shape, 2)


HEURISTICS = {"heuristic": Heuristic(), "heuristic4": Heuristic(four_moves=True)}
ROUTED = "routed"  # not reserved like those, since a run may have rules of this name
