"""`shepherd train`"""

import contextlib
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import lists, options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import percent

if TYPE_CHECKING:
    from agents import Run
    from shepherd_env import Frame, Scenario

CURVE_PICTURE = "learning_curve.png"
Steps = Annotated[
    int | None, typer.Option(help="Training steps for each behaviour.", show_default="160,000")
]


def train(
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the run.")],
    scenario: options.ScenarioName = None,
    sheep: options.Sheep = None,
    neighbours: options.Neighbours = None,
    dogs: options.Dogs = None,
    delay: options.Delay = None,
    max_turn: options.MaxTurn = None,
    noise: options.Noise = None,
    hidden: Annotated[str | None, typer.Option(help="Hidden layers.", show_default="5,5")] = None,
    frame: Annotated[
        str | None,
        typer.Option(help=f"What policies see: {options.FRAME_NAMES}.", show_default="world"),
    ] = None,
    steps: Steps = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on after an interruption.")] = False,
    seed: Annotated[
        int | None, typer.Option(help="Seeds all that is random.", show_default="0")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train the collecting and the driving policy by Double DQN."""
    from agents.training.trainer import stored_recipe

    with Output(as_json) as output:
        seen, flag = options.find_frame(frame), options.frame_flag(frame)
        stored = stored_recipe(out, seen if seen and seen.base else None) if resume else None
        base = stored.scenario if stored else "paddock"
        limits = {"delay": delay, "max_turn": max_turn, "noise": noise}
        world = options.scenario_from(base, scenario, sheep, neighbours, dogs, **limits)
        if stored is None:
            _warn_if_unrouted(world, seen)
        widths = None if hidden is None else lists.numbers(hidden, "--hidden")
        run = train_and_report(
            output,
            out,
            flag,
            scenario=world,
            seed=seed,
            hidden=widths,
            steps=steps,
            frame=seen,
            resume=resume,
        )
        output.say(f"The run is in {out}. Next: shepherd extract {out}{flag}")
        output.result({"run": str(out), "seed": run.seed} | (run.training or {}))


def _warn_if_unrouted(scenario: "Scenario", frame: "Frame | None") -> None:
    from shepherd_env.routing import has_walls

    if has_walls(scenario) and not (frame and frame.routed):
        remedy = 'Make yours with base="goal"' if frame and frame.base else "Try --frame goal"
        message = f"The world frame shows no way round this scenario's walls. {remedy}."
        warnings.warn(message, stacklevel=1)


def _is_drawn(out: Path) -> bool:
    from agents.runs.folders import is_shipped

    return is_shipped(out) or (out / CURVE_PICTURE).exists()


def train_and_report(output: Output, out: Path, frame_flag: str = "", **settings: Any) -> "Run":
    import agents
    from agents.runs.folders import CHECKPOINT
    from agents.training.recipe import FINAL_SUCCESS
    from agents.training.records import Round
    from experiments.figures import learning_figure, save_figure
    from extraction.files.changing import changing

    # A finished run that is only reported on may be read-only.
    writing = contextlib.nullcontext() if _is_drawn(out) else changing(out)
    with writing, progress_bar("Training collect and drive") as update:

        def report(latest: Round, total: int) -> None:
            update(
                latest.steps,
                total,
                f"best {latest.best_success:.0%} in {latest.best_steps:.0f} steps",
            )

        try:
            run = agents.train(out=out, progress=report, **settings)
        except KeyboardInterrupt:
            if (out / CHECKPOINT).exists():
                print(f"To go on: shepherd train --out {out} --resume{frame_flag}", file=sys.stderr)
            raise
        if not _is_drawn(out):
            save_figure(learning_figure(run), out / CURVE_PICTURE)
    training = run.training or {}
    output.say(
        f"Trained two {run.drive.shape} networks. The best pair succeeds in "
        f"{percent(training['validation_success'])} of {training['validation_episodes']} "
        f"validation episodes."
    )
    if restarts := training.get("restarts"):
        output.say(
            f"Restarts of a dead or stuck seed: {len(restarts)}. run.json gives the reasons."
        )
    if training["validation_success"] < FINAL_SUCCESS:
        other = f"--frame {run.frame.alternative}, " if run.frame.alternative else ""
        output.say(f"To do better, try {other}more --steps, or shepherd distill {out}{frame_flag}.")
    return run
