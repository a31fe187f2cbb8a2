"""`shepherd rescale`"""

from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import options
from experiments.cli.output import Output


def rescale(
    source: options.RunArgument,
    scenario: Annotated[str, typer.Option(help="The other arena, as a TOML file.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the rescaled run.")],
    frame: options.FrameOption = None,
    as_json: options.Json = False,
) -> None:
    """Copy a run to an arena of another size, with its networks and rules in that one's metres."""
    with Output(as_json) as output:
        run = options.open_run(source, frame).rescaled(scenario)
        copy = run.copy(out)
        output.say(f"Multiplied the lengths in the networks and the rules by {run.scale:g}.")
        output.say(f"The run is in {out}. Next: shepherd compare {out}{options.frame_flag(frame)}")
        output.result({"run": str(out), "scale": run.scale, "rules": copy.rule_names()})
