"""`shepherd replay`"""

from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import options
from experiments.cli.output import Output, progress_bar


def replay(
    source: options.RunArgument,
    controller: Annotated[str, typer.Option(help="Any one that `compare` takes.")] = "network",
    out: Annotated[
        Path | None, typer.Option(help="A .gif or .mp4 to write.", show_default="open a window")
    ] = None,
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    seed: Annotated[int, typer.Option(help="The episode, as `episodes.csv` lists it.")] = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Watch an episode beside its polytopes and the rule that fires."""
    from agents import load_run, record
    from experiments.cli.controllers import find_controller
    from experiments.replay import save_replay, watch
    from experiments.replay.video import check_suffix
    from experiments.replay.window import require_display

    with Output(as_json) as output:
        run = load_run(source)
        world = options.scenario_from(run.scenario, scenario, sheep, neighbours)
        player = find_controller(run, controller)
        if out is None:
            require_display()
        else:
            check_suffix(out)
            options.check_outputs([out], force)
        with progress_bar("Drawing the episode") as update:
            episode = record(player, world, seed)
            if out is not None:
                save_replay(episode, out, controller, progress=update)
        if out is None:
            watch(episode, controller)
        ending = "succeeds" if episode.success else "runs out of time"
        output.say(
            f"{controller} {ending} after {episode.steps:,} steps.{f' Saved {out}.' if out else ''}"
        )
        facts = {"controller": controller, "seed": seed, "success": episode.success}
        output.result(facts | {"steps": episode.steps, "out": out and str(out)})
