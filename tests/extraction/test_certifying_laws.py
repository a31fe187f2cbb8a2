import itertools
import json

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from extraction import (
    Decision,
    Effort,
    InputError,
    Inputs,
    Layer,
    Network,
    Property,
    Rules,
    certify_equivalent,
    certify_property,
    extract,
)
from extraction.proofs import exact_agreement
from extraction.rules.parsing import parse_conditions
from tests.references.laws import pendulum_laws, random_actor, random_laws
from tests.references.regions import affine_regions, has_volume
from tests.references.small_lists import MIXED

KINDS = ("clipped", "squashed", "unbounded")
SQUARE = Inputs([0, 0], [1, 1], ["x", "y"])


def bounded(actor, kind):
    ends = {} if kind == "unbounded" else {"low": actor.decision.low, "high": actor.decision.high}
    return Decision("continuous", squash=kind == "squashed", **ends)


def actor_of(seed, kind, widths=(3, 6, 6, 2)):
    actor = random_actor(seed, widths)
    return actor.relabelled(actor.inputs, actor.actions, bounded(actor, kind))


def laws_of(*entries, default=(0, 0, 0), inputs=SQUARE, **bounds):
    entries = [(parse_conditions(text, inputs), [law]) for text, law in entries]
    decision = Decision("continuous", **bounds)
    return Rules.from_list(entries, [default], inputs, ["push"], {"method": "text"}, decision)


def searched(height, inputs):
    """The highest that dense samples and a local search reach."""
    states = inputs.sample(30_000, np.random.default_rng(7))
    box, options = np.column_stack([inputs.low, inputs.high]), {"maxfev": 150}
    return max(
        -minimize(
            lambda x: -height(x[None])[0], start, method="Nelder-Mead", bounds=box, options=options
        ).fun
        for start in states[np.argsort(-height(states))[:2]]
    )


def check_gaps(a, b):
    found = certify_equivalent(a, b)
    for i, each in enumerate(found.gaps):
        assert each.actions == (a.predict(each.state)[i], b.predict(each.state)[i])
        assert each.exact and each.gap == abs(each.actions[0] - each.actions[1]) <= each.at_most
        best = searched(lambda x, i=i: abs(a.decide(x) - b.decide(x))[:, i], a.inputs)
        assert best <= each.gap + each.precision < each.gap + 1e-7
    return found


@pytest.fixture
def no_guess(monkeypatch):
    """The sweep has to find the gap itself."""
    monkeypatch.setattr("extraction.proofs.gaps._CLIMBS", 0)
    monkeypatch.setattr("extraction.proofs.equivalence._GAP_SAMPLES", 5)
    monkeypatch.setattr("extraction.proofs.thresholds._LIKELY_TIES", 1)


@pytest.mark.slow
@pytest.mark.parametrize(("mine", "theirs"), list(itertools.product(KINDS, KINDS)))
def test_no_search_beats_the_largest_gap(mine, theirs, no_guess):
    seed = 3 * KINDS.index(mine) + KINDS.index(theirs)
    laws = random_laws(seed, actor := random_actor(seed), bounded(actor, mine))
    found = check_gaps(actor_of(seed, theirs), laws)
    assert found.verdict == "fails" and found.counterexample in [x.state for x in found.gaps]


@pytest.mark.parametrize("widths", [(2, 5, 4, 1), (7, 5, 1), (2, 1)])
@pytest.mark.parametrize("kind", KINDS[:2])
def test_the_gap_between_close_networks(widths, kind, no_guess):
    a, rng = actor_of(1, kind, widths), np.random.default_rng(0)
    layers = [
        Layer(x.weights + rng.normal(0, 0.01, x.weights.shape), x.bias, x.activation)
        for x in a.layers
    ]
    check_gaps(a, Network(layers, a.inputs, None, a.decision))


