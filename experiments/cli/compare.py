"""`shepherd compare`"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import compare_sweep, lists, network_options, options, table_options
from experiments.cli.breakdown_options import warn_if_unrelated
from experiments.cli.compare_env import compare_env
from experiments.cli.compare_out import table_paths, write_tables
from experiments.cli.compare_table import compare_table
from experiments.cli.env_options import EnvArguments, env_option, task_of
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import (
    counted,
    failure_notes,
    failure_table,
    flock_text,
    herding_table,
    scenario_notes,
    seed_range,
    size_notes,
    size_table,
)

if TYPE_CHECKING:
    from agents import Comparison, Run
    from extraction import Network, Rules
    from shepherd_env import Scenario


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN | NETWORK RULES...",
            help="A run's folder or a shipped run; or with `--env` or `--data`, files.",
        ),
    ],
    controllers: Annotated[
        str | None,
        typer.Option(
            help="`heuristic`, `heuristic4`, `routed`, `network`, rules by name, a mix such as "
            "`ecdt/network`, or your own `module:object`.",
            show_default="all in the run",
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            help="For each controller, up to 100,000.",
            show_default="500; 100 in a sweep or with --env",
        ),
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: Annotated[
        str | None,
        # Typer would print :100: as an emoji, so one colon is a Markdown entity.
        typer.Option(help="The size of the flock. Sweep it with 20,50,100 or 10&#58;100:10."),
    ] = None,
    neighbours: Annotated[
        str | None,
        typer.Option(help="How many nearest sheep attract each one, or `all`; or a list to sweep."),
    ] = None,
    dogs: Annotated[
        str | None, typer.Option(help="The size of the team. Sweep it with 1,2,4 or 1:6.")
    ] = None,
    delay: options.Delays = None,
    max_turn: options.MaxTurns = None,
    noise: options.Noises = None,
    rescale: options.Rescale = False,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A folder for the tables as Markdown and LaTeX and, of a run, the report page, "
            "CSV, JSON and a chart. Or a `.md` or `.tex` file, for the tables alone."
        ),
    ] = None,
    size: options.FigureSize = None,
    frame: options.FrameOption = None,
    env: Annotated[str | None, env_option("Play the files in")] = None,
    env_arg: EnvArguments = None,
    data: Annotated[
        Path | None,
        typer.Option(help="A table to evaluate the files on.", rich_help_panel=table_options.PANEL),
    ] = None,
    *,
    table: Annotated[dict[str, Any], table_options.GROUP.without("categorical")],
    reading: Annotated[
        dict[str, Any], network_options.GROUP.only("vecnormalize", "activation", "decision")
    ],
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Set controllers side by side: on the same episodes, or on the same rows of a table."""
    from extraction import InputError

    flock = {"sheep": sheep, "neighbours": neighbours, "noise": noise, "dogs": dogs}
    flock |= {"delay": delay, "max_turn": max_turn}
    inches = options.figure_size(size)
    if len(table_paths(out, force=True)) < 2:
        options.refuse_unused({"size": size}, "the chart in an --out folder")
    with Output(as_json) as output:
        task = task_of(env, env_arg)
        if env is not None or data is not None:
            others = {
                "scenario": scenario,
                "controllers": controllers,
                "size": size,
                "frame": frame,
                "rescale": rescale or None,
            }
            options.refuse_unused(flock | others, "a run")
        if data is not None:
            options.refuse_unused({"env": env, "episodes": episodes}, "comparing without --data")
            paths = table_paths(out, force)
            compare_table(output, _by_file_name(sources, reading), data, table, seed, paths)
            return
        options.refuse_unused(table, "--data")
        if task is not None:
            count = 100 if episodes is None else episodes
            paths = table_paths(out, force)
            compare_env(output, _by_file_name(sources, reading), task, count, seed, paths)
            return
        if len(sources) > 1 or options.is_file(sources[0]):
            raise InputError(
                "Files are compared in an environment or on a table. "
                "Add --env ID or --data TABLE, or give one run."
            )
        options.refuse_unused(reading, "a network's file")
        run = options.open_run(sources[0], frame, rescale, scenario)
        names = None if controllers is None else lists.names(controllers, "--controllers")
        if any(map(lists.is_list, flock.values())):
            compare_sweep.compare_sweep(
                output, run, names, scenario, flock, episodes, seed, out, force, inches
            )
            return
        given = {name: lists.single(x, name) for name, x in flock.items() if name != "neighbours"}
        world = options.scenario_from(run.scenario, scenario, neighbours=neighbours, **given)
        paths = table_paths(out, force)
        if out is not None and out not in paths:
            from experiments.results.data_files import FILES
            from experiments.results.report import PAGES

            options.check_outputs((out / name for name in FILES + PAGES), force)
        count = 500 if episodes is None else episodes
        comparison, players = compare_and_report(output, run, names, world, count, seed)
        if out is None or out in paths:
            write_tables(output, comparison, paths)
        else:
            setting = {"scenario": scenario, "rescale": rescale or None, "frame": frame}
            setting |= given | {"neighbours": neighbours}
            report = save_results(comparison, players, run, out, inches, setting)
            output.say(f"\nSaved CSV, JSON, Markdown, LaTeX and a chart in {out}. Open {report}")
        output.result(comparison.to_dict())


