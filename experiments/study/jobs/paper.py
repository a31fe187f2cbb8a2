"""What the first paper's protocol does otherwise: EC-DT's pruning, the lists, and C-Net's score.

Each row gets `paper_rules`, `paper_conditions` and `paper_score`, for Tables 2, 3 and 1. The
trees' `described_conditions` are counted as under the held-out protocol.
"""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments.runner import JobInputs, JobResult, job_kind
from experiments.study.jobs.packing import RULES, packed
from experiments.study.jobs.pruning import prune
from experiments.study.jobs.rules import given_teacher, measured_row, timed_extraction
from extraction import LocalExplainer, Network, Rules
from extraction.evaluation.measurement import Sample, fidelity_on, uniform_sample
from extraction.local.bins import Bins
from extraction.methods import METHODS
from extraction.models.streams import LEARNING_STREAM
from extraction.rules.lists import Entry
from extraction.rules.rule import Condition

_ADDED_CONDITIONS = 4  # `num_arguments` in the authors' CNet_info.py


def _drawn(network: Network, given: JobInputs) -> Sample:
    """The uniform states that the other methods learn from."""
    rng = np.random.default_rng([given.settings["seed"], LEARNING_STREAM])
    return Sample.of(network, network.inputs.sample(given.settings["states"], rng))


@job_kind("experiments.study.jobs.paper:prune_exact_rules", version=1)
def prune_exact_rules(given: JobInputs) -> JobResult:
    """The row's other figures, and the rules that are stored, are those of the whole tree."""
    teacher, seed = given_teacher(given), given.settings["seed"]
    network = teacher.network
    rules, seconds = timed_extraction(teacher, given)
    states, actions, labels, _ = teacher.in_sample or _drawn(network, given)
    assert actions is not None
    pruned = prune(network, states, actions if labels is None else labels)
    judged = (teacher.held_out or uniform_sample(rules, network, seed)).states
    row = measured_row(rules, teacher, seed)
    row |= {
        "described_conditions": row["paper_conditions"],
        "regions_met": len(np.unique(rules.locate(states)[0])),
        "paper_rules": pruned.leaves,
        "paper_conditions": pruned.conditions,
        "paper_score": fidelity_on(pruned.predict(judged), network.predict(judged)),
        "method_cpu_seconds": seconds,
    }
    return JobResult(row, {RULES: packed(rules)})


def _by_precision(entries: list[Entry], states: np.ndarray, actions: np.ndarray) -> list[Entry]:
    def precision(entry: Entry) -> float:
        conditions, action = entry
        inside = np.ones(len(states), bool)
        for each in conditions:
            inside &= (states @ np.array(each.weights) > each.bound) == (each.op == ">")
        return float(((actions[inside] == action).sum() + 1) / (inside.sum() + 2))

    return sorted(entries, key=precision, reverse=True)


def explained_list(
    network: Network, method: str, states: np.ndarray, data: np.ndarray | None, **options: Any
) -> Rules:
    """Each distinct explanation of `states` as a rule, the most precise on them first."""
    explainer, local = LocalExplainer(network, method, data=data, **options), METHODS[method].local
    assert local is not None
    actions, chosen = network.predict(states), np.arange(len(states))
    if not local.reads_weights:  # then states with the same bins and action are explained alike
        codes = Bins(network.inputs, data, options.get("bins", local.bins)).codes(states)
        chosen = np.sort(np.unique(np.column_stack([codes, actions]), axis=0, return_index=True)[1])
    found: dict[tuple[tuple[Condition, ...], int], None] = dict.fromkeys(
        (explainer.conditions(states[row]), int(actions[row])) for row in chosen
    )
    entries, default = _by_precision(list(found), states, actions), np.bincount(actions).argmax()
    origin = {"method": method, "network": network.shape, "explained": len(states)}
    return Rules.from_list(entries, int(default), network.inputs, network.actions, origin)


@job_kind("experiments.study.jobs.paper:explain_judged_states", version=1)
def explain_judged_states(given: JobInputs) -> JobResult:
    """A list that is scored on the very states that it explains.

    With a table, these are the held-out rows, so the row's `fidelity` is on the training rows.
    """
    teacher, settings = given_teacher(given), given.settings
    network, seed = teacher.network, settings["seed"]
    judged = teacher.held_out or _drawn(network, given)
    started = time.process_time()
    rules = explained_list(
        network, settings["method"], judged.states, teacher.data, seed=seed, **settings["options"]
    )
    seconds = time.process_time() - started
    row = measured_row(rules, teacher._replace(in_sample=judged, held_out=teacher.in_sample), seed)
    row |= {"paper_score": row["fidelity_in_sample"], "method_cpu_seconds": seconds}
    return JobResult(row, {RULES: packed(rules)})


def paper_figures(row: Mapping[str, Any]) -> dict[str, Any]:
    """The paper's figures for a job that both protocols share.

    The authors' `testTree_CNet.py` scores C-Net against a table's labels. An empty rule set counts
    there as one rule of one condition, and scores a half.
    """
    if "hidden_conditions" not in row:
        return {"paper_score": row.get("paper_score", row["fidelity"])}
    described = {"described_conditions": row["paper_conditions"]}
    if not (count := row["paper_rules"]):
        return described | {"paper_rules": 1, "paper_conditions": 1, "paper_score": 0.5}
    return described | {
        "paper_conditions": _ADDED_CONDITIONS + row["hidden_conditions"] / count,
        "paper_score": row.get("accuracy", row["fidelity"]),
    }
