"""From someone else's policy to rules that play, through the command."""

import re
import shlex
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from agents import Controller, compare_in_env, load_run, record
from extraction import Inputs, Layer, Network, extract, load_network, load_rules
from tests.references.laws import random_actor
from tests.references.regions import random_network

DOCS = Path(__file__).parents[2] / "docs"


def balancer(activation="relu"):
    """Pushes the cart toward the side that the pole is falling to."""
    weights = np.array([0.1, 0.3, 6, 1])
    layers = [Layer([weights, -weights], [0, 0], activation), Layer([[0, 1], [1, 0]], [0, 0])]
    return Network(layers, Inputs([-np.inf] * 4, [np.inf] * 4))


def test_returns_equal_a_plain_loop():
    network, env, expected = random_network("4-5-2", 1), gymnasium.make("CartPole-v1"), []
    for seed in range(40):
        (seen, _), total, ended = env.reset(seed=3_000_000 + seed), 0, False
        while not ended:
            seen, reward, *ends, _ = env.step(int(network.predict(seen)))
            total, ended = total + reward, any(ends)
        expected.append(total)
    assert (
        compare_in_env({"it": network}, "CartPole-v1", 40, seed=3)["it"].returns.tolist()
        == expected
    )


def test_the_box_from_an_environment_and_steps_outside_it(shepherd):
    balancer("tanh").save("smooth.npz"), balancer().save("net.npz")
    shepherd("extract smooth.npz").refused("tanh", "c5")
    shepherd("extract net.npz").refused("inputs 0, 1, 2 and 3 have no bounds")
    box = shepherd(
        "extract smooth.npz --method c5 --env CartPole-v1 --samples 6000 --low=-9,,, --out c5.json --json"
    ).json
    assert box["low"][0] == -9 and -0.21 < box["low"][2] < -0.04 and box["fidelity_visited"] > 0.9
    assert (
        shepherd("extract net.npz --low=-1,-.1,-1,-.1 --high=1,.1,1,.1 --out narrow.npz").status
        == 0
    )
    table = shepherd(
        "compare smooth.npz c5.json narrow.npz --env CartPole-v1 --episodes 5 --json"
    ).json["controllers"]
    assert table["smooth.npz"]["mean_return"] == table["c5.json"]["mean_return"] == 500
    assert table["narrow.npz"]["outside_box"] > 0.2


def test_the_box_and_names_from_a_table(shepherd):
    balancer().save("net.npz")
    states = np.random.default_rng(0).normal(size=(500, 4))
    np.savetxt("log.csv", states, delimiter=",", header="x,v,angle,spin", comments="")
    assert (
        shepherd("extract net.npz --data log.csv --out r.json --json").json["fidelity_visited"] == 1
    )
    inputs = load_rules("r.json").inputs
    assert inputs.names == ("x", "v", "angle", "spin")
    np.testing.assert_array_equal(
        [inputs.low, inputs.high], [states.min(axis=0), states.max(axis=0)]
    )


def test_swapped_columns_are_pointed_out(shepherd):
    load_network(random_network("2-3-2", 0), high=[9, 1]).save("net.npz")
    Path("log.csv").write_text("0.5,8\n0.2,3\n")
    assert "column order" in shepherd("extract net.npz --data log.csv").err


def test_a_discrete_observation_plays():
    network = load_network(DQN("MlpPolicy", "FrozenLake-v1", buffer_size=10, seed=0))
    results = compare_in_env({"network": network, "rules": extract(network)}, "FrozenLake-v1", 20)
    assert results["rules"].mean_steps == results["network"].mean_steps
    assert (results["rules"].rules, results["rules"].fidelity) == (16, 1)


@pytest.mark.parametrize("moves", [4, 8])
def test_everything_works_on_one_imported_policy(shepherd, moves, brief_compact):
    Path("short.toml").write_text("max_steps = 12")
    env = gymnasium.make("Shepherd-v0", moves=moves, scenario="short.toml")
    model = PPO("MlpPolicy", env, policy_kwargs={"net_arch": [4, 4]}, seed=0)
    model.save("whole.zip")
    assert shepherd("import --policy whole.zip --scenario short.toml --out run").err == ""
    ran = shepherd("extract run --samples 500 --json")
    assert list(ran.json["methods"]) == ["compact", "c5"] and "No ecdt rules" in ran.err
    for line in (
        "compare run --episodes 3",
        "plot run --out a.png",
        "replay run --controller c5 --out a.gif",
        "show run --method c5",
    ):
        assert shepherd(line).status == 0
    seen, episode = (
        env.reset(seed=2)[0],
        record(load_run("run").controller("network"), "short.toml", 2),
    )
    for move in episode.moves:
        assert move == model.predict(seen, deterministic=True)[0]
        seen = env.step(move)[0]


