import re
from pathlib import Path

import pytest

from agents import compare, load_run
from agents.evaluation.wording import in_words
from shepherd_env import load_scenario

ROOT = Path(__file__).parents[2]
RUNS = ("paddock", "open", "scattered")


def sentences(name, rules="small"):
    run = load_run(name)
    return [
        line
        for behaviour in run.networks
        for line in in_words(run.rules(rules, behaviour), run.frame.inputs[behaviour])
    ]


def table(name, rival, episodes, rules="small", **flock):
    run = load_run(name)
    players = {each: run.controller(each) for each in (rules, rival)}
    return compare(players, load_scenario(name, **flock), episodes, seed=11).values()


def test_the_docs_print_the_shipped_rules_and_no_others():
    def printed(page):
        text = (ROOT / page).read_text(encoding="utf-8")
        return re.findall(r"\d\. (?:If .*|Otherwise) go [a-z-]+\.", text)

    assert printed("docs/distilling.md") == [line for name in RUNS for line in sentences(name)]
    laws = {"laws": ("open", "smooth"), "fields": ("gate",), "teams": ("team",)}
    for name, shipped in laws.items():
        page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
        assert re.findall(r"^\d\. .*", page, re.MULTILINE) == sentences(*shipped)


def test_the_readme_prints_the_compact_rules_of_open():
    blocks = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    for behaviour, block in zip(("drive", "collect"), blocks, strict=True):
        listed = str(load_run("open").rules("compact", behaviour)).partition("\nrule 1")[2]
        assert block.split()[1:] == listed.replace("rule ", "").split()


@pytest.mark.parametrize(
    ("name", "most", "visited", "uniform"), [("paddock", 16, 0.97, 0.88), ("open", 8, 0.985, 0.95)]
)
def test_the_compact_rules_copy_their_networks(name, most, visited, uniform):
    run = load_run(name)
    players = {each: run.controller(each) for each in ("compact", "network")}
    rules, network = compare(players, name, 100, seed=11).values()
    assert all(len(run.rules("compact", behaviour)) <= most for behaviour in run.networks)
    assert rules.fidelity_visited >= visited and rules.fidelity >= uniform
    assert rules.success_rate >= network.success_rate - 0.01 and rules.conditions_per_rule <= 3
    assert rules.median_steps == pytest.approx(network.median_steps, rel=0.05)


@pytest.mark.parametrize("name", RUNS)
def test_a_shipped_run_has_every_kind_of_rules(name):
    run = load_run(name)
    assert {"ecdt", "cnet", "c5", "small"} <= set(run.rule_names())
    assert all(len(run.rules("small", behaviour)) <= 8 for behaviour in run.networks)


def test_the_paddock_rules_beat_their_networks():
    small, network = table("paddock", "network", 100)
    assert small.success_rate >= 0.99 and small.mean_steps < network.mean_steps


@pytest.mark.parametrize("sheep", [20, 50, 100])
def test_the_open_rules_beat_the_heuristic(sheep):
    small, heuristic = table("open", "heuristic", 100, sheep=sheep)
    assert small.success_rate >= 0.99 and small.mean_steps < heuristic.mean_steps


@pytest.mark.parametrize("sheep", [20, 50, 100])
def test_the_smooth_dog_beats_the_heuristic_and_hardly_turns(sheep):
    smooth, heuristic = table("open", "heuristic", 40, "smooth", sheep=sheep)
    assert smooth.success_rate == 1 and smooth.mean_steps < 0.9 * heuristic.mean_steps
    assert smooth.mean_turn <= 5 and smooth.rules <= 6


def test_the_scattered_rules_gather_what_the_heuristic_cannot():
    small, heuristic = table("scattered", "heuristic", 20)
    assert small.success_rate >= 0.9 and heuristic.success_rate <= 0.1


@pytest.mark.parametrize("name", ["gate", "pen", "orchard"])
def test_one_set_of_laws_herds_in_each_field_as_fast_as_the_routed_dog(name):
    assert sentences(name) == sentences("gate") and load_run(name).scenario == load_scenario(name)
    small, routed = table(name, "routed", 100)
    assert small.success_rate >= 0.98 and small.mean_steps <= routed.mean_steps
    assert all(len(rules) <= 6 for rules in load_run(name).controller("small").policies.values())


@pytest.mark.slow
def test_the_field_laws_herd_in_fields_that_they_were_not_tuned_in():
    players = {"small": load_run("gate").controller("small")}
    tables = [compare(players, f"random-{n}", 5, seed=n) for n in range(2001, 2031)]
    assert sum(each["small"].success_rate for each in tables) >= 0.9 * len(tables)


@pytest.mark.parametrize(("sheep", "neighbours"), [(30, 6), (20, 5), (50, 10)])
def test_three_dogs_gather_a_scattered_flock_quickly(sheep, neighbours):
    players = {"small": load_run("team").controller("small")}
    flock = load_scenario("team", sheep=sheep, neighbours=neighbours)
    small = compare(players, flock, 50, seed=11)["small"]
    assert small.success_rate >= 0.98 and small.mean_steps <= 700
