import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from shepherd_env import Scenario
from shepherd_env.env.flocks import Flocks
from shepherd_env.frames import get_frame
from shepherd_env.kernel.advance import STEP
from shepherd_env.kernel.flock import survey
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
    flocks.sheep[0, :2], flocks.status["dog_x"], flocks.status["dog_y"] = sheep.T, *dog
    survey(flocks.world[0], flocks.sheep[0], flocks.status[0])
    return flocks


def assert_steps_match(flocks, steps, rng):
    scenario = flocks.scenario
    for step in range(steps):
        before, heading = flocks.state(), rng.normal(size=2)
        noise = noise_of(flocks.status["seed"][0], step, scenario.sheep)
        sheep, headings, dog = reference.step(
            scenario, before.sheep[0], flocks.sheep[0, 2:].T, before.dog[0], heading, *noise
        )
        flocks.advance(np.full(1, STEP, np.int8), heading[None])
        after, distances = flocks.state(), np.linalg.norm(sheep - sheep.mean(axis=0), axis=1)
        np.testing.assert_allclose(after.sheep[0], sheep, rtol=0, atol=1e-9)
        np.testing.assert_allclose(flocks.sheep[0, 2:].T, headings, rtol=0, atol=1e-9)
        np.testing.assert_allclose(after.dog[0], dog, rtol=0, atol=1e-9)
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
