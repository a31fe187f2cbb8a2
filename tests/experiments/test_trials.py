"""From the simulator to a robot trial, on the command line and in a browser."""

import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

from agents import diagnose, load_episode, load_run, record, record_in_env
from experiments.figures import rules_figure
from experiments.replay import save_replay
from extraction import InputError, Inputs, Layer, Network
from shepherd_env import load_scenario

CALM = 'base = "open"\nsensing_range = 20\nmax_steps = 400\ngraze_probability = 0'
ARENA = 'base = "open"\nscale = 0.04\nmax_steps = 700'


@pytest.mark.parametrize(
    ("run", "controller", "more"),
    [("open", "small", "--delay 2 --max-turn 40 --noise 0.5"), ("gate", "routed", "--dogs 2")],
)
def test_a_saved_episode_gives_the_same_page(shepherd, run, controller, more):
    Path("short.toml").write_text(f'base = "{run}"\nmax_steps = 40')
    replay = f"replay {run} --controller {controller} --json --out"
    live = shepherd(f"{replay} live.html --scenario short.toml --seed 5 {more}").json
    shepherd(f"{replay} e.npz --scenario short.toml --seed 5 {more}")
    assert shepherd(f"{replay} again.html --episode e.npz").json == live | {"out": "again.html"}
    page = Path("live.html").read_bytes()
    assert Path("again.html").read_bytes() == page
    networks = load_run(run).network_controller
    save_replay({controller: load_episode("e.npz")}, "own.html", reference=networks, run=run)
    assert Path("own.html").read_bytes() == page


def test_an_episode_of_any_environment_is_saved_too(shepherd):
    inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
    for name, sign in (("rocker.npz", 1), ("other.npz", -1)):
        Network([Layer([[0, -sign], [0, 0], [0, sign]], [0, -1, 0])], inputs).save(name)
    played = "replay rocker.npz --env MountainCar-v0 --env-arg max_episode_steps=9 --out"
    shepherd(f"{played} live.html"), shepherd(f"{played} e.npz")
    assert shepherd("replay rocker.npz --episode e.npz --out again.html").status == 0
    assert Path("again.html").read_bytes() == Path("live.html").read_bytes()
    shepherd("replay other.npz --episode e.npz --out x.html").refused("did not play")
    shepherd(f"{played} e.csv").refused("positions of a flock")
    live = record_in_env(load_episode("e.npz").controller, "MountainCar-v0", pictures=False)
    np.testing.assert_array_equal(load_episode("e.npz").inputs, live.inputs[:9])


def test_an_episode_of_ones_own_code_opens_without_it(tmp_path):
    live = record(lambda state: state.dog - state.centre, load_scenario("open", max_steps=80))
    live.save(tmp_path / "e.npz")
    again = load_episode(tmp_path / "e.npz")
    assert again.controller is None and diagnose(again) == diagnose(live)
    save_replay(again, tmp_path / "e.html")
    with np.load(tmp_path / "e.npz") as whole:
        np.savez(tmp_path / "cut.npz", **{**whole, "headings": whole["headings"][:, :5]})
    with pytest.raises(InputError, match="damaged"):
        load_episode(tmp_path / "cut.npz")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--target=1,2", "only to a log"),
        ("--episode e.npz --scale 2", "only to a log"),
        ("--episode e.npz --delay 2", "--delay"),
        ("--episode e.csv --sheep 4", "--sheep"),
        ("--episode e.csv --target=1", "give x,y"),
        ("--episode e.csv --scale 0", "scale must be"),
        ("--episode e.csv --sheet 1", "--sheet does not apply"),
        ("--episode none.csv", "none.csv"),
        ("--episode e.csv --out e.csv --force", "the episode itself"),
        ("--against small --out x.npz", "--against"),
        ("--rescale", "--scenario"),
    ],
)
def test_options_that_cannot_apply_are_refused(shepherd, options, words):
    episode = record(lambda state: state.dog, load_scenario(max_steps=2))
    episode.save("e.npz"), episode.save("e.csv")
    shepherd(f"replay open --out x.html {options}").refused(words)


def test_a_log_shows_the_dog_beside_the_rules(shepherd, visit):
    lines = [f"{t};<b>{n};{60 + n};60" for t in range(4) for n in range(3)]
    lines += ["0;dog;0;0", "1;dog;1;1", "3;dog;1;1", "2;dog;0;2", "0;<i>;NA;NA"]
    Path("log.csv").write_text("\n".join(["time;id;x;y", *lines[1:]]))
    Path("east.py").write_text("def go(state): return [[1, 0]]")
    reading = "--separator semicolon --decimal point --header 1 --encoding utf-8 --missing NA"
    reading += " --every 1"
    found = shepherd(
        f"replay open --controller east:go --episode log.csv --target=-3,4 --scale 2 {reading} "
        f"--out log.html --json"
    ).json
    assert (found["steps"], found["sheep"], found["agreement"]) == (3, 3, 2 / 3)
    page = visit(Path("log.html"), "#step=1")
    assert "66.7% of the dog's moves are within 45° of what east:go" in page.inner_text("#leads")
    assert page.inner_text(".logged") == "The dog went 135° to the left of this."
    assert "filled in <b>0 for 1 step" in page.inner_text("#leads")


