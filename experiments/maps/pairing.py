"""What kind of move a policy makes, and so which policies can be set against each other."""

from agents import Controller
from agents.control.controller import is_continuous, steers_along_axes
from shepherd_env import Frame
from shepherd_env.frames import get_frame


def arrows_frame(policy: object, frame: Frame) -> Frame:
    """Whose arrows show a policy's moves. A vector that is not along the axes is (east, north)."""
    compass = is_continuous(policy) and not steers_along_axes(policy, frame)
    return get_frame("world") if compass else frame


def reference_for(controller: Controller, reference: Controller | None) -> Controller | None:
    """The reference, if its moves compare with the controller's in every behaviour."""
    return reference if reference is not None and reference.sees_as(controller) else None
