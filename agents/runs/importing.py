"""A run from policies that were trained elsewhere."""

from pathlib import Path
from typing import Any

from agents.control.controller import Controller, check_sizes, frame_inputs
from agents.runs.folders import check_free, new_run
from agents.runs.frame_check import check_frame
from agents.runs.run import Run, finish_run
from extraction import InputError, Network, load_network
from extraction.files.writing import PathLike
from shepherd_env import Frame, load_scenario
from shepherd_env.frames import FRAMES, get_frame
from shepherd_env.frames.frame import COMPASS_AXES
from shepherd_env.scenario import ScenarioLike

_AXES = {axis for frame in FRAMES.values() for axis in frame.axes}


def _actions(network: Network, frame: Frame, moves: str | None) -> tuple[str, ...]:
    if not network.continuous:
        return frame.moves[: len(network.actions)]
    if moves not in (None, "any", "frame"):
        raise InputError(f"--moves is any or frame, as in the environment, and not {moves!r}.")
    axes = frame.axes if moves == "frame" else COMPASS_AXES
    if network.actions[0] not in _AXES:
        return axes
    if moves and network.actions != axes:
        raise InputError(f"A policy's outputs are {', '.join(network.actions)}. Leave out --moves.")
    return network.actions


def import_run(
    out: PathLike,
    *,
    collect: Any = None,
    drive: Any = None,
    policy: Any = None,
    scenario: ScenarioLike = "paddock",
    frame: str | Frame = "world",
    moves: str | None = None,
) -> Run:
    """Make a run from policies that were trained elsewhere.

    A policy is a `Network`, or anything that `load_network` reads. It must take its environment's
    summary inputs as they come, and choose among four moves or eight, or give a vector.

    Args:
        out: A new or empty folder.
        collect: A policy for `ShepherdCollect-v0`.
        drive: A policy for `ShepherdDrive-v0`.
        policy: One for `Shepherd-v0`, in place of both.
        scenario: A name, a TOML file or a `Scenario`.
        frame: The frame that they were trained in. Policies that show another are refused.
        moves: The `moves` of a continuous policy's environment: "any", for (east, north), or
            "frame". The default is what its actions' names say, and otherwise "any".

    Returns:
        The run.

    Examples:
        >>> from agents import import_run, load_run
        >>> folder = load_run("paddock").path
        >>> collect, drive = folder / "collect/dqn.zip", folder / "drive/dqn.zip"
        >>> run = import_run("mine", collect=collect, drive=drive)
        >>> run.drive.actions
        ('north', 'south', 'east', 'west')
    """
    given = {"collect": collect, "drive": drive, "whole": policy}
    given = {behaviour: source for behaviour, source in given.items() if source is not None}
    if list(given) not in (["collect", "drive"], ["whole"]):
        raise InputError("Give both --collect and --drive, or --policy alone.")
    out, scenario, frame = Path(out), load_scenario(scenario), get_frame(frame)
    check_free(out)
    loaded = {behaviour: load_network(source) for behaviour, source in given.items()}
    for behaviour, network in loaded.items():
        check_sizes(network, frame, behaviour)
    if moves is not None and not any(x.continuous for x in loaded.values()):
        raise InputError("--moves is for continuous policies. These have discrete moves.")
    unnamed = [name for name, x in loaded.items() if x.continuous and x.actions[0] not in _AXES]
    loaded = {name: x.relabelled(x.inputs, _actions(x, frame, moves)) for name, x in loaded.items()}
    check_frame(loaded, frame, scenario, () if moves else unnamed)
    Controller.of(loaded, frame)  # warns of a swapped pair
    networks = {
        name: x.relabelled(frame_inputs(frame, name, scenario), x.actions)
        for name, x in loaded.items()
    }
    with new_run(out):
        return finish_run(out, scenario, frame, networks)
