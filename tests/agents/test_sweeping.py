import itertools

import numpy as np
import pytest
from scipy import stats

from agents import Controller, Heuristic, compare, record
from agents.evaluation.sweep import compare_across
from agents.rollout.playing import play
from agents.rollout.seeds import episode_seeds
from extraction import InputError
from shepherd_env import SettingError, State, load_scenario, sensing

SHORT = load_scenario(max_steps=470)


def sensed(truth, noise):
    noisy = load_scenario(truth.scenario, noise=noise)
    return sensing.sensed(State(noisy, truth.sheep, truth._status))


def test_errors_are_independent_gaussians_in_metres():
    truth = record(Heuristic(), "paddock", 3).states
    seen = sensed(truth, 2.5)
    errors = np.hstack([(seen.sheep - truth.sheep).reshape(len(truth), -1), seen.dog - truth.dog])
    assert stats.kstest(errors.ravel() / 2.5, "norm").pvalue > 0.01
    assert errors[:, -2:].std() == pytest.approx(2.5, rel=0.1)
    assert np.abs(np.corrcoef(errors.T) - np.eye(42)).max() < 0.25
    assert abs(np.corrcoef(errors[1:].ravel(), errors[:-1].ravel())[0, 1]) < 0.03
    np.testing.assert_array_equal(seen.target, truth.target)


def test_all_that_the_dog_sees_follows_from_the_noisy_positions():
    truth = record(Heuristic(), "paddock", 3).states
    seen = sensed(truth, 4.0)
    distances = np.linalg.norm(seen.sheep - seen.sheep.mean(axis=1, keepdims=True), axis=2)
    np.testing.assert_allclose(seen.centre, seen.sheep.mean(axis=1))
    np.testing.assert_allclose(seen.radius, distances.max(axis=1))
    np.testing.assert_array_equal(seen.furthest, seen.sheep[range(len(seen)), distances.argmax(1)])
    np.testing.assert_array_equal(seen.gathered, seen.radius <= seen.scenario.gathering_radius)
    assert (seen.gathered != truth.gathered).any()


def test_errors_depend_on_the_seed_and_the_step_alone(paddock):
    def errors(name, seed, noise):
        truth = record(paddock.controller(name), SHORT, seed).states[:200]
        return (sensed(truth, noise).sheep - truth.sheep) / noise

    np.testing.assert_allclose(errors("heuristic", 1, 1.0), errors("network", 1, 3.0), atol=1e-9)
    assert not np.allclose(errors("heuristic", 1, 1.0), errors("heuristic", 2, 1.0), atol=1)


@pytest.mark.parametrize(
    ("name", "frame", "sheep"),
    [("heuristic", None, 20), ("heuristic4", None, 1), ("c5", "world", 45), ("network", "goal", 9)],
)
def test_noisy_episodes_are_the_same_compiled_and_from_python(paddock, name, frame, sheep):
    controller, seeds = paddock.controller(name), episode_seeds(1, 6)
    controller = Controller.of(controller.policies, frame) if frame else controller
    scenario = load_scenario(SHORT, sheep=sheep)
    compiled, stepped = (
        play(c, load_scenario(scenario, noise=3), seeds, 6)
        for c in (controller, controller.headings)
    )
    np.testing.assert_equal(compiled[:2], stepped[:2])
    np.testing.assert_array_equal(compiled.visited.dog, stepped.visited.dog)
    np.testing.assert_array_equal(compiled.visited.centre, stepped.visited.centre)
    assert not np.array_equal(
        compiled.visited.dog, play(controller, scenario, seeds, 6).visited.dog
    )


def test_noise_does_not_touch_the_world():
    def blind(state):
        return np.ones((len(state), 2))

    worlds = (load_scenario(SHORT, noise=noise) for noise in (0, 50))
    quiet, noisy = (play(blind, world, episode_seeds(0, 2), 2).visited for world in worlds)
    np.testing.assert_array_equal(quiet.centre, noisy.centre)
    np.testing.assert_array_equal(quiet.dog, noisy.dog)


def test_each_point_is_the_comparison_at_its_values(paddock):
    players = {name: paddock.controller(name) for name in ("heuristic", "c5")}
    network, done = paddock.controller("network"), []
    sweep = compare_across(
        players, SHORT, 4, sheep=[12, 4], neighbours=["all", 8], noise=np.array([0, 2]), seed=3,
        reference=network, progress=lambda *counts: done.append(counts),
    )  # fmt: skip
    assert sweep.skipped == ((4, 8, 0), (4, 8, 2)) and done[-1] == (48, 48)
    assert [point[:2] for point in sweep.points][::2] == [(4, None), (12, 8), (12, None)]
    for (sheep, neighbours, noise), comparison in sweep.points.items():
        world = load_scenario(SHORT, sheep=sheep, neighbours=neighbours)
        alone = compare(players, world, 4, seed=3, noise=noise)
        for name in players:
            np.testing.assert_array_equal(comparison[name].steps, alone[name].steps)
    plain = compare(players, SHORT, 4, seed=3, reference=network)
    assert sweep.points[12, 8, 2]["c5"].fidelity_visited == plain["c5"].fidelity_visited < 1


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"noise": [1, -1]}, "noise must be from 0"),
        ({"noise": [float("nan")]}, "noise must be from 0"),
        ({"sheep": []}, "values of sheep"),
        ({"sheep": itertools.count(1)}, "values of sheep"),
        ({"sheep": [2.5]}, "whole number"),
        ({"sheep": [2, 3], "neighbours": 4}, "more neighbours than sheep"),
        ({"sheep": range(1, 100), "neighbours": range(1, 100)}, "limit of 2,500 points"),
    ],
)
def test_bad_sweeps_are_refused(values, words):
    with pytest.raises((InputError, SettingError), match=words):
        compare_across({"it": Heuristic()}, **values)


def test_a_noisy_episode_replays_as_it_was_compared(paddock):
    controller = paddock.controller("c5")
    table, episode = (
        compare({"it": controller}, episodes=3, noise=5),
        record(controller, "paddock", 2, noise=5),
    )
    assert table["it"].steps[2] == episode.steps != record(controller, "paddock", 2).steps
    driving = episode.behaviours == "drive"
    np.testing.assert_array_equal(
        controller.drive.predict(episode.inputs[driving]), episode.moves[driving]
    )
