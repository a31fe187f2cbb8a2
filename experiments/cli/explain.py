"""`shepherd explain`"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import method_options, network_options, options, table_options
from experiments.cli.output import Output, progress_bar

if TYPE_CHECKING:
    from extraction import Network, Rules


def explain(
    source: Annotated[str, typer.Argument(metavar="RULES|NETWORK|RUN", help="A file, or a run.")],
    at: Annotated[str, typer.Option(help="The state, one value an input: `--at=50,45,red,-135`.")],
    behaviour: Annotated[str | None, typer.Option(help="For a run: `collect` or `drive`.")] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="One of {local_methods}; or a run's rules.",
            show_default="the exact rule",
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A table of states, for a method's bins and samples.")
    ] = None,
    frame: options.FrameOption = None,
    *,
    settings: method_options.Explaining,
    reading: network_options.Reading,
    table: table_options.Reading,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Say why one state gets its action, and how near it is to another, or to another law."""
    from experiments.maps.labels import input_phrases
    from extraction import Explainer, LocalExplainer
    from extraction.explanations.explainer import with_box_around
    from extraction.explanations.explanation import Wording
    from extraction.explanations.local_explanation import local_text
    from extraction.explanations.typed_state import parse_state

    if data is None:
        options.refuse_unused(table, "--data")
    with Output(as_json) as output:
        model, local = _model(source, frame, behaviour, method, reading)
        state = parse_state(at, model.inputs)
        model, phrases = with_box_around(model, state), input_phrases(model.inputs)
        if local is None:
            options.refuse_unused(settings | {"data": data}, "a --method such as lime or anchor")
            with progress_bar("Explaining"):
                explanation = Explainer(model).explain(state)
            output.say(Wording(model, phrases).text(explanation))
            output.result(explanation.to_dict())
            return
        states = None
        if data is not None:
            rows = table_options.read(data, model, table)
            output.say(f"{rows.report}\n")
            states = rows.states
        with progress_bar("Explaining"):
            found = LocalExplainer(model, local, data=states, seed=seed, **settings).explain(state)
        output.say(local_text(found, phrases))
        if data is None and model.inputs.schema:
            output.say("\nThe samples are uniform in the box. Add --data TABLE to use its rows.")
        output.result(found.to_dict())


def _model(
    source: str,
    frame: str | None,
    behaviour: str | None,
    method: str | None,
    reading: dict[str, Any],
) -> tuple["Network | Rules", str | None]:
    """What to explain, and by which local method, if not exactly."""
    from extraction import InputError, Rules, load_model
    from extraction.methods import LOCAL_METHODS, METHODS

    if options.is_file(source):
        options.refuse_unused({"behaviour": behaviour}, "a run")
        known = [name for name, each in METHODS.items() if each.exact or each.local]
        if method not in (None, *known):
            raise InputError(
                f"One state is explained by {', '.join(known)}, not {method!r}. "
                f"For other methods, extract rules and explain those."
            )
        options.lend_words(frame, model := load_model(source, **reading), source)
        if isinstance(model, Rules):
            options.refuse_unused(reading, "a network's file")
        elif method is None:
            return model, _fallback(model)
        return model, method if method in LOCAL_METHODS else None
    options.refuse_unused(reading, "a network's file")
    run, behaviour = options.open_run(source, frame), behaviour or "whole"
    if behaviour not in run.networks:
        raise InputError(f"Say which policy to explain: --behaviour {' or '.join(run.networks)}.")
    network = run.networks[behaviour]
    if method is None or method == "network":
        return network, _fallback(network)
    if method in LOCAL_METHODS and not run.rules_path(method, behaviour):
        return network, method
    return run.rules(method, behaviour), None


def _fallback(network: "Network") -> str | None:
    from extraction.explanations.explainer import regions_of

    if network.continuous or network.inputs.discrete or regions_of(network):
        return None
    message = "This network has no exact rule, so it is explained by --method significance."
    warnings.warn(message, stacklevel=1)
    return "significance"
