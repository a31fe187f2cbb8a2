"""Significance, min-links and ensembles, against the paper's example and plain loops."""

import itertools

import numpy as np
import pytest

from extraction import (
    Decision,
    Ensemble,
    InputError,
    Inputs,
    Layer,
    LocalExplainer,
    Network,
    explain,
    extract,
    fidelity,
    input_significance,
    load_network,
)
from extraction.local.significance import linked, significant
from tests.references.models import balanced, mixed_inputs


def buy_stock():
    """The worked example of Anbananthen and others (2012)."""
    weights = [
        [1.0354, 3.4246, -4.5933],
        [-0.0975, -0.7046, -0.1997],
        [4.5009, 0.4394, -2.1320],
        [0.4157, 2.0849, -0.2304],
    ]
    layers = [
        Layer(np.transpose(weights), [-2.2747, -3.1910, -4.9482], "sigmoid"),
        Layer([[-0.6768, 5.9628, 5.6798]], [-2.4733]),
    ]
    return Network(layers, Inputs([-1] * 4, [1] * 4), decision=Decision("threshold"))


def test_the_papers_worked_example():
    network, state = buy_stock(), [-1, -1, -1, -1]
    shares = input_significance(network, state)
    np.testing.assert_allclose(shares, [0.6418, 0.0279, 0.2979, 0.0323], atol=1e-4)
    explanation = LocalExplainer(network, "significance", threshold=0.1).explain(state)
    assert (explanation.action, explanation.chosen) == (1, (0, 2))


def values_by_layer(network, state):
    return list(itertools.accumulate(network.hidden, lambda x, layer: layer(x), initial=state))


def shares_by_paths(network, state):
    values, shares = values_by_layer(network, state), np.zeros(len(state))
    for path in itertools.product(*(range(len(each)) for each in values)):
        share, units = 1.0, [*path, network.predict(state)]
        for layer, value, source, unit in zip(
            network.layers, values, units, units[1:], strict=False
        ):
            links = abs(layer.weights[unit] * value)
            share *= links[source] / links.sum() if links.any() else 0
        shares[path[0]] += share
    return shares / shares.sum()


def reached_by_recursion(network, state):
    values, outputs = values_by_layer(network, state), network.outputs(state)

    def walk(depth, weights, bias):
        links = weights * values[depth]
        side = 1 if links.sum() + bias > 0 else -1
        ranked = sorted(np.flatnonzero(links), key=lambda i: -side * links[i])
        sizes = (n for n in range(2, len(ranked)) if side * (links[ranked[:n]].sum() + bias) > 0)
        kept = ranked[: next(sizes, len(ranked))]
        if depth == 0:
            return set(kept)
        below = network.layers[depth - 1]
        return set().union(*(walk(depth - 1, below.weights[i], below.bias[i]) for i in kept))

    (second, first), last = np.argsort(outputs)[-2:], network.layers[-1]
    lead = last.weights[first] - last.weights[second], last.bias[first] - last.bias[second]
    return walk(len(values) - 1, *lead)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
@pytest.mark.parametrize("shape", ["6-4-3", "5-4-4-3-3"])
def test_any_depth_and_activation_equal_plain_loops(shape, activation):
    network = balanced(shape, 3, activation)
    states = network.inputs.sample(12, np.random.default_rng(0))
    for state, shares, used in zip(
        states, input_significance(network, states), linked(network, states), strict=True
    ):
        if shares.any():
            np.testing.assert_allclose(shares, shares_by_paths(network, state), atol=1e-12)
        assert set(np.flatnonzero(used)) == reached_by_recursion(network, state)


def test_dead_units_and_an_all_zero_input_give_no_nan():
    layers = [
        Layer([[1, 2], [0, 0], [1, 1]], [1, 1, -9], "relu"),
        Layer([[1, 1, 1], [0] * 3], [0, 0]),
    ]
    network = Network(layers, Inputs([-1, -1], [1, 1]))
    with np.errstate(all="raise"):
        shares = input_significance(network, [[0, 0], [0.5, 0.5]])
        assert not linked(network, np.zeros((1, 2))).any()
    np.testing.assert_allclose(shares, [[0, 0], [1 / 3, 2 / 3]])
    assert "nan" not in str(explain(network, [0, 0]))


def test_significance_does_not_depend_on_the_inputs_units():
    network, scale, shift = balanced("3-4-2", 0), np.array([1e-6, 1, 1e6]), np.array([5, -40, 1e7])
    first, last = network.layers
    weights = first.weights / scale
    moved = Network(
        [Layer(weights, first.bias - weights @ shift, "relu"), last],
        Inputs(shift - scale, shift + scale),
    )
    states = network.inputs.sample(20, np.random.default_rng(0))
    np.testing.assert_allclose(
        input_significance(moved, states * scale + shift),
        input_significance(network, states),
        atol=1e-6,
    )


