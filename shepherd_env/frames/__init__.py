"""Frames: what a policy sees, and the heading that each of its moves means."""

import dataclasses
from typing import NamedTuple

import numpy as np

from shepherd_env.errors import unknown
from shepherd_env.frames.actions import checked_moves
from shepherd_env.kernel.frames import (
    COMPASS,
    GOAL_FRAME,
    GOAL_MOVES,
    WORLD_FRAME,
    heading_batch,
    observe_batch,
)
from shepherd_env.kernel.layout import COLLECT, DRIVE, WHOLE, make_world
from shepherd_env.scenario import Scenario
from shepherd_env.state import State

BEHAVIOURS = ("collect", "drive")  # the two that Strömbom's switch chooses between
BEHAVIOUR_CODES = {"collect": COLLECT, "drive": DRIVE, "whole": WHOLE}


class Input(NamedTuple):
    name: str
    unit: str  # "m", up to the field's diagonal; "°", from -180 to 180; or "", from -1 to 1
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
        """The lowest and highest value of each input, as float32. No flock size changes them."""
        inputs, most = self.inputs[behaviour], {"m": scenario.diagonal, "°": 180.0, "": 1.0}
        high = np.array([most[each.unit] for each in inputs], np.float32)
        return np.where([each.unit != "m" or each in _BEHIND for each in inputs], -high, 0), high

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
_BEHIND = (  # the only distances with a sign
    Input("behind_stray", "m", "the dog's distance behind the stray"),
    Input("behind_flock", "m", "the dog's distance behind the flock"),
    Input("behind", "m", "the dog's distance behind what it pushes"),
)
_OFF_LINE = Input("off_line", "m", "the dog's distance off the line")
_FLOCK = (_TARGET[0], Input("flock_radius", "m", "the flock's radius"))
_STRAY = (
    Input("stray_gap", "m", "the stray's distance outside the gathering circle"),
    Input("alignment", "", "the line's alignment with the way to the target"),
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
    ),
    # The line runs from the stray (the furthest sheep) to the centre, or from there to the target.
    "goal": Frame(
        name="goal",
        code=GOAL_FRAME,
        inputs={
            "collect": (_BEHIND[0], _OFF_LINE, *_STRAY),
            "drive": (_BEHIND[1], _OFF_LINE, *_FLOCK),
            "whole": (_BEHIND[2], _OFF_LINE, *_FLOCK, *_STRAY),
        },
        moves=(
            "forward",
            "back",
            "inward",
            "outward",
            "forward-inward",
            "forward-outward",
            "back-inward",
            "back-outward",
        ),
        arrows=GOAL_MOVES,
        map_axes=(0, 1),
        map_held={
            "collect": {2: 20.0, 3: 0.0},
            "drive": {2: 100.0, 3: 8.0},
            "whole": {2: 100.0, 3: 8.0, 4: 0.0, 5: 1.0},
        },
    ),
}


def get_frame(frame: str | Frame) -> Frame:
    """A frame by name."""
    if isinstance(frame, Frame):
        return frame
    if str(frame) not in FRAMES:
        raise unknown("frame", frame, FRAMES)
    return FRAMES[frame]
