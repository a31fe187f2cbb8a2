import json

import numpy as np
import pytest

from extraction import (
    Decision,
    Explainer,
    InputError,
    Inputs,
    Layer,
    LocalExplainer,
    Network,
    Rules,
    explain,
    extract,
    input_significance,
)
from extraction.rules.rule import Condition
from tests.references.laws import pendulum_laws, random_actor, random_laws
from tests.references.small_lists import MIXED

MODELS = {
    "clipped": lambda: random_actor(1),
    "squashed": lambda: random_actor(2, (3, 6, 3, 1), squash=True),
    "tree": lambda: extract(random_actor(3, (3, 5, 2, 2))),
    "list": lambda: random_laws(4, random_actor(4)),
}


def follows(model, law, states):
    by_law = states @ np.array(law)[:, :-1].T + np.array(law)[:, -1]
    return (abs(model.outputs(states) - by_law) < 1e-12).all(axis=1)


def differences(model, state, step=1e-6):
    moves = step * np.eye(len(state))
    return (model.predict(state + moves) - model.predict(state - moves)).T / (2 * step)


@pytest.mark.parametrize("kind", MODELS)
def test_the_law_holds_in_its_region_and_its_ranges_and_no_further(kind):
    model, rng = MODELS[kind](), np.random.default_rng(0)
    explainer, others = Explainer(model), model.inputs.sample(3000, rng)
    for state in model.inputs.sample(12, rng):
        found = explainer.explain(state)
        assert found.action == tuple(model.predict(state)) and found.exact
        sums = np.sum(found.contributions, axis=1) + np.array(found.law)[:, -1]
        assert sums == pytest.approx(found.outputs)
        assert found.gradient == pytest.approx(differences(model, state), abs=1e-6)
        for clip, action, *ends in zip(
            found.clipped, found.action, model.decision.low, model.decision.high, strict=True
        ):
            assert clip == dict(zip(ends, ("low", "high"), strict=True)).get(action)
        states = np.vstack([state, others])
        inside = np.all([each.holds(states) for each in found.conditions], axis=0)
        assert inside[0] and follows(model, found.law, states[inside]).all()
        assert explainer.rule(state).law == found.law and len(found.ranges) == 3
        for each in found.ranges:
            line = np.tile(state, (42, 1))
            line[:, each.input] = np.linspace(each.low + 1e-9, each.high - 1e-9, 42)
            assert follows(model, found.law, line).all()
            for end, beyond in (each.low - 1e-6, each.below), (each.high + 1e-6, each.above):
                line[0, each.input] = end
                if beyond is None:
                    assert abs(end) > 2
                    continue
                assert not follows(model, found.law, line[:1])[0]
                assert beyond == (model.fired(line[:1])[0] if found.rule else 0)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_a_smooth_network_gets_its_gradient(activation):
    network, state = random_actor(5, squash=True, activation=activation), np.array([0.3, -1, 0.5])
    found = explain(network, state)
    assert found.gradient == pytest.approx(differences(network, state), abs=1e-8)
    assert follows(network, found.law, state[None])[0]
    assert (found.exact, found.conditions, found.ranges) == (False, (), ())
    assert "only local" in str(found) and "same law" not in str(found)
    with pytest.raises(InputError, match="gradient"):
        Explainer(network).rule(state)


def test_a_law_that_holds_on_a_face_alone_ends_a_range():
    entries = [([Condition((1.0,), "<=", 0.0)], [[0, 5]])]
    laws = Rules.from_list(entries, [[1, 0]], Inputs([0], [1]), ["push"], {"method": "text"})
    (only,) = explain(laws, [0.5]).ranges
    assert (only.low, only.below, only.above) == (0, 1, None)


def test_a_category_contributes_as_one_input():
    weights = np.arange(1.0, len(MIXED) + 1)
    network = Network([Layer([weights], [1])], MIXED, ["push"], Decision("continuous"))
    state = MIXED.sample(1, np.random.default_rng(0))[0]
    found = explain(network, state)
    assert found.contributions == (tuple(weights * state),) and "in this category" in str(found)
    assert found.action in found.category_actions[0]
    assert json.loads(json.dumps(found.to_dict()))["clipped"] == [None]


def test_what_needs_a_choice_is_refused():
    for method in ("lime", "slime", "anchor", "significance", "min-links"):
        with pytest.raises(InputError, match=f"{method} explains a choice.*contribution"):
            LocalExplainer(random_actor(0), method)
    with pytest.raises(InputError, match="Use explain"):
        input_significance(random_actor(0), [0, 0, 0])


def test_the_command(shepherd):
    pendulum_laws().save("laws.txt")
    words = shepherd("explain laws.txt --at=0.9,0.3,1").out
    assert words.startswith("torque = -2 (at its lower clip)")
    for part in ("rule 2 below", "then torque = -2.2 spin - 12 sin", "-5.8", "no runner-up"):
        assert part in words
    assert "the default decides:\n  torque =" in shepherd("explain laws.txt --at=0,1,1").out
    found = shepherd("explain laws.txt --at=0.9,0.3,1 --json").json
    assert (found["action"], found["rule"], found["clipped"]) == ([-2], 1, ["low"])
    assert found["counterfactual"] is found["margin"] is found["significance"] is None
    shepherd("explain laws.txt --at=0,1,1 --method anchor").refused("continuous", "no method")
    random_actor(0, activation="tanh").save("smooth.npz")
    ran = shepherd("explain smooth.npz --at=0,1,1")
    assert "only local" in ran.out and not ran.err
