"""`shepherd plot`"""

from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import options
from experiments.cli.output import Output


def _held_values(text: str | None) -> dict[str, float]:
    pairs = [part.rpartition("=") for part in text.split(",")] if text else []
    try:
        return {name.strip(): float(value) for name, _, value in pairs}
    except ValueError:
        message = f"{text!r} is not a list such as centre_distance=30,target_distance=80"
        raise typer.BadParameter(message, param_hint="--hold") from None


def plot(
    source: options.RunOrRules,
    out: Annotated[Path, typer.Option(help="The picture: .png, .svg, .pdf or .jpg.")],
    method: Annotated[
        str | None, typer.Option(help="Which of a run's rules.", show_default="all")
    ] = None,
    behaviour: Annotated[
        str | None, typer.Option(help="`collect` or `drive`.", show_default="both")
    ] = None,
    hold: Annotated[
        str | None, typer.Option(help="Held inputs, as `centre_distance=30,target_distance=80`.")
    ] = None,
    axes: Annotated[
        str | None, typer.Option(help="The two inputs to draw, by name or position.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw the rules' polytopes over two inputs, with the others held."""
    from agents import load_run
    from experiments.figures import rules_figure, run_figure, save_figure
    from experiments.figures.saving import check_suffix
    from extraction import load_rules

    check_suffix(out)
    options.check_outputs([out], force)
    pair = None if axes is None else options.names(axes, "--axes")
    if pair is not None and len(pair) != 2:
        raise typer.BadParameter("give two different inputs, such as 0,1", param_hint="--axes")
    chosen, held = (pair[0], pair[1]) if pair else None, _held_values(hold)
    with Output(as_json) as output:
        if options.is_file(source):
            picture = rules_figure(load_rules(source), axes=chosen, hold=held)
        else:
            names = None if method is None else options.names(method, "--method")
            picture = run_figure(
                load_run(source), names, behaviour=behaviour, axes=chosen, hold=held
            )
        save_figure(picture, out)
        output.say(f"Saved {out}.")
        output.result({"out": str(out)})
