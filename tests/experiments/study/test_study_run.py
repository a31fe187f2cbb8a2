"""One small study with every kind of problem, run once and read in several ways."""

import dataclasses
import json
import re

import numpy as np
import pandas as pd
import pytest

from agents import Controller, compare
from experiments.runner import JobStore
from experiments.study import run_study
from experiments.study.data_sets import DATA_SETS
from experiments.study.jobs.packing import network_from, rules_from, table_from
from experiments.study.run import plan_study

NAME, METHOD = "=R&D 5% a_b <i>$", "+coarse_lime"
STUDY = f"""
title = "<script>alert(1)</script>"
methods = ["c5", "{METHOD}", "cnet", "ecdt"]
splits = 1
networks = 1
epochs = 60
learning_rate = 0.02
samples = 200
extractions = 2

[[table]]
data = "P2"
rows = 300
splits = 3
explanations = 2
protocol = ["paper", "held-out"]
paper_lists = 2

[[table]]
data = "skin"

[[table]]
data = "wine"

[[table]]
name = "{NAME}"
file = "mine.csv"
label = "kind"

[[ensemble]]
name = "vote"
file = "mine.csv"
label = "kind"
ensembles = 1
hidden = [2]
methods = ["min-links", "significance"]
thresholds = [0, 0.4]

[[shepherding]]
run = "paddock"
episodes = 4

[[network]]
file = "policy.npz"
methods = ["ecdt"]

[[scaling]]
vary = "inputs"
values = [2, 3]
methods = ["ecdt"]

[method."{METHOD}"]
use = "lime"
bins = 4

[method.cnet]
rule_set = true
"""


