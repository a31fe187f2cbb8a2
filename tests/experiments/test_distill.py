from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from agents import compare, distill, load_run
from agents.distillation import distiller
from agents.distillation import network as in_env
from agents.evaluation.wording import in_words
from agents.trials import flock
from extraction import Inputs, Layer, Network, Rules, load_rules
from extraction.distillation import tuning
from extraction.rules.rule import Condition
from shepherd_env import load_scenario


@pytest.fixture
def briefly(monkeypatch, brief_compact):
    monkeypatch.setattr(flock, "_WATCHED_EPISODES", 6)
    monkeypatch.setattr(flock, "_WATCHED_STATES", 400)
    cycles = (tuning.Cycle(0.5, widen=True, prunings=1, generations=12),)
    for plan in ("POLISH", "SEARCH"):
        monkeypatch.setattr(distiller, plan, tuning.TuningPlan(cycles, 0.001))
    monkeypatch.setattr(in_env, "RETURN", tuning.TuningPlan(cycles, 0.001))


def test_a_sweep_saves_what_it_tests_and_draws_it(shepherd, briefly, tmp_path):
    line = "distill open --no-tune --max-rules 1,4 --sheep 10,20 --episodes 20 --out mine --json"
    result, run = shepherd(line, "--size", "9x4").json, load_run("mine")
    assert [x["scenario"]["sheep"] for x in result["scenarios"]] == [10, 20]
    figures = result["scenarios"][1]["controllers"]
    assert figures["small-1"]["rules"] == 2 and figures["small-1"]["success_rate"] < 0.6
    assert figures["small-4"]["rules"] <= 8 and not figures["small-4"]["tuned"]
    again = compare({"saved": run.controller("small-4")}, "open", 20)["saved"]
    assert again.success_rate > 0.8 and again.mean_steps == figures["small-4"]["mean_steps"]
    assert Image.open(tmp_path / result["picture"]).size == (2_700, 1_200)
    assert result["recommended"] == "small-4"
    shepherd("distill mine --name small-4").refused("already exists", "--force")


def test_tuned_rules_say_so_and_do_not_depend_on_the_cores(briefly, monkeypatch):
    run, found = load_run("open"), []
    scenario = load_scenario("open", sheep=8, neighbours=2, max_steps=2_400)
    for threads in (1, 3):
        monkeypatch.setattr(flock, "ThreadPoolExecutor", lambda _, n=threads: ThreadPoolExecutor(n))
        found.append(distill(run, 4, scenario, effort=0.05))
    assert found[0].collect.same_as(found[1].collect) and found[0].drive.same_as(found[1].drive)
    copy = distill(run, 4, scenario, tune=False)
    table = compare({"tuned": found[0], "copy": copy}, scenario, 60)
    assert table["tuned"].tuned and not table["copy"].tuned
    assert table["tuned"].steps.mean() < table["copy"].steps.mean()


