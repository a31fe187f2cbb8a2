"""Every flag of every command does something that a test has seen."""

import ast
import re
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import typer
from rich.emoji import Emoji
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from agents import load_run
from extraction import Inputs, Layer, Network, load_network, load_rules
from tests.experiments.test_distill import briefly  # noqa: F401
from tests.releases import surface

TESTS = Path(__file__).parents[1]


def exercised():
    """Each command with each flag that one test function names beside it."""
    commands, found = "|".join(surface.cli.COMMANDS), set()
    for path in TESTS.rglob("test_*.py"):
        for function in ast.parse(path.read_text("utf-8")).body:
            texts = [str(x.value) for x in ast.walk(function) if isinstance(x, ast.Constant)]
            named = {match[1] for text in texts if (match := re.match(rf"({commands})( |$)", text))}
            flags = set(re.findall(r"--[a-z][a-z-]*", " ".join(texts)))
            found |= {f"{command} {flag}" for command in named for flag in flags}
    return found


def test_every_flag_is_exercised():
    assert sorted({flag for flag in surface.flags() if " --" in flag} - exercised()) == []


def test_help_shows_a_range_and_no_emoji(shepherd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert "10:100:10" in shepherd("compare --help").out
    for command in typer.main.get_command(surface.cli.app).commands.values():
        for text in filter(None, [command.help, *(option.help for option in command.params)]):
            assert Emoji.replace(text) == text


def bare_network(path, outputs=2):
    """Arrays alone, so that the options must say all else."""
    rng = np.random.default_rng(4)
    arrays = {"W0": rng.normal(size=(3, 4)), "b0": rng.normal(size=3) / 10}
    np.savez(path, **arrays, W1=rng.normal(size=(outputs, 3)), b1=np.zeros(outputs))
    statistics = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    statistics.obs_rms.mean, statistics.obs_rms.var = np.full(4, 0.02), np.full(4, 0.01)
    statistics.save("scales.pkl")

    def scores(states):
        sums = np.clip((states - 0.02) / np.sqrt(0.01 + 1e-8), -10, 10) @ arrays["W0"].T
        return np.clip(sums + arrays["b0"], -1, 1) @ np.load(path)["W1"].T

    return scores


@pytest.mark.slow
def test_the_options_of_a_networks_file(shepherd):
    scores = bare_network("bare.npz")
    reading = "--vecnormalize scales.pkl --activation hardtanh --decision lowest"
    given = (
        f"{reading} --low=-3,-3,-3,-3 --high=3,3,3,3 --names a,b,c,d --units m,s,g,K --actions l,r"
    )
    shepherd(f"extract bare.npz {given} --out exact.json --json").json  # noqa: B018
    states = np.random.default_rng(0).uniform(-0.3, 0.3, (500, 4))
    assert (load_rules("exact.json").predict(states) == scores(states).argmin(axis=1)).all()

    explained = shepherd(f"explain bare.npz {given} --at=0.1,0,-0.1,0")
    action = "lr"[scores(np.array([[0.1, 0, -0.1, 0]])).argmin()]
    assert explained.out.startswith(f"{action} while") and " K " in explained.out

    assert shepherd(f"certify bare.npz {given} --against exact.json --seed 2 --json").json["holds"]
    opposite = given.replace("lowest", "highest")
    assert shepherd(f"certify bare.npz {opposite} --against exact.json").status == 1

    played = shepherd(
        f"compare bare.npz exact.json {reading} --env CartPole-v1 --episodes 3 --json"
    )
    assert played.json["controllers"]["exact.json"]["fidelity_visited"] == 1

    line = f"distill bare.npz {given} --env CartPole-v1 --max-rules 2 --episodes 3 --seed 2"
    assert shepherd(line, "--out", "short.json").status == 0
    for rules in map(load_rules, ("exact.json", "short.json")):
        assert (rules.inputs.names, rules.inputs.units) == (tuple("abcd"), tuple("msgK"))
        assert rules.actions == ("l", "r") and rules.inputs.low.tolist() == [-3] * 4
    assert load_rules("short.json").origin["seed"] == 2


def test_imported_policies_are_read_as_the_options_say(shepherd):
    scores, states = bare_network("bare.npz", 4), np.random.default_rng(0).uniform(0, 0.1, (50, 4))
    line = "import --out run --collect bare.npz --drive bare.npz --activation hardtanh"
    assert shepherd(line, "--vecnormalize", "scales.pkl,scales.pkl").status == 0
    np.testing.assert_allclose(load_run("run").drive.outputs(states), scores(states), atol=1e-9)


@pytest.mark.parametrize("kind", ["text", "workbook"])
def test_the_options_of_a_table(shepherd, kind):
    rng = np.random.default_rng(1)
    size, weight = rng.uniform(1, 9, (2, 120)).round(3)
    columns = {"id": range(120), "größe": size, "weight": weight, "zone": rng.choice([7, 9], 120)}
    frame = pd.DataFrame(columns | {"класс": np.where(size > 5, "big", "small")})
    frame.loc[:2, "weight"] = -999
    if kind == "text":
        text = "0|1|2|3|4\n" + frame.to_csv(sep="|", decimal=",", index=False)
        Path(file := "t.csv").write_bytes(text.encode("utf-16-le"))
        given = "--separator | --decimal comma --header 2 --encoding utf-16-le"
    else:
        with pd.ExcelWriter(file := "t.xlsx") as book:
            frame[:50].to_excel(book, sheet_name="old", index=False)
            frame.to_excel(book, sheet_name="new", index=False)
        given = "--sheet new"
    given += " --missing=-999 --drop id --label класс"
    fitted = shepherd(f"fit {file} {given} --categorical zone --out n.npz --json").json
    inputs = load_network("n.npz").inputs
    assert inputs.names == ("größe", "weight", "zone is 7", "zone is 9")
    assert fitted["rows"] == 117 and inputs.high[0] == size[3:].max() and inputs.low[1] >= 1

    table = f"--data {file} {given}"
    extracted = shepherd(f"extract n.npz {table} --categorical zone --out r.json --json").json
    assert extracted["table"]["rows_dropped"] == 3 and extracted["fidelity_held_out"] == 1
    assert shepherd(f"compare n.npz r.json {table} --json").json["rows"] == 117
    line = f"explain n.npz {table} --categorical zone --at=8,2,7 --method lime --features 1 --json"
    assert shepherd(line).json["chosen"] == [0]


def test_an_ensemble_has_as_many_members_as_asked(shepherd):
    line = "fit --label paid --ensemble 3 --out vote.npz"
    assert shepherd(line, surface.FORMATS / "v2" / "table.csv").status == 0
    assert len(load_network("vote.npz").members) == 3


@pytest.mark.slow
def test_simplified_rules_are_fewer_and_decide_alike(shepherd, paddock):
    line = "extract paddock --method ecdt --simplify --out run --json"
    for behaviour, figures in shepherd(line).json["methods"]["ecdt-simple"].items():
        whole, simple = (load_run("run").rules(x, behaviour) for x in ("ecdt", "ecdt-simple"))
        assert figures["rules"] == len(simple) < len(whole) == figures["simplified_from"]
        assert figures["regions"] == whole.n_regions
        states = whole.inputs.sample(20_000, np.random.default_rng(3))
        assert (simple.predict(states) == paddock.networks[behaviour].predict(states)).all()


def test_a_tree_is_held_to_its_megabytes(shepherd):
    rng = np.random.default_rng(0)
    layers = [Layer(rng.normal(size=(40, 4)), rng.normal(size=40), "relu")]
    layers.append(Layer(rng.normal(size=(4, 40)), np.zeros(4)))
    Network(layers, Inputs([-2] * 4, [2] * 4)).save("wide.npz")
    shepherd("extract wide.npz --max-megabytes 1").refused("--max-megabytes")


@pytest.mark.slow
def test_distilling_covers_each_scenario_and_flock(shepherd, briefly):  # noqa: F811
    line = "distill open --no-tune --max-rules 1 --episodes 2 --out mine --json"
    result = shepherd(line, "--scenario", "open,paddock", "--neighbours", "15,all").json
    worlds = [(x["scenario"]["fence"], x["scenario"]["neighbours"]) for x in result["scenarios"]]
    assert worlds == [(False, 15), (False, None), (True, 15), (True, None)]


def test_an_exports_seed_draws_its_states(shepherd):
    line = "export open --method small --out dog.py --force --json --seed"
    first, again, other = (shepherd(line, seed).json["fidelity"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_replay_against_another_replaces_its_page_only_when_asked(shepherd):
    Path("e.html").write_text("mine")
    line = "replay open --controller small --against heuristic --sheep 8 --out e.html --json"
    shepherd(line).refused("--force")
    assert shepherd(line, "--force").json["against"]["controller"] == "heuristic"
    assert "small (tuned) against heuristic" in Path("e.html").read_text("utf-8")


def test_a_studys_seed_changes_its_jobs(shepherd):
    Path("s.toml").write_text(
        '[[scaling]]\nvary = "units"\nvalues = [4]\nnetworks = 1\nmethods = ["ecdt"]\n'
    )
    assert shepherd("study s.toml --out s --seed 3 --jobs 1 --json").json["jobs_run"] == 2
    for seed, reused in ((3, 2), (4, 0)):
        line = f"study s.toml --out s --seed {seed} --dry-run --json"
        assert shepherd(line).json["jobs_reused"] == reused


def test_a_benchmark_takes_a_folder_of_networks(shepherd, paddock):
    paddock.drive.save("mine/drive.npz")
    (row,) = shepherd("bench --networks mine --json").json["benchmarks"]
    assert row["name"] == "EC-DT on drive.npz"


@pytest.mark.slow
def test_the_demo_lists_its_files_as_json(shepherd):
    result = shepherd("demo --steps 24000 --seed 5 --samples 200 --episodes 2 --json").json
    assert len(result["files"]) == 4 and all(Path(file).is_file() for file in result["files"])
    assert result["controllers"]["ecdt"]["fidelity"] == 1
