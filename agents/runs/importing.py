"""A run from policies that were trained elsewhere."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from agents.control.controller import check_policy, frame_inputs
from agents.runs.folders import check_free
from agents.runs.run import Run, finish_run
from extraction import InputError, Network, load_network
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
        frame: The frame that they were trained in.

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
    networks = {}
    for behaviour, source in given.items():
        network, inputs = load_network(source), frame_inputs(frame, behaviour, scenario)
        check_policy(network, frame, behaviour)
        theirs, ours = (np.array([box.low, box.high]) for box in (network.inputs, inputs))
        known = np.isfinite(theirs)
        if not np.allclose(theirs[known], ours[known], rtol=0.01):
            message = (
                f"The {behaviour} policy was made for other bounds than those of "
                f"{', '.join(inputs.names)} in this scenario. It will be given metres and degrees. "
                "Check --frame and --scenario."
            )
            warnings.warn(message, stacklevel=2)
        moves = frame.moves[: len(network.actions)]
        networks[behaviour] = Network(
            network.layers, inputs, moves, network.decision, network.centre
        )
    return finish_run(out, scenario, frame, networks)
