"""`shepherd replay`"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import breakdown_options, lists, options, table_options
from experiments.cli.env_options import EnvArguments, env_option, task_of
from experiments.cli.groups import Group
from experiments.cli.output import Output, progress_bar
from experiments.cli.replay_facts import facts

if TYPE_CHECKING:
    from agents import Episode
    from shepherd_env import Scenario


_PANEL = "For a log"
_TARGET = typer.Option(
    metavar="X,Y", help="The target, in the log's units.", rich_help_panel=_PANEL
)
_SCALE = typer.Option(help="Multiplies the log's lengths and `--target`.", rich_help_panel=_PANEL)
_EVERY = typer.Option(help="Take so many intervals as one step.", rich_help_panel=_PANEL)
_LOG = Group(
    {"target": Annotated[str | None, _TARGET], "scale": Annotated[float | None, _SCALE]}
    | {"every": Annotated[int | None, _EVERY]}
    | dict(table_options.GROUP.without("label", "drop", "categorical").options)
)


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


def _in_env(player: Any, stored: "Episode", name: str) -> "Episode":
    """A saved episode of an environment, with the policy that played it."""
    import numpy as np

    from extraction import InputError

    inputs, moves = np.asarray(stored.inputs), np.asarray(stored.moves)
    own = player.decide(inputs) if len(player.inputs) == inputs.shape[1] else np.empty(0)
    if own.shape != moves.shape or not np.allclose(own, moves):
        raise InputError(
            f"{name} did not play this episode. Give what did, and to see where a network would "
            f"differ, add it as --network."
        )
    return dataclasses.replace(stored, controller=player)


def _was_given(context: Any, option: str) -> bool:
    return bool(context.get_parameter_source(option).name != "DEFAULT")


def _is_data(out: Path) -> bool:
    from agents.rollout.episode import SUFFIXES

    return out.suffix.lower() in SUFFIXES


def _check_out(
    out: Path | None, episode: Path | None, herding: bool, against: str | None, force: bool
) -> None:
    from agents.rollout.episode import check_episode_suffix
    from experiments.replay.output import check_replay_suffix
    from experiments.replay.window import require_display
    from extraction import InputError

    if out is None:
        require_display()
        return
    if _is_data(out):
        check_episode_suffix(out, herding)
        options.refuse_unused({"against": against}, "a page, a film or the window")
    else:
        check_replay_suffix(out)
    if episode is not None and out.resolve() == episode.resolve():
        raise InputError(f"{out} is the episode itself. Choose another --out.")
    options.check_outputs([out], force)


def _read_log(output: Output, path: Path, world: "Scenario", log: dict[str, Any]) -> "Episode":
    from agents import load_episode

    if "target" in log:
        log = log | {"target": lists.numbers(log["target"], "--target")}
        if len(log["target"]) != 2:
            raise typer.BadParameter("give x,y, such as --target=-10,25.5", param_hint="--target")
    with progress_bar(f"Reading {path}") as update:
        found = load_episode(path, world, progress=update, **log)
    output.say("\n".join(x for x in found.notes if not x.startswith("Warning")) + "\n")
    return found


def replay(
    context: typer.Context,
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
        typer.Option(
            help="A .html, .gif or .mp4 to watch; or the episode as data, in a .npz or .csv.",
            show_default="open a window",
        ),
    ] = None,
    episode: Annotated[
        Path | None,
        typer.Option(help="In place of playing: a saved .npz, or a log of `time,id,x,y`."),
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
    delay: options.Delay = None,
    max_turn: options.MaxTurn = None,
    noise: options.Noise = 0.0,
    rescale: options.Rescale = False,
    seed: Annotated[
        int, typer.Option(help="The episode, as `episodes.csv` lists it and `env.reset` takes it.")
    ] = 0,
    env: Annotated[str | None, env_option("Play the file in")] = None,
    env_arg: EnvArguments = None,
    network: breakdown_options.NetworkFile = None,
    *,
    reading: breakdown_options.Reading,
    log: Annotated[dict[str, Any], _LOG],
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Watch an episode beside its polytopes and the rule that fires."""
    from agents import load_episode, record, record_in_env, shadow
    from agents.rollout.loading import is_saved_episode
    from experiments.cli.controllers import find_controller
    from experiments.replay.env_commentary import dog_place
    from experiments.replay.network_moves import check_reference
    from experiments.replay.output import save_replay, watch
    from extraction import InputError

    with Output(as_json) as output:
        task, saved = task_of(env, env_arg), is_saved_episode(episode)
        noise = noise if _was_given(context, "noise") else None
        limits = {"delay": delay, "max_turn": max_turn, "noise": noise}
        flock = {"sheep": sheep, "neighbours": neighbours, "dogs": dogs}
        if episode is None or saved:
            options.refuse_unused(log, "a log of time,id,x,y, given by --episode")
        if episode is not None:
            unused = flock | {"env": env, "seed": seed or None, "max_turn": max_turn}
            unused |= (limits | {"scenario": scenario}) if saved else {}
            options.refuse_unused(unused, "an episode that is played, and not read by --episode")
        stored = load_episode(episode) if saved else None
        herding = task is None and not (stored and stored.env)
        if against == (first := controller if herding else source):
            raise typer.BadParameter("give a second controller", param_hint="--against")
        names = [name for name in (first, against) if name is not None]
        if not herding:
            if not options.is_file(source):
                raise InputError(
                    "For an environment, give a file of rules or a network, not a run."
                )
            chosen = None if controller == "network" else controller
            rest: dict[str, Any] = {
                "scenario": scenario,
                "dog": dog,
                "frame": frame,
                "controller": chosen,
            }
            rest |= {"noise": noise or None, "rescale": rescale or None}
            options.refuse_unused(flock | limits | rest, "a run")
            players, reference = _models(names, network, reading)
            for player in players.values():
                check_reference(player, reference)
        elif options.is_file(source):
            raise InputError(
                "A file is replayed in an environment. Add --env ID, or give a run; and a saved "
                "episode or a log as --episode."
            )
        else:
            options.refuse_unused({"network": network, **reading}, "a file, with --env")
            run = options.open_run(source, frame, rescale and not stored, scenario)
            run = run.rescaled(stored.scenario) if rescale and stored else run
            world = options.scenario_from(run.scenario, scenario, sheep, neighbours, dogs, **limits)
            players = {name: find_controller(run, name) for name in names}
            if stored and stored.controller and not _was_given(context, "controller"):
                players = {"saved": stored.controller} | {x: players[x] for x in names[1:]}
            reference = run.network_controller
        _check_out(out, episode, herding, against, force)
        if episode is not None and not saved:
            stored = _read_log(output, episode, world, log)
        if herding:
            dog_place(dog or 1, (stored.scenario if stored else world).dogs)
        with progress_bar("Playing the episode") as update:

            def played(name: str, player: Any) -> "Episode":
                if stored and herding:
                    return shadow(player, stored, progress=update)
                if stored:
                    return _in_env(player, stored, name)
                if task:
                    return record_in_env(player, task, seed, progress=update)
                return record(player, world, seed)

            episodes = {name: played(name, player) for name, player in players.items()}
        dog, main = dog or 1, next(iter(episodes.values()))
        if out is None:
            watch(episodes, reference=reference, dog=dog)
        elif _is_data(out):
            main.save(out)
        else:
            with progress_bar("Explaining the episode") as update:
                named = source if herding else None
                save_replay(episodes, out, reference=reference, progress=update, dog=dog, run=named)
        told = [facts(output, name, each, reference, dog) for name, each in episodes.items()]
        if out is not None:
            output.say(f"Saved {out}.")
        others: dict[str, Any] = {"against": told[1] if told[1:] else None, "out": out and str(out)}
        others |= {"seed": main.seed, "notes": list(main.notes)}
        output.result(told[0] | others | ({"dog": dog} if herding else {}))
