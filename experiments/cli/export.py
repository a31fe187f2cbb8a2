"""`shepherd export`"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import percent

if TYPE_CHECKING:
    from extraction.export import Export


def export(
    source: options.RunOrRules,
    out: Annotated[Path, typer.Option(help="The file to write: .txt, .dot, .py or .c.")],
    to: Annotated[
        str | None,
        typer.Option(help="`text`, `dot`, `python` or `c`.", show_default="as the suffix says"),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help="Which of a run's rules, or a mix: `c5/ecdt`.", show_default="ecdt"),
    ] = None,
    behaviour: Annotated[
        str | None,
        typer.Option(help="Only `collect` or `drive`.", show_default="the whole controller"),
    ] = None,
    network: Annotated[
        Path | None, typer.Option(help="For a rules file: the network to measure fidelity to.")
    ] = None,
    digits: Annotated[
        int | None,
        typer.Option(min=1, max=17, help="Round a text as `show` does.", show_default="exact"),
    ] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write rules, or a run's whole controller, as text, a graph, Python or C."""
    from agents.runs.folders import check_text_name
    from extraction.export import language_of
    from extraction.rules.text import TUNED

    settings = {"to": language_of(out, to, digits), "digits": digits, "seed": seed}
    options.check_outputs([out], force)
    check_text_name(out)
    with Output(as_json) as output:
        with progress_bar("Exporting"):
            if options.is_file(source):
                options.refuse_unused({"method": method, "behaviour": behaviour}, "a run")
                written = _export_file(Path(source), out, network, **settings)
            else:
                options.refuse_unused({"network": network}, "a rules file")
                written = _export_run(source, out, method or "ecdt", behaviour, **settings)
        rules = f"{written.rules:,} rule{'s' * (written.rules > 1)}"
        output.say(f"Saved {out}: {rules}, {written.size:,} bytes.")
        if written.fidelity is not None:
            output.say(f"Fidelity on uniform states: {percent(written.fidelity, 2)}.")
        if written.tuned:
            output.say(TUNED)
        output.result({"out": str(out)} | dataclasses.asdict(written))


def _export_file(source: Path, out: Path, network: Path | None, **settings: Any) -> "Export":
    from agents.runs.folders import in_a_run
    from extraction import InputError, load_network, load_rules
    from extraction.export import export_rules
    from extraction.rules.text_reader import NEIGHBOUR

    rules = load_rules(source)
    if out.exists() and out.samefile(source):
        raise InputError(
            f"{out} is the source itself, whose comments would be lost. Choose another --out."
        )
    if network is None and in_a_run(source):
        network = source.with_name(NEIGHBOUR)
    peer = None if network is None else load_network(network)
    return export_rules(rules, out, network=peer, source=source.name, **settings)


def _export_run(
    source: str, out: Path, method: str, behaviour: str | None, **settings: Any
) -> "Export":
    from agents import load_run
    from agents.export import export_controller
    from extraction.export import export_rules

    run = load_run(source)
    settings["source"] = f"the run {run.path.resolve().name} ({method})"
    if behaviour is not None:
        rules = run.rules(method, behaviour)
        return export_rules(rules, out, network=run.networks[behaviour], **settings)
    controller = run.controller(method)
    return export_controller(controller, run.scenario, out, networks=run.networks, **settings)
