"""Fitting and tuning short lists of laws."""

import numpy as np
import pytest

from extraction import Decision, Inputs, Layer, Network, extract, fidelity
from extraction.distillation.edits import Editor, simpler
from extraction.distillation.tuning import POLISH, Tuner
from extraction.rules.draft import Draft
from tests.extraction.drafts import ORIGIN, random_draft
from tests.references.laws import random_actor

pytestmark = pytest.mark.usefixtures("brief_compact")


def bent(decision):
    """Its first output is 2 y - 1 where x > 1, and less by 3 (1 - x) elsewhere. z plays no part."""
    layers = [
        Layer([[-1, 0, 0], [0, 1, 0]], [1, 9], "relu"),
        Layer([[-3, 2], [0, 0]], [-19, 0.5]),
    ]
    return Network(layers, Inputs([-1, -1, 500], [3, 2, 600], ["x", "y", "z"]), None, decision)


@pytest.mark.parametrize(
    "bounds", [{}, {"low": -2, "high": 1}, {"low": -1, "high": 3, "squash": True}]
)
def test_two_laws_are_found_again_through_any_bounds(bounds):
    network = bent(Decision("continuous", **bounds))
    rules = extract(network, "compact", max_rules=4)
    assert len(rules) == 2 and rules.decision == network.decision
    assert fidelity(rules, network) > 0.99 and "numbers are in full" in str(rules)
    laws = sorted(rule.law for rule in rules)
    expected = [[[0, 2, 0, -1], [0, 0, 0, 0.5]], [[3, 2, 0, -4], [0, 0, 0, 0.5]]]
    np.testing.assert_allclose(laws, expected, rtol=0.1)


@pytest.mark.slow
def test_more_laws_are_more_faithful_to_a_smooth_network():
    network = random_actor(3, (2, 6, 1), squash=True, activation="tanh")
    one, few = (fidelity(extract(network, "compact", max_rules=n), network) for n in (1, 5))
    assert one < 0.6 and few > 0.8


@pytest.mark.slow
def test_the_fewest_laws_that_keep_a_fidelity():
    network = random_actor(3, (2, 6, 1))
    rules = extract(network, "compact", min_fidelity=0.8, max_rules=6)
    assert fidelity(rules, network) >= 0.8 and len(rules) < 6


def test_one_hot_inputs_and_a_few_rows():
    inputs = Inputs([0] * 4, [1] * 4, categories=[range(3)])
    network = Network([Layer([[0, 5, 9, 2]], [0])], inputs, None, Decision("continuous"))
    rows = inputs.sample(12, np.random.default_rng(0))
    assert fidelity(extract(network, "compact", data=rows, max_rules=2), network) == 1


@pytest.mark.parametrize("seed", range(2))
def test_every_edit_of_laws_decides_as_its_rules_do(seed):
    rng, like = np.random.default_rng(seed), random_actor(seed, squash=bool(seed))
    states, shape = like.inputs.sample(200, rng), random_draft(rng, like.inputs)
    draft = Draft(shape.tests, shape.owners, rng.normal(size=(5, 2, 4)), like.decision)
    fewer, edits = list(simpler(draft, states)), Editor(draft, states, 2, 6, rng).edits(20)
    assert all(each.terms < draft.terms for each in fewer) and max(map(len, edits)) == 6
    for each in edits + fewer:
        expected = each.rules(like, ORIGIN).predict(states)
        np.testing.assert_allclose(each.decide(states), expected, atol=1e-12)


class Aiming:
    """Trials in which an episode is one state, and costs the squared miss of 0.5 - y."""

    rng = np.random.default_rng(0)

    def watch(self, drafts):
        return {"only": self.rng.uniform(-2, 2, (200, 2))}

    def costs(self, candidates, episodes, patience):
        states = self.rng.uniform(-2, 2, (10 * episodes, 2))
        misses = [x["only"].decide(states)[:, 0] - (0.5 - states[:, 1]) for x in candidates]
        return 1 + np.square(misses).mean(axis=1)


def test_tuning_moves_a_law_to_another_input():
    decision = Decision("continuous", low=[-3], high=[3])
    like = Network([Layer([[0, 0]], [0])], Inputs([-2, -2], [2, 2]), None, decision)
    start = Draft(np.empty((0, 3)), np.empty(0, int), np.array([[[1.0, 0, 0]]]), decision)
    tuner = Tuner(Aiming(), {"only": like}, 1, POLISH, 0.1, np.random.default_rng(0))
    assert tuner.tune({"only": start}, lambda: None)["only"].actions.tolist() == [[[0, -1, 0.5]]]
