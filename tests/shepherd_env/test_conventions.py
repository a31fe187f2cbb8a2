"""Each argument of Gymnasium's interfaces is honoured as its own classes honour it, or refused."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from shepherd_env import SettingError, ShepherdDriveEnv, load_scenario

NAME = "ShepherdDrive-v0"


def pair(mode=AutoresetMode.NEXT_STEP):
    native = gymnasium.make_vec(NAME, 3, max_steps=2, autoreset_mode=mode)
    return native, gymnasium.make_vec(NAME, 3, "sync", {"autoreset_mode": mode}, max_steps=2)


@pytest.mark.parametrize("name", ["CartPole-v1", NAME])
def test_an_assigned_generator_picks_the_later_episodes(name):
    def starts(seed, generator):
        env = gymnasium.make(name)
        env.reset(seed=seed)
        env.np_random = np.random.default_rng(generator)
        first, saved = env.reset()[0], env.np_random.bit_generator.state
        second = env.reset()[0]
        env.np_random.bit_generator.state = saved
        np.testing.assert_array_equal(env.reset()[0], second)
        return np.array([first, second, env.reset(seed=5)[0], env.reset()[0]])

    np.testing.assert_array_equal(starts(1, 7), starts(2, 7))
    assert (starts(1, 7) == starts(1, 8)).all(axis=1).tolist() == [False, False, True, True]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_an_assigned_generator_picks_a_vectors_restarts_and_spares_the_running_episodes(mode):
    def seen(seed, generator=None):
        envs = pair(mode)[0]
        envs.reset(seed=seed)
        if generator:
            envs.np_random = np.random.default_rng(generator)
        return np.array([*(envs.step([0, 1, 2])[0] for _ in range(8)), envs.reset()[0]])

    np.testing.assert_array_equal(seen(1, 7)[0], seen(1)[0])
    np.testing.assert_array_equal(seen(1, 7)[2:], seen(20, 7)[2:])
    assert (seen(1, 7)[2:] != seen(1, 8)[2:]).any(axis=2).all()


def test_a_wrappers_draws_leave_seeded_episodes_alone():
    quiet, noisy = gymnasium.make(NAME), gymnasium.make(NAME)
    quiet.reset(seed=3), noisy.reset(seed=3), noisy.np_random.random()
    np.testing.assert_array_equal(quiet.reset()[0], noisy.reset()[0])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_seed_lists_and_masks_act_as_in_gymnasiums_own_vector(mode):
    rng, both = np.random.default_rng(0), pair(mode)
    np.testing.assert_equal(*(envs.reset(seed=[5, 9, 2]) for envs in both))
    for _ in range(40):
        moves = rng.integers(4, size=3)
        mine, theirs = (envs.step(moves)[:4] for envs in both)
        np.testing.assert_equal(mine, theirs)
        mask = (rng.random(3) < 0.3) | ((mine[2] | mine[3]) & (mode is AutoresetMode.DISABLED))
        seed = [None, 40, [None, 6, None], [1, 1, 1]][rng.integers(4)]
        if mask.any():
            resets = (envs.reset(seed=seed, options={"reset_mask": mask}) for envs in both)
            np.testing.assert_equal(*resets)


def test_calls_out_of_order_are_refused():
    envs = gymnasium.make_vec(
        NAME, 2, max_steps=1, autoreset_mode="Disabled", render_mode="rgb_array"
    )
    for call in (
        envs.render,
        ShepherdDriveEnv(render_mode="rgb_array").render,
    ):
        with pytest.raises(ResetNeeded):
            call()
    envs.reset(seed=0), envs.step([0, 0]), envs.reset(options={"reset_mask": [True, False]})
    with pytest.raises(ResetNeeded, match="Flock 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize(
    ("make", "arguments", "words"),
    [
        (gymnasium.make, {"seed": 1, "options": {"sheep": 5}}, "sheep must have shape"),
        (gymnasium.make, {"options": {"reset_mask": [True]}}, "no option 'reset_mask'"),
        (gymnasium.make_vec, {"seed": 1, "options": {"low": 0}}, "no option 'low'"),
        (gymnasium.make_vec, {"options": [{}]}, "a dictionary"),
        (gymnasium.make_vec, {"options": {"reset_mask": [0]}}, "booleans"),
        (gymnasium.make_vec, {"seed": [1, 2]}, "Expected 1 seeds"),
        (gymnasium.make_vec, {"seed": 0.5}, "whole number"),
        (gymnasium.make_vec, {"seed": [-1]}, "whole number"),
    ],
)
def test_a_refused_reset_changes_nothing(make, arguments, words):
    env, twin = make(NAME), make(NAME)
    env.reset(seed=0, options={}), twin.reset(seed=0)
    with pytest.raises(SettingError, match=words):
        env.reset(**arguments)
    np.testing.assert_equal(env.reset(), twin.reset())


def test_what_could_have_no_effect_says_so():
    with pytest.warns(UserWarning, match="limit of 300. Pass max_steps"):
        envs = gymnasium.make_vec(NAME, max_episode_steps=301)
    for env in (envs, ShepherdDriveEnv()):
        with pytest.raises(AttributeError, match="scenario"):
            env.scenario = load_scenario("open")
