import itertools
import re

import numpy as np
import pytest

from extraction import Budget, InputError, Inputs, Layer, Network, extract, fidelity, load_rules
from extraction.compacting.copying import copy_in_play
from extraction.compacting.examples import Examples, around, labelled
from extraction.compacting.halfspace import fit_test
from extraction.compacting.learner import Goal
from extraction.compacting.list_search import ListSearch
from extraction.compacting.rounding import rounded
from extraction.compacting.style import Style
from extraction.evaluation.trials import Review
from extraction.rules.text import rule_lines
from tests.extraction.drafts import ORIGIN, model, random_draft

pytestmark = pytest.mark.usefixtures("brief_compact")


def searched(states, costs, max_rules):
    search = ListSearch(Examples(states, costs / len(states)), Style(), np.random.default_rng(0))
    return next(itertools.islice(search.improved(None, max_rules), 4, None))


def random_network(seed, inputs, activation="tanh"):
    rng, count = np.random.default_rng(seed), len(inputs)
    first = rng.normal(size=(6, count)) * 3 / np.maximum(inputs.high - inputs.low, 1e-9)
    bias = rng.normal(size=6) - first @ (inputs.low + inputs.high) / 2
    return Network(
        [Layer(first, bias, activation), Layer(rng.normal(size=(3, 6)), [0] * 3)], inputs
    )


def as_printed(rules, states):
    """Python's own reading of what `show` prints."""
    read, names = np.full(len(states), -1), {f"x{i}": x for i, x in enumerate(states.T)}
    for rule in rules:
        holds = read < 0
        for line in rule_lines(rule, rules)[:-1]:
            holds &= eval(re.sub(r"(\d) x", r"\1 * x", line[4:]), names)
        read[holds] = rule.action
    return read


@pytest.mark.parametrize("seed", range(3))
def test_a_test_takes_in_nearly_as_much_as_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(5, 3_000))
    sign = np.sign(states[1] - 0.6 * states[3] + 0.2 * states[3] ** 2 - 0.5)
    gains = sign * rng.random(3_000) * rng.choice([-1, 1], 3_000, p=[0.05, 0.95])
    gain, test = fit_test(states, np.arange(3_000), gains, np.zeros(6), np.arange(5), 2, 1.0)
    assert np.flatnonzero(test[:-1]).tolist() == [1, 3]
    assert gain == pytest.approx(gains[test[:-1] @ states > test[-1]].sum())
    best = max(
        gains[np.argsort(np.cos(angle) * states[1] + np.sin(angle) * states[3])].cumsum().max()
        for angle in np.linspace(0, 2 * np.pi, 360)
    )
    assert gain > 0.96 * best


def test_a_list_is_recovered_at_any_scale_with_no_rule_or_input_to_spare():
    x, y, z = np.random.default_rng(0).uniform(-1, 1, (3, 3_000))
    labels = np.select([(x > 0.2) & (y > 0), x + y < -0.5], [0, 1], 2)
    states = np.column_stack([1e-6 * x, 1e4 * y + 1e6, z, 0 * z])
    draft = searched(states, 1.0 * (labels[:, None] != np.arange(3)), max_rules=8)
    assert (len(draft), draft.terms) == (3, 4)
    assert np.mean(draft.decide(states) == labels) > 0.995


def test_the_one_rule_goes_to_the_costly_states_and_not_to_the_many():
    states = np.linspace(0, 1, 1_000)[:, None]
    labels = np.digitize(states[:, 0], [0.05, 0.5])
    stakes = np.where(labels == 0, 100, 1)[:, None]
    draft = searched(states, 1.0 * stakes * (labels[:, None] != np.arange(3)), max_rules=2)
    assert draft.decide(np.array([[0.02], [0.9]])).tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(6))
def test_rounding_keeps_the_decisions_and_prints_in_full(seed):
    rng = np.random.default_rng(seed)
    like = model([-200, 0, 1e4], [200, 1e-5, 1e4 + 3])
    states, draft = like.inputs.sample(1_000, rng), random_draft(rng, like.inputs)
    short = rounded(draft, Examples.like(draft, states, 3), states, like.inputs, 0.003)
    assert np.mean(short.decide(states) == draft.decide(states)) > 0.95
    rules = short.rules(like, ORIGIN)
    assert np.array_equal(as_printed(rules, states), rules.predict(states))


