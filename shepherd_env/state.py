"""A batch of flocks at one moment, as rewards and controllers see it."""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from shepherd_env.errors import SettingError
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world
from shepherd_env.kernel.survey import survey_batch
from shepherd_env.kernel.terrain import make_terrain
from shepherd_env.scenario import Scenario, ScenarioLike, load_scenario

_FARTHEST = 1e12  # metres


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """B flocks of N sheep, in metres. Every array has the batch as its first axis.

    Environments and episodes make states, and hand them to rewards and controllers. In a team, a
    feature, a switch or a reward gets a state for each dog, in which that dog is the first.

    Attributes:
        scenario: The field and the flock's parameters.
        sheep: (B, N, 2): each sheep's position.
        _status: (B, D): the kernel's record of each dog, which the properties read.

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

    @classmethod
    def from_positions(cls, scenario: ScenarioLike, sheep: ArrayLike, dogs: ArrayLike) -> State:
        """Make a state, to ask a controller or a frame about it.

        Args:
            scenario: A name, a TOML file or a `Scenario`, with N sheep and D dogs.
            sheep: (B, N, 2): x and y of each sheep.
            dogs: (B, D, 2): x and y of each dog.

        Returns:
            The state, at step 0.

        Raises:
            SettingError: A shape is not the scenario's, or a position is not a finite number.
        """
        scenario = load_scenario(scenario)
        sheep = checked_points("sheep", sheep, (None, scenario.sheep, 2))
        dogs = checked_points("dogs", dogs, (len(sheep), scenario.dogs, 2))
        teams = np.zeros(dogs.shape[:2], STATUS)
        teams["dog_x"], teams["dog_y"] = dogs[..., 0], dogs[..., 1]
        given = make_world(scenario), make_terrain(scenario), sheep.transpose(0, 2, 1).copy()
        survey_batch(*given, teams, make_scratch(scenario, 1)[0][0])
        return cls(scenario, sheep, teams)

    def __len__(self) -> int:
        return len(self.sheep)

    def __getitem__(self, rows: slice | np.ndarray) -> State:
        return State(self.scenario, self.sheep[rows], np.ascontiguousarray(self._status[rows]))

    def _point(self, name: str) -> np.ndarray:
        return np.stack([self._status[f"{name}_{axis}"][:, 0] for axis in "xy"], axis=1)

    @property
    def dog(self) -> np.ndarray:
        """(B, 2): the first dog's position."""
        return self._point("dog")

    @property
    def dogs(self) -> np.ndarray:
        """(B, D, 2): every dog's position."""
        return np.stack([self._status["dog_x"], self._status["dog_y"]], axis=2)

    @property
    def stray(self) -> np.ndarray:
        """(B, 2): the sheep that the first dog collects: the furthest, unless it has a team."""
        return self._point("stray")

    @property
    def waypoint(self) -> np.ndarray:
        """(B, 2): where the flock should go next: a point on its route, or else the target."""
        return self._point("way")

    @property
    def driving(self) -> np.ndarray:
        """(B,): the built-in switch. The first dog drives if there is no stray for it."""
        return self._status["drives"][:, 0]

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
        return self._status["radius"][:, 0]

    @property
    def gathered(self) -> np.ndarray:
        """(B,): whether the radius is within the scenario's gathering radius."""
        return self._status["gathered"][:, 0]

    @property
    def arrived(self) -> np.ndarray:
        """(B,): whether the flock is gathered, with its centre at the target."""
        return self._status["arrived"][:, 0]

    @property
    def seed(self) -> np.ndarray:
        """(B,): the seed of each flock's episode, which names it while the batch shrinks."""
        return self._status["seed"][:, 0]

    @property
    def step(self) -> np.ndarray:
        """(B,): steps taken in this episode."""
        return self._status["step"][:, 0]


def join_states(states: list[State]) -> State:
    """One batch from several of one scenario."""
    sheep = np.concatenate([state.sheep for state in states])
    return State(states[0].scenario, sheep, np.concatenate([state._status for state in states]))


def own_status(state: State) -> np.ndarray:
    """The first dog's records, as kernels take them."""
    return np.ascontiguousarray(state._status[:, 0])


def seen_by(state: State, dog: int) -> State:
    """The same flocks, with this dog as the first."""
    return State(state.scenario, state.sheep, np.roll(state._status, -dog, axis=1))


def each_dog(state: State) -> State:
    """A row for each dog of each flock, in which it is the first."""
    if (dogs := state._status.shape[1]) == 1:
        return state
    order = (np.arange(dogs)[:, None] + np.arange(dogs)) % dogs
    teams = np.ascontiguousarray(state._status[:, order]).reshape(-1, dogs)
    return State(state.scenario, state.sheep.repeat(dogs, axis=0), teams)


def switched(state: State, driving: np.ndarray) -> State:
    """The same flocks, with another choice of whether the first dog drives."""
    teams = state._status.copy()
    teams["drives"][:, 0] = driving
    return State(state.scenario, state.sheep, teams)


def checked_points(name: str, given: ArrayLike, shape: tuple[int | None, ...]) -> np.ndarray:
    """A copy as float64. None in `shape` stands for any number of flocks."""
    wanted = f"({', '.join('B' if size is None else str(size) for size in shape)})"
    try:
        points = np.asarray(given).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise SettingError(f"{name} must be numbers, of shape {wanted}.") from None
    sizes = zip(shape, points.shape, strict=False)
    if points.ndim != len(shape) or any(size not in (None, found) for size, found in sizes):
        raise SettingError(
            f"{name} must have shape {wanted}, not {points.shape}. "
            f"The scenario's sheep and dogs set how many there are."
        )
    if not (abs(points) <= _FARTHEST).all():
        raise SettingError(
            f"{name} holds NaN, or a number beyond {_FARTHEST:g}. Give finite numbers within that."
        )
    return points
