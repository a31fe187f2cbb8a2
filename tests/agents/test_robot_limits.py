"""Controllers under a robot's limits, with memory, and in an arena of another size."""

import warnings

import numpy as np
import pytest

from agents import Controller, Heuristic, compare, compare_across, load_run, record, shadow
from agents.rollout.playing import play
from agents.rollout.seeds import episode_seeds
from extraction import InputError
from shepherd_env import load_scenario

ARENA = load_scenario("open").scaled(0.04)


@pytest.mark.parametrize(
    ("name", "rules"), [("open", "smooth"), ("gate", "small"), ("team", "small")]
)
def test_limited_episodes_are_the_same_compiled_and_from_python(name, rules):
    world = load_scenario(name, delay=4, max_turn=25, noise=0.5, max_steps=250)
    controller, seeds = load_run(name).controller(rules), episode_seeds(1, 3)
    compiled, stepped = (play(x, world, seeds, 3) for x in (controller, controller.headings))
    np.testing.assert_array_equal(compiled.visited.dog, stepped.visited.dog)
    assert not np.array_equal(
        compiled.visited.dog[:99], play(controller, load_scenario(name), seeds, 1).visited.dog[:99]
    )


def test_a_controller_sees_the_past_and_an_episode_keeps_what_it_saw():
    seen, rules = [], load_run("open").controller("small")

    def watching(state):
        seen.append((state.step[0], state.dog[0], state.sheep[0]))
        return rules.headings(state)

    world = load_scenario("open", delay=5, max_steps=60)
    truth, episode = record(watching, world, 2).states, record(rules, world, 2)
    steps, dogs, sheep = zip(*seen, strict=True)
    earlier = np.maximum(np.arange(60) - 5, 0)
    assert steps == tuple(range(60))
    np.testing.assert_equal(
        (np.array(dogs), np.array(sheep)), (truth.dog[earlier], truth.sheep[earlier])
    )
    np.testing.assert_array_equal(episode.inputs, rules.frame.observe(truth[earlier], "collect"))
    np.testing.assert_array_equal(episode.moves, rules.collect.predict(episode.inputs))


def test_the_smooth_dog_beats_the_heuristic_on_a_slow_clumsy_robot():
    players = {x: load_run("open").controller(x) for x in ("smooth", "heuristic")}
    robot = load_scenario("open", delay=5, max_turn=20)
    smooth, heuristic = compare(players, robot, 200, seed=11).values()
    assert smooth.success_rate >= 0.99 and smooth.mean_steps <= 0.9 * heuristic.mean_steps


def test_each_point_of_a_sweep_has_its_limits():
    dog, noisy = {"dog": Heuristic()}, load_scenario("open", noise=1, max_turn=40)
    sweep = compare_across(dog, noisy, 3, delay=[0, 6], max_turn=[15, 180], noise=[0, 1])
    assert len({tuple(x["dog"].steps) for x in sweep.points.values()}) == 8
    for point, found in sweep.points.items():
        world = load_scenario("open", delay=point.delay, max_turn=point.max_turn)
        alone = compare(dog, world, 3, noise=point.noise)
        np.testing.assert_array_equal(found["dog"].steps, alone["dog"].steps)


class Smoothed:
    def new_memory(self, state):
        return np.zeros((len(state), 2))

    def headings(self, state, memory):
        memory[:] = 0.8 * memory + Heuristic().headings(state)
        return memory


def test_memory_stays_with_its_episode_as_others_end():
    table = compare({"it": Smoothed()}, load_scenario("open", sheep=4), 4)
    assert len(set(table["it"].steps)) == 4
    longest = record(Smoothed(), table.scenario, int(table["it"].steps.argmax()))
    assert longest.steps == table["it"].steps.max() and shadow(Smoothed(), longest).logged is None


def test_a_memory_needs_a_row_for_each_flock():
    bad = Smoothed()
    bad.new_memory = lambda state: {}
    with pytest.raises(InputError, match="a row for each flock"):
        record(bad, "open")


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("open", "small"),
        ("open", "smooth"),
        ("open", "ecdt"),
        ("open", "network"),
        ("paddock", "c5"),
        ("gate", "small"),
    ],
)
def test_rescaled_policies_repeat_their_episodes(name, rules):
    run = load_run(name)
    with warnings.catch_warnings(action="error"):
        small = run.rescaled(run.scenario.scaled(0.04))
        here, there = (
            compare({"it": x.controller(rules)}, x.scenario, 20)["it"] for x in (run, small)
        )
    assert there.success_rate == here.success_rate
    assert there.mean_steps == pytest.approx(here.mean_steps, rel=0.03)


def test_rescaled_rules_read_as_they_did():
    drive = load_run("open").rescaled(ARENA).rules("small", "drive")
    assert "if  behind_flock > 2.096 m" in str(drive) and drive.tuned


def test_unscaled_policies_get_a_warning():
    run, short = load_run("open"), load_scenario(ARENA, max_steps=5)
    for controller in (run.controller("small"), Controller(run.collect, run.drive, run.frame)):
        with pytest.warns(UserWarning, match=r"0\.04 times .* --rescale"):
            compare({"it": controller}, short, 1)
        with warnings.catch_warnings(action="error"):
            record(controller.rescaled(0.04), short)
            record(controller, load_scenario("open", field_side=60, max_steps=5))
    with pytest.warns(UserWarning, match="these differ: sensing_range 0.0154"):
        run.rescaled(load_scenario(ARENA, sensing_range=1))
    with pytest.raises(InputError, match=r"run\.copy"):
        run.rescaled(ARENA).save_rules("x", {})
