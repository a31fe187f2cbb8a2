"""Frames of the user's own: a built-in frame's moves, with any inputs."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from shepherd_env.errors import SettingError, unknown
from shepherd_env.frames.feature import Feature
from shepherd_env.frames.frame import Frame
from shepherd_env.frames.registry import FRAMES, get_frame, remember

MAX_INPUTS = 64
Listed = Sequence[str | Feature] | None


def _inputs(base: Frame, behaviour: str, given: Listed) -> tuple[Feature, ...]:
    if given is None:
        return base.inputs[behaviour]
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_INPUTS:
        raise SettingError(f"{behaviour} must be a list of 1 to {MAX_INPUTS} names and features.")
    known = {x.name: x for inputs in base.inputs.values() for x in inputs}
    found: dict[str, Feature] = {}
    for each in given:
        if not isinstance(each, Feature):
            if not isinstance(each, str) or each not in known:
                raise unknown(f"input of the {base.name} frame", each, known)
            each = known[each]
        if each.compute is None and each not in known.values():
            raise SettingError(
                f"Feature {each.name!r} needs a function of a State, after its name."
            )
        if each.name in found or each != known.get(each.name, each):
            raise SettingError(f"{behaviour} has two inputs named {each.name!r}. Rename one.")
        found[each.name] = each
    return tuple(found.values())


def _map(base: Frame, inputs: dict[str, tuple[Feature, ...]]) -> dict[str, Any]:
    """The base's map where its two axes are in the same places throughout, or else a plain one."""
    held, places = {}, set()
    for behaviour, own in inputs.items():
        theirs = base.inputs[behaviour]
        usual = {theirs[i]: value for i, value in base.map_held[behaviour].items()}
        held[behaviour] = {i: usual[x] for i, x in enumerate(own) if x in usual}
        places.add(tuple(own.index(theirs[i]) if theirs[i] in own else -1 for i in base.map_axes))
    if len(places) == 1 and min(axes := places.pop()) >= 0:
        return {"map_held": held, "map_axes": axes}
    return {"map_held": held, "map_axes": (0, 1), "field_map": None, "map_title": Frame.map_title}


def make_frame(
    name: str,
    base: str | Frame = "goal",
    *,
    collect: Listed = None,
    drive: Listed = None,
    whole: Listed = None,
) -> Frame:
    """Make a frame with inputs of your own.

    Args:
        name: What a run calls it.
        base: "goal" or "world", whose moves it has.
        collect: The collecting policy's inputs in order: names of the base's, and `Feature`s. The
            default is the base's own.
        drive: The same for driving.
        whole: The same for one policy that does both. The default is all the inputs of the other
            two, in their order.

    Returns:
        A frame, for anything that takes one. Pass it again to open a run that was made with it.

    Raises:
        SettingError: A name is unknown, repeated or taken.

    Examples:
        >>> from shepherd_env import Feature, ShepherdDriveEnv, make_frame
        >>> spread = Feature("spread", lambda s: s.sheep.std(axis=1).sum(axis=1), low=0, high=200)
        >>> frame = make_frame("mine", drive=["behind_flock", "off_line", spread])
        >>> ShepherdDriveEnv(frame=frame).observation_space.shape
        (3,)
    """
    base = get_frame(base)
    if base.base:
        raise SettingError(f"The base must be {' or '.join(FRAMES)}. List your features again.")
    if not (isinstance(name, str) and name.replace("-", "_").isidentifier()) or name in FRAMES:
        raise SettingError(f"A frame's name is one word, and not {name!r}. Choose another.")
    inputs = {"collect": _inputs(base, "collect", collect), "drive": _inputs(base, "drive", drive)}
    if whole is None:
        both, theirs = (*inputs["collect"], *inputs["drive"]), base.inputs["whole"]
        for behaviour in inputs:  # the same place on the map is the same input of the whole task
            same = {base.inputs[behaviour][i]: theirs[i] for i in base.map_axes[:1]}
            both = tuple(same.get(x, x) for x in both)
        whole = list({x.name: x for x in both}.values())
    inputs["whole"] = _inputs(base, "whole", whole)
    own: dict[str, Any] = {"name": name, "inputs": inputs, "base": base, "alternative": None}
    return remember(dataclasses.replace(base, **own, **_map(base, inputs)))
