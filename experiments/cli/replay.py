"""`shepherd replay`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.cli import options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import percent, tuned_label


def replay(
    source: options.RunArgument,
    controller: Annotated[str, typer.Option(help="Any one that `compare` takes.")] = "network",
    against: Annotated[str | None, typer.Option(help="Another, to show beside it.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A .html, .gif or .mp4 to write.", show_default="open a window"),
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    noise: Annotated[
        float, typer.Option(help="Metres of error in each position that the dog sees.")
    ] = 0.0,
    seed: Annotated[int, typer.Option(help="The episode, as `episodes.csv` lists it.")] = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Watch an episode beside its polytopes and the rule that fires."""
    from agents import load_run, record
    from agents.evaluation.fidelity import has_tuned_rules
    from experiments.cli.controllers import find_controller
    from experiments.replay.network_moves import network_moves_of
    from experiments.replay.output import check_replay_suffix, save_replay, watch
    from experiments.replay.window import require_display

    with Output(as_json) as output:
        run = load_run(source)
        world = options.scenario_from(run.scenario, scenario, sheep, neighbours)
        if against == controller:
            raise typer.BadParameter("give a second controller", param_hint="--against")
        players = {
            name: find_controller(run, name) for name in (controller, against) if name is not None
        }
        if out is None:
            require_display()
        else:
            check_replay_suffix(out)
            options.check_outputs([out], force)
        with progress_bar("Explaining the episode") as update:
            episodes = {
                name: record(player, world, seed, noise=noise) for name, player in players.items()
            }
            if out is not None:
                save_replay(episodes, out, reference=run.network_controller, progress=update)
        if out is None:
            watch(episodes, reference=run.network_controller)
        facts: list[dict[str, Any]] = []
        for name, episode in episodes.items():
            ending = "succeeds" if episode.success else "runs out of time"
            tuned = has_tuned_rules(episode.controller)
            share = network_moves_of(episode, run.network_controller).fidelity(episode)
            output.say(f"{tuned_label(name, tuned)} {ending} after {episode.steps:,} steps.")
            if tuned and share is not None:
                output.say(f"It makes the network's move in {percent(share)} of them.")
            outcome = {"controller": name, "success": episode.success, "steps": episode.steps}
            facts.append(outcome | {"tuned": tuned, "fidelity": share})
        if out is not None:
            output.say(f"Saved {out}.")
        others = {"against": facts[1] if facts[1:] else None, "seed": seed, "out": out and str(out)}
        output.result(facts[0] | others)
