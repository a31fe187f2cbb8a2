import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction import (
    Budget,
    BudgetError,
    Decision,
    InputError,
    Inputs,
    Layer,
    Network,
    extract,
    load_network,
)
from extraction.geometry import builder, cutting
from tests.references import regions
from tests.references.regions import random_network

LEAKY = {"breakpoints": [0], "slopes": [0.1, 1]}
CLIPPED = {"breakpoints": [-0.5, 1], "slopes": [0, 1, 0], "offset": -0.5}


def both_kinds(network):
    """The exact rules from cells of vertices, and from linear programs."""
    for most in (99, -1):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cutting, "MOST_VERTEX_INPUTS", most)
            yield extract(network)


def assert_exact(rules, network, count=2_000):
    states = network.inputs.sample(count, np.random.default_rng(0))
    np.testing.assert_array_equal(rules.predict(states), network.predict(states))
    expected = network.outputs(states)
    np.testing.assert_allclose(rules.outputs(states), expected, atol=1e-9 * np.abs(expected).max())
    assert rules.fired(states).min() > 0


def test_the_papers_xor_gets_every_corner():
    layers = [Layer([[1, -1], [-1, 1]], [0, 0], "relu"), Layer([[1, 1]], [0])]
    network = Network(layers, Inputs([0, 0], [1, 1]), decision=Decision("threshold", 0.5))
    for rules in both_kinds(network):
        assert rules.predict([(0, 0), (0, 1), (1, 0), (1, 1)]).tolist() == [0, 1, 1, 0]
        assert rules.predict([(0.75, 0.25), (0.25, 0.75), (0.76, 0.25)]).tolist() == [0, 0, 1]
        assert (rules.n_regions, len(rules)) == (2, 4)


def spoil(network, flaws):
    (w0, b0), (w1, b1), (w2, b2) = ((x.weights.copy(), x.bias.copy()) for x in network.layers)
    low, high = network.inputs.low.copy(), network.inputs.high.copy()
    if "zero biases" in flaws:
        b0[:], b1[:], b2[:] = 0, 0, 0
    if "dead" in flaws:
        w0[2], b0[2] = 0, 0
    if "duplicate" in flaws:
        w0[1], b0[1], w1[1], b1[1] = w0[0], b0[0], -2 * w1[0], -2 * b1[0]
    if "parallel" in flaws:
        w0[1] = -w0[0]
    if "tied" in flaws:
        w2[2], b2[2] = w2[0], b2[0]
    if "scaled" in flaws:
        scales = np.array([2.0**-20, 2.0**20, 1])
        w0, b0, w1 = w0 * scales[:, None], b0 * scales, w1 / scales
        w0[:, 0], low[0], high[0] = w0[:, 0] * 1e6, -1e-6, 1e-6
    if "held" in flaws:
        low[-1] = high[-1] = 0.25 * high[-1]
    activation = network.hidden[0].activation
    layers = [Layer(w0, b0, activation), Layer(w1, b1, activation), Layer(w2, b2)]
    return Network(layers, Inputs(low, high))


@settings(max_examples=50)
@given(
    inputs=st.integers(1, 5),
    activation=st.sampled_from(["relu", "relu", LEAKY, CLIPPED]),
    flaws=st.sets(
        st.sampled_from(["zero biases", "dead", "duplicate", "parallel", "tied", "scaled", "held"])
    ),
    seed=st.integers(0, 10_000),
)
def test_both_kinds_of_cell_equal_brute_force(inputs, activation, flaws, seed):
    network = spoil(random_network(f"{inputs}-3-2-3", seed, activation), flaws)
    expected = regions.count(network)
    for rules in both_kinds(network):
        assert (rules.n_regions, len(rules)) == expected
        assert_exact(rules, network)


def test_planes_in_general_position_make_zaslavskys_count():
    layers = random_network("3-12-2", 0).layers
    for rules in both_kinds(Network(layers, Inputs([-1e4] * 3, [1e4] * 3))):
        assert rules.n_regions == 1 + 12 + 66 + 220


def test_a_cell_with_hundreds_of_sides():
    angles = np.arange(301) * 2 * np.pi / 301
    ring = Layer(np.column_stack([np.cos(angles), np.sin(angles)]), np.full(301, -0.9), "relu")
    layers = [ring, Layer(np.ones((1, 301)), [-0.5])]
    network = Network(layers, Inputs([-0.7, -0.7], [0.7, 0.7]), decision=Decision("threshold"))
    by_vertices, by_programs = both_kinds(network)
    assert len(by_vertices) == len(by_programs) > 1_000
    assert_exact(by_vertices, network)


def test_the_lowest_output_can_win():
    base = random_network("3-6-4", 1)
    network = Network(base.layers, base.inputs, decision=Decision("lowest"))
    states = base.inputs.sample(500, np.random.default_rng(0))
    np.testing.assert_array_equal(network.predict(states), base.outputs(states).argmin(axis=1))
    assert_exact(extract(network), network)


@pytest.mark.parametrize("shape", ["3-4", "4-5-5-4", "9-6-6-3", "2-8-8-8-8-2"])
def test_a_million_states_agree(shape):
    network = random_network(shape, 2)
    assert_exact(extract(network), network, 1_000_000)


@pytest.mark.parametrize("shape", ["4-24-24-3", "8-8-8-3"])
def test_the_tree_is_the_same_on_any_number_of_threads(shape, monkeypatch):
    monkeypatch.setattr(builder, "_SECONDS_BEFORE_ESTIMATE", 0)
    network, trees, reports = random_network(shape, 0), [], []
    for threads in (1, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        trees.append(extract(network, progress=lambda *report: reports.append(report)))
    assert trees[0].same_as(trees[1])
    assert reports[-1][0] == trees[1].n_regions
    assert 0.5 < reports[0][1] / trees[1].n_regions < 2
    assert_exact(trees[1], network)


@pytest.mark.parametrize("budget", [Budget(rules=1_000), Budget(megabytes=1)])
def test_a_budget_is_kept(budget):
    with pytest.raises(BudgetError, match=r"over the budget.*--low.*compact"):
        extract(random_network("4-24-24-3", 0), budget=budget)


def test_a_hopeless_tree_is_refused_from_its_estimate():
    reports = []
    with pytest.raises(BudgetError, match="estimated"):
        extract(random_network("20-40-40-2", 0), progress=lambda *report: reports.append(report))
    assert not reports


def test_smooth_networks_are_refused_with_a_method_that_works():
    with pytest.raises(InputError, match=r"tanh.*c5"):
        extract(random_network("2-3-2", 0, "tanh"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bench/4-5-5-4", (53, 103)),
        ("bench/4-10-10-4", (737, 1_140)),
        ("bench/4-16-16-4", (2_160, 3_326)),
        ("bench/4-32-32-4", (53_436, 65_118)),
        ("bench/2-32-32-32-3", (1_361, 1_525)),
        ("bench/8-16-16-4", (61_056, 103_976)),
        ("bench/12-8-8-3", (4_282,)),
        ("bench/28-5-5-2", (268, 383)),
        ("bench/28-10-10-2", (53_277, 79_385)),
        ("degenerate/zerobias", (2_090,)),
        ("degenerate/duplicate", (627,)),
        ("degenerate/rescaled", (737,)),
    ],
)
def test_known_counts(reference_networks, name, expected):
    network = load_network(reference_networks / f"{name}.npz")
    trees = both_kinds(network) if len(network.inputs) <= 4 else [extract(network)]
    for rules in trees:
        assert (rules.n_regions, len(rules))[: len(expected)] == expected
        assert_exact(rules, network, 20_000)
