import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from shepherd_env import Scenario, load_scenario
from shepherd_env.env.flocks import Flocks
from shepherd_env.frames import get_frame
from shepherd_env.kernel.advance import STEP
from shepherd_env.kernel.layout import GRAZE, NOISE_X, NOISE_Y
from shepherd_env.kernel.noise import draw_noise
from tests.references import flock as reference


def noise_of(seed, step, sheep):
    work = np.zeros((3, sheep))
    draw_noise(np.uint64(seed), step, sheep, work)
    return work[[NOISE_X, NOISE_Y]].T, work[GRAZE]


def placed(scenario, sheep, dog, seed=0):
    flocks = Flocks(scenario, get_frame("world"), "whole", 1)
    flocks.start([seed])
    places = {"sheep": sheep[None], "dogs": np.reshape(dog, (1, -1, 2))}
    flocks.place(places, np.ones(1, bool))
    return flocks


def speeds_of(scenario, seed):
    """How far each sheep steps in an empty field."""
    keys = {"obstacle": [], "fence": False, "sensing_range": 1e5, "force": None}
    flocks = Flocks(dataclasses.replace(scenario, **keys), get_frame("world"), "whole", 1)
    flocks.start([int(seed)])
    before = flocks.state().sheep[0]
    flocks.advance(np.full(1, STEP, np.int8), np.zeros((scenario.dogs, 2)))
    return np.linalg.norm(flocks.state().sheep[0] - before, axis=1)


def assert_steps_match(flocks, steps, rng):
    scenario, seed = flocks.scenario, flocks.status["seed"][0, 0]
    speeds = speeds_of(scenario, seed)
    for step in range(steps):
        before, heading = flocks.state(), rng.normal(size=(scenario.dogs, 2))
        forces = scenario.force(before)[0] if scenario.force else 0 * before.sheep[0]
        animals = before.sheep[0], flocks.sheep[0, 2:].T, before.dogs[0], heading
        noise = noise_of(seed, step, scenario.sheep)
        sheep, headings, dogs = reference.step(scenario, *animals, *noise, speeds, forces)
        flocks.advance(np.full(1, STEP, np.int8), heading)
        after, distances = flocks.state(), np.linalg.norm(sheep - sheep.mean(axis=0), axis=1)
        np.testing.assert_allclose(after.sheep[0], sheep, rtol=0, atol=1e-9)
        np.testing.assert_allclose(flocks.sheep[0, 2:].T, headings, rtol=0, atol=1e-9)
        np.testing.assert_allclose(after.dogs[0], dogs, rtol=0, atol=1e-9)
        np.testing.assert_allclose(after.centre[0], sheep.mean(axis=0), rtol=0, atol=1e-9)
        assert after.radius[0] == pytest.approx(distances.max())
        assert after.gathered[0] == (distances.max() <= 2 * scenario.sheep ** (2 / 3))


@settings(max_examples=80)
@given(
    count=st.sampled_from([1, 2, 3, 4, 5, 20, 39, 40, 41, 97, 230]),
    share=st.none() | st.floats(0, 1),
    spread=st.sampled_from([1, 6, 25, 400]),
    squash=st.sampled_from([1, 0.01]),
    fence=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_the_kernel_equals_a_plain_step(count, share, spread, squash, fence, seed):
    rng = np.random.default_rng(seed)
    neighbours = None if share is None else max(1, round(share**2 * count))
    scenario = Scenario(sheep=count, neighbours=neighbours, fence=fence, field_side=4_000)
    sheep = 2_000 + spread * rng.standard_t(3, (count, 2)).clip(-4.9, 4.9) * (1, squash)
    sheep += rng.normal(0, 1e-3, sheep.shape)
    assert_steps_match(placed(scenario, sheep, rng.normal(2_000, 25, 2), seed), 3, rng)


@settings(max_examples=30)
@given(
    count=st.sampled_from([1, 7, 50]),
    neighbours=st.sampled_from([None, 1, 6]),
    dogs=st.sampled_from([1, 3, 16]),
    field=st.booleans(),
    speed=st.sampled_from([1, 9]),
    alignment=st.sampled_from([0, 1.3]),
    force=st.sampled_from([None, lambda state: (40 - state.sheep) / 30]),
    seed=st.integers(0, 2**32),
)
def test_the_kernel_equals_a_plain_step_with_obstacles_and_teams(
    count, neighbours, dogs, field, speed, alignment, force, seed
):
    obstacles = [
        {"points": [[0, 24], [18, 20], [12, 9]], "radius": 0.5},
        {"points": [[26, 21]], "radius": 4},
    ]
    keys = {"sheep": count, "neighbours": neighbours and min(neighbours, count), "dogs": dogs}
    keys |= {"sheep_speed": speed, "dog_speed": 2 * speed, "speed_spread": 0.4, "force": force}
    keys |= {"sheep_start": [8, 12, 32, 28], "field_side": 40, "sensing_range": 18}
    scenario = load_scenario(obstacle=obstacles * field, alignment_weight=alignment, **keys)
    flocks = Flocks(scenario, get_frame("world"), "whole", 1)
    flocks.start([seed])
    assert_steps_match(flocks, 4, np.random.default_rng(seed))


def test_speeds_are_even_within_their_spread():
    speeds = speeds_of(Scenario(sheep=2_000, sheep_speed=2, speed_spread=0.25), 3)
    assert stats.kstest(speeds, "uniform", (1.5, 1)).pvalue > 0.01


@pytest.mark.parametrize("count", [20, 120])
def test_a_flock_pressed_into_the_corner(count):
    rng = np.random.default_rng(count)
    sheep = rng.uniform(143, 152, (count, 2)).clip(0, 150)
    sheep[:3] = 150
    assert_steps_match(placed(Scenario(sheep=count), sheep, (135, 135)), 12, rng)


def test_a_large_flock_with_distant_strays():
    rng = np.random.default_rng(0)
    sheep = np.vstack([rng.normal(0, 20, (995, 2)), rng.normal(0, 5_000, (5, 2))])
    scenario = Scenario(sheep=1_000, neighbours=7, fence=False, sensing_range=50_000)
    assert_steps_match(placed(scenario, sheep, (30, 30)), 2, rng)


def test_tied_neighbours_share_the_last_place():
    scenario = Scenario(sheep=4, neighbours=1, dog_weight=0, noise_weight=0)
    sheep = np.array([(50.0, 50), (55, 50), (50, 55), (80, 80)])
    flocks = placed(scenario, sheep, (40, 40))
    flocks.advance(np.full(1, STEP, np.int8), np.zeros((1, 2)))
    np.testing.assert_allclose(flocks.state().sheep[0, 0], 50 + np.sqrt([0.5, 0.5]))


def test_noise_is_uniform_and_unrelated_between_steps_and_seeds():
    (vectors, draws), later, other = (noise_of(*key, 10_000) for key in [(1, 0), (1, 1), (2, 0)])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1)
    turns = np.arctan2(*vectors.T) / (2 * np.pi) + 0.5
    assert min(stats.kstest(sample, "uniform").pvalue for sample in (turns, draws)) > 0.01
    correlations = np.corrcoef([draws, turns, later[1], other[1], np.roll(draws, 1)])
    assert np.abs(correlations - np.eye(5)).max() < 0.04
