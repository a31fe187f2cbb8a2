import numpy as np
import pytest

from extraction import InputError, Inputs, Layer, Network, extract, hidden_rules, load_rules
from extraction.models.network import apply_layers
from tests.references.regions import random_network


@pytest.mark.parametrize("rule_set", [False, True])
@pytest.mark.parametrize(("shape", "activation"), [("4-5-5-4", "relu"), ("3-6-3", "tanh")])
def test_the_stored_hidden_rules_decide_as_their_cnet(tmp_path, shape, activation, rule_set):
    network = random_network(shape, 4, activation)
    extract(network, "cnet", samples=400, rule_set=rule_set).save(tmp_path / "cnet.json")
    hidden = hidden_rules(rules := load_rules(tmp_path / "cnet.json"))
    states = network.inputs.sample(5_000, np.random.default_rng(1))
    values = apply_layers(network.hidden, states)
    np.testing.assert_array_equal(hidden.predict(values), rules.predict(states))
    assert not hidden.inputs.outside(values).any()
    assert len(hidden) == rules.origin["hidden_rules"] > 2
    assert hidden.kind == ("list" if rule_set else "tree")


@pytest.mark.parametrize("rule_set", [False, True])
def test_a_constant_policy_has_one_hidden_rule(rule_set):
    layers = [Layer([[0, 0]], [0], "relu"), Layer([[1], [1]], [0, 2])]
    rules = extract(Network(layers, Inputs([0, 0], [1, 1])), "cnet", samples=50, rule_set=rule_set)
    assert str(hidden_rules(rules)).endswith("action 1") and len(hidden_rules(rules)) == 1


def test_rules_without_them_are_refused():
    network = random_network("4-5-5-4", 4)
    with pytest.raises(InputError, match="Only cnet"):
        hidden_rules(extract(network))
    rules = extract(network, "cnet", samples=100)
    stored = rules.origin.pop("hidden_layer")
    with pytest.raises(InputError, match=r"stored without.*--method cnet --force"):
        hidden_rules(rules)
    for damaged in (None, stored | {"children": [[0, 0]]}, stored | {"units": [9]}):
        rules.origin["hidden_layer"] = damaged
        with pytest.raises(InputError, match="damaged"):
            hidden_rules(rules)
