"""The model's behaviour as a whole, against other implementations of Strömbom's paper."""

import pytest

from agents import Heuristic, compare
from shepherd_env import load_scenario


def result(scenario, episodes, four_moves=False):
    return compare({"it": Heuristic(four_moves)}, scenario, episodes)["it"]


@pytest.mark.parametrize(
    ("scenario", "four_moves", "steps"),
    [("paddock", False, 416), ("paddock", True, 575), ("open", False, 450)],
)
def test_steps(scenario, four_moves, steps):
    found = result(scenario, 500, four_moves)
    assert found.success_rate == 1 and found.mean_steps == pytest.approx(steps, rel=0.05)


def test_where_it_fails():
    assert result("open", 200, four_moves=True).success_rate == pytest.approx(0.36, abs=0.1)
    assert result("scattered", 20).success_rate == 0


# MtthVt/shepherding-collective-behavior has no successes at the first count, and all at the second.
@pytest.mark.parametrize(("sheep", "failing", "working"), [(20, 8, 11), (30, 11, 16), (50, 17, 24)])
def test_the_edge_of_success_over_neighbours(sheep, failing, working):
    low, high = (load_scenario("open", sheep=sheep, neighbours=n) for n in (failing, working))
    assert result(low, 20).success_rate <= 0.05 and result(high, 40).success_rate >= 0.85
