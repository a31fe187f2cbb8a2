"""Several dogs, and starts of the user's own."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test, parallel_seed_test

from agents import Heuristic, SB3VecEnv, compare, load_run, record, train
from shepherd_env import SettingError, ShepherdEnv, State, load_scenario, parallel_env
from shepherd_env.frames import get_frame
from shepherd_env.state import seen_by
from tests.references import flock as reference

SHEEP = np.random.default_rng(0).uniform(70, 100, (20, 2))


@settings(max_examples=40)
@given(dogs=st.integers(2, 16), spread=st.sampled_from([3, 12, 40]), seed=st.integers(0, 2**32))
def test_strays_go_furthest_first_to_the_nearest_free_dog(dogs, spread, seed):
    rng, scenario = np.random.default_rng(seed), load_scenario("team", dogs=dogs)
    sheep, team = rng.normal(80, spread, (30, 2)), rng.normal(80, 50, (dogs, 2))
    state = State.from_positions(scenario, [sheep], [team])
    strays = reference.strays(scenario, sheep, team)
    for dog in range(dogs):
        own = seen_by(state, dog)
        assert own.driving[0] == (dog not in strays) and (own.dog[0] == team[dog]).all()
        assert (own.stray[0] == strays.get(dog, state.furthest[0])).all()


def test_drivers_have_lines_of_their_own_which_do_not_cross():
    sheep = np.random.default_rng(0).normal((0, 100), 1, (1, 30, 2))
    state = State.from_positions("team", sheep, [[(5, 140), (-30, 140), (40, 140)]])
    points = state.dogs[0] + Heuristic().headings(state)[0] - state.centre
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 2 * 30**0.5)
    assert points[1, 0] < -3 and abs(points[0, 0]) < 0.1 and points[2, 0] > 3


@pytest.mark.parametrize(
    "options", [{"frame": "goal"}, {"moves": "any", "observation": "positions", "dogs": 1}]
)
def test_pettingzoos_own_tests(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(parallel_env("team", max_steps=30, **options), num_cycles=50)
        parallel_seed_test(lambda: parallel_env("team", max_steps=30, **options), num_cycles=50)


def test_pettingzoo_plays_the_recorded_episode():
    run, scenario = load_run("open"), load_scenario("team", max_steps=120)
    episode, envs = (
        record(run.controller("small"), scenario, 4),
        parallel_env(scenario, frame="goal"),
    )
    _, infos = envs.reset(seed=4)
    for step in range(episode.steps):
        team = dict(zip(envs.agents, episode.team, strict=True))
        assert all(infos[name]["behaviour"] == own.behaviours[step] for name, own in team.items())
        seen, *_, infos = envs.step({name: own.moves[step] for name, own in team.items()})
        assert all(envs.observation_space(name).contains(seen[name]) for name in team)
    assert envs.agents == [] and envs.state_space.contains(envs.state())
    np.testing.assert_array_equal(envs.flock.state.dogs[0], episode.states.dogs[-1])
    with pytest.raises(SettingError, match="no option 'shep'"):
        envs.reset(options={"shep": SHEEP})


def test_a_team_is_a_gymnasium_environment_with_a_reward_for_each_dog():
    check_env(gymnasium.make("Shepherd-v0", scenario="team", frame="goal").unwrapped)
    env = ShepherdEnv(dogs=2, reward=lambda before, after: after.dog[:, 0] - before.dog[:, 0])
    env.reset(seed=0, options={"dogs": [[20, 20], [30, 30]]})
    _, reward, *_, info = env.step([2, 0])
    assert info["dog_rewards"].tolist() == [1.5, 0] and reward == 0.75


def test_a_controller_must_steer_every_dog():
    with pytest.raises(SettingError, match=r"shape \(2, 3, 2\)"):
        compare({"one": lambda state: state.centre - state.dog}, "team", 2)


def test_a_team_trains_one_pair_of_policies(tmp_path):
    scenario = load_scenario("open", dogs=3, max_steps=50)
    run = train(scenario, tmp_path / "run", frame="goal", steps=900)
    assert load_run(run.path).scenario == scenario and len(run.drive.inputs) == 4


def test_a_reset_takes_the_places():
    env = ShepherdEnv(frame="goal")
    seen, _ = env.reset(seed=0, options={"sheep": SHEEP, "dogs": [[5, 6]]})
    state = State.from_positions("paddock", [SHEEP], [[[5, 6]]])
    np.testing.assert_allclose(state.centre[0], SHEEP.mean(axis=0))
    np.testing.assert_array_equal(seen, get_frame("goal").observe(state, "whole")[0])
    assert (env.state.sheep[0] == SHEEP).all() and env.state.dogs.tolist() == [[[5, 6]]]


def test_vector_environments_take_places_for_the_flocks_that_are_reset():
    envs = gymnasium.make_vec("Shepherd-v0", 2)
    envs.reset(seed=0, options={"sheep": SHEEP, "dogs": [[[1, 2]], [[3, 4]]]})
    envs.reset(options={"dogs": [[9, 9]], "reset_mask": np.array([False, True])})
    assert envs.state.dog.tolist() == [[1, 2], [9, 9]] and (envs.state.sheep[0] == SHEEP).all()
    stock = SB3VecEnv("Shepherd-v0", 2)
    stock.set_options([{}, {"dogs": [[7, 8]]}])
    stock.reset()
    first, second = stock.get_attr("state")
    assert second.dog.tolist() == [[7, 8]] != first.dog.tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sheep": SHEEP[:5]}, r"sheep must have shape \(20, 2\), not \(5, 2\)"),
        ({"dogs": [5, 6]}, r"dogs must have shape \(1, 2\)"),
        ({"dogs": [["5", "6"]]}, "must be numbers"),
        ({"dogs": [[1, 2], [3]]}, "must be numbers"),
        ({"dogs": [[np.nan, 6]]}, "NaN"),
        ({"dogs": [[-1, 6]]}, "outside the fence"),
        ({"dogs": [[20, 60.5]]}, r"at \(20, 60.5\), is inside an obstacle"),
    ],
)
def test_bad_places_are_refused_and_change_nothing(options, words):
    env = ShepherdEnv("gate")
    env.reset(seed=0)
    before = env.state.sheep
    with pytest.raises(SettingError, match=words):
        env.reset(seed=1, options=options)
    assert (env.state.sheep == before).all()
