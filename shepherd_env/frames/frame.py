"""The type of a frame, and its calls into the kernel."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from shepherd_env.errors import SettingError
from shepherd_env.frames.actions import checked_headings, checked_moves
from shepherd_env.frames.feature import Feature, values_of
from shepherd_env.frames.field_map import FieldMap
from shepherd_env.kernel.frames import (
    COMPASS,
    GOAL_FRAME,
    WORLD_FRAME,
    heading_batch,
    observe_batch,
    turn_batch,
)
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, make_world
from shepherd_env.scenario import Scenario
from shepherd_env.state import State, own_status

BEHAVIOURS = ("collect", "drive")  # the two that Strömbom's switch chooses between
BEHAVIOUR_CODES = {"collect": COLLECT, "drive": DRIVE, "whole": WHOLE}
_KERNELS = {WORLD_FRAME: "world", GOAL_FRAME: "goal"}
COMPASS_AXES = ("east", "north")
_AXES = {WORLD_FRAME: COMPASS_AXES, GOAL_FRAME: ("forward", "outward")}
KERNEL_INPUTS = {"collect": 4, "drive": 4, "whole": 6}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """What a policy sees, what its moves mean, and how both are worded, mapped and exported.

    There are `world` and `goal`, whose names will do wherever a frame is taken, and your own from
    `make_frame`. A run's is `run.frame`. A behaviour is `collect`, `drive` or, for one policy that
    does both, `whole`. In a team, its methods are about each flock's first dog.

    Attributes:
        name: What `--frame` and a stored run call it.
        code: Selects the compiled code that computes its inputs and headings.
        inputs: Each behaviour's inputs in order, as `Feature`s.
        moves: The moves' names. Most policies use the first four.
        arrows: The unit vector that a map draws for each move, of shape (moves, 2).
        map_axes: The positions of the two inputs that span a map.
        map_held: For each behaviour, the values at which a map holds its other inputs, by position.
        map_title: The heading of a replay's map.
        map_legend: How to read a map's arrows.
        glossary: What the frame's own words mean, for the foot of a replay's page.
        field_map: How a map lies on the field, or None if its axes are not the dog's position.
        alternative: The name of a frame to suggest when training in this one falls short, or None.
        base: For a frame of one's own, the built-in one whose moves it has. Otherwise None.

    Raises:
        SettingError: No compiled code has this `code`, or these numbers of inputs and moves.

    Examples:
        >>> from agents import load_run
        >>> frame = load_run("open").frame
        >>> frame.name, frame.moves[:4]
        ('goal', ('forward', 'back', 'inward', 'outward'))
        >>> [each.name for each in frame.inputs["drive"]]
        ['behind_flock', 'off_line', 'target_distance', 'flock_radius']
    """

    name: str
    code: int
    inputs: dict[str, tuple[Feature, ...]]
    moves: tuple[str, ...]
    arrows: np.ndarray
    map_axes: tuple[int, int]
    map_held: dict[str, dict[int, float]]
    map_title: str = "Its move in each state"
    map_legend: str = "The dog's move."
    glossary: str = ""
    field_map: FieldMap | None = None
    alternative: str | None = None
    base: "Frame | None" = None

    def __post_init__(self) -> None:
        # The kernel checks neither the code nor the bounds of an array.
        if not isinstance(self.code, int | np.integer) or self.code not in _KERNELS:
            known = " or ".join(f"{code} ({name})" for code, name in _KERNELS.items())
            raise SettingError(f"Frame {self.name!r} has unknown code {self.code!r}. Use {known}.")
        sizes = {behaviour: len(inputs) for behaviour, inputs in (self.base or self).inputs.items()}
        if not sizes.items() <= KERNEL_INPUTS.items() or len(self.moves) > len(COMPASS):
            raise SettingError(
                f"Frame {self.name!r} has {sizes} inputs and {len(self.moves)} moves. "
                f"Give it {KERNEL_INPUTS} inputs and at most {len(COMPASS)} moves."
            )

    def __repr__(self) -> str:
        return f"Frame(name={self.name!r})"

    @property
    def template(self) -> str:
        """The name of the export templates that repeat this frame's compiled code."""
        return _KERNELS[self.code]

    @property
    def routed(self) -> bool:
        """Whether its line follows the route, and a planner leads a dog that is walled off."""
        return self.code == GOAL_FRAME

    @property
    def axes(self) -> tuple[str, str]:
        """The two moves along which a continuous policy gives its heading."""
        return _AXES[self.code]

    @property
    def move_vectors(self) -> np.ndarray:
        """Each move as a unit vector along `axes`, of shape (moves, 2)."""
        return self.arrows @ self.arrows[[self.moves.index(axis) for axis in self.axes]].T

    def box(self, behaviour: str, scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
        """The range of each input. The flock's size does not change it.

        Args:
            behaviour: Whose inputs.
            scenario: Its field's diagonal bounds the distances.

        Returns:
            The lowest and the highest values, as float32.
        """
        low, high = zip(*(each.limits(scenario) for each in self.inputs[behaviour]), strict=True)
        return np.array(low, np.float32), np.array(high, np.float32)

    def observe(self, state: State, behaviour: str) -> np.ndarray:
        """What a policy sees.

        Args:
            state: A batch of B flocks.
            behaviour: Whose inputs.

        Returns:
            The inputs, as float32 of shape (B, inputs).
        """
        inputs = np.empty((len(state), len(self.inputs[behaviour])), np.float32)
        if self.base:
            _observe_own(self.base, self.inputs[behaviour], state, behaviour, inputs)
            return inputs
        world = make_world(state.scenario)
        observe_batch(world, self.code, BEHAVIOUR_CODES[behaviour], own_status(state), inputs)
        return inputs

    def headings(self, state: State, behaviour: str, moves: np.ndarray) -> np.ndarray:
        """Which way on the field each move goes.

        Args:
            state: A batch of B flocks.
            behaviour: Whose moves.
            moves: For each flock, a position in the frame's `moves`.

        Returns:
            Unit (east, north) vectors, of shape (B, 2).

        Raises:
            SettingError: There is not one of the frame's moves for each flock.
        """
        headings = np.empty((len(state), 2))
        moves = checked_moves(moves, len(state), len(self.moves))
        world = make_world(state.scenario)
        heading_batch(
            world, self.code, BEHAVIOUR_CODES[behaviour], own_status(state), moves, headings
        )
        return headings

    def on_field(self, state: State, behaviour: str, vectors: ArrayLike) -> np.ndarray:
        """Which way on the field each of a continuous policy's actions goes.

        Args:
            state: A batch of B flocks.
            behaviour: Whose actions.
            vectors: For each flock, a vector along `axes`.

        Returns:
            (east, north) vectors of the same lengths, of shape (B, 2).

        Raises:
            SettingError: There is not one vector of finite numbers for each flock.
        """
        turned, world = checked_headings(vectors, len(state)), make_world(state.scenario)
        turn_batch(world, self.code, BEHAVIOUR_CODES[behaviour], own_status(state), turned)
        return turned


def _observe_own(
    base: Frame, features: tuple[Feature, ...], state: State, behaviour: str, inputs: np.ndarray
) -> None:
    """A built-in input that this behaviour lacks has the value that it has in another."""
    seen: dict[Feature, np.ndarray] = {}
    for each in (behaviour, *base.inputs):
        if any(x in base.inputs[each] and x not in seen for x in features):
            seen = dict(zip(base.inputs[each], base.observe(state, each).T, strict=True)) | seen
    for place, feature in enumerate(features):
        inputs[:, place] = values_of(feature, state) if feature.compute else seen[feature]
