"""A run from policies that were trained elsewhere."""

from pathlib import Path
from typing import Any

from agents.control.controller import Controller, check_sizes, frame_inputs
from agents.runs.folders import check_free, new_run
from agents.runs.frame_check import check_frame
from agents.runs.run import Run, finish_run
from extraction import InputError, load_network
from extraction.files.writing import PathLike
from shepherd_env import Frame, load_scenario
from shepherd_env.frames import get_frame
from shepherd_env.scenario import ScenarioLike


def import_run(
    out: PathLike,
    *,
    collect: Any = None,
    drive: Any = None,
    policy: Any = None,
    scenario: ScenarioLike = "paddock",
    frame: str | Frame = "world",
) -> Run:
    """Make a run from policies that were trained elsewhere.

    A policy is a `Network`, or anything that `load_network` reads. It must take its environment's
    summary inputs as they come, and choose among four moves or eight.

    Args:
        out: A new or empty folder.
        collect: A policy for `ShepherdCollect-v0`.
        drive: A policy for `ShepherdDrive-v0`.
        policy: One for `Shepherd-v0`, in place of both.
        scenario: A name, a TOML file or a `Scenario`.
        frame: The frame that they were trained in. Policies that show another are refused.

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
    check_frame(loaded, frame, scenario)
    Controller.of(loaded, frame)  # warns of a swapped pair
    networks = {
        name: x.relabelled(frame_inputs(frame, name, scenario), frame.moves[: len(x.actions)])
        for name, x in loaded.items()
    }
    with new_run(out):
        return finish_run(out, scenario, frame, networks)