def test_a_policy_for_other_inputs_is_pointed_out(shepherd):
    random_network("4-3-4", 0).save("unit.npz"), balancer().save("pole.npz")
    shepherd("import --collect pole.npz --drive unit.npz --out run").refused(
        "collect policy has 2 actions"
    )
    assert "other bounds" in shepherd("import --collect unit.npz --drive unit.npz --out run").err


@pytest.mark.parametrize(
    "page", ["own-shepherds.md", pytest.param("mountain-car.md", marks=pytest.mark.slow)]
)
def test_the_walk_throughs_run_as_written(shepherd, page, brief_compact):
    """Only the lengths of training, searching and comparing are cut."""
    commands = 0
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", (DOCS / page).read_text(), re.S):
        if language == "python":
            with warnings.catch_warnings(action="ignore"):
                exec(re.sub(r"learn\([\d_]+\)", "learn(1_100)", block), {})
            continue
        for line in block.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)[1:]
            short = {"compare": ["--episodes", 2], "extract": ["--samples", 500]}.get(words[0], [])
            ran, commands = shepherd("", *words, *short), commands + 1
            assert ran.status == 0 and "warning" not in ran.err, (line, ran.err)
    assert commands >= 3


@pytest.mark.slow
def test_the_real_mountain_car(shepherd, reference_networks):
    policy = reference_networks / "real" / "dqn_MountainCar-v0.zip"
    figures = shepherd("extract --method ecdt --out rules.json --json", policy).json
    assert (figures["regions"], figures["rules"]) == (4_528, 4_904)
    table = shepherd("compare --env MountainCar-v0 --json", policy, "rules.json").json[
        "controllers"
    ]
    assert table["rules.json"]["returns"] == table[policy.name]["returns"]
    assert table["rules.json"]["mean_return"] == pytest.approx(-102, abs=4)


@pytest.mark.slow
def test_the_real_cart_poles(shepherd, reference_networks):
    dqn, ppo = (reference_networks / "real" / f"{name}_CartPole-v1.zip" for name in ("dqn", "ppo"))
    shepherd("extract", dqn).refused("inputs 1 and 3 have no bounds")
    shepherd("extract --low=,-10,,-10 --high=,10,,10", dqn).refused("over the budget")
    shepherd("extract", ppo).refused("tanh", "c5")
    assert shepherd("extract --method c5 --env CartPole-v1 --out c5.json", ppo).status == 0
    table = shepherd("compare --env CartPole-v1 --episodes 20 --json", ppo, "c5.json").json[
        "controllers"
    ]
    assert table["c5.json"]["mean_return"] >= 495


@pytest.mark.parametrize(
    ("name", "frame", "other"), [("open", "goal", "world"), ("paddock", "world", "goal")]
)
def test_policies_of_the_other_frame_are_noticed(shepherd, name, frame, other):
    run = load_run(name)
    for behaviour, network in run.networks.items():
        network.relabelled(Inputs([-np.inf] * 4, [np.inf] * 4), None).save(f"{behaviour}.npz")
    zips = [x for b in run.networks for x in (f"--{b}", run.path / b / "dqn.zip")]
    Path("wide.toml").write_text("field_side = 300")
    for scenario in (name, "wide.toml"):
        wrong = shepherd(f"import --out r --scenario {scenario} --frame {other}", *zips)
        wrong.refused(f"--frame {frame}")
    bare = f"import --collect collect.npz --drive drive.npz --scenario {name}"
    assert f"with --frame {frame}" in shepherd(f"{bare} --frame {other} --out r").err
    assert not shepherd(f"{bare} --frame {frame} --out right").err
    with pytest.warns(UserWarning, match=f"the {frame} frame's inputs"):
        Controller(run.collect, run.drive, other)


def test_laws_on_a_log_of_states_and_actions(shepherd):
    network = random_actor(0)
    states = network.inputs.sample(200, np.random.default_rng(0))
    log = np.column_stack([states, network.predict(states)[:, 0]])
    np.savetxt("log.csv", log, delimiter=",", header="a,b,c,push", comments="")
    network.save("actor.npz"), extract(network).save("laws.json")
    line = "compare actor.npz laws.json --data log.csv"
    shepherd(f"{line} --label push").refused("continuous", "--drop")
    found = shepherd(f"{line} --drop push --json").json["controllers"]["laws.json"]
    assert found["fidelity_held_out"] == 1 and found["rmse_held_out"] < 1e-12


def test_one_file_of_statistics_for_two_networks_is_pointed_out(shepherd):
    VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")])).save("statistics.pkl")
    balancer().save("a.npz"), balancer().save("b.npz")
    line = "--env CartPole-v1 --episodes 1 --vecnormalize statistics.pkl"
    assert "each of a.npz, b.npz" in shepherd(f"compare a.npz b.npz {line}").err
    assert not shepherd(f"compare a.npz {line}").err
