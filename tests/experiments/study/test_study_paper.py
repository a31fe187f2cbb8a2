"""The first paper's protocol, against plain versions of what its authors did."""

import collections
import dataclasses

import numpy as np
import pytest

from experiments.study.data_sets import DATA_SETS, find_files, p2_table, read_data_set
from experiments.study.jobs.paper import explained_list, paper_figures
from experiments.study.jobs.pruning import prune
from experiments.study.run import plan_study
from extraction import InputError, LocalExplainer, Schedule, fit
from tests.references.regions import random_network


def plain_pass(network, state, last=None):
    """One state's pattern of units, and its action. `last` forces the last unit on or off."""
    pattern = []
    for layer in network.hidden:
        sums = layer.weights @ state + layer.bias
        on = sums > 0
        if layer is network.hidden[-1] and last is not None:
            on[-1] = last
        pattern, state = [*pattern, *on], sums * on
    return tuple(pattern), np.argmax(network.layers[-1](state))


def test_pruning_is_the_authors_row_by_row():
    network, rng = random_network("3-4-3-3", 16), np.random.default_rng(0)
    states, fresh = network.inputs.sample(1_200, rng).reshape(2, 600, -1)
    labels = np.where(rng.random(600) < 0.1, 0, network.predict(states))
    pairs, merged, depths = collections.defaultdict(list), {}, []
    for state, label in zip(states, labels, strict=True):
        pattern, action = plain_pass(network, state)
        pairs[pattern[:-1]].append((state, label, pattern[-1], action))
    for pair, rows in pairs.items():
        side = sum(on for *_, on, _ in rows) >= len(rows) / 2
        before = sum(action != label for _, label, _, action in rows)
        after = sum(plain_pass(network, state, side)[1] != label for state, label, *_ in rows)
        if (after - before) / len(rows) < 0.1:
            merged[pair] = side
        depths += [6] if pair in merged else [7, 7]
    pruned = prune(network, states, labels)
    assert (pruned.leaves, pruned.conditions) == (len(depths), pytest.approx(np.mean(depths)))
    expected = [
        plain_pass(network, x, merged.get(plain_pass(network, x)[0][:-1]))[1] for x in fresh
    ]
    assert pruned.predict(fresh).tolist() == expected != network.predict(fresh).tolist()
    assert set(depths) == {6, 7}
    with pytest.raises(InputError, match="only ReLU"):
        prune(random_network("3-4-3", 0, "leaky_relu"), states, labels)


@pytest.mark.parametrize("method", ["lime", "anchor", "significance"])
def test_a_list_holds_the_explanation_of_every_judged_state(method):
    network = random_network("2-5-5-3", 1)
    states = network.inputs.sample(25, np.random.default_rng(0))
    rules = explained_list(network, method, states, None, bins=3)
    explainer = LocalExplainer(network, method, bins=3)
    wanted = {(explainer.conditions(state), network.predict(state)) for state in states}
    assert {(rule.conditions, rule.action) for rule in rules.listed[:-1]} == wanted
    assert 1 < len(wanted) == len(rules) - 1


def test_an_empty_rule_set_counts_as_in_the_authors_code():
    row = {"hidden_conditions": 0, "paper_rules": 0, "paper_conditions": 0, "fidelity": 1}
    found = paper_figures(row)
    assert (found["paper_rules"], found["paper_conditions"], found["paper_score"]) == (1, 1, 0.5)


@pytest.mark.parametrize(
    ("name", "rows", "inputs", "last"),
    [
        ("wdbc", 569, 10, "x10"),
        ("ionosphere", 351, 32, "x34"),
        ("climate", 540, 15, "x18"),
        ("dermatology", 366, 32, "x33"),
    ],
)
def test_the_authors_columns(reference_tables, name, rows, inputs, last):
    known = DATA_SETS[name].as_in_paper()
    table = read_data_set(known, find_files(known, reference_tables), None)
    assert (table.states.shape, table.inputs.names[-1]) == ((rows, inputs), last)


def test_the_protocols_share_the_jobs_that_are_alike(study_file):
    text = 'base = ["p2", "shepherding"]\nnetworks = 1\nsplits = 1\nextractions = 1\n'

    def shared(text):
        entries = plan_study(study_file(text), None, fetch=False).entries
        ours = {x.job.key for x in entries if x.protocol == "held-out"}
        both = [x for x in entries if x.protocol == "paper" and x.job.key in ours]
        return {(x.problem, x.place.get("method", x.stage)) for x in both}

    alike = {("shepherding", name) for name in ("network", "c5", "cnet")}
    assert shared(text) == alike
    assert shared(text + 'scale = "0..1"') == alike | {("P2", name) for _, name in alike}


def test_the_significance_study_sweeps_both_selections_with_the_papers_first():
    entries = plan_study("significance", None, fetch=False).entries
    for stage in ("rules", "sweep"):
        options = [x.job.settings["options"] for x in entries if x.stage == stage]
        assert list(dict.fromkeys(x.get("selection") for x in options)) == ["paper", None]


@pytest.mark.parametrize(("scale", "low", "high"), [("0..1", 0, 1), ("-1..1", -1, 1)])
def test_a_scale_trains_as_on_a_table_that_was_scaled_beforehand(scale, low, high):
    table = p2_table(100, 0)
    shares = (table.states - table.states.min(axis=0)) / np.ptp(table.states, axis=0)
    scaled = low + shares * (high - low)
    with pytest.MonkeyPatch.context() as patch:  # both take their rows in the table's order
        patch.setattr("extraction.classifiers.fitting.row_keys", lambda rows, _: range(len(rows)))
        ours, theirs = (
            fit(dataclasses.replace(table, states=states), schedule=Schedule(60, 0.05, scale=own))
            for states, own in ((table.states, scale), (scaled, "none"))
        )
    assert ours.network.scores(table.states) == pytest.approx(
        theirs.network.scores(scaled), abs=1e-4
    )
