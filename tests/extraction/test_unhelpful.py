"""The warning for a list that is no better than its default."""

import warnings

import numpy as np
import pytest

from agents import extract_network, extract_run, load_run
from experiments.runner import JobResult
from experiments.runner.execution import JobCall, execute
from extraction import Inputs, Layer, Network, extract, fit
from extraction.errors import UnhelpfulListWarning

pytestmark = pytest.mark.filterwarnings("error::extraction.errors.UnhelpfulListWarning")
# Action 1 only above 7.8, which is too little of the last bin for any rule to gain by it.
SLIVER = Network([Layer([[0, 0], [1, 0]], [0, -7.8])], Inputs([0, 0], [8, 8]))


def only_warning(call, *arguments, **options):
    with pytest.warns(UnhelpfulListWarning) as caught:
        result = call(*arguments, **options)
    (warning,) = [each for each in caught if each.category is UnhelpfulListWarning]
    return result, str(warning.message)


@pytest.mark.parametrize("method", ["significance", "min-links", "lime", "slime", "anchor"])
def test_a_list_that_gains_nothing_warns_once(method):
    _, message = only_warning(extract, SLIVER, method, samples=1_000)
    assert "fresh uniform states" in message and message.endswith("Try --method compact.")


def test_a_rule_set_warns_with_the_figures_of_its_data():
    data = np.array([[1.0, 1]] * 19 + [[7.9, 1]])
    _, message = only_warning(extract, SLIVER, "c5", data=data, rule_set=True)
    assert message.count("95.0%") == 2 and "learnt from" in message


def test_a_helpful_list_a_right_default_and_a_tree_do_not_warn():
    constant = Network([Layer([[0, 0], [1, 0]], [0, -9])], SLIVER.inputs)
    assert len(extract(SLIVER, "significance", bins=40)) == 2
    assert len(extract_network(constant, "lime", samples=50).rules) == 1
    assert extract(SLIVER, "c5", samples=5).kind == "tree"


def test_a_run_names_the_behaviour_and_gives_its_measured_fidelity(tmp_path):
    run = load_run("open").copy(tmp_path / "run")
    found, message = only_warning(extract_run, run, "significance", selection="paper")
    uniform = found["significance"]["drive"].measurement.uniform
    assert "list for drive" in message and f"{uniform.fidelity:.1%} fidelity" in message
    assert "--selection precise" in message


def test_a_table_is_judged_on_its_held_out_rows(tmp_path):
    rows = np.random.default_rng(0).uniform(size=(200, 8)).round(3)
    labels = rows[:, :1] + rows[:, 1:2] > 1.2
    np.savetxt(tmp_path / "table.csv", np.hstack([rows, labels]), "%g", ",")
    fitted = fit(tmp_path / "table.csv", 8, hidden=[2], activation="sigmoid")
    memorising = {"table": fitted.table, "threshold": 0, "selection": "paper"}
    found, message = only_warning(extract_network, fitted.network, "significance", **memorising)
    assert found.measurement.in_sample.fidelity == 1
    assert f"{found.measurement.held_out.fidelity:.1%} fidelity on held-out rows" in message


def test_the_command_prints_one_line_and_succeeds(shepherd):
    SLIVER.save("sliver.npz")
    with warnings.catch_warnings(action="always", category=UnhelpfulListWarning):
        ran = shepherd("extract sliver.npz --method lime --samples 500")
    assert ran.err.count("warning: The lime list is no better than its default") == 1


def poor_list(given):
    return JobResult({"rules": len(extract(SLIVER, "lime", samples=500))}, {})


def test_a_studys_job_does_not_warn():
    outcome = execute(JobCall("key", "tests.extraction.test_unhelpful:poor_list", {}, {}, {}))
    assert outcome.packed, outcome.reason
