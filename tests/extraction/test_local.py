"""LIME, s-LIME and Anchor as explanations of one state."""

import collections

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from extraction import InputError, Inputs, Layer, LocalExplainer, Network, extract
from extraction.local.anchor import kl_bounds
from extraction.local.lime import Lime, StableLime
from extraction.local.sampler import Sampler
from extraction.methods import LOCAL_METHODS
from tests.references.models import balanced, has_real_categories, mixed_inputs


def lime_fits(kind, network, data, state, seeds, **options):
    sampler = Sampler(network.inputs, data, 4)
    codes, action = sampler.bins.codes(state[None])[0], network.predict(state)
    explainers = (kind(network, sampler, np.random.default_rng(s), **options) for s in seeds)
    return [explainer.fit(codes, action) for explainer in explainers]


@pytest.mark.parametrize("inputs", [None, mixed_inputs()], ids=["numbers", "categories"])
def test_lime_agrees_with_the_lime_package_within_sampling_error(inputs):
    package = pytest.importorskip("lime.lime_tabular")
    network, runs = balanced("7-6-3", 2, "tanh", inputs), 12
    data = network.inputs.sample(600, np.random.default_rng(0)) ** 3  # skewed
    bins, action = Sampler(network.inputs, data, 4).bins, int(network.predict(data[0]))
    values, categorical = bins.values(data), np.flatnonzero(bins.categorical).tolist()
    peer = package.LimeTabularExplainer(values, categorical_features=categorical, random_state=0)

    def their_weights():
        explanation = peer.explain_instance(
            values[0], lambda x: softmax(network.outputs(bins.states(x)), axis=1), [action]
        )
        return [weight for _, weight in sorted(explanation.as_map()[action])]

    theirs = np.array([their_weights() for _ in range(runs)])
    ours = np.array([x.weights for x in lime_fits(Lime, network, data, data[0], range(runs))])
    error = np.sqrt((theirs.var(axis=0, ddof=1) + ours.var(axis=0, ddof=1)) / runs)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()
    assert abs(theirs.mean(axis=0)).max() > 30 * error.max()  # so a wrong weight would show


def test_slime_repeats_its_choice_where_lime_wavers():
    weights = [[2, 1.0, 0.9, 0.8, 0.3, 0.2], [0] * 6]
    network, state = Network([Layer(weights, [0, 0])], Inputs([-1] * 6, [1] * 6)), np.full(6, 0.9)

    def repeats(kind):
        fits = lime_fits(kind, network, None, state, range(20), samples=500, features=2)
        return collections.Counter(frozenset(x.chosen) for x in fits).most_common(1)[0], fits

    ((_, lime_count), _), ((choice, slime_count), fits) = repeats(Lime), repeats(StableLime)
    assert lime_count <= 16 and slime_count >= 19 and choice == {0, 1}
    assert max(fit.samples for fit in fits) > 5_000


def test_slime_stops_at_once_on_a_clear_case_and_owns_up_to_a_tie():
    def fit(weights):
        network = Network([Layer([weights, [0] * 3], [0, 0])], Inputs([-1] * 3, [1] * 3))
        return lime_fits(StableLime, network, None, np.full(3, 0.9), [0], features=1)[0]

    clear, tied = fit([3, 1, 0]), fit([1, 1, 0])
    assert (clear.stable, clear.samples, clear.chosen) == (True, 5_000, [0])
    assert (tied.stable, tied.samples) == (False, 100_000)


def inside(conditions, states):
    return states[np.all([c.holds(states) for c in conditions] or [[True] * len(states)], axis=0)]


@pytest.mark.parametrize("inputs", [None, mixed_inputs()], ids=["numbers", "categories"])
def test_anchors_keep_their_stated_precision_on_fresh_states(inputs):
    network = balanced("7-5-3" if inputs else "3-5-3", 1, "relu", inputs)
    fresh = network.inputs.sample(300_000, np.random.default_rng(99))
    explainer, anchored = LocalExplainer(network, "anchor", precision=0.9), 0
    for state in fresh[:10]:
        found = explainer.explain(state)
        covered = inside(found.conditions, fresh)
        hits = int((network.predict(covered) == found.action).sum())
        assert len(inside(found.conditions, state[None])) == 1
        test = binomtest(hits, len(covered), found.precision_at_least, alternative="less")
        assert test.pvalue > 0.01
        assert found.coverage == pytest.approx(len(covered) / len(fresh), abs=0.03)
        assert found.anchored == (found.precision_at_least >= 0.9)
        anchored += found.anchored
    assert anchored >= 7


