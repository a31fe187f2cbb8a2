"""Every rule method through the commands, on a policy and on a table."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from extraction import load_network, load_rules
from extraction.classifiers.fitting import fit
from extraction.methods import LOCAL_METHODS
from tests.references.models import has_real_categories

AT = '--at=41.5,"dark, blue",0.000002'


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """A table with awkward names, a ReLU network and a sigmoid one."""
    folder, rng = tmp_path_factory.mktemp("loans"), np.random.default_rng(0)
    ages, rates = rng.uniform(18, 70, 400).round(1), rng.uniform(0, 9, 400).round(2) * 1e-6
    colours = rng.choice(["red", "dark, blue", "grün"], 400)
    labels = np.where(ages + 25 * (colours == "red") + 1e6 * rates > 60, 'paid: "late"', "7.5")
    with (folder / "loans.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(ages, colours, rates, labels, strict=True)
        csv.writer(file).writerows([("âge", "colour", "rate: a day", "outcome"), *rows])
    for activation in ("relu", "sigmoid"):
        fitted = fit(folder / "loans.csv", "outcome", activation=activation)
        fitted.network.save(folder / f"{activation}.npz")
    return folder


@pytest.mark.parametrize("method", [*LOCAL_METHODS, "c5 --rule-set"])
def test_a_list_is_extracted_shown_and_explained_in_the_tables_words(shepherd, loans, method):
    line = f"extract {loans}/sigmoid.npz --data {loans}/loans.csv --out r.json --json --method"
    figures, rules = shepherd(f"{line} {method}").json, load_rules("r.json")
    assert figures["rules"] == len(rules) > 1 and rules.kind == "list"
    assert 0 < figures["coverage"] <= 1 and figures["fidelity_in_sample"] > 0.6
    assert abs(figures["accuracy"] - figures["fidelity_visited"]) < 0.1
    assert ("comprehensibility" in figures) == (method in ("significance", "min-links"))
    shown = shepherd("show r.json --limit 0").out
    assert "âge" in shown and "colour is " in shown and "x0" not in shown
    explained = shepherd("explain r.json --json", AT).json
    assert explained["state"] == [41.5, 1, 0, 0, 2e-6]
    assert has_real_categories(rules.inputs, explained["counterfactual"]["at"])


@pytest.mark.parametrize("method", LOCAL_METHODS)
def test_one_state_by_each_method(shepherd, loans, method):
    line = f"explain {loans}/relu.npz --data {loans}/loans.csv --method {method}"
    found, network = shepherd(f"{line} --json", AT).json, load_network(loans / "relu.npz")
    assert found["action"] == network.predict(found["state"]) != found["counterfactual"]["action"]
    for each in found["conditions"]:
        assert (np.dot(each["weights"], found["state"]) > each["bound"]) == (each["op"] == ">")
    assert sum(found["significance"]) == pytest.approx(1)
    assert "rate: a day  2e-06" in shepherd(line, AT).out


def test_the_exact_explanation_has_significance_and_a_smooth_network_falls_back(shepherd, loans):
    exact = shepherd(f"explain {loans}/relu.npz", AT)
    assert "significance" in exact.out and "[colour is " in exact.out and not exact.err
    smooth = shepherd(f"explain {loans}/sigmoid.npz --json", AT)
    assert smooth.json["method"] == "significance" and "no exact rule" in smooth.err


def test_the_sweep_and_the_simplest_threshold(shepherd, loans):
    line = f"extract {loans}/sigmoid.npz --data {loans}/loans.csv --method significance"
    figures = shepherd(f"{line} --sweep s.svg --min-fidelity 0.9 --json").json
    kept = [each for each in figures["sweep"] if each["fidelity_in_sample"] >= 0.9]
    assert figures["antecedents"] == min(each["antecedents"] for each in kept)
    assert 0 < len(kept) < len(figures["sweep"]) and "held out" in Path("s.svg").read_text()
    shepherd(f"{line} --sweep s.svg").refused("s.svg", "--force")


def test_lists_join_a_run_and_herd(shepherd):
    line = "extract paddock --out run --method lime,significance,c5 --rule-set --samples 300"
    assert list(shepherd(f"{line} --json").json["methods"]) == ["lime", "significance", "c5-set"]
    line = "compare run --controllers lime,significance/c5-set --episodes 2 --json"
    assert all(0.3 < each["fidelity"] < 1 for each in shepherd(line).json["controllers"].values())
    line = "--behaviour drive --at=12,-130,90,-135 --json --method"
    assert shepherd(f"explain run {line} lime").json["rule"] >= 1
    assert len(shepherd(f"explain paddock {line} lime").json["weights"]) == 4


def test_options_that_do_not_belong(shepherd, loans):
    network = f"{loans}/relu.npz"
    shepherd(f"extract {network} --threshold 0.2").refused("--threshold", "significance")
    shepherd(f"extract {network} --method lime --sweep s.png").refused("--sweep", "significance")
    shepherd(f"extract {network} --method significance --min-fidelity 90").refused("0 to 1")
    shepherd(f"extract {network} --selection paper").refused("--selection", "min-links")
    shepherd(f"extract {network} --method lime --selection best").refused("precise or paper")
    shepherd(f"extract {network} --label outcome").refused("--label", "--data")
    shepherd("extract paddock --out run --precision 0.9").refused("--precision", "anchor")
    shepherd(f"explain {network} --bins 3", AT).refused("--bins", "--method")
    shepherd(f"explain {network} --method c5", AT).refused("extract rules")
    shepherd(f"explain {network} --at=41,pink,0").refused("no category 'pink'", "grün")
    shepherd(f"explain {network} --at=41,red").refused("3 inputs", "has 2")
    shepherd(f"explain {network} --at=old,red,0").refused("'old'", "âge")
    assert not Path("run").exists()


HAND = """input âge: 18 to 70
input colour: one of "dark, blue", grün, red
input "rate: a day": 0 to 1e-5
actions: {}
if âge + 25 [colour is red] + 1e6 "rate: a day" > 60 then {late}
else {other}
"""


def write_by_hand(name, step):
    other, late = actions = [json.dumps("7.5"), json.dumps('paid: "late"')]
    Path(name).write_text(HAND.format(", ".join(actions[::step]), late=late, other=other), "utf-8")


def test_written_rules_are_scored_alone_on_a_table(shepherd, loans):
    write_by_hand("hand.txt", 1)
    scores = shepherd(f"compare hand.txt --data {loans}/loans.csv --label outcome --json").json
    assert scores["controllers"]["hand.txt"]["accuracy_all"] > 0.99


def test_actions_in_another_order_are_never_matched_by_position(shepherd, loans):
    write_by_hand("back.txt", -1)
    network = f"{loans}/relu.npz"
    shepherd(f"compare {network} back.txt --data {loans}/loans.csv").refused("same order")
    shepherd(f"export back.txt --out x.py --network {network}").refused("same order")


def test_a_mix_is_shown_and_certified_and_tuned_rules_say_so(shepherd):
    shown = shepherd("show open --method small/c5 --limit 1").out.split("\ndrive: ")
    assert "tuned" in shown[0] and "tuned" not in shown[1] and " c5 rules" in shown[1]
    assert shepherd("certify open --method ecdt/network --against ecdt --json").json["holds"]
    for name in ("dog.c", "dog.txt"):
        assert "tuned" in shepherd(f"export open --method small --out {name}").out
        assert "tuned" in Path(name).read_text()
