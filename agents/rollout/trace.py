"""An episode's trace: the few numbers that tell how it failed, at up to a thousand moments.

A trace has the shape (moments, dogs, COLUMNS).
"""

import math

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from shepherd_env import Scenario, State
from shepherd_env.kernel.layout import X, Y

# Points take two columns. GAP is from the dog to its nearest sheep. SENT is 0 if it should stand.
DOG, CENTRE, STRAY, RADIUS, GAP, SENT, COLUMNS = 0, 2, 4, 6, 7, 8, 9
_MOST_MOMENTS = 1_000


def trace_stride(steps: int) -> int:
    return math.ceil(steps / _MOST_MOMENTS)


def empty_traces(scenario: Scenario, episodes: int) -> np.ndarray:
    moments = math.ceil(scenario.max_steps / trace_stride(scenario.max_steps))
    return np.empty((episodes, moments, scenario.dogs, COLUMNS))


@inline_kernel
def add_moment(
    sheep: np.ndarray, team: np.ndarray, headings: np.ndarray, moment: np.ndarray
) -> None:
    for dog in range(len(team)):
        status, row, least = team[dog], moment[dog], math.inf
        for i in range(sheep.shape[1]):
            dx, dy = sheep[X, i] - status.dog_x, sheep[Y, i] - status.dog_y
            least = min(least, dx * dx + dy * dy)
        row[DOG], row[DOG + 1] = status.dog_x, status.dog_y
        row[CENTRE], row[CENTRE + 1] = status.centre_x, status.centre_y
        row[STRAY], row[STRAY + 1] = status.stray_x, status.stray_y
        row[RADIUS], row[GAP] = status.radius, math.sqrt(least)
        row[SENT] = headings[dog, 0] != 0 or headings[dog, 1] != 0


@kernel
def _add_moments(
    sheep: np.ndarray, teams: np.ndarray, headings: np.ndarray, moments: np.ndarray
) -> None:
    for row in range(len(teams)):
        add_moment(sheep[row], teams[row], headings[row], moments[row])


def moments_of(state: State, headings: np.ndarray) -> np.ndarray:
    """A row of a trace for each of a batch."""
    moments = np.empty((*state._status.shape, COLUMNS))
    sheep = state.sheep.transpose(0, 2, 1).copy()
    _add_moments(sheep, state._status.copy(), headings.copy(), moments)
    return moments
