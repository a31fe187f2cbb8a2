"""Strömbom's own dog: it heads straight for the collecting or the driving point."""

import dataclasses

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from shepherd_env import State
from shepherd_env.kernel.frames import COMPASS
from shepherd_env.kernel.layout import Record, make_world
from shepherd_env.kernel.points import aim_point, switch


@inline_kernel
def heuristic_heading(world: Record, status: Record, four_moves: bool) -> tuple[float, float]:
    x, y = aim_point(world, status, switch(status))
    x, y = x - status.dog_x, y - status.dog_y
    if not four_moves:
        return x, y
    move = (0 if y >= 0 else 1) if abs(y) >= abs(x) else (2 if x > 0 else 3)
    return COMPASS[move, 0], COMPASS[move, 1]


@kernel
def _heading_batch(
    worlds: np.ndarray, statuses: np.ndarray, four_moves: bool, headings: np.ndarray
) -> None:
    for row in range(len(statuses)):
        headings[row, 0], headings[row, 1] = heuristic_heading(worlds[0], statuses[row], four_moves)


@dataclasses.dataclass(frozen=True)
class Heuristic:
    """Strömbom's own dog, which heads straight for the collecting or the driving point.

    Attributes:
        four_moves: Take the compass move that is nearest to that heading.

    Examples:
        >>> from agents import Heuristic, record
        >>> record(Heuristic(), "open", seed=1).success
        True
    """

    four_moves: bool = False

    def headings(self, state: State) -> np.ndarray:
        """Steer the dog.

        Args:
            state: A batch of flocks.

        Returns:
            An (east, north) vector for each flock.
        """
        headings = np.empty((len(state), 2))
        _heading_batch(make_world(state.scenario), state._status, self.four_moves, headings)
        return headings


HEURISTICS = {"heuristic": Heuristic(), "heuristic4": Heuristic(four_moves=True)}
