import json
from pathlib import Path

import numpy as np
import pytest

from extraction import Rules, extract, load_network
from extraction.classifiers.fitting import fit
from extraction.methods.teacher import table_teacher
from extraction.rules.rule import Condition
from extraction.tables.reader import read_table


def write_table(path, seed, scale=1):
    rng = np.random.default_rng(seed)
    rows = zip(scale * rng.normal(size=200), rng.choice(["red", "blue"], 200), strict=True)
    lines = [
        f"{i},{size:.4f},{colour},{'ripe' if size > (colour == 'red') - 0.5 else 'raw'}\n"
        for i, (size, colour) in enumerate(rows)
    ]
    Path(path).write_text("".join(["id,size,colour,state\n", *lines, "200,?,red,raw\n"]))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    write_table(path := tmp_path_factory.mktemp("table") / "t.csv", 0)
    return fit(path, "state", drop="id", seed=3)


@pytest.fixture
def files(shepherd, fitted):
    write_table("t.csv", 0)
    fitted.network.save("n.npz")


def test_fit_extract_and_compare_agree(shepherd, fitted):
    write_table("t.csv", 0)
    made = shepherd("fit t.csv --label state --drop id --out n.npz --seed 3 --json").json
    assert [made[key] for key in ("rows", "features", "classes")] == [200, 2, 2]
    assert made["accuracy"] == fitted.accuracy > 0.9 and made["table"]["rows_dropped"] == 1
    extracted = shepherd(
        "extract n.npz --data t.csv --method c5 --out c5.json --seed 8 --json"
    ).json
    assert (
        json.loads(Path("c5.json").read_text())["origin"]["data_rows"]
        == 200 - made["held_out_rows"]
    )
    compared = shepherd("compare n.npz c5.json --data t.csv --json").json
    assert compared["held_out_rows"] == made["held_out_rows"]
    assert compared["controllers"]["n.npz"]["accuracy"] == made["accuracy"]
    for key in ("rules", "fidelity_visited"):
        assert compared["controllers"]["c5.json"][key] == extracted[key]


def test_fit_says_what_it_did(shepherd):
    write_table("t.csv", 0)
    ran = shepherd("fit t.csv --label 3 --activation sigmoid --header 1 --out n.npz")
    assert "'id' looks like an id" in ran.err
    for words in ("comma-separated", "1 for a missing value in size", "colour (2)", "4-5-2"):
        assert words in ran.out
    assert shepherd(ran.out.split("Next: shepherd ")[1]).status == 0


def test_a_lists_coverage(shepherd, files, fitted):
    network, table = fitted.network, fitted.table
    large = [([Condition((1.0, 0.0, 0.0), ">", 0.5)], 1)]
    Rules.from_list(large, 0, network.inputs, network.actions, {"method": "own"}).save("l.json")
    score = shepherd("compare n.npz l.json --data t.csv --json").json["controllers"]["l.json"]
    fires = table.states[:, 0] > 0.5
    assert score["coverage"] == fires[table.held_out].mean()
    assert score["accuracy_all"] == np.mean(fires == table.labels)
    assert score["fidelity_all"] == np.mean(fires == network.predict(table.states))
    assert "coverage" in shepherd("compare n.npz l.json --data t.csv --label state --drop id").out


def test_rules_that_saw_every_row_are_pointed_out(shepherd, files, fitted):
    extract(fitted.network, "c5", data=fitted.table.states).save("all.json")
    assert "include held-out" in shepherd("compare n.npz all.json --data t.csv").err


def test_rules_learn_from_no_held_out_row(files, fitted):
    teacher = table_teacher(fitted.network, read_table("t.csv", fitted.network))
    table = fitted.table
    truth = dict(zip(map(tuple, table.states), table.labels, strict=True))
    assert set(map(tuple, teacher.held_out.states)) == set(map(tuple, table.states[table.held_out]))
    assert len(teacher.data) + len(teacher.held_out.states) == 200
    assert [truth[tuple(row)] for row in teacher.data] == teacher.in_sample.labels.tolist()
    assert [
        truth[tuple(row)] for row in teacher.held_out.states
    ] == teacher.held_out.labels.tolist()


def test_rows_outside_the_box_widen_it(shepherd, files):
    write_table("wide.csv", 1, scale=3)
    ran = shepherd("extract n.npz --data wide.csv --out r.json --json")
    assert "outside the range" in ran.err and ran.json["fidelity_visited"] == 1
    assert ran.json["high"][0] > load_network("n.npz").inputs.high[0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit t.csv", "--label"),
        ("fit none.csv --label 0", "none.csv"),
        ("fit t.csv --label 3 --out n.npz", "--force"),
        ("fit t.csv --label 3 --out n.json", ".npz"),
        ("fit t.csv --label 3 --hidden 2.5", "units"),
        ("fit t.csv --label 3 --drop state", "is the label"),
        ("fit t.csv --label 3 --sheet 1", "--sheet"),
        ("fit t.csv --label 3 --encoding hex", "encoding"),
        ("compare n.npz --data t.csv --episodes 5", "--episodes"),
        ("compare paddock --label 3", "--data"),
    ],
)
def test_bad_requests(shepherd, files, line, words):
    shepherd(line).refused(words)
