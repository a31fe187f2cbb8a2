"""Frames: what a policy sees, and the heading that each of its moves means."""

import dataclasses
from typing import NamedTuple

import numpy as np

from shepherd_env.actions import checked_moves
from shepherd_env.errors import unknown
from shepherd_env.kernel.frames import COMPASS, WORLD_FRAME, heading_batch, observe_batch
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, make_world
from shepherd_env.scenario import Scenario
from shepherd_env.state import State

BEHAVIOURS = ("collect", "drive")  # the two that Strömbom's switch chooses between
BEHAVIOUR_CODES = {"collect": COLLECT, "drive": DRIVE, "whole": WHOLE}


class Input(NamedTuple):
    name: str
    unit: str  # "m", from 0 to the field's diagonal, or "°", from -180 to 180
    phrase: str  # what to call it in a sentence


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """A way to see the world and to move in it. `behaviour` is collect, drive or whole."""

    name: str
    code: int = dataclasses.field(repr=False)  # selects the frame in compiled code
    inputs: dict[str, tuple[Input, ...]] = dataclasses.field(repr=False)
    moves: tuple[str, ...] = dataclasses.field(repr=False)  # most policies use the first four
    arrows: np.ndarray = dataclasses.field(repr=False)  # how a map draws each move
    map_axes: tuple[int, int] = dataclasses.field(repr=False)  # the inputs that span a map
    map_held: dict[str, dict[int, float]] = dataclasses.field(repr=False)  # the others' defaults

    def __reduce__(self) -> tuple[object, ...]:
        return get_frame, (self.name,)

    def box(self, behaviour: str, scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest value of each input, as float32."""
        ranges = {"m": (0.0, scenario.diagonal), "°": (-180.0, 180.0)}
        low, high = np.array([ranges[each.unit] for each in self.inputs[behaviour]], np.float32).T
        return low, high

    def observe(self, state: State, behaviour: str) -> np.ndarray:
        """The inputs of each flock, as float32 (B, inputs)."""
        inputs = np.empty((len(state), len(self.inputs[behaviour])), np.float32)
        world = make_world(state.scenario)
        observe_batch(world, self.code, BEHAVIOUR_CODES[behaviour], state._status, inputs)
        return inputs

    def headings(self, state: State, behaviour: str, moves: np.ndarray) -> np.ndarray:
        """The unit vector that each flock's move means, as (B, 2)."""
        headings = np.empty((len(state), 2))
        moves = checked_moves(moves, len(state), len(self.moves))
        world = make_world(state.scenario)
        heading_batch(world, self.code, BEHAVIOUR_CODES[behaviour], state._status, moves, headings)
        return headings


_CENTRE = (
    Input("centre_distance", "m", "the dog's distance to the flock"),
    Input("centre_direction", "°", "the flock's bearing from the dog"),
)
_TARGET = (
    Input("target_distance", "m", "the flock's distance to the target"),
    Input("target_direction", "°", "the target's bearing from the flock"),
)
_FURTHEST = (
    Input("furthest_distance", "m", "the furthest sheep's distance from the flock"),
    Input("furthest_direction", "°", "the furthest sheep's bearing from the flock"),
)
FRAMES = {
    # Nguyen, Kasmarik and Abbass: dog to centre, then centre to the furthest sheep or the target.
    "world": Frame(
        name="world",
        code=WORLD_FRAME,
        inputs={
            "collect": _CENTRE + _FURTHEST,
            "drive": _CENTRE + _TARGET,
            "whole": _CENTRE + _TARGET + _FURTHEST,
        },
        moves=(
            "north",
            "south",
            "east",
            "west",
            "north-east",
            "north-west",
            "south-east",
            "south-west",
        ),
        arrows=COMPASS,
        map_axes=(1, 3),
        map_held={
            "collect": {0: 40.0, 2: 40.0},
            "drive": {0: 50.0, 2: 100.0},
            "whole": {0: 50.0, 2: 100.0, 4: 10.0, 5: 0.0},
        },
    )
}


def get_frame(frame: str | Frame) -> Frame:
    """A frame by name."""
    if isinstance(frame, Frame):
        return frame
    if str(frame) not in FRAMES:
        raise unknown("frame", frame, FRAMES)
    return FRAMES[frame]
