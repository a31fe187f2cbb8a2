"""What kind of move a policy makes, and so which policies can be set against each other."""

from agents import Controller
from agents.control.controller import steers_along_axes
from extraction.models.model import Model
from shepherd_env import Frame
from shepherd_env.frames import get_frame


def is_continuous(policy: object) -> bool:
    return isinstance(policy, Model) and policy.continuous


def arrows_frame(policy: object, frame: Frame) -> Frame:
    """Whose arrows show a policy's moves. A vector that is not along the axes is (east, north)."""
    compass = is_continuous(policy) and not steers_along_axes(policy, frame)
    return get_frame("world") if compass else frame


def act_alike(mine: object, theirs: object, frame: Frame) -> bool:
    """Whether both choose a move, or both give a vector along the same axes."""
    first, second = ((is_continuous(x), arrows_frame(x, frame)) for x in (mine, theirs))
    return first == second


def peer_of(controller: Controller, reference: Controller | None) -> Controller | None:
    """The reference, if its moves compare with the controller's in every behaviour."""
    if reference is None or not reference.sees_as(controller):
        return None
    pairs = ((x, reference.policies[name]) for name, x in controller.policies.items())
    return reference if all(act_alike(*pair, controller.frame) for pair in pairs) else None
