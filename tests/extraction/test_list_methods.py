"""The methods that give ordered lists, and C5.0's rule-set mode."""

import numpy as np
import pytest
from c50py import C5RulesClassifier

from extraction import Budget, Inputs, Layer, Network, extract, fidelity, load_rules
from extraction.methods.c5 import _graft_actions, fit_c5, fit_rule_set
from extraction.models.network import apply_layers
from extraction.rules.tree import Rules
from tests.references.models import balanced, mixed_inputs

LISTS = ["lime", "slime", "anchor", "significance", "min-links"]


@pytest.mark.parametrize("method", LISTS)
def test_the_papers_list_covers_its_cases_in_order_of_precision_and_beats_the_default(
    method, tmp_path
):
    network = balanced("7-5-3", 1, "relu", mixed_inputs())
    data, fresh = network.inputs.sample(3_000, np.random.default_rng(0)).reshape(2, 1_500, -1)
    rules = extract(network, method, data=data, bins=3, selection="paper")
    actions = network.predict(data)
    *listed, default = rules
    assert default.action == np.bincount(actions).argmax() and rules.kind == "list"
    holds = np.array([np.all([c.holds(data) for c in r.conditions], axis=0) for r in listed])
    hits = (holds & (actions == np.array([[rule.action] for rule in listed]))).sum(axis=1)
    assert (np.diff((hits + 1) / (holds.sum(axis=1) + 2)) <= 0).all()
    assert (holds.any(axis=0) | (actions == default.action)).mean() >= 0.99
    assert fidelity(rules, network, fresh) > np.mean(network.predict(fresh) == default.action) + 0.1
    rules.save(tmp_path / "rules.json")
    assert load_rules(tmp_path / "rules.json").same_as(rules)
    assert " is " in str(rules) and "otherwise action" in str(rules)


@pytest.mark.parametrize("method", LISTS)
def test_a_constant_policy_is_only_a_default(method):
    network = Network([Layer([[1, 0], [0, 1]], [0, 9])], Inputs([0, 3], [1, 3]))
    rules = extract(network, method, samples=50)
    assert len(rules) == 1 and str(rules).endswith("always action 1")


@pytest.mark.parametrize("method", LISTS)
def test_tiny_and_huge_units_give_the_same_rules(method):
    network, scale = balanced("2-4-2", 0), np.array([2.0**-20, 2.0**20])
    first, last = network.layers
    scaled = Network(
        [Layer(first.weights / scale, first.bias, "relu"), last], Inputs(-scale, scale)
    )
    plain, other = (extract(x, method, samples=300, bins=4) for x in (network, scaled))
    states = network.inputs.sample(2_000, np.random.default_rng(0))
    np.testing.assert_array_equal(plain.fired(states), other.fired(states * scale))
    every_bin = str(extract(scaled, method, samples=300, bins=4, selection="paper"))
    assert len(other) > 1 and "4.768e-07" in every_bin and "524300" in every_bin


def test_the_budget_ends_a_list_and_the_seed_decides_it():
    network = balanced("4-5-3", 0)
    first, again, other = (
        extract(network, "lime", budget=Budget(9), seed=s, selection="paper") for s in (1, 1, 2)
    )
    assert 5 <= len(first) <= 9 and first.same_as(again) and list(first) != list(other)


@pytest.mark.parametrize("method", ["c5", "cnet"])
def test_rule_set_mode_takes_the_most_confident_of_c5s_rules(method):
    network = balanced("3-5-4-3", 4)
    data, fresh = network.inputs.sample(3_000, np.random.default_rng(0)).reshape(2, 1_500, -1)
    view = (lambda x: apply_layers(network.hidden, x)) if method == "cnet" else (lambda x: x)
    peer = C5RulesClassifier(infer_categorical=False).fit(view(data), network.predict(data))
    rules = extract(network, method, data=data, rule_set=True)
    expected = np.full(len(fresh), peer.default_class_)
    for rule in sorted(peer.rules_, key=lambda rule: (rule.confidence, rule.cases)):
        expected[rule.mask(view(fresh), {})] = rule.label
    np.testing.assert_array_equal(rules.predict(fresh), expected)
    assert np.mean(expected == peer.predict(view(fresh))) > 0.98  # the vote seldom differs
    assert rules.origin.get("hidden_rules", len(rules)) == len(peer.rules_) + 1


@pytest.mark.parametrize(
    ("name", "label", "drop", "leaves", "accuracy"),
    [
        ("data_banknote_authentication.txt", 4, [], 13, 0.982),
        ("wdbc.data", 1, [0], 11, 0.965),
        ("ionosphere.data", 34, [], 13, 0.914),
        ("balance-scale.data", 0, [], 34, 0.800),
        ("wine.data", 0, [], 5, 0.943),
        ("wifi_localization.txt", 7, [], 21, 0.970),
    ],
)
def test_c5_is_close_to_the_real_c5(reference_tables, name, label, drop, leaves, accuracy):
    """The figures are those of R's C50 0.2.0."""
    lines = (reference_tables / name).read_text().replace(",", " ").splitlines()
    cells = np.array([line.split() for line in lines if line.strip()])
    features = np.delete(cells, [label, *drop], axis=1).astype(float)
    names, classes = np.unique(cells[:, label], return_inverse=True)
    test = np.arange(len(cells)) % 5 == 4
    graft = fit_c5(features[~test], classes[~test])
    found = (
        (graft.actions >= 0).sum(),
        np.mean(_graft_actions(graft, features[test]) == classes[test]),
    )
    box, rule_set = (
        Inputs(features.min(0), features.max(0)),
        fit_rule_set(features[~test], classes[~test]),
    )
    listed = Rules.from_list(*rule_set, box, names.tolist(), {"method": "c5"})
    assert abs(found[0] - leaves) <= 2 and abs(found[1] - accuracy) <= 0.03
    assert len(rule_set.entries) <= found[0]
    assert abs(np.mean(listed.predict(features[test]) == classes[test]) - accuracy) <= 0.03
