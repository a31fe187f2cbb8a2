"""`shepherd compare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli import network_options, options
from experiments.cli.compare_files import compare_files
from experiments.cli.output import Output, difference, figure, percent, progress_bar

if TYPE_CHECKING:
    from agents import Comparison, Run
    from shepherd_env import Scenario


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN | NETWORK RULES...",
            help="A run's folder or the shipped `paddock`; or with `--env`, files.",
        ),
    ],
    controllers: Annotated[
        str | None,
        typer.Option(
            help="`heuristic`, `heuristic4`, `network`, rules by name, a mix such as "
            "`ecdt/network`, or your own `module:object`.",
            show_default="all in the run",
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            help="For each controller, up to 100,000.", show_default="500; 100 with --env"
        ),
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    out: Annotated[Path | None, typer.Option(help="A folder for CSV, JSON and a chart.")] = None,
    env: Annotated[
        str | None,
        typer.Option(
            help="A Gymnasium id to play the files in.", rich_help_panel=network_options.PANEL
        ),
    ] = None,
    vecnormalize: network_options.Statistics = None,
    activation: network_options.Activation = None,
    decision: network_options.Decides = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Play the same episodes with each controller: the same starts, and the same noise."""
    from agents import load_run
    from extraction import InputError

    reading = network_options.parse(
        vecnormalize=vecnormalize, activation=activation, decision=decision
    )
    with Output(as_json) as output:
        if env is not None:
            flock = {"scenario": scenario, "sheep": sheep, "neighbours": neighbours}
            options.refuse_unused(flock | {"controllers": controllers, "out": out}, "a run")
            compare_files(
                output, sources, env, 100 if episodes is None else episodes, seed, reading
            )
            return
        if len(sources) > 1 or options.is_file(sources[0]):
            raise InputError("Files are compared in an environment. Add --env ID, or give one run.")
        options.refuse_unused(reading, "a network's file")
        run = load_run(sources[0])
        world = options.scenario_from(run.scenario, scenario, sheep, neighbours)
        names = None if controllers is None else options.names(controllers, "--controllers")
        if out is not None:
            from experiments.results import FILES, save_comparison

            options.check_outputs((out / name for name in FILES), force)
        comparison = compare_and_report(
            output, run, names, world, 500 if episodes is None else episodes, seed
        )
        if out is not None:
            saved = ", ".join(path.name for path in save_comparison(comparison, out))
            output.say(f"Saved {saved} in {out}.")
        output.result(comparison.to_dict())


def compare_and_report(
    output: Output,
    run: "Run",
    names: list[str] | None,
    scenario: "Scenario",
    episodes: int,
    seed: int,
) -> "Comparison":
    import agents
    from experiments.cli.controllers import find_controller

    names = names or ["heuristic", "heuristic4", "network", *reversed(run.rule_names())]
    players = {name: find_controller(run, name) for name in names}
    reference = None if "network" in players else run.controller("network")
    with progress_bar("Herding") as update:
        comparison = agents.compare(
            players, scenario, episodes, seed=seed, reference=reference, progress=update
        )
    _print_tables(output, comparison)
    return comparison


def _print_tables(output: Output, comparison: "Comparison") -> None:
    seeds = comparison.seeds
    output.say(
        f"{len(seeds):,} episodes of {comparison.scenario.sheep:,} sheep, seeds {seeds[0]} to "
        f"{seeds[-1]}. Brackets hold 95% intervals.\n"
    )
    herding, sizes = [], []
    for name, result in comparison.items():
        low, high = (percent(end).rstrip("%") for end in result.success_interval)
        steps = figure(result.mean_steps), figure(result.median_steps)
        paired = (
            difference(result.success_difference, 100, 1),
            difference(result.steps_difference, 1, 0),
        )
        herding.append([name, f"{percent(result.success_rate)} [{low}, {high}]", *steps, *paired])
        if result.rules is not None:
            shares = percent(result.fidelity, 2), percent(result.fidelity_visited, 2)
            sizes.append(
                [name, figure(result.rules), figure(result.conditions_per_rule, 1), *shares]
            )
    against = ["minus network:\nsuccess, points", "minus network:\nsteps"]
    output.table(["controller", "success", "mean\nsteps", "median\nsteps", *against], herding)
    if sizes:
        output.say()
        output.table(
            [
                "controller",
                "rules",
                "conditions\na rule",
                "fidelity,\nuniform",
                "fidelity,\nvisited",
            ],
            sizes,
        )
