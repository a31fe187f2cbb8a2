"""Shares, precision and differences, wherever they are shown; and tables for papers."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.backends.backend_agg import FigureCanvasAgg

from agents import load_run, record
from experiments.figures import run_figure
from extraction import Inputs, Layer, Network, Rules, extract, load_rules, read_table
from extraction.rules.rule import Condition
from tests.experiments.test_flags import bare_network
from tests.references.programs import needs

HOSTILE = ["a|b_c%", r"<i>$\x&#{~^*"]
GROUP = re.compile(
    r"Rule (\d+).*? goes (\S+) where the network goes (\S+), in (\S+)% of the steps: "
    r"(?:only|mostly \((\d+)%\)) when (.*)\. There the network goes \3 in (\d+)%"
)
CLAUSES = {  # how a reader takes each, as the input's position and its sign
    "behind the flock": (0, 1),
    "in front of the flock": (0, -1),
    "off the line": (1, 1),
    "from the target": (2, 1),
    "radius": (3, 1),
}


def meaning(clause, states):
    position, sign = next(value for words, value in CLAUSES.items() if words in clause)
    values, ends = sign * states[:, position], [*map(float, re.findall(r"\d+\.?\d*", clause))]
    if "at least" in clause or "at most" in clause:
        return values >= ends[0] if "at least" in clause else values <= ends[0]
    return (ends[0] <= values) & (values <= ends[1])


def test_what_show_says_is_true_of_the_rules_own_episodes(shepherd):
    run = load_run("open")
    episodes = [record(run.controller("small"), "open", 1_000_000 + i) for i in range(2)]
    states = np.concatenate([x.inputs[x.behaviours == "drive"] for x in episodes]).astype(float)
    fired = np.select([states[:, 0] > 52.4, states[:, 0] < 20], [1, 2], 3)
    theirs = np.array(run.frame.moves)[run.drive.predict(states)]
    line = "show open --method small --behaviour drive --episodes 2 --seed 1"
    shown = shepherd(line, "--json").json["drive"]
    for entry, move in zip(shown["rules"], ("forward", "back", "inward"), strict=True):
        own = fired == entry["number"]
        assert (entry["share"], entry["precision"]) == (own.mean(), np.mean(theirs[own] == move))
    told = [match.groups() for text in shown["differences"] if (match := GROUP.match(text))]
    assert len(told) >= 2
    for number, _, move, share, most, place, rate in told:
        own = fired == int(number)
        inside = np.all([meaning(clause, states) for clause in place.split(" and ")], axis=0)
        wrong = own & (theirs == move)
        assert 100 * wrong.mean() == pytest.approx(float(share), abs=0.051)
        assert 100 * inside[wrong].mean() == pytest.approx(int(most or 100), abs=1)
        assert 100 * wrong[own & inside].mean() == pytest.approx(int(rate), abs=1)

    printed = shepherd(line).out
    assert "not meant to copy" in " ".join(printed.replace("#", "").split())
    assert "Otherwise go inward." in printed and f"{shown['rules'][0]['share']:.1%}" in printed
    mine = run.copy("mine").path / "drive" / "pasted.txt"
    mine.write_text(printed[printed.index("rule 1") :], "utf-8")
    assert np.array_equal(load_rules(mine).fired(states), fired)


def test_a_large_tree_is_broken_down_only_when_asked(shepherd):
    assert shepherd("show open --method c5 --limit 1 --json").json["drive"]["breakdown"] is None
    found = shepherd("show open --behaviour drive --episodes 0 --json").json["drive"]["breakdown"]
    assert found["observed"] is None and found["box"]["fidelity"] == 1


def test_show_prints_a_cnets_rules_on_the_hidden_layer(shepherd):
    (rules := extract(load_run("open").drive, "cnet", samples=200)).save("cnet.json")
    shown = shepherd("show cnet.json --hidden --json").json["cnet.json"]
    assert (shown["count"], shown["names"][0]) == (rules.origin["hidden_rules"], "h1")
    assert "last hidden layer" in shepherd("show cnet.json --hidden --limit 1").out
    shepherd("show open --method small --hidden").refused("cnet")


@pytest.fixture
def car(shepherd):
    """A network, and a list that parts from it at speeds from 0 to 0.01."""
    inputs, actions = Inputs([-1.2, -0.07], [0.6, 0.07], HOSTILE), ["[left]", "idle", "`right`"]
    Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs, actions).save("n.npz")
    entries = [([Condition((0, 1), ">", 0.01), *[Condition((1, 0.5), "<=", 9)] * 6], 2)]
    Rules.from_list(entries, 0, inputs, actions, {"method": "hand"}).save("r_1%.json")
    rows = inputs.sample(200, np.random.default_rng(0))
    pd.DataFrame(rows, columns=HOSTILE).to_csv("t.csv", index=False)
    return load_rules("r_1%.json")


def test_a_rules_file_in_an_environment_and_on_a_table(shepherd, car):
    line = "show r_1%.json --network n.npz --json"
    (shown,) = shepherd(line, "--env", "MountainCar-v0", "--episodes", 1).json.values()
    assert shown["rules"][0]["precision"] in (1, None) and shown["rules"][1]["precision"] < 1
    assert shown["differences"][0].startswith("Rule 2 (the default) chooses [left] where")
    assert shown["rules"][1]["box_precision"] == pytest.approx(7 / 8, abs=0.01)
    (shown,) = shepherd(line, "--data", "t.csv").json.values()
    table = read_table("t.csv", car)
    assert shown["rules"][0]["share"] == np.mean(table.states[table.held_out, 1] > 0.01)
    assert "add --network" in shepherd("show r_1%.json").out


def test_a_table_is_read_as_its_options_say(shepherd, car):
    rows = [f"{i};{i / 100 - 1:.2f};0,0{i % 7};idle".replace(".", ",") for i in range(99)]
    text = "\n".join(["note", ";".join(["id", *HOSTILE, "y"]), *rows, "99;-999;0;idle"])
    Path("odd.csv").write_text(text, "utf-16")
    given = "r_1%.json --data odd.csv --label y --drop id --missing=-999 --separator ; "
    given += "--decimal comma --header 2 --encoding utf-16"
    (shown,) = shepherd("show --json", *given.split()).json.values()
    assert shepherd("export --out a.md", *given.split()).status == 0
    assert f"{shown['rules'][0]['share']:.1%} |" in Path("a.md").read_text("utf-8")
    shepherd("show r_1%.json --data t.csv --sheet 2").refused("sheet")


def test_a_network_is_read_as_its_options_say(shepherd):
    scores, inputs = bare_network("n.npz"), Inputs([-0.2] * 4, [0.2] * 4)
    Rules.from_list([], 0, inputs, ["l", "r"], {"method": "hand"}).save("r.json")
    given = (
        "r.json --network n.npz --vecnormalize scales.pkl --activation hardtanh --decision lowest"
    )
    share = np.mean(scores(inputs.sample(20_000, np.random.default_rng(0))).argmin(axis=1) == 0)
    shown = shepherd("show --json", *given.split()).json["r.json"]
    assert shown["rules"][0]["box_precision"] == pytest.approx(share, abs=0.015)
    assert shepherd("export --out a.md --json", *given.split()).json["fidelity"] == pytest.approx(
        share, abs=0.015
    )
    assert shepherd("plot --out a.svg", *given.split()).status == 0
    assert "the network differs on" in Path("a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("show open --env CartPole-v1", "a rules file"),
        ("show r_1%.json --episodes 5", "--env"),
        ("show r_1%.json --data t.csv --env MountainCar-v0", "without --data"),
        ("show r_1%.json --activation tanh", "--network"),
        ("export open --out a.c --episodes 5", "Markdown or LaTeX"),
        ("export r_1%.json --out a.md --words", "sheepdog"),
        ("export r_1%.json --out a.md --to latex", ".tex"),
        ("plot r_1%.json --out a.png --differences", "--network"),
        ("plot r_1%.json --out a.png --no-differences --network n.npz", "differences"),
        ("compare open --out a.md --size 3x3", "chart"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(shepherd, car, line, words):
    shepherd(line).refused(words)


def rendered_rows(path):
    """The cells of a Markdown file's tables, as a CommonMark parser reads them."""
    rows, inside = [], False
    for token in MarkdownIt().enable("table").parse(Path(path).read_text("utf-8")):
        inside = token.type == "tr_open" or (inside and token.type != "tr_close")
        rows += [[]] * (token.type == "tr_open")
        if inside and token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}
            rows[-1].append("".join(child.content for child in token.children))
    return rows


