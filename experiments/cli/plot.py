"""`shepherd plot`"""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.cli import breakdown_options, lists, options
from experiments.cli.output import Output, progress_bar


def _held_values(text: str | None) -> dict[str, str]:
    # A comma starts a new pair only if the rest has one, and a category may start with "<=".
    parts = re.split(r',(?=(?:"[^"]*"|[^,"]*)=)', text) if text else []
    pairs = [re.fullmatch(r"(.+?)=([<>]=[^=]*|[^=]+)", part) for part in parts]
    if not all(pairs):
        message = f"{text!r} is not a list such as centre_distance=30,target_distance=80"
        raise typer.BadParameter(message, param_hint="--hold")
    return {pair[1].strip('" '): pair[2].strip('" ') for pair in pairs if pair}


def plot(
    source: options.RunOrRules,
    out: Annotated[Path, typer.Option(help="The picture: .png, .svg, .pdf, .eps or .jpg.")],
    method: Annotated[
        str | None, typer.Option(help="Which of a run's rules.", show_default="all")
    ] = None,
    behaviour: Annotated[
        str | None, typer.Option(help="`collect` or `drive`.", show_default="both")
    ] = None,
    hold: Annotated[
        str | None, typer.Option(help="Held inputs, as `target_distance=80,colour=red`.")
    ] = None,
    axes: Annotated[
        str | None, typer.Option(help="The two inputs to draw, by name or position.")
    ] = None,
    field: Annotated[
        bool | None,
        typer.Option(help="Draw the map on the field itself.", show_default="in the goal frame"),
    ] = None,
    reach: Annotated[
        float | None, typer.Option(help="Metres of the field to show each way.", show_default="80")
    ] = None,
    differences: Annotated[
        bool | None,
        typer.Option(
            help="Stripe the map where the network takes another action, or is far from a law.",
            show_default="for a short list that is not tuned, or with --network",
        ),
    ] = None,
    network: breakdown_options.NetworkFile = None,
    frame: options.FrameOption = None,
    size: options.FigureSize = None,
    *,
    reading: breakdown_options.Reading,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw the rules' polytopes over two inputs, with the others held, or on the field itself."""
    from experiments.figures import rules_figure, run_figure, save_figure
    from experiments.figures.polytopes import is_striped
    from experiments.figures.saving import check_suffix
    from extraction import InputError, load_rules

    check_suffix(out)
    options.check_outputs([out], force)
    inches = options.figure_size(size)
    pair = None if axes is None else lists.names(axes, "--axes")
    if pair is not None and len(pair) != 2:
        raise typer.BadParameter("give two different inputs, such as 0,1", param_hint="--axes")
    view: dict[str, Any] = {"axes": pair and tuple(pair), "hold": _held_values(hold)}
    view |= {"field": field, "reach": reach}
    with Output(as_json) as output, progress_bar("Drawing"):
        if options.is_file(source):
            rules, peer = load_rules(source), None
            options.lend_words(frame, rules, source)
            if differences is False:
                options.refuse_unused({"network": network, **reading}, "a map with differences")
            elif network or reading or is_striped(rules, differences):
                peer = breakdown_options.network_for(Path(source), rules, network, reading)
            if peer and not network and peer.continuous != rules.continuous:
                peer = None  # a run's laws may lie beside its discrete network
            if differences and peer is None:
                raise InputError("There is no network to differ from. Add --network FILE.")
            picture = rules_figure(rules, network=peer, **view)
        else:
            options.refuse_unused({"network": network, **reading}, "a rules file")
            view["differences"] = differences
            names = None if method is None else lists.names(method, "--method")
            picture = run_figure(
                options.open_run(source, frame), names, behaviour=behaviour, **view
            )
        save_figure(picture, out, inches)
    output.say(f"Saved {out}.")
    output.result({"out": str(out)})
