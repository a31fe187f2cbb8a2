"""Jobs that extract rules and measure them, or time local explanations."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from experiments.runner import JobInputs, JobResult, job_kind
from experiments.study.jobs.packing import RULES, network_from, packed, table_from
from extraction import Explainer, LocalExplainer, Network, Rules, extract
from extraction.evaluation.measurement import FIDELITY_STATES, evaluation_states
from extraction.methods import METHODS, is_exact
from extraction.methods.extracting import MAX_SAMPLES
from extraction.methods.measured import warm_up
from extraction.methods.teacher import Teacher, table_teacher

_MEASURED = (
    "rules", "conditions_per_rule", "fidelity_in_sample", "accuracy", "accuracy_in_sample",
    "coverage",
)  # fmt: skip
_RECORDED = ("threshold", "antecedents", "comprehensibility", "hidden_conditions")
_warm_up_once = functools.cache(warm_up)


def given_teacher(given: JobInputs) -> Teacher:
    network = network_from(given.needs["network"].files[given.settings["file"]])
    if "table" not in given.data:
        return Teacher(network)
    table = table_from(given.data["table"], given.needs["network"].row["split_seed"])
    return table_teacher(network, table, most_rows=given.settings.get("samples") or MAX_SAMPLES)


def papers_counts(rules: Rules, network: Network) -> tuple[int, float]:
    """Rules, and conditions a rule, of the kind that Nguyen, Kasmarik and Abbass describe.

    An EC-DT rule is a region, with a condition for each hidden unit, and one more where two
    classes share one output. A C-Net rule is one on the last hidden layer, with a condition for
    each unit before that layer. A list's default is no rule.
    """
    origin = rules.origin
    if is_exact(rules):
        units = sum(len(layer.bias) for layer in network.hidden)
        return rules.n_regions, units + (len(rules.actions) == 2)
    if "hidden_conditions" in origin:
        count, earlier = origin["hidden_rules"] - 1, sum(len(x.bias) for x in network.hidden[:-1])
        return count, (earlier + origin["hidden_conditions"] / count) if count else 0
    if rules.listed:
        count = len(rules) - 1
        return count, sum(len(rule.conditions) for rule in rules.listed) / max(count, 1)
    return origin.get("hidden_rules", len(rules)), rules.conditions_per_rule


def measured_row(rules: Rules, teacher: Teacher, seed: int) -> dict[str, Any]:
    """The column `fidelity` is on the held-out rows, or with no table on uniform states."""
    found, data = teacher.measure(rules, seed), teacher.data
    row = found.figures(*_MEASURED) | {"fidelity": found.out_of_sample.fidelity}
    row["fidelity_uniform"] = None if data is None else found.uniform.fidelity
    if is_exact(rules):
        met = evaluation_states(rules, FIDELITY_STATES, seed) if data is None else data
        row["regions_met"] = len(np.unique(rules.locate(met)[0]))
    row["paper_rules"], row["paper_conditions"] = papers_counts(rules, teacher.network)
    row |= {key: rules.origin.get(key) for key in _RECORDED}
    return {key: value for key, value in row.items() if value is not None}


def timed_extraction(teacher: Teacher, given: JobInputs) -> tuple[Rules, float]:
    method, seed = given.settings["method"], given.settings["seed"]
    options, data = given.settings["options"], teacher.data
    samples = given.settings["samples"] if data is None else None
    _warm_up_once(method)
    started = time.process_time()
    rules = extract(teacher.network, method, data=data, samples=samples, seed=seed, **options)
    return rules, time.process_time() - started


@job_kind("experiments.study.jobs.rules:extract_rules", version=1)
def extract_rules(given: JobInputs) -> JobResult:
    rules, seconds = timed_extraction(teacher := given_teacher(given), given)
    row = measured_row(rules, teacher, given.settings["seed"])
    return JobResult(row | {"method_cpu_seconds": seconds}, {RULES: packed(rules)})


@job_kind("experiments.study.jobs.rules:time_explanations", version=1)
def time_explanations(given: JobInputs) -> JobResult:
    """The mean time to find one state's rule. For `ecdt` that is the paper's local EC-DT."""
    teacher, method, seed = given_teacher(given), given.settings["method"], given.settings["seed"]
    network, count = teacher.network, given.settings["explanations"]
    states = (
        evaluation_states(network, count, seed)
        if teacher.held_out is None
        else teacher.held_out.states
    )
    explain: Callable[[np.ndarray], object]
    if METHODS[method].exact:
        explain = Explainer(network).rule
    else:
        options = given.settings["options"]
        explain = LocalExplainer(
            network, method, data=teacher.data, seed=seed, **options
        ).conditions
    explain(states[-1])  # loads what it needs
    started = time.process_time()
    done = [explain(state) for state in states[:count]]
    seconds = (time.process_time() - started) / len(done)
    return JobResult({"explanations": len(done), "method_cpu_seconds": seconds}, {})
