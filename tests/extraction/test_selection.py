"""Choosing a list from candidate rules, against the same steps taken case by case."""

import numpy as np
import pytest

from extraction import Budget, Inputs, Layer, Network, extract, fidelity
from extraction.methods.extracting import make_request
from extraction.methods.ordering import Cases
from extraction.methods.selection import _most_precise_first, precise_list
from extraction.methods.settings import MethodSettings
from tests.references.models import balanced, mixed_inputs

LISTS = ["lime", "slime", "anchor", "significance", "min-links"]


def cases_of(network, samples, bins=4):
    settings = MethodSettings(bins=bins)
    return Cases(make_request(network, "lime", None, samples, 0, Budget(), None, settings))


def random_candidates(cases, count):
    used = np.random.default_rng(1).random(cases.codes[:count].shape) < 0.6
    spans = cases.bins.span(cases.codes[:count], used)
    return [
        rule
        for rule in zip(spans, cases.actions.tolist(), strict=False)
        if cases.bins.constrained(rule[0]).any()
    ]


def holds(cases, span):
    return ((span[:, 0] <= cases.codes) & (cases.codes <= span[:, 1])).all(axis=1)


def agreeing(cases, rules):
    """Counted through the rules that a user would get."""
    return int((cases.rules(rules).predict(cases.states) == cases.actions).sum())


def plain_greedy(cases, candidates, least):
    undecided, chosen = np.ones(len(cases.codes), bool), []
    while True:
        scores = []
        for span, action in candidates:
            taken = cases.actions[undecided & holds(cases, span)]
            right = (taken == action).sum()
            gain = right - (action != cases.default) * (taken == cases.default).sum()
            scores.append((right + 1) / (len(taken) + 2) if gain >= least else 0)
        if not any(scores):
            return chosen
        chosen.append(candidates[np.argmax(scores)])
        undecided &= ~holds(cases, chosen[-1][0])


@pytest.mark.parametrize("least", [1, 5])
def test_the_most_precise_candidate_on_the_undecided_cases_goes_next(least):
    cases = cases_of(balanced("7-5-3", 1, "relu", mixed_inputs()), 1_000)
    candidates = random_candidates(cases, 60)
    found, expected = (f(cases, candidates, least) for f in (_most_precise_first, plain_greedy))
    assert len(found) > 5 and list(map(id, found)) == list(map(id, expected))


@pytest.mark.parametrize("seed", range(3))
def test_joining_shortens_a_list_and_loses_no_case(seed):
    cases = cases_of(balanced("7-5-3", seed, "relu", mixed_inputs()), 600)
    candidates = random_candidates(cases, 80)
    greedy, joined = plain_greedy(cases, candidates, 1), precise_list(cases, candidates)
    assert len(joined) < len(greedy) and agreeing(cases, joined) >= agreeing(cases, greedy)
    for span, _ in joined:  # a condition can name only one category
        first, last = span[cases.bins.categorical & cases.bins.constrained(span)].T
        assert (first == last).all()


@pytest.mark.parametrize(("samples", "least"), [(200, 1), (10_000, 3), (30_000, 9)])
def test_every_rule_gains_its_share_of_the_cases(samples, least):
    cases = cases_of(balanced("3-5-3", 0), samples, bins=6)
    rules = precise_list(cases, random_candidates(cases, 100))
    without = [agreeing(cases, rules[:i] + rules[i + 1 :]) for i in range(len(rules))]
    assert len(rules) > 2 and agreeing(cases, rules) - max(without) >= least


@pytest.mark.parametrize("method", LISTS)
def test_the_bins_of_one_threshold_become_one_rule(method):
    network = Network([Layer([[0, 0], [1, 0]], [0, -5])], Inputs([0, 0], [8, 8]))
    rules = extract(network, method, samples=500)
    assert len(rules) == 2 and fidelity(rules, network) == 1 and rules.conditions_per_rule == 0.5


@pytest.mark.parametrize("method", ["significance", "min-links", "lime"])
def test_on_few_rows_of_many_columns_it_is_shorter_and_more_faithful_than_the_papers(method):
    network = balanced("12-4-2", 0, "sigmoid")
    rng = np.random.default_rng(0)  # columns go together, as a table's do
    rows = (rng.uniform(-0.7, 0.7, (1_300, 2)) @ rng.uniform(-1, 1, (2, 12))).clip(-1, 1)
    rows, fresh = np.split(rows + rng.normal(0, 0.05, rows.shape), [300])
    ours, papers = (extract(network, method, data=rows, selection=x) for x in ("precise", "paper"))
    right = [np.mean(x.decide(fresh) == network.decide(fresh)) for x in (ours, papers)]
    assert len(ours) < len(papers) and right[0] > right[1]
