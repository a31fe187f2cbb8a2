"""What the commands do, from Python, and that every result measures rules alike."""

import pytest

from agents import compare, compare_in_env, extract_network, extract_run, load_run, pair_properties
from extraction import InputError, Property, compare_on_table, fit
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
