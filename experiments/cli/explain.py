"""`shepherd explain`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import network_options, options
from experiments.cli.output import Output

if TYPE_CHECKING:
    from extraction import Network, Rules


def explain(
    source: Annotated[str, typer.Argument(metavar="RULES|NETWORK|RUN", help="A file, or a run.")],
    at: Annotated[str, typer.Option(help="The state, one number an input: `--at=50,45,100,-135`.")],
    behaviour: Annotated[str | None, typer.Option(help="For a run: `collect` or `drive`.")] = None,
    method: Annotated[
        str | None, typer.Option(help="For a run: which rules.", show_default="the network")
    ] = None,
    low: network_options.Low = None,
    high: network_options.High = None,
    names: network_options.Names = None,
    units: network_options.Units = None,
    actions: network_options.Actions = None,
    vecnormalize: network_options.Statistics = None,
    activation: network_options.Activation = None,
    decision: network_options.Decides = None,
    as_json: options.Json = False,
) -> None:
    """Say why one state gets its action, and how close the call is."""
    from experiments.maps import input_phrases
    from extraction import Explainer
    from extraction.explaining.explainer import with_box_around
    from extraction.explaining.wording import Wording

    reading = network_options.parse(
        low=low, high=high, names=names, units=units, actions=actions,
        vecnormalize=vecnormalize, activation=activation, decision=decision,
    )  # fmt: skip
    state: Any = options.numbers(at, "--at")
    with Output(as_json) as output:
        model = _model(source, behaviour, method, reading)
        if model.inputs.discrete and all(value.is_integer() for value in state):
            state = [int(value) for value in state] if len(state) < len(model.inputs) else state
        model = with_box_around(model, state)
        explanation = Explainer(model).explain(state)
        output.say(Wording(model, input_phrases(model.inputs)).text(explanation))
        output.result(explanation.to_dict())


def _model(
    source: str, behaviour: str | None, method: str | None, reading: dict[str, Any]
) -> "Network | Rules":
    from agents import load_run
    from extraction import InputError, load_network, load_rules
    from extraction.rules.storage import holds_rules

    if options.is_file(source):
        options.refuse_unused({"behaviour": behaviour, "method": method}, "a run")
        if not holds_rules(Path(source)):
            return load_network(source, **reading)
    options.refuse_unused(reading, "a network's file")
    if options.is_file(source):
        return load_rules(source)
    run = load_run(source)
    behaviour = behaviour or "whole"
    if behaviour not in run.networks:
        raise InputError(f"Say which policy to explain: --behaviour {' or '.join(run.networks)}.")
    return (
        run.rules(method, behaviour) if method not in (None, "network") else run.networks[behaviour]
    )
