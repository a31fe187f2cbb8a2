"""`shepherd import`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.cli import network_options, options
from experiments.cli.output import Output


def import_networks(
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the run.")],
    collect: Annotated[Path | None, typer.Option(help="A policy for `ShepherdCollect-v0`.")] = None,
    drive: Annotated[Path | None, typer.Option(help="A policy for `ShepherdDrive-v0`.")] = None,
    policy: Annotated[Path | None, typer.Option(help="Instead, one for `Shepherd-v0`.")] = None,
    vecnormalize: Annotated[
        str | None,
        typer.Option(help="`VecNormalize` files, one a policy: `collect.pkl,drive.pkl`."),
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    dogs: options.Dogs = None,
    frame: Annotated[str, typer.Option(help=f"What they see: {options.FRAME_NAMES}.")] = "world",
    moves: Annotated[
        str | None,
        typer.Option(
            help="Of continuous policies' environment: `any` or `frame`.", show_default="any"
        ),
    ] = None,
    *,
    reading: Annotated[dict[str, Any], network_options.GROUP.only("activation", "decision")],
    as_json: options.Json = False,
) -> None:
    """Make a run from policies that were trained elsewhere."""
    from agents import import_run
    from extraction import load_network

    files = {"collect": collect, "drive": drive, "policy": policy}
    given = {name: path for name, path in files.items() if path is not None}
    statistics = vecnormalize.split(",") if vecnormalize else [""] * len(given)
    if len(statistics) != len(given):
        raise typer.BadParameter("give one file for each policy", param_hint="--vecnormalize")
    with Output(as_json) as output:
        world = options.scenario_from("paddock", scenario, sheep, neighbours, dogs)
        seen = options.find_frame(frame) or frame
        networks = {
            name: load_network(path, vecnormalize=file or None, **reading)
            for (name, path), file in zip(given.items(), statistics, strict=True)
        }
        run = import_run(out, scenario=world, frame=seen, moves=moves, **networks)
        shapes = {name: network.shape for name, network in run.networks.items()}
        output.say(f"The run is in {out}. Next: shepherd extract {out}{options.frame_flag(frame)}")
        output.result({"run": str(out), "networks": shapes})