@pytest.mark.slow
def test_the_report_and_the_page_lead_with_the_diagnosis(shepherd, visit):
    Path("calm.toml").write_text(CALM + "\nsheep_start = [120, 120, 130, 130]")
    compared = "compare open --scenario calm.toml --controllers small --episodes 3 --delay 1"
    failures = shepherd(f"{compared} --max-turn 170 --out out --json").json["controllers"]["small"][
        "failures"
    ]
    assert failures == dict.fromkeys(failures, 0) | {"stalled": 3} and len(failures) == 6
    assert [
        x["failure"] for x in csv.DictReader(Path("out/episodes.csv").read_text().splitlines())
    ] == ["stalled"] * 3
    page = visit(Path("out/report.html"))
    assert page.inner_text("#failures").startswith("small fails in 3 episodes: 3 stalled")
    command = shlex.split(page.inner_text("li:has([href='worst.html']) code"))
    found = shepherd(" ".join(command[1:]), "--json").json["diagnosis"]
    assert found["words"] in page.inner_text("#diagnosis") and found["rules"] == [3]
    page = visit(Path("out/worst.html"))
    assert page.inner_text("#leads").startswith(f"small (tuned) fails: stalled. {found['words']}")
    page.click("#leads a")
    page.wait_for_function(f"document.querySelector('#scrub').value == {found['from_step']}")


def test_rules_are_rescaled_in_passing_or_for_good(shepherd):
    Path("arena.toml").write_text(ARENA)
    compared = "--controllers small --episodes 4 --json"
    unscaled = shepherd(f"compare open --scenario arena.toml {compared}")
    assert "--rescale" in unscaled.err and not unscaled.json["controllers"]["small"]["success_rate"]
    passing = shepherd(f"compare open --scenario arena.toml --rescale {compared}")
    assert (
        shepherd("rescale open --scenario arena.toml --frame goal --out small --json").json["scale"]
        == 0.04
    )
    stored = shepherd(f"compare small {compared}")
    assert stored.json == passing.json and "warning" not in stored.err + passing.err
    assert stored.json["controllers"]["small"]["success_rate"] == 1
    shepherd("export open --method small --scenario arena.toml --rescale --out dog.txt")
    assert "behind_flock > 2.096 m" in Path("dog.txt").read_text()
    drive = load_run("small").rules("small", "drive")
    assert "flock_radius 0.24 m" in str(rules_figure(drive).findobj(Text))
    replayed = "replay open --controller small --scenario arena.toml --rescale --out e.npz --json"
    assert shepherd(replayed).json["success"]


def test_a_sweep_over_the_limits(shepherd):
    swept = "compare open --controllers heuristic --episodes 2 --delay 0,4 --max-turn 20,180"
    ran = shepherd(f"{swept} --out out")
    assert "turn limit" in ran.out and Path("out/sweep.png").exists()
    points = json.loads(Path("out/sweep.json").read_text())["points"]
    assert [(x["delay"], x["max_turn"]) for x in points] == [(0, 20), (0, 180), (4, 20), (4, 180)]
    assert len({x["controllers"]["heuristic"]["mean_steps"] for x in points}) == 4


@pytest.mark.slow
def test_training_and_distilling_under_the_limits(shepherd, brief_compact):
    Path("short.toml").write_text("max_steps = 60")
    limits, weights = "--delay 3 --max-turn 30 --noise 1", []
    for out, options in (("robot", limits), ("plain", "")):
        shepherd(f"train --out {out} --scenario short.toml --steps 800 {options}")
        weights.append(load_run(out).drive.layers[0].weights)
    assert load_run("robot").scenario == load_scenario("short.toml", delay=3, max_turn=30, noise=1)
    assert not np.allclose(*weights)
    done = shepherd(
        "distill plain --max-rules 2 --no-tune --episodes 2 --json --delay 0,3 --max-turn 30 --noise 1"
    ).json
    assert [(x["scenario"].get("delay"), x["noise"]) for x in done["scenarios"]] == [
        (None, 1),
        (3, 1),
    ]
    played = "replay robot --out e.npz --force"
    for options, noise in (("", 1), ("--noise 0", 0)):
        shepherd(f"{played} {options}")
        assert load_episode("e.npz").noise == noise