@pytest.fixture(scope="module")
def ensemble():
    return Ensemble([balanced("4-3-2", seed, "sigmoid") for seed in range(5)])


def test_an_ensemble_votes_on_the_decision_and_on_input_usage(ensemble):
    states = ensemble.inputs.sample(40, np.random.default_rng(0))
    for state, used in zip(states, significant(ensemble, states, 0.2), strict=True):
        votes = [member.predict(state) for member in ensemble.members]
        assert ensemble.predict(state) == (sum(votes) >= 3)
        agreeing = [x for x in ensemble.members if x.predict(state) == ensemble.predict(state)]
        ballots = sum(input_significance(member, state) > 0.2 for member in agreeing)
        assert used.tolist() == (2 * ballots > len(agreeing)).tolist()


def test_an_ensemble_is_saved_relabelled_and_refused_by_exact_methods(ensemble, tmp_path):
    ensemble.save(tmp_path / "vote.npz")
    loaded = load_network(tmp_path / "vote.npz", names=list("abcd"), high=[2] * 4)
    states = loaded.inputs.sample(200, np.random.default_rng(0))
    np.testing.assert_array_equal(loaded.outputs(states), ensemble.outputs(states))
    assert loaded.members[4].inputs.names == tuple("abcd") and loaded.shape == "5 × 4-3-2"
    for method in ("ecdt", "cnet"):
        with pytest.raises(InputError, match="vote"):
            extract(ensemble, method)
    assert fidelity(extract(ensemble, "c5", samples=2_000), ensemble) > 0.8


@pytest.mark.parametrize("method", ["significance", "min-links"])
def test_the_paper_covers_every_positive_case_and_no_rule_contains_another(method):
    network = balanced("7-5-2", 1, "sigmoid", mixed_inputs())
    data = network.inputs.sample(300, np.random.default_rng(0))
    rules, actions = extract(network, method, data=data, selection="paper"), network.predict(data)
    *listed, default = rules
    positive = actions != default.action
    assert 0 < positive.mean() <= 0.5 and (rules.predict(data)[positive] != default.action).all()
    conditions = [set(rule.conditions) for rule in listed]
    assert not any(a <= b for a, b in itertools.permutations(conditions, 2))
    used = [
        {network.inputs.attribute_of(int(np.argmax(c.weights))) for c in each}
        for each in conditions
    ]
    assert rules.origin["antecedents"] == sum(map(len, used))
    assert rules.origin["comprehensibility"] == sum(map(len, used)) / (positive.sum() * 4)


def test_min_fidelity_takes_the_simplest_threshold_that_keeps_it(ensemble):
    data = ensemble.inputs.sample(200, np.random.default_rng(1))
    chosen = extract(ensemble, "significance", data=data, min_fidelity=0.85)
    assert fidelity(chosen, ensemble, data) >= 0.85 and chosen.origin["threshold"] > 0
    for threshold in (0, 0.05, 0.1, 0.2, 0.3, 0.5):
        other = extract(ensemble, "significance", data=data, threshold=threshold)
        simpler = other.origin["antecedents"] < chosen.origin["antecedents"]
        assert not (simpler and fidelity(other, ensemble, data) >= 0.85)
    with pytest.raises(InputError, match="the best is"):
        extract(ensemble, "significance", samples=50, min_fidelity=1)


def test_a_one_hot_group_is_one_link_whatever_its_weights_share():
    network = balanced("7-4-2", 0, "tanh", mixed_inputs())
    first, last = network.layers
    shift = np.array([0, 5, 5, 5, 0, 0, 0])  # the same network: the group's inputs sum to 1
    same = Network([Layer(first.weights + shift, first.bias - 5, "tanh"), last], network.inputs)
    states = network.inputs.sample(30, np.random.default_rng(0))
    shares = input_significance(network, states)
    assert shares.shape == (30, 4)
    np.testing.assert_allclose(input_significance(same, states), shares, atol=1e-12)
    np.testing.assert_array_equal(linked(same, states), linked(network, states))


def test_values_count_from_the_centre_that_a_network_remembers(tmp_path):
    layers = [Layer([[1, 1], [0, 0]], [9, 0])]
    Network(layers, Inputs([0, 0], [2, 200]), centre=[1, 7]).save(tmp_path / "network.npz")
    shares = input_significance(load_network(tmp_path / "network.npz"), [2, 10])
    np.testing.assert_allclose(shares, [0.25, 0.75])