@pytest.fixture(scope="module")
def studied(tmp_path_factory, paddock):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    mine = pd.DataFrame({"size": rng.random(80), "colour": rng.choice(["red", "blue"], 80)})
    mine["kind"] = np.where(mine["size"] + 0.3 * (mine.colour == "red") > 0.6, "$big", "_small")
    mine.to_csv(folder / "mine.csv", index=False)
    colours = rng.integers(256, size=(300, 3))
    skin = np.column_stack([colours, 1 + (colours[:, 2] < colours[:, 1] + 40)])
    np.savetxt(folder / "Skin_NonSkin.txt", skin, "%d", "\t")
    paddock.drive.save(folder / "policy.npz")
    (folder / "study.toml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(DATA_SETS, "skin", dataclasses.replace(DATA_SETS["skin"], shape=[300, 4]))
        result = run_study(folder / "study.toml", folder / "out", data=folder, jobs=1)
        plan = plan_study(folder / "study.toml", folder, fetch=False)
    return result, folder / "out", plan


def sheet_rows(result, name):
    sheet = next(sheet for sheet in result.tables if sheet.name == name)
    return [dict(zip(sheet.header, (x.text for x in row), strict=True)) for row in sheet.rows]


def test_every_job_has_a_row_and_the_exact_method_is_exact(studied):
    result, out, plan = studied
    rows = pd.read_csv(out / "rows.csv")
    assert not result.failures and list(result.skipped) == ["wine"]
    assert rows.key.tolist() == [entry.job.key for entry in plan.entries]
    assert result.jobs_run == rows.key.nunique() and rows.cpu_seconds.notna().all()
    assert all(set(row) <= set(rows.columns) for row in result.rows)
    extracted = rows[rows.stage == "rules"]
    assert (extracted[extracted.method == "ecdt"].fidelity == 1).sum() == 13
    assert extracted[extracted.method == "c5"].fidelity.min() < 1


def test_figures_are_measured_on_rows_that_nothing_learnt_from(studied):
    _, out, plan = studied
    job = next(plan.find("P2", "rules", method="c5", split=2))
    made, fitted = JobStore(out).load(job), JobStore(out).load(job.needs["network"])
    rules, network = rules_from(made.files["rules.npz"]), network_from(fitted.files["network.npz"])
    table = table_from(job.data["table"].read(), fitted.row["split_seed"])
    held, learnt = table.states[table.held_out], table.states[~table.held_out]
    assert (len(held), rules.origin["data_rows"]) == (60, 200)
    assert network.inputs.schema.centres == pytest.approx(learnt.mean(axis=0))
    assert made.row["fidelity"] == np.mean(rules.predict(held) == network.predict(held))
    assert fitted.row["accuracy"] == np.mean(network.predict(held) == table.labels[table.held_out])


def test_herding_is_what_compare_gives(studied):
    result, out, plan = studied
    job = next(plan.find("shepherding", "herding", method="cnet", extraction=2))
    rules = {
        behaviour: rules_from(JobStore(out).load(made).files["rules.npz"])
        for behaviour in ("collect", "drive")
        for made in plan.find(
            "shepherding", "rules", method="cnet", extraction=2, behaviour=behaviour
        )
    }
    played = compare({"it": Controller(**rules)}, "paddock", 4, seed=job.settings["seed"])["it"]
    assert JobStore(out).load(job).row["mean_steps"] == played.mean_steps
    steps = {row["Controller"]: row["Steps"] for row in sheet_rows(result, "herding")}
    assert steps["EC-DT"] == steps["Networks"] != steps["Heuristic"]


def test_tables_hold_the_rows_means_beside_the_published_figures(studied):
    result, out, _ = studied
    rows = pd.read_csv(out / "rows.csv").query("problem == 'P2' and method == 'c5'")
    rows = rows[rows.protocol == "held-out"]
    (ours, theirs, *others), shares = sheet_rows(result, "table-1"), 100 * rows.fidelity.to_numpy()
    assert ours["C5"] == f"{shares.mean():.2f} ± {shares.std(ddof=1):.2f}"
    assert (ours["Repeats"], theirs["C5"], theirs[METHOD]) == ("3 networks", "97.47 ± 9.22", "-")
    assert [row["Repeats"] for row in others].count("published, another setting") == 2
    parted = {(row["Table"], row["Problem"]): row for row in sheet_rows(result, "departures")}
    outside = parted["2", "shepherding-c"]["Outside its mean ± 2 deviations"]
    assert (
        "C5 below" in outside
        and "EC-DT" not in parted["3", "P2"]["Outside its mean ± 2 deviations"]
    )
    assert parted["2", "P2"]["Its ranking"] == "Extended C-Net, EC-DT, C5"
    assert "our reconstruction" in (out / "latex/table-2.tex").read_text("utf-8")


def test_the_papers_protocol_scores_as_its_authors_do_and_is_labelled(studied):
    result, out, plan = studied
    made = {}
    for method in ("cnet", METHOD):
        job = next(plan.find("P2", "rules", "paper", method=method))
        rules = rules_from(JobStore(out).load(job).files["rules.npz"])
        made[method] = rules, next(row for row in result.rows if row["key"] == job.key)
    fitted = JobStore(out).load(job.needs["network"])
    table = table_from(job.data["table"].read(), fitted.row["split_seed"])
    held, labels = table.states[table.held_out], table.labels[table.held_out]
    (cnet, cnet_row), (lime, lime_row) = made.values()
    assert cnet_row["paper_score"] == np.mean(cnet.predict(held) == labels)
    assert cnet_row["paper_conditions"] == pytest.approx(cnet_row["described_conditions"] - 1)
    actions = network_from(fitted.files["network.npz"]).predict(held)
    assert lime_row["paper_score"] == np.mean(lime.predict(held) == actions)
    assert lime_row["protocol"] == "paper" and lime.fired(held).max() < len(lime)
    ours = sheet_rows(result, "paper-table-2")[0]
    assert ours["Repeats"] == "3 networks; lists, 2 networks" and ours["over the inputs"] != "-"
    titles = {sheet.name: sheet.title for sheet in result.tables}
    assert titles["paper-table-1"].endswith("the paper's protocol")
    assert titles["table-1"].endswith("held-out protocol")
    within = {(row["Table"], row["Protocol"]): row for row in sheet_rows(result, "within")}
    assert within["3", "paper"]["EC-DT"] == "0 of 1 (not pruned: 1)"


def test_the_report_has_every_figure_and_says_how_it_was_made(studied):
    _, out, _ = studied
    names = {*(f"figure-{number}" for number in range(5, 13)), "scaling", "thresholds"}
    assert {path.stem for path in (out / "figures").iterdir()} == names
    page, record = (
        (out / "report.html").read_text("utf-8"),
        json.loads((out / "study.json").read_text()),
    )
    assert page.count("<img ") == len(names) and "wine was skipped" in page
    assert record["versions"]["numpy"] == [np.__version__] and record["problems"][0]["seed"] == 0


def test_names_stay_text_in_every_file(studied):
    _, out, _ = studied
    for file in ("rows.csv", "statistics.csv"):
        assert not re.search(r"(^|,)\"?[=+@]", (out / file).read_text(), re.MULTILINE)
    assert f"'{NAME}" in pd.read_csv(out / "rows.csv").problem.tolist()
    table = (out / "latex/table-1.tex").read_text("utf-8")
    assert r"=R\&D 5\% a\_b \textless{}i\textgreater{}\$ &" in table and r"+coarse\_lime" in table
    assert not re.search("<script|<i>", (out / "report.html").read_text("utf-8"))


def test_a_failed_job_is_reported_and_finished_ones_are_reused(studied, shepherd, tmp_path):
    _, out, _ = studied
    first = '[[network]]\nfile = "policy.npz"\nmethods = ["ecdt"]\n'
    failing = '[method.blunt]\nuse = "significance"\nbins = 2\nmin_fidelity = 1\n'
    (study := out.parent / "again.toml").write_text(
        first.replace('"]', '", "blunt"]') + "samples = 50\nextractions = 1\n" + failing
    )
    (tmp_path / "out/figures").mkdir(parents=True)
    (tmp_path / "out/jobs").symlink_to(out / "jobs")
    for name in ("figure-8.png", "mine.png"):
        (tmp_path / "out/figures" / name).touch()
    ran = shepherd("study --out out --jobs 1 --json", study)
    counts = json.loads(ran.out)
    assert [ran.status, *(counts[f"jobs_{x}"] for x in ("run", "reused", "failed"))] == [1, 0, 2, 1]
    assert (
        "No threshold" in ran.err and "No threshold" in (tmp_path / "out/failures.txt").read_text()
    )
    assert pd.read_csv("out/rows.csv").failure.notna().tolist() == [False, False, True]
    assert "lacks 1 of its jobs" in (tmp_path / "out/report.md").read_text("utf-8")
    assert {x.name for x in (tmp_path / "out/figures").iterdir()} == {"figure-11.png", "mine.png"}