@pytest.mark.slow
def test_steering_laws_turn_less_for_a_cost_on_turning(shepherd, briefly, monkeypatch):
    cycles = (tuning.Cycle(0.4, widen=True, prunings=0),) * 2 + (tuning.Cycle(0.2, prunings=0),) * 4
    monkeypatch.setattr(distiller, "POLISH", tuning.TuningPlan(cycles, 0.001))
    line = "distill open --moves any --max-rules 2 --sheep 8 --effort 0.5 --episodes 20 --json"
    free, dear = (
        shepherd(line, "--out", f"run{cost}", "--turn-cost", cost).json for cost in (0, 0.05)
    )
    assert "set forward = " in dear["words"]["smooth"]["drive"][0]
    free, dear = (each["controllers"]["smooth"] for each in (free, dear))
    assert dear["mean_turn"] < min(free["mean_turn"], 10) and free["success_rate"] > 0.8
    assert dear["success_rate"] > 0.8
    assert load_run("run0").rules("smooth", "drive").actions == ("forward", "outward")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("open", ["shipped", "--out"]),
        ("open --out x --max-rules 0", ["max_rules", "32"]),
        ("open --out x --max-rules some", ["--max-rules"]),
        ("open --out x --effort nan", ["effort"]),
        ("open --out x --effort 2 --no-tune", ["--effort"]),
        ("open --out x --episodes 0", ["episodes"]),
        ("open --out x --name network", ["network"]),
        ("open --out x --flocks 30", ["30/6"]),
        ("open --out x --flocks 5/9", ["9 neighbours"]),
        ("open --out x --sheep 1:100", ["32 scenarios"]),
        ("open --out x --env CartPole-v1", ["--env"]),
        ("open --out x --moves 8", ["'any'"]),
        ("open --out x --turn-cost 0.1", ["--moves any"]),
        ("open --out x --moves any --turn-cost -1", ["turn_cost"]),
        ("open --out x --tune --no-tune", ["--no-tune"]),
        ("policy.zip", ["--env"]),
        ("policy.zip --env CartPole-v1 --moves any", ["--moves"]),
        ("policy.zip --env CartPole-v1 --effort 2", ["--tune"]),
        ("policy.zip --env CartPole-v1 --sheep 5", ["--sheep"]),
    ],
)
def test_bad_input_is_refused_before_any_work(shepherd, tmp_path, line, words):
    shepherd(f"distill {line}").refused(*words)
    assert not list(tmp_path.iterdir())


def test_a_network_with_no_bounds_is_distilled_in_its_environment(shepherd, briefly):
    layers = [
        Layer([[0, 0, 3, 1], [0, 0, -3, -1]], [0, 0], "relu"),
        Layer([[0, 1], [1, 0]], [0, 0]),
    ]
    Network(layers, Inputs([-np.inf] * 4, [np.inf] * 4)).save("pole.npz")
    result = shepherd("distill pole.npz --env CartPole-v1 --episodes 8 --out r.json --json").json
    assert result["mean_return"] > 450 and result["fidelity_visited"] > 0.9
    assert len(load_rules("r.json")) == result["rules"] == 2
    shepherd("distill pole.npz --env MountainCar-v0").refused("4 inputs")


@pytest.mark.slow
def test_the_real_cartpole_dqn_becomes_four_rules(shepherd, reference_networks):
    network = reference_networks / "real" / "dqn_CartPole-v1.zip"
    result = shepherd("distill --env CartPole-v1 --max-rules 4 --episodes 30 --json", network).json
    assert result["rules"] <= 4 and result["mean_return"] >= 495


@pytest.mark.slow
def test_a_real_sac_becomes_a_few_laws_that_swing_the_pendulum_up(shepherd, reference_networks):
    network = reference_networks / "zoo" / "sac_Pendulum-v1.zip"
    ran = shepherd(
        "distill --env Pendulum-v1 --max-rules 4 --episodes 30 --actions torque", network
    )
    assert "torque is clipped to -2 to 2" in ran.out and "then torque = " in ran.out
    assert float(ran.out.partition("mean return is ")[2].partition(",")[0]) > -250


def test_rules_read_aloud():
    run = load_run("open")
    entries = [
        ([Condition((-1, 0, 0, 0), ">", 10), Condition((0, -1, 0, 0), ">", -40)], 3),
        ([Condition((1, -0.6, 0, 0), ">", 40), Condition((0, 0, 0, 1), "<=", 9)], 0),
        ([Condition((1, 0, 0, 1), ">", -5)], 1),
    ]
    rules = Rules.from_list(entries, 2, run.drive.inputs, run.drive.actions, {"method": "hand"})
    assert in_words(rules, run.frame.inputs["drive"]) == [
        "1. If the dog is more than 10 m in front of the flock and less than 40 m off the line, "
        "go outward.",
        "2. If the dog is more than (40 m + 0.6 × its distance off the line) behind the flock and "
        "the flock's radius is at most 9 m, go forward.",
        "3. If the dog is less than (5 m + the flock's radius) in front of the flock, go back.",
        "4. Otherwise go inward.",
    ]