@pytest.mark.parametrize("seed", range(3))
def test_the_gap_is_what_linear_programs_find(seed, no_guess):
    actor, one = actor_of(seed, "clipped", (2, 4, 1)), np.eye(3)[-1]
    test, *laws = np.random.default_rng(seed).normal(size=(3, 3)) / 3
    text = f"{test[0]} x0 + {test[1]} x1 > {-test[2]}"
    rules = laws_of((text, laws[0]), default=laws[1], inputs=actor.inputs)
    low, high, best = actor.decision.low[0] * one, actor.decision.high[0] * one, 0
    for (z,), conditions in affine_regions(actor):
        pieces = (low, [low - z]), (z, [z - low, high - z]), (high, [z - high])
        sides = (laws[0], test), (laws[1], -test)
        for (action, more), (law, side) in itertools.product(pieces, sides):
            rows = np.array([*(row for row, _ in conditions), *more, side])
            if has_volume([(row, False) for row in rows], actor.inputs):
                for gap in (action - law, law - action):
                    top = linprog(-gap[:-1], -rows[:, :-1], rows[:, -1], bounds=(-2, 2))
                    best = max(best, gap[-1] - top.fun)
    assert certify_equivalent(rules, actor).gaps[0].gap == pytest.approx(best, abs=1e-8)


def test_a_gap_inside_a_cell_is_where_the_slopes_are_equal(no_guess):
    a = laws_of(default=(3, 0, 0), low=[-1], high=[1], squash=True)
    (found,) = certify_equivalent(a, laws_of(default=(1, 0, 0), low=[-1], high=[1])).gaps
    x = np.arccosh(3**0.5) / 3
    assert found.gap == pytest.approx(np.tanh(3 * x) - x, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "law", "gap"),
    [
        ("x < 0.3", (10, 0, 0), 3),  # it is never quite reached
        ("x <= 0", (0, 2, 1), 3),
        ("x + y >= 2", (0, 0, -3), 3),
        ("x - y >= 0.25 and x - y <= 0.25", (0, 4, 0), 3),
        ("0.123 < x < 0.12300000000001", (0, 3, 0), 3),
        ("x < 0", (0, 0, 3), 0),
    ],
)
def test_a_gap_on_an_edge_or_a_tie(text, law, gap, no_guess):
    (found,) = certify_equivalent(laws_of((text, law)), laws_of()).gaps
    assert found.exact and found.gap == pytest.approx(gap, abs=1e-8)


def test_a_gap_over_categories(no_guess):
    actor = random_actor(0, (8, 5, 1), squash=True)
    actor = actor.relabelled(MIXED, ["push"])
    laws = laws_of(("colour is red", np.arange(9) / 9), default=np.zeros(9), inputs=MIXED)
    (found,), states = (
        certify_equivalent(laws, actor).gaps,
        MIXED.sample(50_000, np.random.default_rng(0)),
    )
    assert found.exact and sum(found.state[3:6]) == sum(found.state[6:]) == 1
    assert 0 <= found.gap - abs(laws.predict(states) - actor.predict(states)).max() < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_exact_laws_are_equivalent(kind):
    actor = actor_of(2, kind)
    found = certify_equivalent(extract(actor), actor)
    assert found.holds and found.agreement == 1 and found.counterexample is None
    assert max(each.at_most for each in found.gaps) < 1e-8
    assert exact_agreement(extract(actor), actor) is None


