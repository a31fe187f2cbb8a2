"""A frame of the user's own, through every command that takes a run."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from agents import load_run
from extraction import Inputs, Layer, Network
from shepherd_env import Feature, make_frame
from tests.experiments.test_distill import briefly  # noqa: F401
from tests.test_docs import ROOT, blocks, follow

CODE = """\
from pathlib import Path
from agents import Controller, load_run
from shepherd_env import Feature, make_frame

def width(state):
    return state.sheep.std(axis=1).sum(axis=1)

def broken(state):
    return state.sheep.std(axis=7)

def made(compute, high=200):
    spread = Feature("spread", compute, 0, high, "m", phrase="the flock's <b>girth")
    drive = ["behind_flock", "off_line", spread]
    return make_frame("mine", collect=["behind_stray", "off_line", "flock_radius", spread], drive=drive)

frame, faulty, other = made(width), made(broken), made(width, 100)
run = load_run("open")
switched = Controller(run.collect, run.drive, run.frame, switch=broken)
Path("imported").touch()
"""
FRAME = "--frame girth:frame"


@pytest.fixture
def mine(shepherd, monkeypatch):
    """The run `mine`, whose dog goes forward while the spread is under 30 m, and otherwise back."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("girth.py").write_text(CODE)
    Path("short.toml").write_text('base = "open"\nmax_steps = 30\nsheep = 6')
    for name, count in (("collect", 4), ("drive", 3)):
        hidden = Layer(np.eye(count)[-1:], [0], "relu")
        scores = Layer([[-1], [0], [0], [0]], [30, 0, -1, -1])
        Network([hidden, scores], Inputs([-np.inf] * count, [np.inf] * count)).save(f"{name}.npz")
    line = "import --out mine --collect collect.npz --drive drive.npz --scenario short.toml"
    assert FRAME in shepherd(f"{line} --dogs 2 {FRAME}").out
    yield
    del sys.modules["girth"]


def test_exact_rules_repeat_the_networks_in_the_frames_words(shepherd, mine):
    assert FRAME in shepherd(f"extract mine --method ecdt {FRAME}").out
    assert "spread <= 30" in shepherd("show mine --frame girth.py:frame").out
    played = shepherd(f"compare mine --episodes 3 --controllers network,ecdt --json {FRAME}").json
    assert played["scenario"]["dogs"] == 2
    assert played["controllers"]["ecdt"]["fidelity_visited"] == 1
    assert shepherd("certify mine --method ecdt --against network --frame girth:frame").status == 0
    told = shepherd("explain mine --behaviour drive --at=5,0,20 --frame girth:frame").out
    assert "forward" in told and "<b>girth" in told
    shepherd("export mine --behaviour drive --out drive.py --frame girth:frame")
    assert "spread" in Path("drive.py").read_text()
    shepherd(f"export mine --out dog.py {FRAME}").refused("spread")

    rules = next(Path("mine/drive").glob("ecdt*"))
    shepherd(f"export {rules} --out t.md --words {FRAME}")
    assert "girth is" in Path("t.md").read_text("utf-8")
    for line in ("show", "explain --at=5,0,20", "plot --out a.png", "export --out a.md"):
        shepherd(f"{line} {rules} --frame goal").refused("spread", "'goal'")
    shepherd(f"certify {rules} --against {rules} --frame goal").refused("spread", "'goal'")


def test_without_its_frame_a_run_says_what_to_pass_and_runs_no_code(shepherd, mine):
    Path("imported").unlink()
    module = sys.modules.pop("girth")
    for line in (
        "train --resume --out", "extract", "distill", "compare", "plot --out a.png", "show",
        "explain --at=1,2,3", "certify --against network", "export --out a.c",
    ):  # fmt: skip
        shepherd(f"{line} mine").refused("'mine'", "spread", "--frame module:object")
    assert not Path("imported").exists() and "girth" not in Path("mine/run.json").read_text()
    sys.modules["girth"] = module


def test_a_wrong_frame_is_refused_in_a_line(shepherd, mine):
    line = "compare mine --episodes 1 --controllers network --frame"
    shepherd(line, "girth:faulty").refused("Feature 'spread' raised AxisError", "girth.py:9")
    shepherd(line, "girth:other").refused("0 to 200", "0 to 100")
    shepherd(line, "girth:width").refused("not a frame")
    shepherd(line, "girth").refused("module:object")
    shepherd(line, "goal").refused("not the goal frame")
    shepherd("compare open --controllers girth:switched").refused("The switch", "girth.py:9")
    shepherd("extract drive.npz --frame girth:frame").refused("only to a run")
    Path("study.toml").write_text('[[shepherding]]\nrun = "mine"')
    shepherd("study study.toml --out s").refused("runs none of your code")


@pytest.mark.slow
def test_distilled_rules_are_reported_and_drawn(shepherd, mine, briefly):  # noqa: F811
    line = "distill mine --max-rules 2 --episodes 3 --frame girth:frame"
    assert shepherd(f"{line} --effort 0.01 --name tuned").status == 0
    told = shepherd(f"{line} --no-tune").out
    assert re.search(r"girth is [a-z ]+ (29|30)[.\d]* m", told) and told.endswith(f"{FRAME}\n")
    assert shepherd("compare mine --episodes 3 --out o --frame girth:frame").status == 0
    page = Path("o/report.html").read_text("utf-8")
    assert "&lt;b&gt;girth" in page and "<b>girth" not in page and Path("o/worst.html").exists()
    assert shepherd("plot mine --out map.png --frame girth:frame").status == 0


@pytest.mark.slow
def test_training_goes_on_only_with_its_frame(shepherd, mine):
    line = "train --out new --scenario short.toml --steps 600 --dogs 2"
    assert shepherd(f"{line} --frame girth:frame").status == 0
    assert load_run("new", sys.modules["girth"].frame).drive.shape == "3-5-5-4"
    assert shepherd(f"train --out new --resume {FRAME}").status == 0
    shepherd("train --out bad --frame girth:faulty").refused("Feature 'spread'", "girth.py:9")


@pytest.mark.slow
def test_the_walk_through_runs_as_it_is_written(tmp_path):
    module, *steps = blocks((ROOT / "docs" / "own-frames.md").read_text("utf-8"))
    (tmp_path / "mine.py").write_text(module[1])
    printed = "".join(follow(*step, tmp_path) for step in steps)
    assert "The exact rules repeat every episode: True" in printed and "spread" in printed
    figures = json.loads((tmp_path / "results/comparison.json").read_text())["controllers"]
    assert figures["network"]["success_rate"] >= 0.9  # failures would all have the same steps
    assert figures["ecdt"]["mean_turn"] == figures["network"]["mean_turn"]


def test_a_frame_keeps_its_field_map_wherever_the_dogs_position_is_listed():
    spread = Feature("spread", lambda state: state.radius, low=0, high=200)
    collect, drive = ([spread, "off_line", f"behind_{each}"] for each in ("stray", "flock"))
    frame = make_frame("mine", collect=collect, drive=drive)
    assert frame.field_map and frame.map_axes == (2, 1)
