"""`shepherd distill`"""

import itertools
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli import lists, network_options, options
from experiments.cli.distill_env import distill_file, size_limit
from experiments.cli.env_options import EnvArguments, env_option, task_of
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import (
    counted,
    herding_table,
    scenario_details,
    size_notes,
    size_table,
)

if TYPE_CHECKING:
    from agents import Distillation, Run
    from shepherd_env import Scenario


def distill(
    source: Annotated[
        str, typer.Argument(metavar="RUN|NETWORK", help="A run; or with `--env`, a network's file.")
    ],
    max_rules: Annotated[
        str, typer.Option(metavar="K", help="Rules a behaviour, up to 32. Sweep it with `2,4,8`.")
    ] = "8",
    moves: Annotated[
        str | None, typer.Option(metavar="any", help="Steer in any direction, by a few laws.")
    ] = None,
    turn_cost: Annotated[
        float | None,
        typer.Option(
            help="The share of the steps that a degree of a law's mean turn is worth.",
            show_default="0.01",
        ),
    ] = None,
    scenario: Annotated[
        str | None,
        typer.Option(
            help=f"Those to distil over: {options.SCENARIO_NAMES}, `random-1:29` or TOML files.",
            show_default="the run's",
        ),
    ] = None,
    sheep: Annotated[str | None, typer.Option(help="Flock sizes: `20,50,100`.")] = None,
    neighbours: Annotated[
        str | None, typer.Option(help="Numbers of neighbours, or `all`, for each flock size.")
    ] = None,
    flocks: Annotated[
        str | None, typer.Option(help="In place of those two, sheep/neighbours: `30/6,50/10`.")
    ] = None,
    dogs: Annotated[str | None, typer.Option(help="Team sizes, for each flock: `1,3`.")] = None,
    delay: options.Delays = None,
    max_turn: options.MaxTurns = None,
    noise: options.Noises = None,
    frame: options.FrameOption = None,
    name: Annotated[
        str | None,
        typer.Option(
            help="The rules' name in the run.", show_default="small; smooth with --moves any"
        ),
    ] = None,
    no_tune: Annotated[bool, typer.Option("--no-tune", help="Only copy the networks.")] = False,
    tune: Annotated[
        bool, typer.Option("--tune", help="With `--env`, also raise the return.")
    ] = False,
    effort: Annotated[
        float | None, typer.Option(help="Scales the episodes that tuning plays.", show_default="1")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(help="To evaluate the result on.", show_default="500; 100 with --env"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="For a run, a copy to work on. For a network, the rules' file."),
    ] = None,
    env: Annotated[str | None, env_option("Play in")] = None,
    env_arg: EnvArguments = None,
    *,
    reading: network_options.Reading,
    size: options.FigureSize = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Turn networks into a few readable rules or laws, and tune them to play well."""
    from agents import distill_run
    from agents.distillation.distiller import checked_sizes
    from agents.rollout.seeds import episode_seeds
    from extraction import InputError

    if tune and no_tune:
        raise typer.BadParameter("it contradicts --no-tune", param_hint="--tune")
    sizes = checked_sizes(lists.swept(max_rules, "max-rules") or ())
    if not sizes[1:]:
        options.refuse_unused({"size": size}, "a sweep of --max-rules")
    inches = options.figure_size(size)
    count = (100 if env else 500) if episodes is None else episodes
    episode_seeds(seed, count)
    flock = {"scenario": scenario, "sheep": sheep, "neighbours": neighbours, "flocks": flocks}
    flock |= {"dogs": dogs, "delay": delay, "max_turn": max_turn, "noise": noise}
    with Output(as_json) as output:
        if options.is_file(source):
            if (task := task_of(env, env_arg)) is None:
                raise InputError("A network is distilled in its environment. Add --env ID.")
            steering = {"moves": moves, "turn_cost": turn_cost}
            options.refuse_unused(flock | steering | {"name": name, "frame": frame}, "a run")
            if not tune:
                options.refuse_unused({"effort": effort}, "--tune")
            how = {"tune": tune, "effort": 1 if effort is None else effort, "seed": seed}
            how |= {"episodes": count, "overwrite": force}
            distill_file(output, source, reading, task, sizes, out, inches, how)
            return
        options.refuse_unused(
            reading | {"env": env, "env_arg": env_arg or None}, "a network's file"
        )
        if no_tune:
            options.refuse_unused({"effort": effort}, "tuning")
        run = options.open_run(source, frame)
        worlds = _scenarios(run.scenario, **flock)
        name = ("smooth" if moves else "small") if name is None else name
        picture = (out or run.path) / f"{name}-sizes.png" if sizes[1:] else None
        if picture and out is None and not run.shipped:
            options.check_outputs([picture], force, "--name")
        with _with_picture(run, out, picture), progress_bar("Distilling") as update:
            result = distill_run(
                run, sizes, list(worlds), name=name, tune=not no_tune,
                effort=1 if effort is None else effort, episodes=count, out=out, overwrite=force,
                moves=moves, turn_cost=turn_cost, seed=seed, progress=update,
            )  # fmt: skip
            if picture:
                from experiments.figures import frontier_figure, save_figure

                frontiers = dict(zip(worlds.values(), result.frontiers, strict=True))
                save_figure(frontier_figure(frontiers), picture, inches)
        _print_run(output, result, list(worlds.values()), no_tune, picture)
        replay = f"shepherd replay {result.run.path} --controller {result.recommended}"
        output.say(
            f"\nThe rules are in {result.run.path}. Next: {replay}{options.frame_flag(frame)}"
        )
        output.result(result.to_dict() | {"picture": picture and str(picture)})


def _with_picture(run: "Run", out: Path | None, picture: Path | None) -> AbstractContextManager:
    """A sweep's picture is part of the change. One list is kept even if evaluating is cut short."""
    from agents.runs.folders import new_run
    from agents.runs.run import working_on

    if picture is None:
        return nullcontext()
    return working_on(run) if out is None else new_run(out)


def _print_run(
    output: Output,
    result: "Distillation",
    labels: list[str],
    sizes: bool,
    picture: Path | None,
) -> None:
    for name, words in result.words.items():
        for behaviour, lines in words.items():
            limit = size_limit(result.run.rules(name, behaviour))
            output.say("\n  ".join([f"{name}, {behaviour}:", *lines, *limit]) + "\n")
    first = result.comparisons[0]
    output.say(
        f"The first rule that holds decides. Evaluated on {counted(len(first.seeds), 'episode')} "
        f"that played no part in distilling; brackets hold 95% intervals."
    )
    for label, comparison in zip(labels, result.comparisons, strict=True):
        output.say(f"\n{label}")
        output.table(*herding_table(comparison))
        if sizes:
            output.table(*size_table(comparison))
    for note in size_notes(first):
        output.say(f"\n{note}")
    if picture:
        output.say(f"\nSuccess and steps against size: {picture}. Take {result.recommended}.")


def _scenarios(
    base: "Scenario",
    scenario: str | None,
    sheep: str | None,
    neighbours: str | None,
    flocks: str | None,
    **others: str | None,
) -> dict["Scenario", str]:
    """Each named scenario with each flock, team and limit, and its label."""
    from agents.distillation.distiller import MAX_SCENARIOS
    from extraction import InputError
    from shepherd_env import load_scenario

    if flocks is None:
        sizes, counts = (
            lists.swept(sheep, "sheep") or [None],
            lists.swept(neighbours, "neighbours") or [None],
        )
        pairs = list(itertools.islice(itertools.product(sizes, counts), MAX_SCENARIOS + 1))
    else:
        options.refuse_unused({"sheep": sheep, "neighbours": neighbours}, "use without --flocks")
        pairs = lists.flock_pairs(flocks)
    worlds: dict[Scenario, str] = {}
    sources = [""] if scenario is None else lists.scenarios(scenario, MAX_SCENARIOS)
    axes = [lists.swept(text, name) or [None] for name, text in others.items()]
    for source, (size, count), *values in itertools.product(sources, pairs, *axes):
        if len(worlds) > MAX_SCENARIOS:
            raise InputError(f"Distil over 1 to {MAX_SCENARIOS} scenarios. Give shorter lists.")
        settings = dict(zip(others, values, strict=True))
        world = load_scenario(source or base, sheep=size, neighbours=count, **settings)
        parts = [source, f"{world.sheep:,} sheep", *scenario_details(world)]
        worlds.setdefault(world, ", ".join(filter(None, parts)))
    return worlds