@pytest.mark.slow
def test_the_allowed_gap_and_the_effort_set_the_verdict():
    laws = random_laws(0, actor := random_actor(0, (3, 16, 16, 1), squash=True))
    gap = certify_equivalent(laws, actor).gaps[0].gap
    for allowed, verdict in (gap - 1e-6, "fails"), (gap, "holds"), (9, "holds"):
        found = certify_equivalent(laws, actor, max_gap=allowed)
        assert found.verdict == verdict and found.gaps[0].gap == pytest.approx(gap)
    found = certify_equivalent(laws, actor, max_gap=gap + 0.01, effort=Effort(cells=2))
    assert found.verdict == "undecided" and "--max-cells" in found.reason
    assert not found.gaps[0].exact and found.gaps[0].at_most is None and found.gaps[0].gap <= gap
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", ["network", "tree", "list"])
def test_a_bound_holds_just_past_the_extreme_and_fails_just_short(kind, make):
    actor = actor_of(5, kind, (3, 5, 4, 1))
    model = {"network": actor, "tree": extract(actor), "list": random_laws(5, actor)}[make]
    flat = Rules.from_list([], [[0, 0, 0, -50]], actor.inputs, actor.actions, {"method": "text"})
    top = check_gaps(model, flat).gaps[0].gap - 50
    for form in ("action 0 <= {}", "-99 < action 0 < {}", "-2 action 0 >= -2 * {}"):
        texts = [form.replace("-2 * {}", f"{-2 * x}").format(x) for x in (top + 1e-6, top - 1e-6)]
        assert certify_property(model, Property(always=texts[0])).holds
        proof = certify_property(model, Property(always=texts[1]))
        assert proof.action == tuple(model.predict(proof.counterexample))
        assert proof.verdict == "fails" and proof.action[0] >= top - 1e-6
    assert certify_property(model, Property(never=f"action 0 > {top + 1e-6}")).holds
    assert not certify_property(model, Property(never=f"action 0 > {top - 1e-6}")).holds


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"always": "-2 <= torque <= 2"}, "holds"),
        ({"always": "torque < 2"}, "fails"),
        ({"always": "torque < 2.5"}, "holds"),
        ({"always": "torque > 2"}, "fails"),
        ({"never": ["torque > 2", "torque < -3"]}, "holds"),
        ({"never": ["torque > 2", "torque <= -2"]}, "fails"),
        ({"always": ["torque <= 2", "torque >= -1.9"]}, "fails"),
        ({"when": "cos > 0.8 and spin > 7", "always": "torque <= -2"}, "holds"),
        ({"when": "cos >= 0.8 and spin > 7", "always": "torque <= 0"}, "fails"),
        ({"when": "cos > 0.8 and spin > 6", "always": "torque <= -2"}, "fails"),
        ({"when": "cos < 0 and sin <= 0 and spin >= 0", "always": "torque >= 0"}, "holds"),
        ({"when": "cos < 0 and sin <= 0 and spin >= 0", "always": "torque > 0"}, "fails"),
        ({"when": "cos < 0 and sin <= 0 and spin > 0", "always": "torque > 0"}, "holds"),
        ({"when": "cos < 0 and spin > 3", "never": "-0.5 <= torque <= 0.5"}, "holds"),
        ({"when": "spin > 2", "never": "-0.5 <= torque <= -0.4999"}, "fails"),
        ({"when": "spin > 9", "always": "torque <= 0"}, "empty"),
    ],
)
def test_bounds_at_the_clip_and_on_ties(claim, verdict):
    assert certify_property(pendulum_laws(), Property(**claim)).verdict == verdict


@pytest.mark.parametrize(("gain", "verdict"), [(5, "holds"), (25, "fails")])
def test_a_tanh_reaches_its_end_as_predict_does(gain, verdict):
    laws = laws_of(default=(gain, 0, 0), low=[-1], high=[1], squash=True)
    assert certify_property(laws, Property(always="0 <= push < 1")).verdict == verdict


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: certify_property(x, Property(always="left")), "is a choice.*action 0 > 0"),
        (lambda x: certify_property(x, Property(never=1)), "is a choice"),
        (lambda x: certify_property(x, Property(never="x0 > 1")), "unknown output .x0"),
        (lambda x: certify_property(x, Property(never="action 0 > action 1")), "no sum"),
        (lambda x: certify_equivalent(x, x, max_gap=-1), "from 0"),
        (lambda x: certify_equivalent(x, random_actor(0, activation="tanh")), "compact"),
        (
            lambda _: certify_property(
                random_actor(0, activation="tanh"), Property(always="action 0 < 1")
            ),
            "compact",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call(random_actor(0))
