"""Noticing imported policies that were trained in another frame, or on other inputs."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from agents.control.controller import Controller, steers_along_axes
from agents.rollout.playing import play
from agents.rollout.seeds import training_seeds
from extraction import InputError, Network
from shepherd_env import Frame, Scenario
from shepherd_env.frames import FRAMES
from shepherd_env.frames.frame import COMPASS_AXES

_EPISODES, _MOST_SHEEP, _MOST_STEPS = 6, 50, 3_000
_CLEARLY_MORE = 0.5  # of the episodes


def _bounds(network: Network) -> np.ndarray:
    return np.array([network.inputs.low, network.inputs.high])


def _fits(network: Network, frame: Frame, behaviour: str, scenario: Scenario) -> bool:
    theirs, ours = _bounds(network), np.array(frame.box(behaviour, scenario))
    return np.allclose(theirs[known := np.isfinite(theirs)], ours[known], rtol=0.01)


def _shows(network: Network, frame: Frame, behaviour: str, scenario: Scenario) -> bool:
    """Whether its names or its box are this frame's. Distances may be those of another field."""
    inputs, box = frame.inputs[behaviour], _bounds(network)
    if network.inputs.names == tuple(each.name for each in inputs):
        return True
    if not np.isfinite(box).all():
        return False
    ours, metres = np.array(frame.box(behaviour, scenario)), [x.unit == "m" for x in inputs]
    if frame.base:
        return np.allclose(box, ours)
    return np.allclose(box, ours * np.where(metres, box[1, metres][0] / scenario.diagonal, 1))


def _success(networks: Mapping[str, Network], frame: Frame, scenario: Scenario) -> float:
    sheep = min(scenario.sheep, _MOST_SHEEP)
    brief = dataclasses.replace(
        scenario,
        sheep=sheep,
        neighbours=scenario.neighbours and min(scenario.neighbours, sheep),
        max_steps=min(scenario.max_steps, _MOST_STEPS),
    )
    seeds = training_seeds(np.random.default_rng(0), _EPISODES)
    return float(play(Controller.of(dict(networks), frame), brief, seeds).success.mean())


def _check_axes(
    networks: Mapping[str, Network], frame: Frame, scenario: Scenario, unnamed: Sequence[str]
) -> None:
    """No file says whether a vector is (east, north), or along the frame's axes."""
    turned = {
        name: networks[name].relabelled(networks[name].inputs, frame.axes) for name in unnamed
    }
    ours, theirs = (_success(x, frame, scenario) for x in (networks, {**networks, **turned}))
    message = (
        f"Their vectors are taken as (east, north), and these policies herd in {ours:.0%} of trial "
        f"episodes. As ({', '.join(frame.axes)}) they herd in {theirs:.0%}. Say which they "
        f"were trained with: --moves any or --moves frame."
    )
    if ours <= theirs:
        warnings.warn(message, stacklevel=4)


def check_frame(
    networks: Mapping[str, Network], frame: Frame, scenario: Scenario, unnamed: Sequence[str] = ()
) -> None:
    """Names or a box can show the frame. Where neither does, a few episodes may.

    The `unnamed` behaviours have vectors whose axes nobody gave.
    """
    others = [other for other in FRAMES.values() if other.code != frame.code and not frame.base]
    unsettled = {b: x for b, x in networks.items() if not _shows(x, frame, b, scenario)}
    for behaviour, network in unsettled.items():
        for other in (x for x in others if _shows(network, x, behaviour, scenario)):
            raise InputError(
                f"The {behaviour} policy has the inputs of the {other.name} frame, not those of "
                f"the {frame.name} frame. Add --frame {other.name}."
            )
    for behaviour, network in networks.items():
        if not _fits(network, frame, behaviour, scenario):
            message = (
                f"The {behaviour} policy was made for other bounds than those of "
                f"{', '.join(x.name for x in frame.inputs[behaviour])} in this scenario. "
                "It will be given metres and degrees. Check --frame and --scenario."
            )
            warnings.warn(message, stacklevel=3)
    if unnamed and frame.axes != COMPASS_AXES:
        _check_axes(networks, frame, scenario, unnamed)
    if not unsettled or (ours := _success(networks, frame, scenario)) > 1 - _CLEARLY_MORE:
        return
    for other in others:
        if any(steers_along_axes(each, frame) for each in networks.values()):
            continue
        if (theirs := _success(networks, other, scenario)) >= ours + _CLEARLY_MORE:
            message = (
                f"These policies herd in {theirs:.0%} of trial episodes in the {other.name} frame, "
                f"and in {ours:.0%} in this one. Import them with --frame {other.name}."
            )
            warnings.warn(message, stacklevel=3)
            return
    if not all(np.isfinite(_bounds(x)).any() for x in unsettled.values()):
        message = (
            f"These policies do not show their frame, and herd in {ours:.0%} of trial episodes in "
            f"the {frame.name} frame. Check --frame and --scenario."
        )
        warnings.warn(message, stacklevel=3)
