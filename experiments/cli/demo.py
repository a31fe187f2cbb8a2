"""`shepherd demo`"""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import options
from experiments.cli.compare import compare_and_report, save_results
from experiments.cli.extract import Samples, report_extractions
from experiments.cli.output import Output, progress_bar
from experiments.cli.train import CURVE_PICTURE, Steps, train_and_report


def _unused_folder() -> Path:
    folders = (Path("runs", "demo" if n == 1 else f"demo-{n}") for n in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def demo(
    out: Annotated[
        Path | None, typer.Option(help="A new folder.", show_default="runs/demo, then demo-2")
    ] = None,
    steps: Steps = None,
    samples: Samples = None,
    episodes: Annotated[int, typer.Option(help="Episodes for each controller.")] = 500,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the demo in `--out`.")] = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """The whole job: train, extract rules, compare, and draw."""
    from agents import extract_run, record
    from agents.rollout.seeds import episode_seeds
    from agents.runs.folders import check_free
    from experiments.figures import run_figure, save_figure
    from experiments.replay import save_replay
    from extraction.methods.extracting import check_samples

    out, first_episode = out or _unused_folder(), int(episode_seeds(seed, episodes)[0])
    check_samples(samples)
    if not resume:
        check_free(out)
    with Output(as_json) as output:
        output.say("1/4  Training. Each step compiles its kernels the first time that it runs.")
        run = train_and_report(output, out, seed=seed, steps=steps, resume=resume)
        output.say("\n2/4  Extracting rules")
        with progress_bar("Extracting") as update:
            done = extract_run(run, seed=seed, samples=samples, progress=update)
        report_extractions(output, done)
        output.say("\n3/4  Herding with every controller")
        comparison, players = compare_and_report(output, run, None, run.scenario, episodes, seed)
        output.say("\n4/4  Drawing")
        film, polytopes = out / "episode.gif", out / "polytopes.png"
        with progress_bar("Drawing") as update:
            save_figure(run_figure(run), polytopes)
            episode = record(run.controller("compact"), run.scenario, first_episode)
            save_replay({"compact": episode}, film, progress=update)
        files = {
            out / CURVE_PICTURE: "the training",
            polytopes: "each method's direction polytopes",
            film: "the compact rules at work",
            save_results(
                comparison, players, run, out
            ): "start here: the results, and episodes to explore",
        }
        output.say("\nOpen these:")
        for path, content in files.items():
            output.say(f"  {path!s:{len(str(out)) + 21}} {content}")
        output.result({"run": str(out), "files": list(map(str, files))} | comparison.to_dict())