def test_names_stay_text_in_markdown(shepherd, car):
    shepherd("export r_1%.json --network n.npz --env MountainCar-v0 --episodes 1 --out r.md")
    header, first, last = rendered_rows("r.md")
    assert first[1].startswith(f"{HOSTILE[1]} > 0.01 and {HOSTILE[0]} + 0.5 {HOSTILE[1]} <= 9")
    assert (first[2], last[:3], len(header)) == ("`right`", ["2", "otherwise", "[left]"], 7)
    scores = shepherd("compare n.npz r_1%.json --data t.csv --out rows --json").json
    header, _, row = rendered_rows("rows/comparison.md")
    share = scores["controllers"]["r_1%.json"]["fidelity_held_out"]
    assert (row[0], row[header.index("fidelity, held out")]) == ("r_1%.json", f"{share:.1%}")
    shepherd("compare n.npz r_1%.json --data t.csv --out rows").refused("--force")


@pytest.mark.slow
@needs("pdflatex")
@needs("pdftotext")
def test_latex_compiles_alone_and_in_a_paper_within_its_margins(shepherd, car):
    for line in (
        "export r_1%.json --network n.npz --out file.tex --digits 2",
        "export paddock --method small --words --episodes 1 --out dog.tex",
        "compare n.npz r_1%.json --env MountainCar-v0 --episodes 2 --out env",
        "compare open --controllers network,small --episodes 2 --out run.tex",
        "compare open --controllers heuristic --sheep 5,6 --episodes 1 --out sweep.tex",
    ):
        assert shepherd(line).status == 0
    parts = "".join(rf"\input{{{x}}}" for x in ("file", "dog", "env/comparison", "run", "sweep"))
    paper = rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{parts}"
    Path("paper.tex").write_text(paper + r"The end\end{document}")
    for name in ("file", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        log = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
        assert "Output written" in log and "Overfull" not in log, log
    text = subprocess.run(["pdftotext", "paper.pdf", "-"], capture_output=True, text=True).stdout
    assert all(x in text for x in ("a|b", "<i>$", "1%.json", "small (tuned)", "114", "The end"))


def test_stripes_lie_where_the_network_differs():
    run, pictures = load_run("paddock"), []
    for differences in (False, True):
        figure = run_figure(run, ["small"], behaviour="drive", differences=differences)
        figure.set(layout_engine="none", size_inches=(6, 6))
        figure.legends.clear()
        (canvas := FigureCanvasAgg(figure)).draw()
        pictures.append(np.asarray(canvas.buffer_rgba())[::-1].copy())
    changed, seen = (pictures[0] != pictures[1]).any(axis=2), set()
    rules, nearby = run.rules("small", "drive"), np.mgrid[-10:11:2, -10:11:2].reshape(2, -1).T
    for angles in np.random.default_rng(0).uniform(-165, 165, (150, 2)):
        states = np.insert(angles + nearby, [0, 1], (50, 100), axis=1)
        differs = set(rules.predict(states) != run.drive.predict(states))
        x, y = figure.axes[0].transData.transform(angles).astype(int)
        if len(differs) == 1:
            seen.add((*differs, changed[y - 8 : y + 9, x - 8 : x + 9].any()))
    assert seen >= {(True, True), (False, False)} and (False, True) not in seen
