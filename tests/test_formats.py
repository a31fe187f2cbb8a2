"""Files stored by each released format version, which every later release must open whole.

Never rewrite the files in `formats`. Add a folder for a new version.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from agents import load_episode, load_run, shadow, train
from agents.training.records import read_curve
from extraction import load_model, load_network, load_rules, read_table
from shepherd_env import Feature, load_scenario, make_frame

V1 = Path(__file__).parent / "formats" / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text())
V2 = V1.with_name("v2")
EXPECTED_2 = json.loads((V2 / "expected.json").read_text())
V3 = V1.with_name("v3")
EXPECTED_3 = json.loads((V3 / "expected.json").read_text())


@pytest.mark.parametrize("behaviour", ["collect", "drive"])
def test_a_run_with_its_networks_and_rules(behaviour):
    run, states = load_run(V1 / "run"), EXPECTED["states"]
    assert (run.scenario.sheep, run.scenario.neighbours, run.seed) == (7, 3, 4)
    assert run.rule_names() == ["c5", "ecdt"] and len(read_curve(run)) == 1
    for model in (run.networks[behaviour], run.rules("ecdt", behaviour)):
        np.testing.assert_allclose(model.outputs(states), EXPECTED[behaviour]["outputs"], atol=1e-9)
        assert model.inputs.units == ("m", "°") * 2 and model.actions[0] == "north"
    assert run.rules("c5", behaviour).fired(states).tolist() == EXPECTED[behaviour]["c5_rules"]


def test_rules_as_npz():
    assert load_rules(V1 / "rules.npz").same_as(load_run(V1 / "run").rules("ecdt", "drive"))


def test_a_checkpoint(tmp_path):
    shutil.copy(V1 / "checkpoint.npz", tmp_path)
    resumed, stored = train(out=tmp_path, resume=True), load_run(V1 / "run")
    np.testing.assert_allclose(
        resumed.drive.layers[0].weights, stored.drive.layers[0].weights, 1e-5
    )


@pytest.mark.parametrize("name", EXPECTED_2["actions"])
def test_a_fitted_network_an_ensemble_and_their_rules(name):
    model = (load_rules if name.startswith(("tree", "list")) else load_network)(V2 / name)
    states, schema = EXPECTED_2["states"], model.inputs.schema
    assert model.predict(states).tolist() == EXPECTED_2["actions"][name]
    assert model.actions == schema.label.levels == ("no", "yes")
    assert [(x.name, x.levels) for x in schema.features] == [
        ("age", ()),
        ("colour", ("dark, blue", "red")),
    ]
    if name.startswith("list"):
        assert model.fired(states).tolist() == EXPECTED_2["fired"]
    elif name == "ensemble.npz":
        assert [x.centre is not None for x in model.members] == [True] * 3
    else:
        np.testing.assert_allclose(model.outputs(states), EXPECTED_2["outputs"], atol=1e-9)
    if name == "network.npz":
        assert model.centre.tolist() == EXPECTED_2["centre"]


def test_a_fitted_network_still_holds_out_the_same_rows():
    table = read_table(V2 / "table.csv", load_network(V2 / "network.npz"))
    assert np.flatnonzero(table.held_out).tolist() == EXPECTED_2["held_out"]


@pytest.mark.parametrize("name", EXPECTED_3["actions"])
def test_a_continuous_network_and_laws(name):
    model = load_model(V3 / name)
    np.testing.assert_allclose(model.predict(EXPECTED_3["states"]), EXPECTED_3["actions"][name])
    assert model.actions == ("push", "turn") and model.decision.low[0] == -1
    assert model.decision.squash == name.startswith(("network", "tree"))


def test_a_run_and_a_checkpoint_with_obstacles_a_team_and_an_own_frame(tmp_path):
    spread = Feature("spread", lambda x: x.sheep.std(axis=1).sum(axis=1), low=0, high=200, unit="m")
    frame = make_frame("mine", drive=[spread, "behind_flock", "off_line"])
    stored = load_run(V1.with_name("run-v2") / "run", frame)
    keys = {"gather_radius": 9, "alignment_weight": 0.2, "speed_spread": 0.1, "dogs": 2}
    keys |= {"sheep": 7, "max_steps": 30, "sheep_start": [90, 90, 120, 120]}
    assert stored.scenario == load_scenario("gate", **keys)
    assert stored.drive.inputs.names == ("spread", "behind_flock", "off_line")

    shutil.copy(V1.with_name("run-v2") / "checkpoint.npz", tmp_path)
    resumed = train(out=tmp_path, resume=True, frame=frame)
    assert resumed.scenario == stored.scenario
    np.testing.assert_allclose(
        resumed.drive.layers[0].weights, stored.drive.layers[0].weights, 1e-5
    )


def test_a_run_and_a_checkpoint_with_a_robots_limits(tmp_path):
    stored = load_run(V1.with_name("run-v3") / "run")
    assert stored.scenario == load_scenario(sheep=7, max_steps=30, delay=2, max_turn=30, noise=0.5)
    shutil.copy(V1.with_name("run-v3") / "checkpoint.npz", tmp_path)
    resumed = train(out=tmp_path, resume=True)
    np.testing.assert_allclose(
        resumed.drive.layers[0].weights, stored.drive.layers[0].weights, 1e-5
    )


def test_episodes_of_a_team_and_of_an_environment():
    team, car = (load_episode(V1.with_name("episode-v1") / x) for x in ("team.npz", "car.npz"))
    assert team.scenario == load_scenario("gate", sheep=3, dogs=2, max_steps=6, delay=1, noise=0.5)
    assert (team.seed, team.steps, len(team.team), len(team.controller.drive)) == (9, 6, 2, 2)
    assert shadow(team.controller, team).logged is None  # its laws still give its headings
    assert (car.env.split()[0], car.total_reward, len(car.pictures)) == ("MountainCar-v0", -2, 3)
    assert car.controller.predict(car.inputs).tolist() == car.moves.tolist()
