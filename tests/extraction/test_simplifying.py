import numpy as np
import pytest

from extraction import InputError, Inputs, extract, load_network, load_rules, simplification
from extraction.proofs import Effort, certify_equivalent
from extraction.simplification import simplify
from tests.references.small_lists import MIXED, even_network, every_state, random_list, written


def assert_same_decisions(a, b):
    states = a.inputs.sample(20_000, np.random.default_rng(0))
    np.testing.assert_array_equal(a.predict(states), b.predict(states))


@pytest.mark.parametrize(
    ("shape", "kind"), [("3-6-5-3", "list"), ("7-4-3-2", "list"), ("3-12-12-3", "tree")]
)
def test_exact_rules_become_fewer_and_shorter(shape, kind, monkeypatch, tmp_path):
    if kind == "tree":
        monkeypatch.setattr(simplification, "_MOST_LISTED", 0)
    network = even_network(shape, 1)
    rules = extract(network)
    simple = simplify(rules)
    assert simple.kind == kind and len(simple) < 0.7 * len(rules)
    assert simple.conditions_per_rule < rules.conditions_per_rule
    simple.save(tmp_path / "simple.json")
    assert_same_decisions(load_rules(tmp_path / "simple.json"), network)
    assert certify_equivalent(simple, network).holds and simple.origin["simplified_from"] == len(
        rules
    )


@pytest.mark.parametrize("method", ["c5", "cnet"])
def test_approximate_rules_keep_their_own_decisions(method):
    rules = extract(even_network("2-6-5-3", 1), method, samples=600)
    simple = simplify(rules)
    assert len(simple) < len(rules)
    assert_same_decisions(simple, rules)


def test_the_largest_of_some_scores_stays_one_rule_for_each():
    rules = extract(even_network("4-6", 0))
    simple = simplify(rules)
    assert len(simple) == len(rules) > 3 and simple.conditions_per_rule < rules.conditions_per_rule
    assert_same_decisions(simple, rules)


def test_lists_keep_every_decision_on_ties_and_categories():
    rng, (states, _), saved = np.random.default_rng(0), every_state(), 0
    for _ in range(8):
        rules = random_list(rng, 7)
        simple = simplify(rules)
        np.testing.assert_array_equal(simple.predict(states), rules.predict(states))
        assert len(simple) <= len(rules)
        saved += len(rules) - len(simple)
    assert saved > 15


def test_a_network_with_categories_is_simplified():
    network = even_network("8-5-3", 2, inputs=MIXED)
    rules = extract(network)
    simple = simplify(rules)
    assert len(simple) < len(rules)
    assert_same_decisions(simple, network)


def test_needless_rules_and_conditions_go_and_the_least_stays():
    inputs = Inputs([0, 0], [4, 4], ["x", "y"])
    rules = written(inputs, ("x > 1 and x > 2 and y <= 3", 1), ("x > 2 and y > 3", 1), ("x > 3", 2))
    simple = simplify(rules)
    assert [len(rule.conditions) for rule in simple] == [1, 0]
    assert simplify(simple) is simple
    assert len(simplify(written(inputs, ("x > 1", 0)))) == 1


def test_without_a_certificate_the_rules_come_back_unchanged():
    rules = extract(even_network("3-6-5-3", 1))
    with pytest.warns(UserWarning, match="not simplified"):
        assert simplify(rules, effort=Effort(cells=5)) is rules
    with pytest.raises(InputError, match="takes Rules"):
        simplify(even_network("2-2", 0))


def test_reference_networks_reach_their_sizes(reference_networks):
    small = simplify(extract(load_network(reference_networks / "bench/4-5-5-4.npz")))
    assert small.conditions_per_rule <= 5
    rules = extract(load_network(reference_networks / "real/dqn_MountainCar-v0.zip"))
    assert len(simplify(rules)) <= len(rules) / 3
