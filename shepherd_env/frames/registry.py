"""Finding a frame: by its name, or by the names of its inputs or its moves."""

import copyreg
import dataclasses
import itertools
import weakref
from collections.abc import Sequence
from typing import Any

from shepherd_env.errors import unknown
from shepherd_env.frames.frame import Frame
from shepherd_env.frames.goal import GOAL
from shepherd_env.frames.world import WORLD

FRAMES = {frame.name: frame for frame in (WORLD, GOAL)}
# The user's frames, so that rules over their inputs are put in their words. No name finds one.
_OWN: weakref.WeakValueDictionary[int, Frame] = weakref.WeakValueDictionary()
_NUMBERS = itertools.count()


def remember(frame: Frame) -> Frame:
    _OWN[next(_NUMBERS)] = frame
    return frame


def get_frame(frame: str | Frame) -> Frame:
    """A frame by name."""
    if isinstance(frame, Frame):
        return frame
    if str(frame) not in FRAMES:
        raise unknown("frame", frame, FRAMES)
    return FRAMES[frame]


def frame_with_inputs(names: Sequence[str]) -> tuple[Frame, str] | None:
    """The frame and the behaviour whose inputs have these names: built in, or the newest."""
    for frame in (*FRAMES.values(), *reversed([*_OWN.values()])):
        for behaviour, inputs in frame.inputs.items():
            if tuple(names) == tuple(each.name for each in inputs):
                return frame, behaviour
    return None


def frame_with_moves(names: Sequence[str]) -> Frame | None:
    """The frame whose moves, or first four moves, have these names."""
    return next((x for x in FRAMES.values() if tuple(names) in (x.moves[:4], x.moves)), None)


def _reduce(frame: Frame) -> tuple[Any, ...]:
    """Frames compare by identity, so a built-in one is still itself after pickling or copying."""
    if FRAMES.get(frame.name) is frame:
        return get_frame, (frame.name,)
    return Frame, tuple(getattr(frame, field.name) for field in dataclasses.fields(frame))


copyreg.pickle(Frame, _reduce)
