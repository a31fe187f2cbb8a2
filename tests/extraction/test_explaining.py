import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from extraction import (
    Decision,
    Explainer,
    InputError,
    Inputs,
    Layer,
    Network,
    explain,
    extract,
    load_network,
)
from extraction.explanations import regions
from extraction.explanations.explanation import Wording
from tests.references.models import random_list
from tests.references.regions import has_volume, random_network
from tests.references.small_lists import written

CLIPPED = {"breakpoints": [-0.5, 1], "slopes": [0, 1, 0], "offset": -0.5}


def model_of(kind, inputs, seed, activation="relu"):
    """Its inputs are on very different scales."""
    base, scales = (
        random_network(f"{inputs}-5-4-3", seed, activation),
        np.geomspace(1e-3, 1e3, inputs),
    )
    first, *rest = base.layers
    network = Network(
        [Layer(first.weights / scales, first.bias, activation), *rest],
        Inputs(-2 * scales, 3 * scales),
    )
    return network if kind == "network" else extract(network, kind, samples=600)


def assert_sound(model, state, explanation, rng):
    inputs, action = model.inputs, explanation.action
    widths = inputs.high - inputs.low
    assert action == model.predict(state) and all(c.holds(state) for c in explanation.conditions)

    reach = np.geomspace(1e-4, 1, 3_000)[:, None] * widths
    near = np.clip(state + reach * rng.normal(size=reach.shape), inputs.low, inputs.high)
    meeting = near[
        np.all([c.holds(near) for c in explanation.conditions] or [[True] * 3_000], axis=0)
    ]
    assert len(meeting) and (model.predict(meeting) == action).all()

    assert len(explanation.ranges) == len(inputs)
    for each in explanation.ranges:
        line, nudge = np.tile(state, (202, 1)), 1e-8 * widths[each.input]
        inside = np.linspace(each.low + nudge, each.high - nudge, 200)
        line[:, each.input] = [*inside, each.low - nudge, each.high + nudge]
        assert (model.predict(line[:200]) == action).all()
        ends = [(each.below, each.low, inputs.low), (each.above, each.high, inputs.high)]
        for (beyond, end, edges), point in zip(ends, line[200:], strict=True):
            assert (
                end == edges[each.input]
                if beyond is None
                else action != beyond == model.predict(point)
            )

    others, other = near[model.predict(near) != action], explanation.counterfactual
    if other is None:
        assert not len(others)
        return
    assert (
        action != other.action == model.predict(other.at)
        and not inputs.outside(np.array([other.at]))[0]
    )
    assert other.distance == pytest.approx(np.linalg.norm((other.at - state) / widths))
    if other.nearest and len(others):
        assert other.distance <= np.linalg.norm((others - state) / widths, axis=1).min() + 1e-8


@settings(max_examples=80)
@given(
    kind=st.sampled_from(["network", "ecdt", "cnet", "c5"]),
    inputs=st.sampled_from([1, 2, 4, 7]),
    activation=st.sampled_from(["relu", CLIPPED]),
    seed=st.integers(0, 10_000),
)
def test_every_claim_holds(kind, inputs, activation, seed):
    model, rng = model_of(kind, inputs, seed, activation), np.random.default_rng(seed)
    state = model.inputs.sample(1, rng)[0]
    explanation = explain(model, state)
    assert_sound(model, state, explanation, rng)
    rows = [
        np.append(c.weights, -c.bound) * (1 if c.op == ">" else -1) for c in explanation.conditions
    ]
    for flipped in range(len(rows)):  # none is redundant
        assert has_volume(
            [(-row if i == flipped else row, True) for i, row in enumerate(rows)], model.inputs
        )
    widths = model.inputs.high - model.inputs.low
    slacks = [(row[:-1] @ state + row[-1]) / np.linalg.norm(row[:-1] * widths) for row in rows]
    assert (np.diff(slacks) > -1e-12).all()
    if model.has_scores:
        outputs = np.sort(model.outputs(state))
        assert explanation.margin == pytest.approx(outputs[-1] - outputs[-2])
        assert model.outputs(state)[explanation.runner_up] == outputs[-2]


