"""`shepherd demo`"""

import contextlib
import functools
import itertools
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import options
from experiments.cli.compare import compare_and_report, save_results
from experiments.cli.extract import Samples, report_extractions
from experiments.cli.output import Output, progress_bar
from experiments.cli.train import CURVE_PICTURE, Steps, train_and_report

_POLYTOPES, _FILM = "polytopes.png", "episode.gif"


def _unused_folder() -> Path:
    folders = (Path("runs", "demo" if n == 1 else f"demo-{n}") for n in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def _load() -> None:
    """The worker's imports and kernels, while this process loads torch."""
    from extraction.methods.measured import warm_up

    warm_up("cnet")


def _draw(out: Path, episode_seed: int, scratch: Path) -> None:
    """Not into the run, where a worker that is ended would leave half a file."""
    from agents import load_run, record
    from experiments.figures import run_figure, save_figure
    from experiments.replay import save_replay

    save_figure(run_figure(run := load_run(out)), scratch / _POLYTOPES)
    episode = record(run.controller("compact"), run.scenario, episode_seed)
    save_replay({"compact": episode}, scratch / _FILM)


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
    from threadpoolctl import threadpool_limits

    from agents import extract_run
    from agents.rollout.seeds import episode_seeds
    from agents.runs.folders import check_free
    from extraction.evaluation.processes import process_pool
    from extraction.files.writing import replacing
    from extraction.methods.extracting import check_samples
    from extraction.methods.sharing import delegated

    out, first_episode = out or _unused_folder(), int(episode_seeds(seed, episodes)[0])
    check_samples(samples)
    if not resume:
        check_free(out)
    with Output(as_json) as output, contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(threadpool_limits(1, user_api="blas"))  # its idle threads hold a core
        stack.callback((worker := process_pool(1)).shutdown, kill_workers=True)
        worker.submit(_load)
        output.say("1/4  Training. Each step compiles its kernels the first time that it runs.")
        run = train_and_report(output, out, seed=seed, steps=steps, resume=resume)
        output.say("\n2/4  Extracting rules")
        with progress_bar("Extracting") as update:
            done = extract_run(run, seed=seed, samples=samples, progress=update, pool=worker)
        report_extractions(output, done)
        finish_drawing = delegated(
            worker, functools.partial(_draw, out.resolve(), first_episode, scratch)
        )
        output.say("\n3/4  Herding with every controller")
        comparison, players = compare_and_report(output, run, None, run.scenario, episodes, seed)
        output.say("\n4/4  Drawing")
        report = save_results(comparison, players, run, out)
        with progress_bar("Drawing") as update:
            finish_drawing(lambda: update(0, 1, f"{_POLYTOPES} and {_FILM}"))
        for name in (_POLYTOPES, _FILM):
            with replacing(out / name) as temporary:
                shutil.copyfile(scratch / name, temporary)
        files = {
            out / CURVE_PICTURE: "the training",
            out / _POLYTOPES: "each method's direction polytopes",
            out / _FILM: "the compact rules at work",
            report: "start here: the results, and episodes to explore",
        }
        output.say("\nOpen these:")
        for path, content in files.items():
            output.say(f"  {path!s:{len(str(out)) + 21}} {content}")
        output.result({"run": str(out), "files": list(map(str, files))} | comparison.to_dict())
