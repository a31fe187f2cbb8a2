import numpy as np
import pytest

from agents.evaluation.wording import place_in_words
from experiments.formatting.breakdowns import findings
from extraction import InputError, Inputs, Rules, break_down, extract
from extraction.evaluation.subgroups import Range
from extraction.rules.rule import Condition
from shepherd_env.frames import get_frame
from tests.references.regions import random_network

NAMES = ["a", "b", "c", "hue is red", "hue is blue"]
INPUTS = Inputs([0] * 5, [10, 10, 10, 1, 1], NAMES, ["m", "", "", "", ""], [[3, 4]])


def on(position, op, bound):
    return Condition(tuple(np.eye(5)[position]), op, bound)


def listed(*entries):
    return Rules.from_list(entries, 0, INPUTS, ["x", "y", "z"], {"method": "hand"})


def test_a_planted_difference_is_found_by_just_its_inputs():
    common = [on(0, ">", 5)], 1
    planted = [on(0, "<=", 5), on(2, ">", 3), on(2, "<=", 8), on(4, ">", 0.5)], 2
    usage = break_down(listed(common), listed(planted, common)).box
    (group,) = usage.disagreements
    assert (group.rule, group.action, group.network_action) == (2, 0, 2)
    assert group.share == pytest.approx(1 / 8, abs=0.005)
    assert usage.precisions == pytest.approx([1, 3 / 4], abs=0.01)
    assert place_in_words(group.ranges, INPUTS) in (
        "c is 3 to 8 and hue is blue",
        "c is 3 to 8 and hue is not red",
    )
    assert group.share_in_ranges == group.rate_in_ranges == 1


def test_a_border_that_is_slightly_off_is_a_near_miss():
    mine, theirs = (listed(([Condition((1, -1, 0, 0, 0), ">", gap)], 1)) for gap in (0.08, 0))
    (_, habits), (_, (told,)) = findings(found := break_down(mine, theirs))
    assert found.box.disagreements[0].near_misses == 1 and "only at a border" in told
    assert len(habits) == 2


def test_a_habit_is_placed_by_the_input_that_decides_it():
    (_, habits), *_ = findings(break_down(listed(([on(0, ">", 8)], 1))))
    assert habits[1].startswith("It chooses y in ")
    assert habits[1].endswith("only when a is at least 8 m. There it does so 100% of the time.")


def test_a_trees_figures_are_those_of_a_count_state_by_state():
    network = random_network("3-4-3", 2)
    rules = extract(network, "c5", samples=60)
    states = network.inputs.sample(400, np.random.default_rng(0))
    usage, theirs = break_down(rules, network, states).observed, network.predict(states)
    for rule in rules:
        own = np.all([each.holds(states) for each in rule.conditions], axis=0)
        assert usage.shares[rule.number - 1] == own.mean()
        precision = np.mean(theirs[own] == rule.action) if own.any() else None
        assert usage.precisions[rule.number - 1] == precision
    shares = [group.share for group in usage.disagreements]
    assert shares and shares == sorted(shares, reverse=True)
    assert sum(shares) <= 1 - usage.fidelity + 1e-12


def test_without_a_network_there_are_only_shares():
    found = break_down(listed(([on(0, ">", 8)], 1)), states=np.empty((0, 5)))
    assert found.box.shares == pytest.approx([0.2, 0.8], abs=0.01)
    assert (found.box.precisions, found.box.fidelity, found.observed) == ((None, None), None, None)


def test_another_tasks_network_is_refused():
    with pytest.raises(InputError, match="5 inputs and 3 actions"):
        break_down(listed(), random_network("3-4-3", 2))


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (3, 8, "3 to 8 m behind the stray"),
        (-8, -3, "3 to 8 m in front of the stray"),
        (None, -3, "at least 3 m in front of the stray"),
        (-3, None, "at most 3 m in front of the stray"),
        (None, 3, "at most 3 m behind the stray"),
        (None, 0, "in front of the stray"),
        (-3, 8, "from 3 m in front of the stray to 8 m behind the stray"),
    ],
)
def test_a_signed_range_reads_aloud(low, high, words):
    names = [each.name for each in get_frame("goal").inputs["collect"]]
    inputs = Inputs([-9] * 4, [9] * 4, names, ["m", "m", "m", ""])
    ranges = Range(1, None, 2), Range(0, low, high)
    assert place_in_words(ranges, inputs) == f"the dog is {words} and at most 2 m off the line"