def test_thinned_examples_measure_what_all_the_states_do():
    rng, network = np.random.default_rng(0), random_network(0, Inputs([0, 0, 0], [1, 10, 100]))
    states, draft = network.inputs.sample(40_000, rng), random_draft(rng, network.inputs)
    examples = labelled(network, states, 8_000, False, rng)
    assert len(examples.states) == pytest.approx(8_000, rel=0.05)
    wrong = np.mean(draft.decide(states) != network.predict(states))
    assert examples.loss(draft) == pytest.approx(wrong, abs=0.02)


def test_blurred_rows_stay_in_the_box_and_keep_real_categories():
    rng, inputs = np.random.default_rng(0), Inputs([0] * 4, [5, 1, 1, 1], categories=[[1, 2, 3]])
    near = around(inputs.sample(20, rng), 500, inputs, rng)
    assert not inputs.outside(near).any() and len(np.unique(near[:, 0])) > 300
    assert (np.sort(near[:, 1:]) == [0, 0, 1]).all()


@pytest.mark.parametrize("seed", range(3))
def test_any_network_gets_rules_within_their_limits_that_run_as_printed(seed, tmp_path):
    network = random_network(seed, Inputs([-200, 0, 1e4, 3], [200, 1e-5, 1e4 + 3, 3]))
    rules = extract(network, "compact", max_rules=6, max_terms=2, seed=seed)
    assert len(rules) <= 6 and fidelity(rules, network) > 0.85
    assert max(np.count_nonzero(c.weights) for rule in rules for c in rule.conditions) == 2
    states = network.inputs.sample(5_000, np.random.default_rng(9))
    assert np.array_equal(as_printed(rules, states), rules.predict(states))
    rules.save(tmp_path / "rules.json")
    again = extract(network, "compact", budget=Budget(6), max_terms=2, seed=seed)
    assert load_rules(tmp_path / "rules.json").same_as(again)


def test_a_fidelity_is_kept_on_new_states_and_a_higher_one_takes_more():
    network, rng = random_network(1, Inputs([-1] * 3, [1] * 3)), np.random.default_rng(0)
    data, fresh = rng.normal(0, 0.3, (2, 6_000, 3)).clip(-1, 1)
    lists = {x: extract(network, "compact", data=data, min_fidelity=x) for x in (0.85, 0.98)}
    assert all(fidelity(rules, network, fresh) >= least for least, rules in lists.items())
    assert len(lists[0.85]) < len(lists[0.98])
    with pytest.raises(InputError, match=r"up to 2 rules.*99\.9%: the best keeps \d\d\.\d\d%"):
        extract(network, "compact", data=data, min_fidelity=0.999, max_rules=2, max_terms=1)


def test_the_inputs_that_matter_are_found_among_many():
    weights = np.zeros((2, 60))
    weights[1, [7, 41]] = 1, -2
    network = Network([Layer(weights, [0, 0.3])], Inputs([-1] * 60, [1] * 60))
    rule, _ = extract(network, "compact")
    assert np.flatnonzero(rule.conditions[0].weights).tolist() == [7, 41]


@pytest.mark.parametrize("data", [None, [[0.5, 0.5]]])
def test_a_constant_network_is_its_default_alone(data):
    assert len(extract(model([0, 0], [1, 1]), "compact", data=data)) == 1


class Trapped:
    """Trials that fail unless the list is right in a corner which the network never visits."""

    def __init__(self, network):
        self.network, self.rng = network, np.random.default_rng(0)

    def review(self, drafts):
        usual, corner = self.rng.uniform(0, 0.5, (2_000, 2)), self.rng.uniform(0.995, 1, (50, 2))
        stuck = drafts is not None and (drafts["only"].decide(corner) != 2).any()
        return Review(
            {"only": usual}, {"only": corner[: 50 * stuck]}, 1.0 * stuck, not stuck, stuck, ""
        )


def test_a_list_learns_from_the_states_where_it_gets_stuck():
    network = Network(
        [Layer([[0, 0], [1, 0], [999, 999]], [0, -0.2, -1985])], Inputs([0, 0], [1, 1])
    )
    assert extract(network, "compact").predict([0.998, 0.998]) != 2
    trials = Trapped(network)
    copy = copy_in_play(trials, {"only": network}, Goal(4), trials.rng, lambda: None)
    assert copy.review.passed and copy.drafts["only"].decide(np.array([[0.998, 0.998]])) == 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"max_rules": 0}, "max_rules"), ({"max_rules": 2.5}, "whole"), ({"max_terms": 0}, "1 to 12")],
)
def test_bad_sizes_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        extract(model([0], [1]), "compact", **settings)
