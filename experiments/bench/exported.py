"""Exported C, compiled here, against Stable-Baselines3's `DQN.predict` on one state."""

import ctypes
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from agents import Run, load_run, record
from agents.export import export_controller
from experiments.bench.timing import Row, Settings, best_of, timed
from extraction.export import export_rules

_GOAL = 1_000
_STATES, _PEER_STATES = 50_000, 100
# Compiled apart from the export, so that no call is inlined or optimised away.
_DECIDING = """
int decide(const double *x);
void each(const double *rows, int count, int width, int *results)
{
    for (int i = 0; i < count; i++, rows += width) results[i] = decide(rows);
}
"""
_STEERING = """
#define STEER_DECLARATIONS_ONLY
#include "steer.c"
void each(const double *rows, int count, int width, int *results)
{
    for (int i = 0; i < count; i++, rows += width) {
        results[i] = steer(rows, rows + 4, width / 2 - 2, rows + 2).move;
    }
}
"""


def _compile(compiler: str, *arguments: str | Path) -> None:
    subprocess.run([compiler, "-std=c99", *arguments], check=True)


def _timer(
    compiler: str, source: Path, loop: str, rows: np.ndarray, expected: np.ndarray | None
) -> Callable[[], float]:
    """The seconds that one row takes. The results must be the library's."""
    caller, library = source.with_suffix(".loop.c"), source.with_suffix(".so")
    caller.write_text(loop)
    _compile(compiler, "-O2", "-shared", "-fPIC", source, caller, "-o", library)
    each, results = ctypes.CDLL(str(library)).each, np.empty(len(rows), np.intc)

    def seconds() -> float:
        return timed(lambda: each(rows.ctypes, *rows.shape, results.ctypes)) / len(rows)

    seconds()
    np.testing.assert_array_equal(results, expected)
    return seconds


def _controller_size(compiler: str, run: Run, name: str, folder: Path) -> str:
    source, compiled = folder / f"{name}.c", folder / f"{name}.o"
    written = export_controller(run.controller(name), run.scenario, source)
    _compile(compiler, "-Os", "-c", source, "-o", compiled)
    return f"{name} ({written.rules:,} rules) {compiled.stat().st_size:,} bytes"


def exported_speed(settings: Settings) -> Iterator[Row]:
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        warnings.warn("The export benchmark needs a C compiler. Install gcc.", stacklevel=1)
        return
    from stable_baselines3 import DQN

    run = load_run("paddock")
    rules, controller = run.rules("ecdt", "drive"), run.controller("ecdt")
    states = rules.inputs.sample(_STATES, np.random.default_rng(settings.seed))
    episode = record(controller, run.scenario, settings.seed)
    flocks = episode.states[:-1]
    positions = np.hstack([flocks.dog, flocks.target, flocks.sheep.reshape(len(flocks), -1)])
    dqn = DQN.load(run.path / "drive" / "dqn.zip", device="cpu")
    few = states[:_PEER_STATES].astype(np.float32)

    def peer() -> float:
        return timed(lambda: [dqn.predict(state, deterministic=True) for state in few]) / len(few)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export_rules(rules, folder / "decide.c")
        export_controller(controller, run.scenario, folder / "steer.c")
        deciding = _timer(compiler, folder / "decide.c", _DECIDING, states, rules.predict(states))
        steering = _timer(compiler, folder / "steer.c", _STEERING, positions, episode.moves)
        decision, step, theirs = best_of(25, deciding, steering, peer)
        sizes = ", ".join(_controller_size(compiler, run, x, folder) for x in run.rule_names())
    theirs_name = "DQN.predict on one state"
    yield Row("An exported C decision, by ecdt rules", decision, theirs_name, theirs, _GOAL)
    yield Row(
        f"A step of the exported C controller, from the positions of {run.scenario.sheep} sheep",
        step,
        theirs_name,
        theirs,
        note=f"paddock's controller as an object file, at -Os: {sizes}",
    )
