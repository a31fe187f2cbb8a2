"""`shepherd compare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli import options
from experiments.cli.output import Output, figure, percent, progress_bar

if TYPE_CHECKING:
    from agents import Comparison, Run
    from agents.statistics import Difference
    from shepherd_env import Scenario

Episodes = Annotated[int, typer.Option(help="Episodes for each controller, up to 100,000.")]


def compare(
    source: options.RunArgument,
    controllers: Annotated[
        str | None,
        typer.Option(
            help="`heuristic`, `heuristic4`, `network`, rules by name, a mix such as "
            "`ecdt/network`, or your own `module:object`.",
            show_default="all in the run",
        ),
    ] = None,
    episodes: Episodes = 500,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    out: Annotated[Path | None, typer.Option(help="A folder for CSV, JSON and a chart.")] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Herd with each controller, on the same starts and the same noise."""
    from agents import load_run

    with Output(as_json) as output:
        run = load_run(source)
        world = options.scenario_from(run.scenario, scenario, sheep, neighbours)
        names = None if controllers is None else options.names(controllers, "--controllers")
        if out is not None:
            from experiments.results import FILES, save_comparison

            options.check_outputs((out / name for name in FILES), force)
        comparison = compare_and_report(output, run, names, world, episodes, seed)
        if out is not None:
            output.say(
                f"Saved {', '.join(p.name for p in save_comparison(comparison, out))} in {out}."
            )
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


def _difference(difference: "Difference | None", scale: float, digits: int) -> str:
    if difference is None:
        return "-"
    ends = [f"{scale * end:+.{digits}f}" for end in difference.interval or ()]
    return f"{scale * difference.mean:+.{digits}f}" + (f" [{', '.join(ends)}]" if ends else "")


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
            _difference(result.success_difference, 100, 1),
            _difference(result.steps_difference, 1, 0),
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
