import numpy as np
import pytest
from c50py import C5Classifier

from extraction import InputError, Inputs, Layer, Network, extract, fidelity
from extraction.methods.c5_learner import QuickC5
from extraction.models.network import apply_layers
from tests.references.regions import random_network

CLIPPED = {"breakpoints": [0, 1], "slopes": [0, 1, 0]}


@pytest.mark.parametrize(
    ("method", "shape", "activation"),
    [
        ("c5", "4-5-5-4", "relu"),
        ("c5", "9-5-5-3", "tanh"),
        ("cnet", "4-5-5-4", "relu"),
        ("cnet", "7-4-4-4-3", "relu"),
        ("cnet", "3-8-8-3", CLIPPED),
        ("cnet", "3-6-3", "tanh"),
        ("cnet", "3-6-3", "sigmoid"),
    ],
)
def test_rules_on_the_inputs_decide_as_the_c5_tree_that_they_came_from(method, shape, activation):
    network = random_network(shape, 4, activation)
    data, fresh = network.inputs.sample(6_000, np.random.default_rng(0)).reshape(2, 3_000, -1)
    view = (lambda x: apply_layers(network.hidden, x)) if method == "cnet" else (lambda x: x)
    tree = C5Classifier().fit(view(data), network.predict(data))
    rules = extract(network, method, data=data)
    assert len(rules) > 2
    np.testing.assert_array_equal(rules.predict(fresh), tree.predict(view(fresh)))
    assert len(list(rules.cells())) == len(rules)  # no rule is empty
    if method == "cnet":
        assert rules.origin["hidden_rules"] == len(set(tree.apply(view(data))))


@pytest.mark.parametrize(("method", "least"), [("cnet", 0.97), ("c5", 0.90)])
def test_default_fidelity_on_fresh_states(paddock, method, least):
    rules = extract(paddock.drive, method, seed=11)
    fresh = paddock.drive.inputs.sample(100_000, np.random.default_rng(12))
    assert least <= fidelity(rules, paddock.drive, fresh) < 1


def test_the_seed_decides_the_rules():
    network = random_network("3-5-5-3", 0)
    first, again, other = (extract(network, "c5", samples=500, seed=seed) for seed in (1, 1, 2))
    assert first.same_as(again) and not np.array_equal(first.tree.tests, other.tree.tests)


@pytest.mark.parametrize("method", ["ecdt", "cnet", "c5"])
def test_a_constant_policy_is_one_rule(method, tmp_path):
    layers = [Layer([[0, 0]], [0], "relu"), Layer([[1], [1], [1]], [0, 2, 2])]
    rules = extract(Network(layers, Inputs([0, 3], [1, 3])), method, samples=50)
    assert (len(rules), rules.conditions_per_rule, rules.predict([0.5, 3])) == (1, 0, 1)
    assert str(rules).endswith("always action 1")


def test_requests_that_cannot_be_met():
    with pytest.raises(InputError, match=r"tanh.*c5"):
        extract(random_network("2-3-3-2", 0, "tanh"), "cnet")
    with pytest.raises(InputError, match="Choose from ecdt"):
        extract(random_network("2-3-2", 0), "c6")
    with pytest.raises(InputError, match="5,000,000 samples"):
        extract(random_network("2-3-2", 0), "c5", samples=10**9)


def nodes_of(node):
    yield node.feature_index, node.threshold, node.branch_weights, node.class_distribution
    for child in node.children.values():
        yield from nodes_of(child)


@pytest.mark.parametrize("levels", [None, 2, 5], ids=["real", "binary", "few values"])
@pytest.mark.parametrize("pruning", [False, True])
def test_the_short_cuts_give_c50pys_own_tree(levels, pruning):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(900, 6)) if levels is None else rng.integers(levels, size=(900, 6))
    scores = (features - features.mean()) @ rng.normal(size=(6, 4)) + rng.normal(size=(900, 4))
    features = np.column_stack([features, -features[:, 0], np.ones(900)])  # a tie, and no split
    ours, theirs = (
        list(nodes_of(kind(pruning=pruning).fit(features, 2 * scores.argmax(axis=1)).tree_))
        for kind in (QuickC5, C5Classifier)
    )
    assert ours == theirs and len(ours) > 15
