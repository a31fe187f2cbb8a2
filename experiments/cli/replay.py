"""`shepherd replay`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import breakdown_options, options
from experiments.cli.env_options import EnvArguments, env_option, task_of
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import counted, percent, tuned_label

if TYPE_CHECKING:
    from agents import Episode


def _models(files: list[str], network: Path | None, reading: dict[str, Any]) -> tuple[dict, Any]:
    """What plays, by name, and the reference. `reading` is for each file that holds a network."""
    from extraction import Network, Rules, load_model, load_network

    names = [Path(file).name for file in files]
    titles = names if len(set(names)) == len(names) else files
    models = {title: load_model(x, **reading) for title, x in zip(titles, files, strict=True)}
    if network is None and not any(isinstance(each, Network) for each in models.values()):
        options.refuse_unused(reading, "a network's file")
    first = models[titles[0]]
    if not isinstance(first, Rules):
        return models, network and load_network(network, **reading)
    peer: Network | None = breakdown_options.network_for(
        Path(files[0]), first, network, reading if network else {}
    )
    # A run's laws may lie beside its discrete network.
    return models, peer if network or (peer and peer.continuous == first.continuous) else None


def _facts(output: Output, name: str, whole: "Episode", reference: Any, dog: int) -> dict[str, Any]:
    from agents.evaluation.fidelity import is_tuned
    from experiments.replay.network_moves import network_moves_of, policies_of
    from experiments.replay.reasons import return_text

    episode = whole.team[dog - 1]
    tuned = any(map(is_tuned, policies_of(episode.controller).values()))
    share, label = network_moves_of(episode, reference).fidelity, tuned_label(name, tuned)
    length = counted(episode.steps, "step")
    outcome: dict[str, Any]
    if (total := episode.total_reward) is None:
        planned, who = int(episode.planned.sum()), f"dog {dog}" if whole.others else "the dog"
        outcome = {"success": episode.success, "planned_steps": planned}
        ending = "succeeds" if episode.success else "runs out of time"
        output.say(f"{label} {ending} after {length}.")
        if planned:
            output.say(f"The planner leads {who} in {planned:,} of them.")
        if tuned and share is not None:
            subject = who.capitalize() if planned or whole.others else "It"
            steps = "the rest" if planned else "them"
            output.say(f"{subject} makes the network's move in {percent(share)} of {steps}.")
    else:
        outcome = {"return": total, "terminated": episode.terminated, "env": episode.env}
        output.say(f"{label} gets a return of {return_text(total)} in {length}.")
        if share is not None:
            output.say(f"It takes the network's action in {percent(share)} of them.")
    figures = {"steps": episode.steps, "tuned": tuned, "fidelity": share}
    return {"controller": name} | outcome | figures


def replay(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RUN|FILE", help="A run; or with `--env`, a file of rules or a network."
        ),
    ],
    controller: Annotated[str, typer.Option(help="Any one that `compare` takes.")] = "network",
    against: Annotated[
        str | None, typer.Option(help="Another controller or file, to show beside it.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A .html, .gif or .mp4 to write.", show_default="open a window"),
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    dogs: options.Dogs = None,
    dog: Annotated[
        int | None,
        typer.Option(
            min=1, help="Which of a team to follow. A page has them all.", show_default="1"
        ),
    ] = None,
    frame: options.FrameOption = None,
    noise: Annotated[
        float, typer.Option(help="Metres of error in each position that the dog sees.")
    ] = 0.0,
    seed: Annotated[
        int, typer.Option(help="The episode, as `episodes.csv` lists it and `env.reset` takes it.")
    ] = 0,
    env: Annotated[str | None, env_option("Play the file in")] = None,
    env_arg: EnvArguments = None,
    network: breakdown_options.NetworkFile = None,
    *,
    reading: breakdown_options.Reading,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Watch an episode beside its polytopes and the rule that fires."""
    from agents import record, record_in_env
    from experiments.cli.controllers import find_controller
    from experiments.replay.env_commentary import dog_place
    from experiments.replay.network_moves import check_reference
    from experiments.replay.output import check_replay_suffix, save_replay, watch
    from experiments.replay.window import require_display
    from extraction import InputError

    with Output(as_json) as output:
        task, first = task_of(env, env_arg), controller if env is None else source
        if against == first:
            raise typer.BadParameter("give a second controller", param_hint="--against")
        names = [name for name in (first, against) if name is not None]
        if task is not None:
            if not options.is_file(source):
                raise InputError("With --env, give a file of rules or a network, and not a run.")
            flock = {"scenario": scenario, "sheep": sheep, "neighbours": neighbours}
            team = {"dogs": dogs, "dog": dog, "frame": frame}
            chosen = None if controller == "network" else controller
            rest = {"noise": noise or None, "controller": chosen}
            options.refuse_unused(flock | team | rest, "a run")
            players, reference = _models(names, network, reading)
            for player in players.values():
                check_reference(player, reference)
        elif options.is_file(source):
            raise InputError("A file is replayed in an environment. Add --env ID, or give a run.")
        else:
            options.refuse_unused({"network": network, **reading}, "a file, with --env")
            run = options.open_run(source, frame)
            world = options.scenario_from(run.scenario, scenario, sheep, neighbours, dogs)
            dog_place(dog or 1, world.dogs)
            players = {name: find_controller(run, name) for name in names}
            reference = run.network_controller
        dog = dog or 1
        if out is None:
            require_display()
        else:
            check_replay_suffix(out)
            options.check_outputs([out], force)
        with progress_bar("Playing the episode") as update:
            episodes = {
                name: record(player, world, seed, noise=noise)
                if task is None
                else record_in_env(player, task, seed, progress=update)
                for name, player in players.items()
            }
        if out is None:
            watch(episodes, reference=reference, dog=dog)
        else:
            with progress_bar("Explaining the episode") as update:
                named = None if task else source
                save_replay(episodes, out, reference=reference, progress=update, dog=dog, run=named)
        facts = [_facts(output, name, each, reference, dog) for name, each in episodes.items()]
        if out is not None:
            output.say(f"Saved {out}.")
        others = {"against": facts[1] if facts[1:] else None, "seed": seed, "out": out and str(out)}
        output.result(facts[0] | others | ({} if task else {"dog": dog}))
