import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.stats import binomtest

from extraction import Decision, InputError, Inputs, Layer, Network, Rules, extract, load_network
from extraction.geometry import cutting
from extraction.proofs import (
    Effort,
    Property,
    certify_equivalent,
    certify_property,
    equivalence,
    exact_agreement,
    sweeper,
    thresholds,
)
from extraction.rules.rule import Condition
from tests.references.small_lists import (
    MIXED,
    even_network,
    every_state,
    random_list,
    random_text,
    written,
)

SQUARE = Inputs([0, 0], [1, 1], ["x", "y"])
CLIPPED = {"breakpoints": [-0.5, 1], "slopes": [0.1, 1, 0], "offset": -0.45}


@pytest.fixture(params=["vertices", "programs"])
def either_geometry(request, monkeypatch):
    monkeypatch.setattr(equivalence, "_SAMPLES", 4_000)
    if request.param == "programs":
        monkeypatch.setattr(cutting, "MOST_VERTEX_INPUTS", -1)


def rescaled(network, scale, shift=0.0):
    """The same network, for inputs in other units."""
    first, *rest = network.layers
    weights = first.weights / scale
    layer = Layer(weights, first.bias - weights.sum(axis=1) * shift, first.activation)
    box = (end * scale + shift for end in (network.inputs.low, network.inputs.high))
    return Network([layer, *rest], Inputs(*box))


def with_spike(network, centre, width):
    """A network with one hidden layer, and a diamond around `centre` in which action 0 wins."""
    (hidden, last), count = network.layers, len(centre)
    signs, units = np.vstack([np.eye(count), -np.eye(count)]), len(hidden.bias)
    first = Layer(np.vstack([hidden.weights, signs]), [*hidden.bias, *-signs @ centre], "relu")
    through = np.vstack([np.eye(units, units + 2 * count), [0] * units + [-1] * 2 * count])
    boost = np.eye(len(last.bias))[:, :1] * 1e3 / width
    layers = [first, Layer(through, [0] * units + [width], "relu")]
    return Network([*layers, Layer(np.hstack([last.weights, boost]), last.bias)], network.inputs)


@pytest.mark.usefixtures("either_geometry")
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
@pytest.mark.parametrize("activation", ["relu", CLIPPED])
def test_exact_rules_are_equivalent_to_their_network(scale, shift, activation):
    network = rescaled(even_network("3-6-5-3", 1, activation), scale, shift)
    rules = extract(network)
    for a, b in [(rules, network), (network, rules), (network, network)]:
        found = certify_equivalent(a, b)
        assert (found.verdict, found.agreement, found.counterexample) == ("holds", 1, None)
        assert found.cells > 10 and found.worst_loss == 0


@pytest.mark.usefixtures("either_geometry")
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_a_spike_that_sampling_misses_is_found(scale):
    plain = even_network("3-8-3", 2)
    states = plain.inputs.sample(100, np.random.default_rng(0))
    centre = states[plain.predict(states) != 0][0]
    a, b = (rescaled(each, scale) for each in (plain, with_spike(plain, centre, 1e-7)))
    found = certify_equivalent(a, b)
    assert found.verdict == "fails" and found.actions == (plain.predict(centre), 0)
    assert abs(np.array(found.counterexample) / scale - centre).sum() < 1e-7
    low, high = ((centre + step) * scale for step in (-1e-3, 1e-3))
    near = [f"{low[i]} <= x{i} <= {high[i]}" for i in range(3)]
    assert certify_property(a, Property(when=near, never=0)).holds
    assert certify_property(b, Property(when=near, never=0)).verdict == "fails"


