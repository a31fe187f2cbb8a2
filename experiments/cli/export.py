"""`shepherd export`"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import breakdown_options, options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import percent

if TYPE_CHECKING:
    from agents import Run
    from extraction.export import Export
    from shepherd_env import Scenario


def export(
    source: options.RunOrRules,
    out: Annotated[Path, typer.Option(help="The file to write: .txt, .dot, .py, .c, .md or .tex.")],
    to: Annotated[
        str | None,
        typer.Option(
            help="`text`, `dot`, `python`, `c`, `markdown` or `latex`.",
            show_default="as the suffix says",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help="Which of a run's rules, or a mix: `c5/ecdt`.", show_default="ecdt"),
    ] = None,
    behaviour: Annotated[
        str | None,
        typer.Option(help="Only `collect` or `drive`.", show_default="the whole controller"),
    ] = None,
    network: breakdown_options.NetworkFile = None,
    digits: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=17,
            help="Round a text or a table as `show` does.",
            show_default="exact; 4 in a table",
        ),
    ] = None,
    words: Annotated[
        bool, typer.Option("--words", help="In a table, give a sheepdog's conditions in words.")
    ] = False,
    frame: options.FrameOption = None,
    scenario: options.ScenarioName = None,
    dogs: options.Dogs = None,
    rescale: options.Rescale = False,
    *,
    states: breakdown_options.States,
    reading: breakdown_options.Reading,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write rules, or a run's whole controller, as text, a graph, Python, C or a table."""
    from agents.runs.folders import check_text_name
    from extraction.export import TABLE_LANGUAGES, language_of
    from extraction.rules.text import TUNED

    to = language_of(out, to, digits, tables=True)
    settings: dict[str, Any] = {"to": to, "digits": digits, "seed": seed}
    if to in TABLE_LANGUAGES.values():
        settings |= {"words": words, "states": states}
    else:
        options.refuse_unused(states | {"words": words or None}, "a Markdown or LaTeX table")
    if behaviour or "states" in settings or options.is_file(source):
        unused: dict[str, Any] = {"scenario": None if rescale else scenario, "dogs": dogs}
        options.refuse_unused(unused, "a run's whole controller")
    options.check_outputs([out], force)
    check_text_name(out)
    with Output(as_json) as output:
        with progress_bar("Exporting"):
            if options.is_file(source):
                unused = {"method": method, "behaviour": behaviour, "rescale": rescale or None}
                options.refuse_unused(unused, "a run")
                written = _export_file(Path(source), frame, out, network, reading, **settings)
            else:
                breakdown_options.episodes_for_a_run(states, network=network, **reading)
                run = options.open_run(source, frame, rescale, scenario)
                world = options.scenario_from(run.scenario, scenario, None, None, dogs)
                written = _export_run(run, world, out, method or "ecdt", behaviour, **settings)
        rules = f"{written.rules:,} rule{'s' * (written.rules > 1)}"
        output.say(f"Saved {out}: {rules}, {written.size:,} bytes.")
        if written.fidelity is not None:
            output.say(f"Fidelity on uniform states: {percent(written.fidelity, 2)}.")
        if written.tuned:
            output.say(TUNED)
        output.result({"out": str(out)} | dataclasses.asdict(written))


def _export_file(
    source: Path,
    frame: str | None,
    out: Path,
    network: Path | None,
    reading: dict[str, Any],
    **settings: Any,
) -> "Export":
    from extraction import InputError, load_rules
    from extraction.export import export_rules

    rules = load_rules(source)
    options.lend_words(frame, rules, source)
    if out.exists() and out.samefile(source):
        raise InputError(
            f"{out} is the source itself, whose comments would be lost. Choose another --out."
        )
    peer = breakdown_options.network_for(source, rules, network, reading)
    if "states" in settings:
        from experiments.results import save_rule_tables

        found = breakdown_options.of_file(rules, peer, settings.pop("states"), settings.pop("seed"))
        return save_rule_tables({source.name: found}, out, **settings)
    return export_rules(rules, out, network=peer, source=source.name, **settings)


def _export_run(
    run: "Run", world: "Scenario", out: Path, method: str, behaviour: str | None, **settings: Any
) -> "Export":
    from agents.export import export_controller, reference_for
    from extraction.export import export_rules

    if "states" in settings:
        from experiments.results import save_rule_tables

        models = {
            name: run.rules(method, name) for name in ([behaviour] if behaviour else run.networks)
        }
        episodes, seed = settings.pop("states").get("episodes"), settings.pop("seed")
        found = breakdown_options.of_run(run, models, method, episodes, seed)
        return save_rule_tables(found, out, **settings)
    settings["source"] = f"the run {run.path.resolve().name} ({method})"
    if behaviour is not None:
        rules = run.rules(method, behaviour)
        network = reference_for(rules, run.networks[behaviour])
        return export_rules(rules, out, network=network, **settings)
    controller = run.controller(method)
    return export_controller(controller, world, out, networks=run.networks, **settings)