def test_the_anchor_is_the_widest_rule_where_that_is_known():
    """Action 1 where x0 > 0.25 and x2 > -0.5, which are edges of bins."""
    layers = [
        Layer([[-1, 0, 0], [0, 0, -1]], [0.25, -0.5], "relu"),
        Layer([[1, 1], [0, 0]], [0, 1e-9]),
    ]
    network = Network(layers, Inputs([-1] * 3, [1] * 3))
    found = LocalExplainer(network, "anchor").explain([0.9, 0, 0.9])
    stated = [(c.weights.index(1), c.op, c.bound) for c in found.conditions]
    assert stated == [(0, ">", 0.25), (2, ">", -0.5)] and found.precision == 1


def test_kl_bounds_cover_the_truth_as_often_as_they_claim():
    means = np.random.default_rng(0).binomial(50, 0.9, 4_000) / 50
    lower, upper = kl_bounds(means, np.full(4_000, np.log(20) / 50))
    assert 0 < np.mean(lower > 0.9) + np.mean(upper < 0.9) < 0.05 and (upper - lower).max() < 0.4


@pytest.mark.parametrize("method", LOCAL_METHODS)
def test_the_same_state_gets_the_same_explanation_and_a_real_counterfactual(method):
    network = balanced("7-5-3", 1, "tanh", mixed_inputs())
    first, *others = data = network.inputs.sample(200, np.random.default_rng(0))
    explainer, again = (LocalExplainer(network, method, data=data) for _ in range(2))
    list(map(again.explain, others[:2]))
    found = explainer.explain(first)
    assert found == again.explain(first) and all(c.holds(first) for c in found.conditions)
    other = found.counterfactual
    assert found.action != other.action == network.predict(other.at)
    assert has_real_categories(network.inputs, other.at)
    assert found.attributes == ("size", "colour", "age", "shape") and "colour" in str(found)


@pytest.mark.parametrize("method", LOCAL_METHODS)
def test_awkward_columns_and_a_state_outside_the_data(method):
    network, rng = balanced("4-5-2", 0), np.random.default_rng(0)
    data = rng.uniform(-0.5, 0.5, (400, 4))
    data[:, 1], data[:, 2], data[:, 3] = 0.3, 0, -0.4
    data[:4, 2], data[4:, 3] = rng.random(4), 0.4  # 99% zeros, and 99% at the top
    with np.errstate(invalid="raise", divide="raise"):
        for state in (data[0], [1, -1, -1, 1]):
            found = LocalExplainer(network, method, data=data).explain(state)
            assert all(c.holds(state) and not c.weights[1] for c in found.conditions)
            assert "nan" not in str(found) and np.isfinite(found.weights or 0).all()


@pytest.mark.parametrize("method", ["lime", "slime", "anchor"])
def test_a_constant_policy_and_rules_as_the_model(method):
    constant = Network([Layer([[0, 0], [0, 0]], [0, 1])], Inputs([0, 0], [1, 1]))
    for model in (constant, extract(constant, "c5", samples=20)):
        found = LocalExplainer(model, method).explain([0.5, 0.5])
        assert (found.conditions, found.precision, found.counterfactual) == ((), 1, None)


def test_the_blind_counterfactual_is_near_the_true_one():
    weights, bias = np.array([1.0, -2, 0.5, 0, 1]), 0.8
    layers = [Layer([weights], [bias], "tanh"), Layer([[1], [-1]], [0, 0])]
    network = Network(layers, Inputs([-1] * 5, [1] * 5))
    found = LocalExplainer(network, "significance").explain([0] * 5).counterfactual
    assert not found.nearest
    assert found.distance == pytest.approx(bias / np.linalg.norm(weights) / 2, rel=0.01)


def test_settings_that_make_no_sense():
    network = balanced("2-3-2", 0)
    for method, options, words in [
        ("shap", {}, "Choose from lime"),
        ("lime", {"threshold": 0.1}, "only to significance"),
        ("anchor", {"precision": 1}, "0.995"),
        ("anchor", {"samples": 100}, "only to lime"),
        ("lime", {"bins": 1}, "2 to 100"),
        ("significance", {"threshold": float("nan")}, "0 to 1"),
    ]:
        with pytest.raises(InputError, match=words):
            LocalExplainer(network, method, **options)
    with pytest.raises(InputError, match="rules have none"):
        LocalExplainer(extract(network), "significance")
