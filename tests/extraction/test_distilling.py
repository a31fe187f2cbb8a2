import re

import numpy as np
import pytest

from extraction import Inputs, Layer, Network
from extraction.distillation.conditions import best_condition
from extraction.distillation.edits import Editor, pruning_path, simpler
from extraction.distillation.fitting import fit_list
from extraction.distillation.rounding import rounded
from extraction.distillation.tuning import POLISH, Tuner
from extraction.evaluation.trials import successive_halving
from extraction.rules.draft import Draft
from extraction.rules.text import rule_lines

ORIGIN = {"method": "distill"}


def model(low, high, actions=3):
    return Network([Layer(np.zeros((actions, len(low))), np.zeros(actions))], Inputs(low, high))


def random_draft(rng, inputs):
    owners = np.repeat(np.arange(4), rng.integers(1, 3, 4))
    weights = rng.normal(size=(len(owners), inputs.low.size)) / (inputs.high - inputs.low)
    weights[:, 1:] *= rng.random(weights[:, 1:].shape) < 0.6
    bounds = (weights * inputs.sample(len(owners), rng)).sum(axis=1)
    return Draft(np.column_stack([weights, bounds]), owners, rng.integers(3, size=5))


def test_a_condition_finds_a_slanted_cut_and_leaves_out_idle_inputs():
    states = np.random.default_rng(0).normal(size=(4_000, 6)) * [1, 1e-6, 1, 1e4, 1, 0]
    inside = 1e6 * states[:, 1] - 1e-4 * states[:, 3] > 0.5
    _, test = best_condition(states, np.where(inside, 1.0, -1.0), price=20)
    assert np.flatnonzero(test[:-1]).tolist() == [1, 3]
    assert np.mean((states @ test[:-1] > test[-1]) == inside) > 0.98


def test_a_list_is_recovered_with_no_rule_to_spare():
    states = np.random.default_rng(0).uniform(-1, 1, (3_000, 3))
    x, y, _ = states.T
    labels = np.select([(x > 0.2) & (y > 0), x + y < -0.5], [0, 1], 2)
    draft = fit_list(states, 1.0 * (labels[:, None] != np.arange(3)), max_rules=8)
    assert len(draft) <= 4 and not draft.tests[:, 2].any()
    assert np.mean(draft.decide(states) == labels) > 0.98


def test_the_one_rule_goes_to_the_costly_states_and_not_to_the_many():
    states = np.linspace(0, 1, 1_000)[:, None]
    labels = np.digitize(states[:, 0], [0.05, 0.5])
    stakes = np.where(labels == 0, 100, 1)[:, None]
    draft = fit_list(states, 1.0 * stakes * (labels[:, None] != np.arange(3)), max_rules=2)
    assert draft.decide(np.array([[0.02], [0.9]])).tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(6))
def test_the_printed_rules_are_the_rules_that_run(seed):
    rng = np.random.default_rng(seed)
    like = model([-200, 0, 1e4], [200, 1e-5, 1e4 + 3])
    states, draft = like.inputs.sample(1_000, rng), random_draft(rng, like.inputs)
    short = rounded(draft, states, like.inputs, tolerance=0.01)
    assert np.mean(short.decide(states) == draft.decide(states)) > 0.9
    rules, read = short.rules(like, ORIGIN), np.full(len(states), -1)
    for rule in rules:
        holds = read < 0
        for line in rule_lines(rule, rules)[:-1]:
            holds &= eval(
                re.sub(r"(\d) x", r"\1 * x", line[4:]), {f"x{i}": states[:, i] for i in range(3)}
            )
        read[holds] = rule.action
    assert np.array_equal(read, rules.predict(states))


@pytest.mark.parametrize("seed", range(3))
def test_every_edit_is_a_list_that_decides_as_its_rules_do(seed):
    rng, like = np.random.default_rng(seed), model([0, 0, 0], [1, 10, 100])
    states, draft = like.inputs.sample(200, rng), random_draft(rng, like.inputs)
    fewer = [*simpler(draft, states), *pruning_path(draft, states)]
    assert all(each.terms < draft.terms for each in fewer)
    for limit in (5, 6):
        edits = Editor(draft, states, 3, limit, rng).edits(30)
        assert max(map(len, edits)) == limit
        for each in edits + fewer:
            assert np.array_equal(each.decide(states), each.rules(like, ORIGIN).predict(states))


class Guessing:
    """Trials in which an episode is one state, and a wrong action costs 1."""

    def __init__(self, right):
        self.right, self.rng = right, np.random.default_rng(0)

    def watch(self, drafts):
        return {"only": self.rng.random((200, 2))}

    def costs(self, candidates, episodes, patience):
        states = self.rng.random((20 * episodes, 2))
        right = self.right(*states.T)
        return 1 + np.array([np.mean(x["only"].decide(states) != right) for x in candidates])


def above(bound):
    return {"only": Draft(np.array([[1.0, 0, bound]]), np.array([0]), np.array([1, 0]))}


def test_a_race_finds_the_best_of_many():
    candidates = [above(bound) for bound in np.linspace(0, 1, 21)]
    assert successive_halving(Guessing(lambda x, y: x > 0.7), candidates, 60, 0) is candidates[14]


def test_tuning_moves_a_bound_and_finds_a_missing_rule():
    trials = Guessing(lambda x, y: np.select([y > 0.8, x > 0.3], [2, 1], 0))
    tuner = Tuner(trials, {"only": model([0, 0], [1, 1])}, 3, POLISH, 0.2, np.random.default_rng(0))
    tuned = tuner.tune(above(0.6), lambda: None)
    assert len(tuned["only"]) == 3 and trials.costs([tuned], 100, 1)[0] < 1.05
