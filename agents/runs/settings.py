"""A scenario and a frame as stored data. Of the user's code, files hold only the names."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from extraction import InputError
from shepherd_env import Frame, Scenario, load_scenario
from shepherd_env.frames import get_frame
from shepherd_env.scenario.parameters import FIRST_PARAMETERS

Force = Callable[[Any], Any] | None


class NeedsFrameError(InputError):
    """What was stored has a frame of the user's own, and none was given."""


def format_version(scenario: Mapping[str, Any], frame: object) -> int:
    """Of a run or a checkpoint with these settings: the oldest that can hold them."""
    if scenario.keys() & {"delay", "max_turn", "noise"}:
        return 3
    return 1 if isinstance(frame, str) and set(scenario) <= set(FIRST_PARAMETERS) else 2


def frame_settings(frame: str | Frame) -> str | dict[str, Any]:
    frame = get_frame(frame)
    if frame.base is None:
        return frame.name
    inputs = {
        behaviour: [[x.name, x.unit, x.low, x.high] if x.compute else x.name for x in features]
        for behaviour, features in frame.inputs.items()
    }
    return {"name": frame.name, "base": frame.base.name, "inputs": inputs}


def _described(settings: Any) -> str:
    if isinstance(settings, str):
        return f"the {settings} frame"

    def named(each: Any) -> str:
        return (
            each if isinstance(each, str) else "{0} ({2:g} to {3:g} {1}".format(*each).strip() + ")"
        )

    lists = (f"{b}: {', '.join(map(named, inputs))}" for b, inputs in settings["inputs"].items())
    return f"the frame {settings['name']!r}, based on {settings['base']} ({'; '.join(lists)})"


def stored_frame(stored: Any, given: str | Frame | None, subject: object) -> Frame:
    """The frame that `stored` describes. One's own must be `given`, and nothing is imported."""
    if given is None and isinstance(stored, str):
        return get_frame(stored)
    if given is None:
        raise NeedsFrameError(
            f"{subject} uses {_described(stored)}, whose code it does not hold. Pass the frame: "
            f"--frame module:object, or frame=... in Python."
        )
    if (theirs := frame_settings(given)) != stored:
        fix = "Leave out the frame" if isinstance(stored, str) else "Pass the former"
        raise InputError(
            f"{subject} uses {_described(stored)}, and not {_described(theirs)}. {fix}."
        )
    return get_frame(given)


def stored_scenario(stored: Mapping[str, Any], force: Force, subject: object) -> Scenario:
    settings = dict(stored)
    if (name := settings.pop("force", None)) and force is None:
        message = (
            f"{subject} was made with the force {name!r}, whose code it does not hold, so these "
            f"sheep do not feel it. In Python, pass force=... to load_run."
        )
        warnings.warn(message, stacklevel=3)
    return load_scenario(Scenario(**settings), force=force)
