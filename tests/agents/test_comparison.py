import gymnasium
import numba
import numpy as np
import pytest
from scipy import stats
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from agents import Controller, Heuristic, compare, record
from agents.evaluation.statistics import mean_difference, share_difference, share_interval
from agents.rollout.playing import play
from agents.rollout.seeds import episode_seeds
from extraction import InputError, OutsideBoxWarning, extract
from shepherd_env import SettingError, load_scenario
from tests.references.regions import random_network


def test_exact_rules_repeat_the_networks_episodes_step_for_step(paddock):
    for seed in range(5):
        network, rules = (
            record(paddock.controller(n), "paddock", seed) for n in ("network", "ecdt")
        )
        np.testing.assert_array_equal(network.states.sheep, rules.states.sheep)
        np.testing.assert_array_equal(network.moves, rules.moves)
    table = compare({name: paddock.controller(name) for name in ("network", "ecdt", "heuristic4")})
    np.testing.assert_array_equal(table["ecdt"].steps, table["network"].steps)
    assert (table["ecdt"].fidelity, table["ecdt"].fidelity_visited) == (1, 1)
    assert table["network"].success_rate >= 0.95
    assert table["heuristic4"].steps_difference.interval[0] > 0


@pytest.mark.parametrize("name", ["heuristic", "heuristic4", "network", "c5", "cnet/network"])
def test_compiled_episodes_equal_those_stepped_from_python(paddock, name):
    controller, seeds = paddock.controller(name), episode_seeds(1, 12)
    scenario = load_scenario("paddock", max_steps=470)
    compiled, stepped = (
        play(c, scenario, seeds, watched=3) for c in (controller, controller.headings)
    )
    np.testing.assert_equal(compiled[:2], stepped[:2])
    np.testing.assert_array_equal(compiled.visited.dog, stepped.visited.dog)
    assert len(compiled.visited) == compiled.steps[:3].sum()


def test_one_seed_is_one_episode_everywhere(paddock, monkeypatch):
    controller = paddock.controller("network")
    many = compare({"it": controller}, episodes=80, seed=2)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    np.testing.assert_array_equal(
        compare({"it": controller}, episodes=30, seed=2)["it"].steps, many["it"].steps[:30]
    )
    episode, env = record(controller, "paddock", many.seeds[77]), gymnasium.make("Shepherd-v0")
    env.reset(seed=int(many.seeds[77]))
    ends = [env.step(move)[2] for move in episode.moves]
    assert episode.steps == many["it"].steps[77] == ends.index(True) + 1
    np.testing.assert_array_equal(env.unwrapped.state.sheep[0], episode.states.sheep[-1])


def test_figures_equal_a_count_from_recorded_episodes(paddock):
    mix, network = paddock.controller("network/c5"), paddock.controller("network")
    result = compare({"mix": mix}, episodes=6, reference=network)["mix"]
    theirs, mine = ([record(c, "paddock", seed) for seed in range(6)] for c in (network, mix))
    same = np.concatenate(
        [(e.behaviours == "collect") | (mix.drive.predict(e.inputs) == e.moves) for e in theirs]
    )
    assert result.fidelity_visited == pytest.approx(same.mean()) and same.mean() < 1
    assert result.rules == len(mix.drive)
    assert result.median_steps == np.median([e.steps for e in mine if e.success])
    gaps = [a.steps - b.steps for a, b in zip(mine, theirs, strict=True) if a.success and b.success]
    assert result.steps_difference.mean == pytest.approx(np.mean(gaps))


def test_exact_fidelity_agrees_with_sampling_and_is_left_out_where_it_cannot_be_had(paddock):
    players = {name: paddock.controller(name) for name in ("ecdt", "c5", "network/c5")}
    players["other box"] = Controller(paddock.collect, extract(random_network("4-3-4", 0)))
    with pytest.warns(OutsideBoxWarning):
        table = compare(
            players, load_scenario(max_steps=9), 1, reference=paddock.network_controller, exact=True
        )
    assert table["ecdt"].fidelity_exact == 1 and table["other box"].fidelity_exact is None
    for result in (table["c5"], table["network/c5"]):
        assert 0 < abs(result.fidelity_exact - result.fidelity) < 0.003


