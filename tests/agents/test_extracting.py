"""What the commands do, from Python, and that every result measures rules alike."""

import os

import numpy as np
import pytest

from agents import compare, compare_in_env, extract_network, extract_run, load_run, pair_properties
from agents.evaluation.fidelity import Reference
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from extraction import BudgetError, InputError, Property, compare_on_table, extract, fit
from extraction.evaluation.processes import process_pool
from tests.releases import surface


def test_a_run_is_measured_as_compare_measures_it(paddock, tmp_path):
    with pytest.raises(InputError, match="shipped"):
        extract_run(paddock)
    run = paddock.copy(tmp_path / "run")
    (name, made), *others = extract_run(run, "c5", samples=300, rule_set=True, seed=2).items()
    assert name == "c5-set" and not others
    players = {x: load_run(run.path).controller(x) for x in ("network", name)}
    both = compare(players, episodes=100, seed=2)[name].measurement
    parts = [each.measurement for each in made.values()]
    assert both.rules == sum(x.rules for x in parts)
    assert both.visited.states == sum(x.visited.states for x in parts)
    agreeing = sum(x.visited.fidelity * x.visited.states for x in parts)
    assert both.visited.fidelity == pytest.approx(agreeing / both.visited.states)


def test_held_out_rows_are_never_called_visited():
    fitted = fit(surface.FORMATS / "v2" / "table.csv", "paid", hidden=[3])
    made = extract_network(fitted.network, "lime", table=fitted.table)
    score = compare_on_table({"network": fitted.network, "rules": made.rules}, fitted.table)[
        "rules"
    ]
    assert score.measurement.held_out == made.measurement.held_out
    assert score.measurement.uniform == made.measurement.uniform
    assert made.measurement.held_out.states == fitted.table.held_out.sum()
    assert not (made.measurement.visited.states or score.measurement.visited.states)
    with pytest.raises(InputError, match="Leave out env"):
        extract_network(fitted.network, table=fitted.table, env="CartPole-v1")


def test_an_environment_measures_as_extraction_does():
    network = surface.pole_balancer()
    made = extract_network(
        network, "c5", env="CartPole-v1", samples=400, low=[-4, None, None, None]
    )
    assert made.rules.inputs.low[0] == -4 and -1 < made.rules.inputs.low[2] < 0
    played = compare_in_env({"network": network, "rules": made.rules}, "CartPole-v1", 20)["rules"]
    assert played.measurement.visited == made.measurement.visited
    assert played.fidelity == made.measurement.uniform.fidelity


def test_a_property_goes_to_its_own_behaviour_or_to_all(paddock):
    anywhere = Property(name="any", when="centre_distance > 100", never="north")
    driving = Property(name="own", when="target_distance > 9", never="north", behaviour="drive")
    pairs = pair_properties(paddock.models("small/network"), [anywhere, driving])
    assert [(name, x.name) for name, _, x in pairs] == [
        ("collect", "any"), ("drive", "any"), ("drive", "own"),
    ]  # fmt: skip
    assert pairs[0][1].tuned and pairs[2][1] is paddock.drive
    with pytest.raises(InputError, match="no property is for collect"):
        pair_properties(paddock.collect, [driving], "collect")


@pytest.mark.parametrize("name", ["paddock", "open"])
@pytest.mark.parametrize(
    "method",
    [
        "significance",
        "lime",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("min-links", "slime", "anchor")),
    ],
)
def test_a_list_beats_the_commonest_move_by_15_points(name, method, tmp_path):
    run, gains = load_run(name).copy(tmp_path / "run"), []
    seeds = episode_seeds(7, WATCHED_EPISODES)
    visited = Reference.watched(run.network_controller, run.scenario, seeds, 7).visited
    for behaviour, found in extract_run(run, method)[method].items():
        network = run.networks[behaviour]
        uniform = network.inputs.sample(20_000, np.random.default_rng(7))
        commonest = np.bincount(network.predict(uniform)).argmax()
        for states in (uniform, visited[behaviour].states):
            moves = network.predict(states)
            gains.append(
                np.mean(found.rules.predict(states) == moves) - np.mean(moves == commonest)
            )
    assert (np.reshape(gains, (2, 2)).mean(axis=0) > 0.15).all()


@pytest.mark.filterwarnings("ignore::extraction.errors.UnhelpfulListWarning")
def test_the_papers_selection_learns_from_uniform_states_alone(tmp_path):
    run = load_run("open").copy(tmp_path / "run")
    stored = extract_run(run, "lime", samples=300, selection="paper")["lime"]["drive"].rules
    assert list(stored) == list(extract(run.drive, "lime", samples=300, selection="paper"))


@pytest.mark.slow
def test_a_pool_gives_the_same_rules_warnings_and_refusals(paddock, tmp_path):
    def outcome(name, pool):
        run, methods = paddock.copy(tmp_path / name), ["cnet", "ecdt", "c5"]
        given = {"overwrite": True, "pool": pool}
        with pytest.raises(BudgetError):
            extract_run(run, "c5", samples=2_000, max_rules=3, **given)
        with pytest.warns(UserWarning) as caught:
            extract_run(run, "c5", samples=2, rule_set=True, **given)
        assert list(extract_run(run, methods, samples=2_000, **given)) == methods
        stored = [(run.path / "drive" / f"{x}.json").read_bytes() for x in methods]
        return stored, [(x.category, str(x.message)) for x in caught]

    with process_pool(1) as pool:
        assert outcome("shared", pool) == (alone := outcome("alone", None))
        pool.submit(os._exit, 1)
        assert outcome("after a death", pool) == alone