def test_one_changed_leaf_that_a_million_states_miss_is_found():
    network = even_network("4-10-10-4", 0)
    rules = extract(network)
    states = network.inputs.sample(1_000_000, np.random.default_rng(0))
    missed = np.setdiff1d(np.arange(rules.n_regions), rules.locate(states)[0])
    assert len(missed) > 20
    for leaf in missed[:: len(missed) // 5]:
        scores, loser = rules.tree.scores.copy(), rules.tree.winners[leaf].argmin()
        scores[leaf, loser, -1] += 1e3
        tree = rules.tree._replace(scores=scores)
        changed = Rules(tree, rules.inputs, rules.actions, rules.decision, rules.origin)
        found = certify_equivalent(changed, network)
        assert found.verdict == "fails" and found.actions[0] == loser
        assert changed.locate(np.array([found.counterexample]))[0, 0] == leaf
        assert 1 - found.agreement < 1e-5


@pytest.mark.parametrize("method", ["c5", "cnet"])
def test_volumes_match_sampling_and_qhull(method):
    network = even_network("4-6-5-3", 3)
    rules = extract(network, method, samples=500)
    found = certify_equivalent(rules, network)
    assert np.sum(found.confusion) == pytest.approx(1, abs=1e-12)
    assert found.agreement == pytest.approx(np.trace(found.confusion), abs=1e-12)
    assert exact_agreement(network, rules) == pytest.approx(found.agreement, abs=1e-12)
    turned = certify_equivalent(network, rules)
    np.testing.assert_allclose(turned.confusion, np.transpose(found.confusion))
    states = network.inputs.sample(200_000, np.random.default_rng(1))
    mine, theirs, scores = rules.predict(states), network.predict(states), network.scores(states)
    for (a, b), share in np.ndenumerate(found.confusion):
        low, high = binomtest(((mine == a) & (theirs == b)).sum(), len(states)).proportion_ci(0.999)
        assert low <= share <= high
    sampled_loss = (scores.max(axis=1) - scores[np.arange(len(states)), mine]).max()
    assert sampled_loss <= found.worst_loss < 2 * sampled_loss
    box = np.column_stack([np.vstack([np.eye(4), -np.eye(4)]), -np.ones(8)])
    for region in found.regions:
        rows = [
            np.append(c.weights, -c.bound) * (-1 if c.op == ">" else 1) for c in region.conditions
        ]
        corners = HalfspaceIntersection(np.vstack([*rows, box]), np.array(region.state))
        assert ConvexHull(corners.intersections).volume / 16 == pytest.approx(region.share)
        inside = np.all([c.holds(states) for c in region.conditions], axis=0)
        assert set(zip(mine[inside], theirs[inside], strict=True)) == {region.actions}


@pytest.mark.parametrize("axes", [2, 3, 4, 5])
def test_cells_whose_planes_meet_in_many_ways_have_qhulls_volume(axes):
    rng, box = np.random.default_rng(axes), Inputs([-1] * axes, [1] * axes)
    walls = np.column_stack([np.vstack([np.eye(axes), -np.eye(axes)]), -np.ones(2 * axes)])
    for count in range(1, 25, 2):
        rows = np.column_stack([rng.integers(-1, 2, (count, axes)), -rng.integers(1, 3, count)])
        rows = rows[rows[:, :-1].any(axis=1)].astype(float)
        sides = [Condition(tuple(row[:-1]), "<=", -row[-1]) for row in rows]
        cell = Rules.from_list([(sides, 1)], 0, box, list("abc"), {"method": "written"})
        corners = HalfspaceIntersection(np.vstack([rows, walls]), np.zeros(axes)).intersections
        share = ConvexHull(corners).volume / 2**axes
        assert exact_agreement(cell, written(box)) == pytest.approx(1 - share, abs=1e-12)


@pytest.mark.parametrize("most_errors", [3, 256])
@pytest.mark.parametrize("activation", ["relu", CLIPPED])
def test_two_deep_networks_agree_as_their_trees_and_samples_do(
    activation, most_errors, monkeypatch
):
    monkeypatch.setattr(sweeper, "_MOST_ERRORS", most_errors)
    a, b = even_network("2-8-6-7-3", 1, activation), even_network("2-12-9-5-3", 2, activation)
    found, trees = certify_equivalent(a, b), certify_equivalent(extract(a), extract(b))
    assert np.count_nonzero(found.confusion) > 4
    np.testing.assert_allclose(found.confusion, trees.confusion, atol=1e-12)
    states = a.inputs.sample(50_000, np.random.default_rng(0))
    assert found.agreement == pytest.approx(
        np.mean(a.predict(states) == b.predict(states)), abs=0.01
    )


def test_the_worst_loss_is_exact():
    network = Network([Layer([[1, 1]], [-1], "relu"), Layer([[0], [3]], [1, 0])], SQUARE)
    found = certify_equivalent(written(SQUARE, actions=("a", "b")), network)
    assert (found.worst_loss, found.agreement) == pytest.approx((2, 1 - (2 / 3) ** 2 / 2))


def test_many_inputs_get_an_exact_verdict_and_an_estimated_share():
    inputs = Inputs([0] * 9, [1] * 9)
    a, b = (written(inputs, (f"x0 + x1 > {bound}", 1)) for bound in (1, 1.5))
    found = certify_equivalent(a, b)
    assert found.verdict == "fails" and found.interval[0] < 0.625 < found.interval[1]
    assert found.regions[0].share == pytest.approx(0.375, abs=0.01)
    assert not found.to_dict()["exact"] and exact_agreement(a, b) is None
    assert certify_equivalent(a, written(inputs, ("x0 + x1 <= 1", 0), default=1)).holds


@pytest.mark.usefixtures("either_geometry")
def test_lists_with_ties_pins_and_categories_match_brute_force():
    rng, (states, shares), seen = np.random.default_rng(0), every_state(), set()
    for _ in range(40):
        a = random_list(rng, 6)
        entries = [(rule.conditions, rule.action) for rule in a.listed[:-1]]
        del entries[rng.integers(6)]
        b = Rules.from_list(entries, 0, MIXED, a.actions, a.origin)
        differ, found = a.predict(states) != b.predict(states), certify_equivalent(a, b)
        assert found.verdict == ("fails" if differ.any() else "holds")
        assert found.agreement == pytest.approx(
            1 - shares @ differ, abs=0.04 if found.samples else 0, rel=1e-12
        )
        if state := found.counterexample:
            assert a.predict(state) != b.predict(state)
            assert state[2] == 5 and sorted(state[3:6]) == [0, 0, 1] and sorted(state[6:]) == [0, 1]
        seen.add((found.verdict, bool(shares @ differ)))
    assert len(seen) == 3  # among them, a difference with no volume


@pytest.mark.usefixtures("either_geometry")
def test_properties_of_lists_match_brute_force():
    rng, (states, _), seen = np.random.default_rng(1), every_state(), set()
    for _ in range(40):
        rules, claim = random_list(rng, 5), Property(when=random_text(rng), never="go")
        inside = np.all([c.holds(states) for c in claim.conditions(rules)], axis=0)
        wrong = (rules.predict(states[inside]) == 1).any()
        proof = certify_property(rules, claim)
        assert proof.verdict == ("fails" if wrong else "holds" if inside.any() else "empty")
        if state := proof.counterexample:
            assert rules.predict(state) == 1 and all(
                c.holds(state) for c in claim.conditions(rules)
            )
        seen.add(proof.verdict)
    assert len(seen) == 3


@pytest.mark.parametrize("seed", range(2))
def test_a_networks_categories_are_only_ever_real_ones(seed):
    network = even_network("8-7-5-3", seed, inputs=MIXED)
    rules = extract(network)
    assert certify_equivalent(rules, network).holds
    other = even_network("8-4-3", seed, inputs=MIXED)
    found = certify_equivalent(network, other)
    states = MIXED.sample(100_000, np.random.default_rng(seed))
    agreement = np.mean(network.predict(states) == other.predict(states))
    assert found.interval is None and found.agreement == pytest.approx(agreement, abs=0.006)
    assert np.sum(found.confusion) == pytest.approx(1)


def test_discrete_states_are_each_compared():
    inputs = Inputs([0] * 6, [1] * 6, categories=[(0, 1, 2, 3), (4, 5)])
    a, b = (even_network("6-5-3", seed, inputs=inputs) for seed in (0, 4))
    states = np.array([(i, j) for i in range(4) for j in range(2)])
    assert certify_equivalent(extract(a), a).holds
    assert exact_agreement(a, b) == np.mean(a.predict(states) == b.predict(states))


@pytest.mark.usefixtures("either_geometry")
@pytest.mark.parametrize("seed", range(2))
def test_a_property_holds_up_to_the_true_boundary_and_no_further(seed):
    network = even_network("2-10-8-3", seed, ["relu", CLIPPED][seed % 2])
    rules, slope = extract(network), np.array([1, 0.3])
    reaches = {}
    for cell in rules.cells():
        corners = HalfspaceIntersection(*_halfspaces(rules.rule(cell.rule))).intersections
        reaches[cell.action] = max(reaches.get(cell.action, -9), (corners @ slope).max())
    action = min(reaches, key=reaches.get)
    assert len(reaches) > 1
    for model in (network, rules):
        for step, verdict in [(1e-6, "holds"), (-1e-6, "fails")]:
            claim = Property(when=f"x0 + 0.3 x1 > {reaches[action] + step}", never=action)
            assert certify_property(model, claim).verdict == verdict


def _halfspaces(rule):
    rows = [np.append(c.weights, -c.bound) * (-1 if c.op == ">" else 1) for c in rule.conditions]
    rows = np.vstack([*rows, [[1, 0, -1], [-1, 0, -1], [0, 1, -1], [0, -1, -1]]])
    left = np.column_stack([rows[:, :2], np.linalg.norm(rows[:, :2], axis=1)])
    return rows, linprog([0, 0, -1], left, -rows[:, 2], bounds=(None, None)).x[:2]


def test_bounds_settle_a_property_without_listing_the_regions():
    *hidden, last = even_network("4-24-24-3", 0).layers
    network = Network(
        [*hidden, Layer(last.weights, last.bias - [0, 0, 150])], Inputs([-1] * 4, [1] * 4)
    )
    proof = certify_property(network, Property(never=2))
    assert proof.holds and proof.cells < extract(network).n_regions / 100


def test_ties_go_to_the_first_action_and_count_on_a_face():
    twins = Network([Layer([[1, -1]], [0], "relu"), Layer([[1], [1], [-1]], [0, 0, 0])], SQUARE)
    assert certify_property(twins, Property(always=0)).holds
    step = Network([Layer([[1, 0]], [0])], SQUARE, decision=Decision("threshold", 0.5))
    assert certify_property(step, Property(when="x > 0.5", always=1)).holds
    assert certify_property(step, Property(when="x >= 0.5", always=1)).counterexample[0] == 0.5
    assert certify_property(step, Property(when="0.5 <= x <= 0.5", always=0)).holds


@pytest.mark.usefixtures("either_geometry")
def test_a_tie_among_many_inputs_is_found_without_trying_every_face():
    count = 12 if cutting.MOST_VERTEX_INPUTS > 0 else 4
    inputs, rng = Inputs([0] * count, [1] * count), np.random.default_rng(0)
    first = Layer(rng.integers(1, 9, (1, count)), [0], "relu")
    network = Network([first, Layer([[0], [1]], [0, 0])], inputs)
    for model in (network, extract(network), extract(network).simplified()):
        assert certify_property(model, Property(always=1)).counterexample == (0,) * count
    some = written(inputs, *((f"x{i} > 0", 1) for i in range(count)), actions=network.actions)
    assert certify_equivalent(some, network).holds


@pytest.mark.usefixtures("either_geometry")
def test_slanted_ties_in_four_inputs_match_a_lattice(monkeypatch):
    monkeypatch.setattr(thresholds, "_LIKELY_TIES", 1)  # the sweep alone has to find them
    inputs, rng = Inputs([0] * 4, [2] * 4), np.random.default_rng(0)
    states, only_ties = np.array(list(itertools.product([0, 0.5, 1, 1.5, 2], repeat=4))), 0
    for _ in range(12):
        rows = rng.integers(-1, 2, (2, 5))
        first = Layer([*rows[:, 1:], *-rows[:, 1:]], [*rows[:, 0], *-rows[:, 0]], "relu")
        network = Network([first, Layer(rng.integers(0, 2, (3, 4)), [0] * 3)], inputs)
        rules, taken = extract(network), network.predict(states)
        np.testing.assert_array_equal(rules.simplified().predict(states), taken)
        for action in np.unique(taken):
            only_ties += not rules.tree.winners[:, action].any()
            assert certify_property(network, Property(never=action)).verdict == "fails"
    assert only_ties > 2


@pytest.mark.parametrize("when", ["x > 0.0001", "x >= 0.0001"])
def test_thresholds_far_closer_than_the_tolerance_are_told_apart(when):
    inputs = Inputs([-1e9, 0], [1e9, 1], ["x", "y"])
    found = certify_equivalent(written(inputs, ("x > 0", 1)), written(inputs, (when, 1)))
    assert found.verdict == "fails" and 0 < found.counterexample[0] <= 0.0001


def test_a_box_too_narrow_for_its_numbers_proves_nothing():
    inputs = Inputs([1e9], [1e9 + 1e-5], ["x"])
    proof = certify_property(written(inputs), Property(always=0))
    assert proof.verdict == "undecided" and "too narrow" in proof.reason


def test_a_choice_made_by_rounding_is_not_proved():
    def network(third):
        hidden = Layer([[1, 0], [1, 0], [1, 0]], [1, 1, 1], "relu")
        last = Layer([[0.3, 0, 0], [0.1, 0.2, 0], [0, 0, third]], [0, 0, 0])
        return Network([hidden, last], SQUARE)

    assert not any(certify_property(network(0), Property(always=a)).holds for a in (0, 1))
    assert (
        certify_property(network(0), Property(when="0 <= x <= 0", always=1)).verdict == "undecided"
    )
    assert certify_property(network(1), Property(always=2)).holds


@pytest.mark.parametrize("when", ["x > 2", "x > 0.5 and x <= 0.5", "x + y > 1.5 and x + y < 1.2"])
def test_an_empty_region_proves_nothing(when):
    network = even_network("2-4-3", 0, inputs=SQUARE)
    for model in (network, extract(network)):
        proof = certify_property(model, Property(when=when, never=0))
        assert (proof.verdict, proof.holds, proof.counterexample) == ("empty", False, None)


def test_a_property_may_bound_an_unbounded_network_and_be_tiny():
    network = Network([Layer([[1], [-1]], [0, 2e-12])], Inputs([-np.inf], [np.inf]))
    assert certify_property(network, Property(when="2e-12 < x0 < 3e-12", always=0)).holds
    assert not certify_property(network, Property(when="0 < x0 < 3e-12", always=0)).holds
    with pytest.raises(InputError, match="no bounds"):
        certify_property(network, Property(when="x0 > 1", always=0))


@pytest.mark.parametrize("effort", [Effort(cells=20), Effort(seconds=1e-9)])
def test_work_past_the_limit_is_undecided_unless_a_state_refutes_it(effort):
    network = even_network("4-10-10-4", 0)
    rules = extract(network)
    found = certify_equivalent(rules, network, effort=effort)
    assert (found.verdict, found.holds) == ("undecided", False) and "--max-" in found.reason
    assert (
        certify_property(rules, Property(always=[0, 1, 2, 3]), effort=effort).verdict == "undecided"
    )
    found = certify_equivalent(even_network("4-10-10-4", 1), network, effort=effort)
    assert found.verdict == "fails" and found.interval


def test_a_tree_as_a_list_is_swept_like_the_tree():
    rules = extract(even_network("4-8-8-3", 0), "c5", samples=3_000)
    entries = [(rule.conditions, rule.action) for rule in rules]
    listed = Rules.from_list(entries, 0, rules.inputs, rules.actions, rules.origin)
    assert certify_equivalent(listed, rules).cells == len(rules) > 50
    assert certify_equivalent(listed, listed).holds


def test_a_cell_with_hundreds_of_facets_is_measured():
    angles = np.arange(300) * 2 * np.pi / 300
    sides = [Condition((np.cos(a), np.sin(a)), "<=", 1.0) for a in angles]
    box = Inputs([-2, -2], [2, 2])
    disc = Rules.from_list([(sides, 1)], 0, box, list("abc"), {"method": "written"})
    area = 300 * np.tan(np.pi / 300)
    assert exact_agreement(disc, written(box)) == pytest.approx(1 - area / 16, abs=1e-12)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (
            written(Inputs([0, 0], [1, 2], ["x", "y"])),
            "boxes differ: y runs from 0 to 1 in the first",
        ),
        (written(Inputs([0] * 3, [1] * 3)), "has 2 inputs .* the second 3"),
        (written(Inputs([0, 0], [1, 1], ["y", "x"])), "same names in the same order"),
        (written(SQUARE, actions=("go", "stop", "turn")), "same names in the same order"),
        (written(SQUARE, actions=("a", "b")), "has 3 actions"),
        (even_network("2-3-3", 0, "tanh", SQUARE), "uses tanh"),
        ("rules.json", "not str"),
    ],
)
def test_models_that_do_not_compare_are_refused(other, words):
    with pytest.raises(InputError, match=words):
        certify_equivalent(written(SQUARE), other)
    assert exact_agreement(written(SQUARE), other) is None


@pytest.mark.parametrize(
    "name", ["bench/4-16-16-4", "bench/28-5-5-2", *(f"degenerate/{x}" for x in ("zerobias", "duplicate", "rescaled"))]
)  # fmt: skip
def test_reference_networks_are_equivalent_to_their_rules(reference_networks, name):
    network = load_network(reference_networks / f"{name}.npz")
    found = certify_equivalent(extract(network), network)
    assert found.holds
    if len(network.inputs) == 28:  # too many inputs to measure volumes
        assert found.confusion is None
    else:
        assert np.trace(found.confusion) == pytest.approx(1, abs=1e-12)