def test_a_controller_of_ones_own_joins():
    def strombom(state):
        drive = state.gathered[:, None]
        thing, goal = (
            np.where(drive, state.centre, state.furthest),
            np.where(drive, state.target, state.centre),
        )
        away = (thing - goal) / np.linalg.norm(thing - goal, axis=1, keepdims=True)
        return thing + away * np.where(drive, 2 * 20**0.5, 2) - state.dog

    mine, built_in = record(strombom, "paddock", 1), record(Heuristic(), "paddock", 1)
    np.testing.assert_allclose(mine.states.dog[:60], built_in.states.dog[:60], atol=1e-6)
    table = compare(
        {"mine": strombom, "idle": lambda s: 0 * s.dog}, load_scenario(max_steps=700), 20
    )
    assert (table["mine"].success_rate, table["idle"].success_rate) == (1, 0)
    assert table["idle"].mean_steps is None and table.reference is None


def test_a_stable_baselines3_model_is_asked_greedily(paddock):
    models = [DQN.load(paddock.path / name / "dqn.zip") for name in ("collect", "drive")]
    for model in models:
        model.exploration_rate = 1.0
    theirs, ours = (
        record(c, "paddock", 0) for c in (Controller(*models), paddock.controller("network"))
    )
    np.testing.assert_array_equal(theirs.moves, ours.moves)


def test_rules_plug_into_evaluate_policy(paddock):
    def returns(policy):
        env = Monitor(gymnasium.make("ShepherdDrive-v0"))
        env.reset(seed=0)
        return evaluate_policy(policy, env, 3, return_episode_rewards=True)

    assert returns(extract(paddock.drive)) == returns(DQN.load(paddock.path / "drive" / "dqn.zip"))


def test_one_sheep(paddock):
    table = compare(
        {n: paddock.controller(n) for n in ("heuristic", "network", "ecdt")},
        load_scenario(sheep=1),
        10,
    )
    assert table["heuristic"].success_rate > 0 and table["ecdt"].fidelity_visited == 1


def test_leaving_the_rules_box_is_reported(paddock):
    with pytest.warns(OutsideBoxWarning):
        compare({"it": paddock.controller("c5")}, load_scenario(field_side=300, max_steps=5), 1)


def test_bad_controllers_and_limits(paddock):
    with pytest.warns(UserWarning, match="swapped"):
        Controller(paddock.drive, paddock.collect)
    with pytest.raises(InputError, match="takes 3 inputs"):
        Controller(random_network("3-4", 0), paddock.drive)
    with pytest.raises(InputError, match="has 3 actions"):
        Controller(paddock.collect, random_network("4-3", 0))
    with pytest.raises(InputError, match="not a controller"):
        compare({"it": paddock.drive})
    with pytest.raises(SettingError, match=r"shape \(2, 2\)"):
        compare({"it": lambda state: state.radius}, episodes=2)
    with pytest.raises(SettingError, match="from 1 to 100,000"):
        compare({"it": Heuristic()}, episodes=100_001)
    with pytest.raises(InputError, match="set max_steps to 4,000"):
        record(Heuristic(), load_scenario(sheep=10_000))


@pytest.mark.parametrize("wins", [0, 3, 49, 50])
def test_the_share_interval_is_wilsons(wins):
    expected = stats.binomtest(wins, 50).proportion_ci(method="wilson")
    assert share_interval(np.arange(50) < wins) == pytest.approx(tuple(expected))


def test_paired_intervals():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 12))
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert mean_difference(first - second).interval == pytest.approx(tuple(expected))
    draws = rng.random((2_000, 100))
    intervals = np.array(
        [share_difference(d < 0.95, (d > 0.1) & (d < 0.98)).interval for d in draws]
    )
    assert 0.94 < np.mean((intervals[:, 0] <= 0.07) & (intervals[:, 1] >= 0.07)) < 0.98
