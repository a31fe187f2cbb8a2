"""A batch of flocks at one moment, as rewards and controllers see it."""

from __future__ import annotations

import dataclasses

import numpy as np

from shepherd_env.scenario import Scenario


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """B flocks of N sheep, in metres. Every array has the batch as its first axis.

    Environments and episodes make states, and hand them to rewards and controllers.

    Attributes:
        scenario: The field and the flock's parameters.
        sheep: (B, N, 2): each sheep's position.
        _status: (B,): the kernel's records, which the properties read.

    Examples:
        >>> from shepherd_env import ShepherdEnv
        >>> env = ShepherdEnv("paddock")
        >>> _ = env.reset(seed=0)
        >>> env.state.sheep.shape, env.state.gathered.tolist()
        ((1, 20, 2), [False])
    """

    scenario: Scenario
    sheep: np.ndarray
    _status: np.ndarray

    def __len__(self) -> int:
        return len(self.sheep)

    def __getitem__(self, rows: slice | np.ndarray) -> State:
        return State(self.scenario, self.sheep[rows], np.ascontiguousarray(self._status[rows]))

    def _point(self, name: str) -> np.ndarray:
        return np.stack([self._status[f"{name}_x"], self._status[f"{name}_y"]], axis=1)

    @property
    def dog(self) -> np.ndarray:
        """(B, 2): the dog's position."""
        return self._point("dog")

    @property
    def centre(self) -> np.ndarray:
        """(B, 2): the mean of the sheep."""
        return self._point("centre")

    @property
    def furthest(self) -> np.ndarray:
        """(B, 2): the sheep that is furthest from the centre."""
        return self._point("furthest")

    @property
    def target(self) -> np.ndarray:
        """(B, 2): the centre of the target."""
        return np.tile([self.scenario.target_x, self.scenario.target_y], (len(self), 1))

    @property
    def radius(self) -> np.ndarray:
        """(B,): from the centre to the furthest sheep."""
        return self._status["radius"]

    @property
    def gathered(self) -> np.ndarray:
        """(B,): whether the radius is within the scenario's gathering radius."""
        return self._status["gathered"]

    @property
    def arrived(self) -> np.ndarray:
        """(B,): whether the flock is gathered, with its centre at the target."""
        return self._status["arrived"]

    @property
    def step(self) -> np.ndarray:
        """(B,): steps taken in this episode."""
        return self._status["step"]


def join_states(states: list[State]) -> State:
    """One batch from several of one scenario."""
    sheep = np.concatenate([state.sheep for state in states])
    return State(states[0].scenario, sheep, np.concatenate([state._status for state in states]))
