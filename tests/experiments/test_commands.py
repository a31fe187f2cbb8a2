import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from agents import load_run
from extraction import load_rules
from tests.references.regions import random_network

SHEPHERD = [sys.executable, "-m", "experiments"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_demo_ends_with_what_to_open(shepherd, brief_compact):
    Path("runs/demo").mkdir(parents=True)
    ran = shepherd("demo --steps 24000 --seed 5 --samples 2000 --episodes 2")
    files = [line.split()[0] for line in ran.out.split("Open these:\n")[1].splitlines()]
    assert ran.status == 0 and all(Image.open(file).width > 900 for file in files[:3])
    assert files[3:] == ["runs/demo-2/report.html"] and "typical.html" in Path(files[3]).read_text()
    summary = json.loads(Path("runs/demo-2/comparison.json").read_text())
    assert list(summary["controllers"]) == [
        "heuristic",
        "heuristic4",
        "network",
        "ecdt",
        "compact",
        "cnet",
        "c5",
    ]


def test_train_extract_compare(shepherd):
    Path("tiny.toml").write_text("max_steps = 40")
    trained = shepherd(
        "train --out run --scenario tiny.toml --sheep 5 --hidden 4,3 --steps 400 --json"
    )
    assert trained.json["hidden"] == [4, 3] and load_run("run").scenario.sheep == 5
    figures = shepherd("extract run --method ecdt,c5 --samples 300 --json").json["methods"]
    assert (
        figures["ecdt"]["collect"]["fidelity"]
        == figures["ecdt"]["collect"]["fidelity_visited"]
        == 1
    )
    table = shepherd("compare run --controllers ecdt,c5/network --episodes 5 --json").json[
        "controllers"
    ]
    assert table["ecdt"]["rules"] == sum(each["rules"] for each in figures["ecdt"].values())
    assert table["c5/network"]["rules"] == figures["c5"]["collect"]["rules"]
    assert (table["ecdt"]["fidelity"], table["ecdt"]["mean_steps"]) == (1, None)


def test_rules_are_replaced_only_when_asked(shepherd):
    shipped = contents(load_run("paddock").path)
    shepherd("extract paddock").refused("shipped", "--out")
    assert shepherd("extract paddock --out copy --method c5 --samples 200").status == 0
    before = contents("copy")
    assert shepherd("extract copy --method c5 --samples 200").status == 0
    shepherd("extract copy --method c5 --samples 300").refused("--force")
    assert contents("copy") == before
    assert shepherd("extract copy --method c5 --samples 300 --force").status == 0
    assert contents("copy") != before and contents(load_run("paddock").path) == shipped


def test_extract_show_and_plot_a_network_file(shepherd):
    random_network("3-4-3", 0).save("net.npz")
    figures = shepherd(
        "extract net.npz --method ecdt --out rules.json --low=-2,-1,0 --high=2,1,1 --json"
    ).json
    rules = load_rules("rules.json")
    assert (figures["rules"], figures["regions"], figures["fidelity"]) == (
        len(rules),
        rules.n_regions,
        1,
    )
    assert figures.keys() >= {"method", "constraints_per_rule", "seconds"}
    assert rules.inputs.low.tolist() == [-2, -1, 0]
    assert str(rules) in shepherd("show rules.json --limit 0").out
    assert shepherd("plot rules.json --axes x2,0 --hold x1=0.5 --out map.svg").status == 0
    assert "Holding x1 0.5" in Path("map.svg").read_text()
    shepherd("extract net.npz --out rules.json").refused("already exists")
    shepherd("extract net.npz --out net.npz --force").refused("the network itself")


def test_rules_print_in_metres_and_degrees(shepherd):
    printed = shepherd("show paddock --method c5 --behaviour drive --limit 5").out
    assert (
        "target_direction: -180 to 180°" in printed and "centre_distance: 0 to 212.1 m" in printed
    )
    shown = shepherd("show paddock --rule 3 --json").json["drive"]["rules"]
    assert shown[0]["action"] == load_run("paddock").rules("ecdt", "drive").rule(3).action


def test_explain(shepherd, paddock):
    state, path = [50, 45, 100, -135], paddock.path / "drive"
    for file in ("network.npz", "dqn.zip", "ecdt.json"):
        found = shepherd("explain --at=50,45,100,-135 --json", path / file).json
        assert found["action"] == paddock.drive.predict(state)
        assert found["conditions"][0].keys() == {"weights", "op", "bound"}
        assert (
            paddock.drive.predict(found["counterfactual"]["at"])
            == found["counterfactual"]["action"]
            != found["action"]
        )
    printed = shepherd("explain paddock --behaviour drive --method c5 --at=50,45,100,-135").out
    assert " while the " in printed.splitlines()[0] and "The smallest change gives" in printed


def test_comparison_files_agree_and_names_stay_text(shepherd):
    Path("=mine.py").write_text(
        "def east(state):\n    print('chatter')\n    return state.centre - state.dog\n"
    )
    Path("short.toml").write_text("max_steps = 500")
    line = "compare paddock --controllers heuristic,=mine:east --scenario short.toml --episodes 8 --out o"
    printed = shepherd(line, "--json").json["controllers"]
    assert json.loads(Path("o/comparison.json").read_text())["controllers"] == printed
    table, episodes = (
        list(csv.DictReader(Path("o", n).read_text().splitlines()))
        for n in ("comparison.csv", "episodes.csv")
    )
    assert [row["controller"] for row in table] == ["heuristic", "'=mine:east"]
    steps = [int(row["steps"]) for row in episodes[:8] if row["success"] == "1"]
    assert (
        float(table[0]["mean_steps"])
        == sum(steps) / len(steps)
        == printed["heuristic"]["mean_steps"]
    )
    shepherd(line).refused("already exists")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train --out new --sheep 0", "from 1 to 10,000"),
        ("train --out new --sheep 5 --neighbours 6", "6 neighbours is more than the 5 sheep"),
        ("train --out new --scenario bad.toml", "Did you mean 'sheep'"),
        ("train --out new --scenario padock", "Did you mean 'paddock'"),
        ("train --out new --scenario gone.toml", "No such file"),
        ("train --out new --steps 0", "from 1 to 100,000,000"),
        ("train --out new --hidden 5,x", "--hidden"),
        ("train --out new --hidden 5,0", "width"),
        ("train --out new --frame polar", "Unknown frame"),
        ("train --out run", "already holds a run"),
        ("train --out run --resume --seed 9", "started with seed"),
        ("train --out bad.toml", "Give --out a folder"),
        ("train --out bad.toml/run", "bad.toml"),
        ("train", "--out"),
        ("demo --out run", "already holds a run"),
        ("demo --episodes 0", "from 1 to 100,000"),
        ("extract paddock --out run", "already holds a run"),
        ("extract run --method ecdt,c6", "Unknown method 'c6'"),
        ("extract gone.npz", "No such file"),
        ("extract run/drive/network.npz --out r.yaml", ".json, .npz or .txt"),
        ("extract run/drive/network.npz --low=0,0", "low has 2 numbers"),
        ("extract run --low=0,0,0,0", "only to a network's file"),
        ("extract run/drive/dqn.zip --max-rules 3", "over the budget of 3 rules"),
        ("extract run/drive/dqn.zip --env CartPole-v1", "has 4 inputs and 4 actions"),
        ("extract run/drive/dqn.zip --env Pendulum-v1", "continuous"),
        ("extract run/drive/dqn.zip --env CartPol-v1", "Did you mean"),
        ("extract run/drive/dqn.zip --decision best", "Unknown decision"),
        ("extract run/drive/dqn.zip --names a,b", "Expected 4 input names"),
        ("compare run/drive/dqn.zip", "--env"),
        ("import --drive run/drive/dqn.zip --out new", "both --collect and --drive"),
        ("import --policy run/drive/dqn.zip --out new", "must take 6"),
        ("import --collect run/drive/dqn.zip --drive run/drive/dqn.zip --out run", "already holds"),
        ("compare gone", "does not exist"),
        ("compare .", "no run.json"),
        ("compare run --controllers ecdt", "Unknown controller 'ecdt'"),
        ("compare paddock --controllers ecdt/heuristic", "Unknown controller 'heuristic'"),
        ("compare paddock --controllers gone:dog", "no module 'gone'"),
        ("compare paddock --controllers broken:cat", "has no 'cat'"),
        ("compare paddock --controllers broken:dog --episodes 1", "ZeroDivisionError at"),
        ("compare paddock --episodes 100001", "from 1 to 100,000"),
        ("compare paddock --sheep 10001", "from 1 to 10,000"),
        ("compare paddock --seed -1", "--seed"),
        ("compare paddock --neighbours some", "neighbours"),
        ("compare paddock --out bad.toml", "cannot be written"),
        ("plot run --out a.png", "no rules yet"),
        ("plot paddock --out a.bmp", ".png"),
        ("plot paddock --out a.png --hold distance=3", "Unknown input"),
        ("plot paddock --out a.png --hold centre_distance=999", "outside the rules' box"),
        ("replay paddock --out a.avi", ".gif or .mp4"),
        ("explain paddock --at=1,2,3,4", "--behaviour collect or drive"),
        ("explain run/drive/network.npz --at=1,2,3", "has 4 inputs"),
        ("explain run/drive/network.npz --at=1,2,3,nan", "NaN"),
        ("explain run/drive/network.npz --at=1,2,3,999", "outside the box"),
        ("explain run/drive/network.npz --at=1,2,3,x", "--at"),
        ("show run/drive/dqn.zip", "shepherd extract"),
        ("show paddock --rule 0", "no rule 0"),
        ("bench --only flok", "Did you mean 'flock'"),
        ("herd", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(shepherd, briefly_trained, line, words):
    briefly_trained.copy("run")
    Path("bad.toml").write_text("shep = 3")
    Path("broken.py").write_text("def dog(state):\n    return 1 / 0\n")
    before = contents(".")
    shepherd(line).refused(words)
    assert {k: v for k, v in contents(".").items() if k.suffix != ".pyc"} == before


@pytest.mark.parametrize("file", ["run.json", "drive/network.npz", "collect/ecdt.json"])
@pytest.mark.parametrize("damage", [b"", b"[]", b"{}", "half"])
def test_a_damaged_run_names_the_file(shepherd, paddock, file, damage):
    path = paddock.copy("run").path / file
    path.write_bytes(path.read_bytes()[:300] if damage == "half" else damage)
    shepherd("compare run").refused(str(path), "damaged")


def test_a_run_with_a_part_missing_or_from_the_future(shepherd, paddock):
    path = paddock.copy("run").path
    shutil.rmtree(path / "drive")
    shepherd("compare run").refused("network.npz", "No such file")
    (path / "run.json").write_text('{"format": "shepherd-run", "version": 99}')
    shepherd("compare run").refused("newer", "Upgrade")


def test_help_imports_neither_torch_nor_numba():
    command = [sys.executable, "-X", "importtime", *SHEPHERD[1:], "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "compare" in ran.stdout and "typer" in modules and not modules & {"torch", "numba"}


def test_the_clash_with_openai_agents_is_explained(shepherd, tmp_path, monkeypatch):
    (info := tmp_path / "site" / "openai_agents-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: openai-agents\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(info.parent)
    shepherd("compare paddock").refused("openai-agents", "environment of its own")


def test_a_window_with_no_display_says_how_to_save_a_film():
    bare = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("SDL", "DISPLAY", "WAYLAND", "XDG"))
    }
    if sys.platform != "linux":
        pytest.skip("only Linux can be without a display")
    ran = subprocess.run([*SHEPHERD, "replay", "paddock"], env=bare, capture_output=True, text=True)
    assert ran.returncode == 2 and "--out episode.gif" in ran.stderr and ran.stderr.count("\n") == 1


@pytest.mark.slow
def test_ctrl_c_leaves_a_training_that_resumes(shepherd):
    line = [*SHEPHERD, "train", "--out", "run", "--steps", "48000", "--sheep", "10"]
    process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True)
    while not Path("run/checkpoint.npz").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    message = process.communicate()[1]
    assert process.returncode == 130 and "--resume" in message and "Traceback" not in message
    assert shepherd("train --out run --resume --json").json["steps"] == 48_000
