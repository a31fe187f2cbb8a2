"""States as the dogs see them, under a scenario's `noise` and `delay`."""

import numpy as np

from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.kernel.sensing import sight_batch
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.scenario import Scenario
from shepherd_env.state import State


def sees_truly(scenario: Scenario) -> bool:
    return not (scenario.delay or scenario.noise)


class Sightings:
    """The last `slots` sightings of each flock in a batch."""

    def __init__(self, scenario: Scenario, flocks: int, slots: int) -> None:
        self._scenario, self._work = scenario, make_scratch(scenario, 1)[0][0]
        self._field = make_world(scenario), make_terrain(scenario)
        self._sheep = np.zeros((flocks, slots, 2, scenario.sheep))
        self._teams = np.zeros((flocks, slots, scenario.dogs), STATUS)

    def take(self, sheep: np.ndarray, teams: np.ndarray) -> None:
        """From the kernel's arrays. Taking one step twice changes nothing."""
        sight_batch(*self._field, sheep, teams, self._sheep, self._teams, self._work)

    def shown(self, rows: np.ndarray, steps: np.ndarray) -> State:
        """What these rows show at these steps. The dog knows which step it is."""
        slots = np.maximum(steps - self._scenario.delay, 0) % self._teams.shape[1]
        teams = self._teams[rows, slots]
        teams["step"] = steps[:, None]
        return State(self._scenario, self._sheep[rows, slots].transpose(0, 2, 1).copy(), teams)


def sensed(states: State) -> State:
    """What the dogs saw in each of one episode's states, which begin with its first."""
    if sees_truly(states.scenario):
        return states
    sightings = Sightings(states.scenario, len(states), 1)
    sightings.take(states.sheep.transpose(0, 2, 1).copy(), np.ascontiguousarray(states._status))
    earlier = np.maximum(np.arange(len(states)) - states.scenario.delay, 0)
    return sightings.shown(earlier, states.step)
