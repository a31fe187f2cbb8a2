"""Exported laws, run by a real compiler or as a module, against the library's own."""

import ctypes
import runpy
import subprocess

import numpy as np
import pytest

from extraction import Decision, Inputs, Rules, export_rules, extract, fidelity, load_rules
from extraction.rules.rule import Condition
from tests.references.exported import STRICT, compiled, needs_dot, needs_gcc
from tests.references.laws import pendulum_laws, random_actor

pytestmark = pytest.mark.filterwarnings("ignore::extraction.OutsideBoxWarning")
LANGUAGES = [pytest.param(".c", marks=needs_gcc), ".py"]


def exported(rules, path):
    """A function from a state to its action and its rule."""
    export_rules(rules, path)
    if path.suffix == ".py":
        module = runpy.run_path(path)
        return lambda state: (*module["decide"](state), module["rule_number"](state))
    library = compiled(path, flags=[*STRICT, "-O2", "-Wconversion", "-Wshadow"])
    library.rule_number.restype = ctypes.c_long

    def ask(state):
        action = np.full(len(rules.actions), 7.0)
        status = library.decide(state.ctypes, action.ctypes)
        assert status == (0 if np.isfinite(state).all() else -1)
        return (*action, library.rule_number(state.ctypes))

    return ask


def random_list(rules, inputs, decision, outputs):
    rng = np.random.default_rng(rules)
    laws = rng.normal(size=(rules, outputs, inputs + 1))
    laws *= rng.random(laws.shape) < 0.7
    tests = [[Condition(tuple(rng.normal(size=inputs)), ">", 2.0)] for _ in laws[1:]]
    box, names = Inputs([-2] * inputs, [2] * inputs), [f"*/ out {i}\n" for i in range(outputs)]
    entries = list(zip(tests, laws[1:], strict=True))
    return Rules.from_list(entries, laws[0], box, names, {"method": "mine"}, decision)


UNBOUNDED = Decision("continuous")
HALF_OPEN = Decision("continuous", low=[None, 0, -1], high=[0, None, 1])
SQUASHED = Decision("continuous", low=[-300], high=[500], squash=True)
MODELS = {
    "pendulum": pendulum_laws,
    "one law": lambda: random_list(1, 2, UNBOUNDED, 1),
    "constant": lambda: Rules.from_list([], [[0, 0.5]], Inputs([0], [1]), ["a"], {"method": "x"}),
    "long sums": lambda: random_list(4, 12, HALF_OPEN, 3),
    "many outputs": lambda: random_list(3, 2, SQUASHED, 40),
    "a long list": lambda: random_list(70, 8, UNBOUNDED, 2),
    "a wide law": lambda: random_list(1, 70, HALF_OPEN, 3),
    "a small tree": lambda: extract(random_actor(0, (2, 3, 2), squash=True)),
    "a clipped tree": lambda: extract(random_actor(1, (3, 8, 8, 1))),
    "a squashed tree": lambda: extract(random_actor(2, (3, 8, 8, 2), squash=True)),
}


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize("name", MODELS)
def test_code_gives_the_laws_own_action(name, suffix, tmp_path):
    rules = MODELS[name]()
    states = rules.inputs.sample(300, np.random.default_rng(0))
    states[200:] *= np.logspace(-12, 6, 100)[:, None]
    ask = exported(rules, tmp_path / f"laws{suffix}")
    answers = np.array([ask(state) for state in states])
    slack = 1e-12 if rules.decision.squash else 0
    np.testing.assert_allclose(answers[:, :-1], rules.predict(states), rtol=0, atol=slack)
    np.testing.assert_array_equal(answers[:, -1], rules.fired(states))


@needs_gcc
def test_a_state_that_is_no_number_gets_no_action(tmp_path):
    state = np.array([0, np.nan, 0])
    assert exported(pendulum_laws(), tmp_path / "laws.c")(state) == (7, 0)
    with pytest.raises(ValueError, match="NaN"):
        exported(pendulum_laws(), tmp_path / "laws.py")(state)


@needs_dot
@pytest.mark.parametrize(
    ("name", "words"),
    [("pendulum", ["torque = ", "2.2 spin", "clipped to "]), ("a small tree", ["tanh(", "rule 2"])],
)
def test_a_graph_shows_the_equations(name, words, tmp_path):
    export_rules(MODELS[name](), tmp_path / "laws.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "laws.dot"], capture_output=True, text=True)
    assert drawn.returncode == 0 and all(word in drawn.stdout for word in words)


@pytest.mark.parametrize("squash", [False, True])
def test_a_rounded_text_states_its_own_fidelity(squash, tmp_path):
    network, path = random_actor(1, (3, 4, 4, 2), squash), tmp_path / "laws.txt"
    rules = extract(network)
    assert export_rules(rules, path, network=network).fidelity == 1
    written, short = export_rules(rules, path, network=network, digits=1), load_rules(path)
    assert short.decision == rules.decision
    assert written.fidelity == pytest.approx(fidelity(short, network), abs=1e-4)
    assert 0.2 < written.fidelity < 1
    assert all(float(f"{x:.1g}") == x for x in short.tree.scores.ravel())


def test_a_network_of_discrete_actions_gives_no_fidelity(tmp_path):
    network = random_actor(0)
    discrete = network.relabelled(network.inputs, network.actions, Decision())
    with pytest.warns(UserWarning, match="not measured"):
        assert export_rules(extract(network), tmp_path / "a.c", network=discrete).fidelity is None
    assert "since the network's actions are discrete" in (tmp_path / "a.c").read_text()
