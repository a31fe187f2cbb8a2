"""Continuous decisions: networks, their exact laws, and laws in files and words."""

import json

import numpy as np
import pytest

from extraction import (
    Decision,
    Ensemble,
    InputError,
    Inputs,
    Layer,
    Network,
    break_down,
    extract,
    fidelity,
    load_network,
    load_rules,
)
from extraction.evaluation.measurement import Sample, measure
from extraction.methods import METHODS
from tests.references.laws import pendulum_laws, random_actor


def by_hand(network, states):
    values = states
    for layer in network.layers:
        values = values @ layer.weights.T + layer.bias
        values = values if layer is network.layers[-1] else np.maximum(values, 0)
    low, high = np.array(network.decision.low), np.array(network.decision.high)
    if network.decision.squash:
        return low + (np.tanh(values) + 1) / 2 * (high - low)
    return values.clip(low, high)


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("widths", [(3, 6, 6, 2), (2, 8, 1), (4, 3), (9, 5, 3)])
def test_exact_laws_give_the_networks_floats_from_every_kind_of_file(widths, squash, tmp_path):
    network = random_actor(len(widths), widths, squash)
    rules, states = extract(network), network.inputs.sample(2_000, np.random.default_rng(0))
    network.save(tmp_path / "network.npz")
    models = [network, rules, load_network(tmp_path / "network.npz")]
    for name in ("laws.json", "laws.npz", "laws.txt"):
        rules.save(tmp_path / name)
        models.append(load_rules(tmp_path / name))
    for model in models:
        assert model.continuous and model.decision == network.decision
        np.testing.assert_allclose(model.predict(states), by_hand(network, states), atol=1e-10)
        assert model.predict(states[0]).shape == (widths[-1],)
    assert len(rules) == rules.n_regions and fidelity(rules, network) == 1
    for state, number in zip(states[:20], rules.fired(states), strict=False):
        rule = rules.rule(number)
        assert all(condition.holds(state) for condition in rule.conditions)
        np.testing.assert_allclose(np.array(rule.law) @ [*state, 1], network.outputs(state))


def test_discrete_observations_get_a_constant_law_each():
    inputs = Inputs([0] * 3, [1] * 3, categories=[range(3)])
    layers = [Layer([[1, 2, 3]], [0], "tanh"), Layer([[2]], [0])]
    rules = extract(Network(layers, inputs, None, Decision("continuous")))
    np.testing.assert_allclose(rules.predict([0, 1, 2])[:, 0], 2 * np.tanh([1, 2, 3]))


def test_fidelity_is_the_share_within_a_twentieth_of_each_range():
    def line(slope, **bounds):
        layer = Layer([[slope], [1]], [0, 0])
        return Network([layer], Inputs([0], [1]), None, Decision("continuous", **bounds))

    states = np.linspace(0, 1, 1_001)[:, None]
    steep, bounded = line(1.4, low=-2, high=2), line(1, low=-2, high=2)
    found = measure(steep, {"uniform": Sample.of(bounded, states)}).uniform
    assert found.fidelity == pytest.approx(0.5, abs=0.002)  # 0.4 x <= 0.2
    assert found.rmse == pytest.approx(0.4 / 6**0.5, rel=0.01)
    assert fidelity(line(1.4), line(1), states) == pytest.approx(0.125, abs=0.002)  # unbounded


def test_laws_print_as_equations():
    rules = pendulum_laws()
    assert str(rules).endswith(
        "torque is clipped to -2 to 2.\nThe first rule that holds decides.\n\n"
        "rule 1\n  if  cos > 0.8\n  then torque = -2.2 spin - 12 sin\n\n"
        "rule 2\n  otherwise torque = 0.45 spin - 0.8 sin"
    )
    squashed = Decision("continuous", low=[0, -1], high=[4, 1], squash=True)
    network = Network([Layer([[1], [0]], [-3, 0])], Inputs([0], [1]), ["a", "b"], squashed)
    assert str(extract(network)).endswith("always a = 2 tanh(x0 - 3) + 2,\n         b = tanh(0)")


def test_each_laws_share_and_precision():
    rules, states = pendulum_laws(), [[1, 0, 0], [1, 0, 0.5], [0, 0, 0], [0, 0, 0.1]]
    still = Network([Layer([[0, 0, 0]], [0])], rules.inputs, ["torque"], rules.decision)
    usage = break_down(rules, still, states).observed
    assert (usage.shares, usage.precisions, usage.fidelity) == ((0.5, 0.5), (0.5, 1), 0.75)


HEAD = "input x: 0 to 9 m\ninput y: -1 to 1\n"


def test_laws_as_a_person_writes_them(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text(
        f"{HEAD}output push: 0 to inf\noutput turn: any\n"
        "if x > 3 m then turn = -y and push = 2 * x - 9\nelse push = 1; turn = x / 2 + y + 1"
    )
    rules = load_rules(path)
    assert rules.predict([[4, 1], [6, 0], [2, 1]]).tolist() == [[0, -1], [3, 0], [1, 3]]
    rules.save(tmp_path / "laws.json")
    assert json.loads((tmp_path / "laws.json").read_text())["decision"]["high"] == [None, None]
    rules.save(path)
    assert load_rules(path).same_as(load_rules(tmp_path / "laws.json"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("output a: any\noutput b: any\nelse a = 1", "line 5: expected 'b = ...'"),
        ("output a: any\noutput b: any\nelse a = 1, a = 2", "sets a twice"),
        ("output a: any\nelse a", "an equation"),
        ("output a: any\nelse b = 1", "unknown output 'b'"),
        ("output a: any\nelse a = z", "unknown input"),
        ("output a: any\nelse a = 3 m", "takes no unit"),
        ("output a: 0 to 1\nelse a = 2 tanh(x - 1)", "squashed"),
        ("output a: 2 to 1\nelse a = 1", "line 3: Give a continuous action a low"),
        ("output a: any, squashed\nelse a = 1", "finite low and high"),
        ("output a: 0 to 1\noutput b: 0 to 1, squashed\nelse a = 1", "every output or none"),
        ("actions: go\noutput a: any\nelse go", "drop the 'actions' line"),
        ("output a: any\noutput a: any\nelse a = 1", "its own name"),
    ],
)
def test_a_mistake_in_a_law_is_named(text, message, tmp_path):
    (tmp_path / "bad.txt").write_text(HEAD + text)
    with pytest.raises(InputError, match=message):
        load_rules(tmp_path / "bad.txt")


@pytest.mark.parametrize("method", [x for x, each in METHODS.items() if not each.takes.continuous])
def test_a_method_for_choices_names_one_for_laws(method):
    with pytest.raises(InputError, match=r"continuous\. Use --method ecdt"):
        extract(random_actor(0), method)


def test_what_has_no_meaning_for_laws_is_refused():
    network = random_actor(0)
    with pytest.raises(InputError, match="use --method compact"):
        extract(network).simplified()
    with pytest.raises(InputError, match="discrete actions"):
        Ensemble([network])
    with pytest.raises(InputError, match="continuous and the other's are discrete"):
        fidelity(network, network.relabelled(network.inputs, network.actions, Decision()))
    with pytest.raises(InputError, match="2 outputs, and bounds for 3"):
        load_network(network, decision=Decision("continuous", low=[0] * 3, high=[1] * 3))
