"""Frames: what a policy sees, and the heading that each of its moves means.

A frame also holds how it is worded, mapped and exported, so no other code asks which one it has.
"""

from shepherd_env.frames.feature import Feature
from shepherd_env.frames.frame import BEHAVIOUR_CODES, BEHAVIOURS, Frame
from shepherd_env.frames.own import make_frame
from shepherd_env.frames.registry import FRAMES, get_frame

__all__ = ["BEHAVIOURS", "BEHAVIOUR_CODES", "FRAMES", "Feature", "Frame", "get_frame", "make_frame"]