def _by_file_name(files: list[str], reading: dict[str, Any]) -> dict[str, "Network | Rules"]:
    """Each file's model under its name, or under its path if two share a name."""
    from extraction import Network, Rules, load_model

    names = [Path(file).name for file in files]
    models = {
        name if names.count(name) == 1 else file: load_model(file, **reading)
        for name, file in zip(names, files, strict=True)
    }
    networks = {name: x for name, x in models.items() if isinstance(x, Network)}
    if not networks:
        options.refuse_unused(reading, "a network's file")
    if len(networks) > 1 and reading.get("vecnormalize"):
        message = (
            f"--vecnormalize scales the inputs of each of {', '.join(networks)}. If it belongs to "
            f"one of them, compare that one on its own, with the same --seed."
        )
        warnings.warn(message, stacklevel=2)
    for name, model in models.items():
        if isinstance(model, Rules):
            warn_if_unrelated(name, model, networks)
    return models


def compare_and_report(
    output: Output,
    run: "Run",
    names: list[str] | None,
    scenario: "Scenario",
    episodes: int,
    seed: int,
) -> tuple["Comparison", dict[str, Any]]:
    import agents
    from experiments.cli.controllers import find_controllers

    players, reference = find_controllers(run, names, scenario)
    with progress_bar("Herding") as update:
        comparison = agents.compare(
            players,
            scenario,
            episodes,
            seed=seed,
            reference=reference,
            exact=True,
            progress=update,
        )
    _print_tables(output, comparison, run)
    return comparison, players


def save_results(
    comparison: "Comparison",
    players: dict[str, Any],
    run: "Run",
    out: Path,
    size: tuple[float, float] | None = None,
    setting: dict[str, Any] | None = None,
) -> Path:
    """`setting` holds the options that a replay must repeat."""
    from experiments.results import save_comparison, save_report, save_tables
    from extraction.files.changing import changing

    with changing(out), progress_bar("Writing the report") as update:
        save_comparison(comparison, out, size)
        for path in table_paths(out, force=True):
            save_tables(comparison, path)
        return save_report(
            comparison, players, out, reference=run.network_controller, progress=update,
            run=run.path.name if run.shipped else str(run.path), options=setting,
        )  # fmt: skip


def _print_tables(output: Output, comparison: "Comparison", run: "Run") -> None:
    from agents.evaluation.comparison import with_reference_row

    seeds = comparison.seeds
    output.say(
        f"{counted(len(seeds), 'episode')} of {flock_text(comparison)}, {seed_range(seeds)}. "
        "Brackets hold 95% intervals.\n"
    )
    output.table(*herding_table(comparison))
    if (failures := failure_table(shown := with_reference_row(comparison))).rows:
        output.say()
        output.table(*failures)
        output.say("\n" + "\n".join(failure_notes(shown)))
    if (sizes := size_table(comparison)).rows:
        output.say()
        output.table(*sizes)
    for note in (*size_notes(comparison), *scenario_notes(comparison.scenario, run.scenario)):
        output.say(f"\n{note}")