@pytest.mark.parametrize("kind", ["ecdt", "c5"])
def test_a_trees_counterfactual_is_the_nearest_of_all_its_rules(kind):
    rules = extract(random_network("3-4-3-3", 2), kind, samples=500)
    for state in rules.inputs.sample(4, np.random.default_rng(0)):
        explanation, distances = explain(rules, state), []
        for rule in (rule for rule in rules if rule.action != explanation.action):
            rows = np.array(
                [
                    np.append(c.weights, -c.bound) * (1 if c.op == ">" else -1)
                    for c in rule.conditions
                ]
            )
            inside = {"type": "ineq", "fun": lambda x, rows=rows: rows @ [*x, 1]}
            found = minimize(
                lambda x, at=state: ((x - at) ** 2).sum(),
                state,
                bounds=[(-1, 1)] * 3,
                constraints=inside,
                tol=1e-13,
            )
            distances.append(found.fun**0.5 / 2)
        assert explanation.counterfactual.nearest
        assert explanation.counterfactual.distance == pytest.approx(min(distances), abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_every_claim_about_a_list_holds(seed):
    rules, rng = random_list(seed, 4 + seed, 2 + seed % 3), np.random.default_rng(seed)
    for state in rules.inputs.sample(3, rng):
        explanation = explain(rules, state)
        assert_sound(rules, state, explanation, rng)
        assert explanation.rule == rules.fired([state])[0]
        assert explanation.counterfactual is None or explanation.counterfactual.nearest
        assert ("the default decides" in str(explanation)) == (explanation.rule == len(rules))


@pytest.mark.parametrize("small", [True, False])
def test_a_network_is_explained_as_its_exact_tree_is(paddock, small, monkeypatch):
    monkeypatch.setattr(regions, "_SMALL_RULES", 1_000 if small else 10)
    local, whole, ratios = Explainer(paddock.collect), Explainer(extract(paddock.collect)), []
    for state in paddock.collect.inputs.sample(40, np.random.default_rng(0)):
        mine, theirs = local.explain(state), whole.explain(state)
        assert len(mine.conditions) == len(theirs.conditions)
        assert mine.counterfactual.nearest == small
        np.testing.assert_allclose(
            *([(x.low, x.high) for x in e.ranges] for e in (mine, theirs)), atol=1e-6
        )
        ratios.append(mine.counterfactual.distance / theirs.counterfactual.distance)
    assert min(ratios) > 1 - 1e-6 and np.median(ratios) < 1.001


@pytest.mark.parametrize("inputs", [3, 8])
def test_an_explanation_does_not_depend_on_earlier_ones(inputs):
    explainer = Explainer(model_of("network", inputs, 1))
    first, *others = explainer.inputs.sample(6, np.random.default_rng(0))
    before = explainer.explain(first)
    list(map(explainer.explain, others))
    assert explainer.explain(first) == before


@pytest.mark.parametrize("shift", [0, 1e9])
def test_the_words_for_a_face_of_the_box(shift):
    inputs = Inputs([shift, 0], [shift + 10, 100], ["debts", "income"])
    rules = written(inputs, (f"debts > {shift}", 0), default=1)
    zero, owing, free = f"{shift:.2f}", *(explain(rules, [shift + x, 50]) for x in (1, 0))
    assert owing.counterfactual.at == (shift, 50) and owing.conditions == rules.rule(1).conditions
    assert f"stop while debts stays above {zero}" in str(owing) and f"go at {zero}" in str(owing)
    assert f"go while debts stays at {zero}" in str(free)
    assert "go while debts stays at or below" in str(
        explain(written(inputs, (f"debts > {shift + 3}", 0), default=1), [shift + 3, 50])
    )
    with pytest.raises(InputError, match=f"debts = {shift + 11:.0f} is outside"):
        explain(rules, [shift + 11, 50])


@pytest.mark.parametrize("small", [True, False])
def test_an_action_that_is_taken_at_one_point_is_found(small, monkeypatch):
    monkeypatch.setattr(regions, "_SMALL_UNITS", 64 * small)
    creases = Layer([[1, 0], [-1, 0], [0, 1], [0, -1]], [-0.3, 0.3, -0.7, 0.7], "relu")
    network = Network([creases, Layer([[0] * 4, [1] * 4], [0, 0])], Inputs([0, 0], [1, 1]))
    other = explain(network, [0.9, 0.1]).counterfactual
    assert (other.at, other.nearest) == ((0.3, 0.7), small)
    assert "The rule for this tie" in str(explain(extract(network), other.at))


def test_a_tie_that_no_float_is_on_is_not_denied():
    inputs = Inputs([0, 0], [1, 1], ["x", "y"])
    found = explain(written(inputs, ("49 x >= 1 and 49 x <= 1", 1)), [0.5, 0.5])
    floats = 1 / 49 + np.spacing(1 / 49) * np.arange(-3, 4)
    assert (49 * floats == 1).any() == (found.counterfactual is not None)
    assert not found.everywhere and explain(written(inputs, ("x > 1", 1)), [0, 0]).everywhere


def test_states_on_a_boundary():
    layers = [Layer([[1, -1], [-1, 1]], [0, 0], "relu"), Layer([[1, 1]], [0])]
    network = Network(layers, Inputs([0, 0], [1, 1]), decision=Decision("threshold", 0.5))
    for model in (network, extract(network)):
        for state, distance in [((0, 0), 0.5), ((0.5, 0.5), 0.125**0.5), ((0.75, 0.25), 0)]:
            explanation = explain(model, state)
            assert explanation.action == 0 and all(c.holds(state) for c in explanation.conditions)
            assert explanation.counterfactual.distance == pytest.approx(distance, abs=1e-7)


def test_the_words():
    layers = [
        Layer([[1, 0], [-1, 0]], [-71, 12], "relu"),
        Layer([[0, 0], [1, 0], [0, 1]], [0, 0, 0]),
    ]
    inputs = Inputs([-180, 0], [180, 9], ["bearing", "gap"], ["°", "m"])
    network = Network(layers, inputs, ["east", "north", "south"])
    wording, explanation = (
        Wording(network, ["the bearing", "the gap"]),
        explain(extract(network), [60, 3]),
    )
    assert wording.headline(explanation) == "east while the bearing stays between 12.0° and 71.0°"
    assert str(explanation).startswith("east while bearing stays") and "then east" in str(
        explanation
    )
    assert wording.beyond(explanation.ranges[0]) == "south below, north above"
    assert wording.limits(explanation.ranges[1]) == "at any value"
    assert (
        wording.counterfactual(explanation)
        == 'The smallest change gives "north": the bearing up by 11°.'
    )


def test_a_constant_policy_and_a_discrete_one():
    constant = extract(Network([Layer([[0], [0]], [0, 1])], Inputs([0], [1])))
    assert (explain(constant, [0.5]).conditions, explain(constant, [0.5]).counterfactual) == (
        (),
        None,
    )
    inputs = Inputs([0] * 3, [1] * 3, categories=[(0, 1, 2)])
    assert explain(
        Network([Layer([[1, 1, 0], [0, 0, 1]], [0, 0])], inputs), 0
    ).counterfactual.at == (0, 0, 1)


def test_what_cannot_be_explained():
    network = random_network("2-3-2", 0)
    for state, words in [
        ([0], "2 inputs"),
        ([0, np.nan], "NaN"),
        ([0, 7], "x1 = 7 is outside"),
        ([[0, 0]] * 2, "one state"),
    ]:
        with pytest.raises(InputError, match=words):
            explain(network, state)
    with pytest.raises(InputError, match=r"tanh.*c5"):
        explain(random_network("2-3-2", 0, "tanh"), [0, 0])
    with pytest.warns(UserWarning, match="x1 from -6 to 1"):
        explain(load_network(network, low=[None, -np.inf]), [0, -3])


@pytest.mark.parametrize(
    ("name", "box"), [("dqn_CartPole-v1.zip", 3), ("ACASXU_run2a_1_1_batch_2000.nnet", None)]
)
def test_real_networks(reference_networks, name, box):
    bounds = {"low": [None, -box] * 2, "high": [None, box] * 2} if box else {}
    network, rng = (
        load_network(reference_networks / "real" / name, **bounds),
        np.random.default_rng(0),
    )
    for state in network.inputs.sample(3, rng):
        assert_sound(network, state, explain(network, state), rng)
