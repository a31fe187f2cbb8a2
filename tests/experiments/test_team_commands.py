"""Commands on teams of dogs and on fields with obstacles."""

import json
from pathlib import Path

import pytest

from agents import Heuristic, compare, compare_across, load_run
from experiments.cli import lists
from experiments.figures import sweep_figure
from shepherd_env import load_scenario
from tests.experiments.test_distill import briefly  # noqa: F401
from tests.experiments.test_sweeps import rows_of

DOG = {"dog": Heuristic()}


def test_a_sweep_of_dogs_agrees_with_single_comparisons(shepherd):
    Path("short.toml").write_text('base = "gate"\nmax_steps = 900\nsheep = 8')
    line = "compare open --scenario short.toml --controllers routed --episodes 4"
    told = shepherd(f"{line} --dogs 1:3 --out o").out
    assert "with 2 obstacles" in told and "differs from the run's own in sheep, max_steps" in told
    points, table = json.loads(Path("o/sweep.json").read_text())["points"], rows_of("o/sweep.csv")
    for dogs, point, row in zip((1, 2, 3), points, table, strict=True):
        world = load_scenario("short.toml", dogs=dogs)
        steps = compare({"it": Heuristic(routed=True)}, world, 4)["it"].mean_steps
        assert point["dogs"] == int(row["dogs"]) == dogs
        assert point["controllers"]["routed"]["mean_steps"] == float(row["mean_steps"]) == steps
    assert [row["dogs"] for row in rows_of("o/sweep-episodes.csv")] == [*"111122223333"]
    assert " dogs |" in Path("o/sweep.md").read_text("utf-8")
    assert "8 sheep with 3 dogs and 2 obstacles" in shepherd(f"{line} --dogs 3").out
    for bad in ("0", "17", "1:17", "1.5", "two"):
        shepherd(f"{line} --dogs {bad}").refused("dogs")


def test_points_have_dogs_only_if_dogs_are_given():
    team = load_scenario("team", max_steps=5)
    plain = compare_across(DOG, team, 1, sheep=[10, 20])
    assert list(plain.points) == [(10, 6, 0), (20, 6, 0)] and plain.values("dogs") == [3]
    assert "3 dogs" in sweep_figure(plain).get_suptitle()
    swept = compare_across(DOG, team, 1, sheep=[5, 10], dogs=[2, 1])
    assert list(swept.points) == [(10, 6, 0, 1), (10, 6, 0, 2)] and len(swept.skipped) == 2


def test_the_figure_has_steps_against_dogs():
    short = load_scenario("open", max_steps=900)
    sweep = compare_across(DOG, short, 2, sheep=[4, 5, 6], neighbours=[3, "all"], dogs=[1, 4])
    panels = sweep_figure(sweep).axes
    assert panels[5].get_title() == "6 sheep, all neighbours" and panels[-1].get_xlabel() == "dogs"
    drawn = [[n, sweep.points[6, None, 0, n]["dog"].mean_steps] for n in (1, 4)]
    assert panels[-1].get_lines()[0].get_xydata().tolist() == drawn


def test_routed_plays_by_default_only_among_obstacles(shepherd):
    for base in ("gate", "open"):
        Path("short.toml").write_text(f'base = "{base}"\nmax_steps = 5')
        load_run("paddock").collect.save("a.npz")
        shepherd(f"import --out {base}_run --collect a.npz --drive a.npz")
        played = shepherd(f"compare {base}_run --scenario short.toml --episodes 1 --json").json
        assert ("routed" in played["controllers"]) == (base == "gate")


def test_a_range_of_random_fields(shepherd):
    assert lists.scenarios("pen,random-9:11", 32) == ["pen", "random-9", "random-10", "random-11"]
    for bad in ("random-3:1", "random-1:999999999"):
        shepherd("distill open --out o --scenario", bad).refused(bad, "up to 32")


@pytest.mark.slow
def test_distilling_over_teams(shepherd, briefly):  # noqa: F811
    line = "distill open --out o --no-tune --max-rules 1,2 --episodes 2 --scenario random-1:2"
    played = shepherd(f"{line} --dogs 1,2 --json").json["scenarios"]
    assert "routed" in played[0]["controllers"]
    found = [each["scenario"] for each in played]
    assert [each.get("dogs", 1) for each in found] == [1, 2, 1, 2]
    assert found[0]["obstacle"] == found[1]["obstacle"] != found[2]["obstacle"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "frame", "warned"),
    [("gate", "world", True), ("gate", "goal", False), ("orchard", "world", False)],
)
def test_training_among_walls_suggests_the_goal_frame(shepherd, base, frame, warned):
    Path("short.toml").write_text(f'base = "{base}"\nmax_steps = 20')
    ran = shepherd(f"train --out o --scenario short.toml --steps 300 --frame {frame}")
    assert ran.status == 0 and ("walls. Try --frame goal" in ran.err) == warned


@pytest.mark.slow
def test_a_report_and_a_study_of_a_team_among_obstacles(shepherd):
    Path("field.toml").write_text('base = "gate"\ndogs = 2\nmax_steps = 700\nsheep = 8')
    line = "compare open --scenario field.toml --controllers routed,network,small --episodes 4"
    assert shepherd(f"{line} --out o").status == 0 and Path("o/worst.html").exists()
    assert "8 sheep with 2 dogs and 2 obstacles" in Path("o/report.html").read_text("utf-8")
    stored = json.loads(Path("o/comparison.json").read_text())["scenario"]
    assert stored["dogs"] == 2 and len(stored["obstacle"]) == 2
    Path("study.toml").write_text(
        'methods = ["ecdt", "cnet"]\n[[shepherding]]\nrun = "open"\nscenario = "field.toml"\n'
        "extractions = 1\nepisodes = 4\nsamples = 500"
    )
    assert shepherd("study study.toml --out s").status == 0
    report = Path("s/report.md").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in row.split("|")] for row in report if "| Heuristic" in row]
    success = {row[2]: float(row[4]) for row in rows}
    assert success["Heuristic, routed"] > success["Heuristic"]


def test_an_export_for_another_field_and_team(shepherd):
    shepherd("export open --method small --scenario gate --dogs 2 --out dog.py")
    assert "def steer_team(dogs, sheep, target, route)" in Path("dog.py").read_text("utf-8")
    shepherd("export open --behaviour drive --dogs 2 --out a.py").refused("--dogs", "whole")
    shepherd("export open --scenario gate --out a.md").refused("--scenario", "whole")
