"""One suite over every registered id."""

import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import shepherd_env
from shepherd_env import SettingError
from shepherd_env.drawing.field import viewport_of
from shepherd_env.drawing.palette import DOG

IDS = ["Shepherd-v0", "ShepherdCollect-v0", "ShepherdDrive-v0"]
VARIANTS = [(name, {}) for name in IDS] + [
    ("Shepherd-v0", {"moves": 8, "scenario": "scattered"}),
    ("Shepherd-v0", {"moves": "any", "observation": "positions"}),
    ("Shepherd-v0", {"observation": "positions", "scenario": "open"}),
    *((name, {"sheep": 1}) for name in IDS),
]
every_id = pytest.mark.parametrize("name", IDS)


def walk(env, steps=20):
    return np.array([env.step(step % 4)[0] for step in range(steps)])


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_both_checkers_pass_with_warnings_as_errors(name, options, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(name, **options).unwrapped)
        check_sb3_env(gymnasium.make(name, **options))


@every_id
def test_interleaved_environments_do_not_disturb_each_other(name):
    alone, first, second = (gymnasium.make(name) for _ in range(3))
    alone.reset(seed=1), first.reset(seed=1), second.reset(seed=2)
    expected, seen = [*walk(alone), alone.reset()[0]], []
    for step in range(20):
        second.step(0), second.reset(), np.random.seed(step)  # noqa: NPY002
        seen.append(first.step(step % 4)[0])
    np.testing.assert_array_equal([*seen, first.reset()[0]], expected)


@every_id
def test_unseeded_environments_differ(name):
    assert (gymnasium.make(name).reset()[0] != gymnasium.make(name).reset()[0]).any()


@pytest.mark.parametrize("observation", ["summary", "positions"])
@every_id
def test_observations_stay_in_bounds_and_are_never_shared(name, observation):
    options = {"scenario": "open", "observation": observation, "dog_speed": 500}
    for env, move in [
        (gymnasium.make(name, **options), 1),
        (gymnasium.make_vec(name, 2, **options), [0, 3]),
    ]:
        seen = [env.reset(seed=0)[0], *(env.step(move)[0] for _ in range(30))]
        assert np.abs(env.unwrapped.state.dog).max() > 5_000
        assert all(each in env.observation_space for each in seen)
        assert not any(np.shares_memory(a, b) for i, a in enumerate(seen) for b in seen[:i])


def test_a_runaway_dog_does_not_shrink_the_picture():
    env = shepherd_env.ShepherdEnv("open", "rgb_array", dog_speed=5_000)
    env.reset(seed=0), env.step(0)
    assert (
        viewport_of(env.state).side < 400
        and (env.render()[:6] == [*bytes.fromhex(DOG[1:])]).all(axis=2).any()
    )


def test_observations_are_metres_and_degrees_from_east():
    env = gymnasium.make("Shepherd-v0")
    seen, state = env.reset(seed=4)[0], env.unwrapped.state
    sheep = state.sheep[0] @ (1, 1j)
    centre, furthest = sheep.mean(), sheep[np.abs(sheep - sheep.mean()).argmax()]
    legs = np.array([centre - state.dog[0] @ (1, 1j), -centre, furthest - centre])
    np.testing.assert_allclose(seen.reshape(3, 2).T, [abs(legs), np.angle(legs, deg=True)], 1e-6)


@pytest.mark.parametrize(
    ("moves", "action", "expected"),
    [
        (4, 0, (0, 1)),
        (4, 1, (0, -1)),
        (4, 2, (1, 0)),
        (4, 3, (-1, 0)),
        (8, 5, (-(0.5**0.5), 0.5**0.5)),
        ("any", (0.3, -0.4), (0.6, -0.8)),
        ("any", (0, 0), (0, 0)),
    ],
)
def test_moves(moves, action, expected):
    env = gymnasium.make("Shepherd-v0", scenario="open", moves=moves).unwrapped
    env.reset(seed=0)
    before = env.state.dog[0]
    env.step(action)
    np.testing.assert_allclose(env.state.dog[0] - before, 1.5 * np.array(expected), atol=1e-12)


def test_starts():
    envs = [gymnasium.make_vec(name, 2_000) for name in IDS]
    whole, collect, drive = ((env.reset(seed=0), env.state)[1] for env in envs)
    assert whole.sheep.min() >= 75 and whole.sheep.max() <= 150 and whole.dog.max() <= 75
    assert drive.gathered.all() and collect.gathered.mean() < 0.02
    assert (drive.dog > drive.centre).all(axis=1).mean() > 0.1


def test_success_on_the_last_step_is_no_time_out():
    def play(make, **options):
        env, ended, steps = make("ShepherdCollect-v0", **options), False, 0
        env.reset(seed=0)
        while not ended:
            state = env.unwrapped.state
            toward = (state.furthest - state.dog).reshape(env.action_space.shape)
            _, _, success, late, info = env.step(toward / np.abs(toward).max())
            ended, steps = success or late, steps + 1
        return steps, bool(success), bool(late), bool(info["is_success"])

    for make in (gymnasium.make, gymnasium.make_vec):
        steps = play(make, moves="any")[0]
        assert play(make, moves="any", max_steps=steps) == (steps, True, False, True)
        assert play(make, moves="any", max_steps=steps - 1) == (steps - 1, False, True, False)


@pytest.mark.parametrize(
    ("name", "options", "limit"),
    [
        ("Shepherd-v0", {}, 8_000),
        ("ShepherdDrive-v0", {}, 300),
        ("ShepherdCollect-v0", {"max_steps": 400}, 400),
        ("Shepherd-v0", {"max_episode_steps": 7}, 7),
        ("ShepherdDrive-v0", {"max_episode_steps": 999}, 300),
    ],
)
@pytest.mark.filterwarnings("ignore:max_episode_steps cannot lift")
def test_class_make_and_make_vec_truncate_together(name, options, limit):
    options = options | {"scenario": "open", "sensing_range": 0.01}
    kind = getattr(shepherd_env, name.replace("-v0", "Env"))
    for env in (
        kind(**options),
        gymnasium.make(name, **options),
        gymnasium.make_vec(name, 1, **options),
    ):
        env.reset(seed=0)
        move = np.zeros(env.action_space.shape, int)
        assert [bool(env.step(move)[3]) for _ in range(limit)] == [False] * (limit - 1) + [True]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@every_id
def test_the_native_vector_equals_gymnasiums_own(name, mode):
    native = gymnasium.make_vec(name, 6, max_steps=9, autoreset_mode=mode)
    plain = gymnasium.make_vec(name, 6, "sync", {"autoreset_mode": mode}, max_steps=9)
    assert type(native).__module__ == "shepherd_env.env.vector"
    assert native.metadata["autoreset_mode"] is mode
    np.testing.assert_equal(native.reset(seed=3), plain.reset(seed=3))
    for moves in np.random.default_rng(0).integers(4, size=(35, 6)):
        mine, theirs = native.step(moves), plain.step(moves)
        for info in (mine[4], theirs[4]):
            info["final_obs"] = list(info.get("final_obs", ()))
            # Gymnasium's own reports the new episode here, and the ended one in final_info.
            del info["is_success"]
        np.testing.assert_equal(mine, theirs)
    mask = np.arange(6) % 2 == 0
    np.testing.assert_equal(
        *(env.reset(options={"reset_mask": mask})[0] for env in (native, plain))
    )


@pytest.mark.parametrize("options", [{}, {"sheep": 90, "neighbours": 5}])
def test_an_episode_is_the_same_in_a_threaded_batch_and_alone(options):
    batch, alone = (
        gymnasium.make_vec("Shepherd-v0", 256, **options),
        gymnasium.make("Shepherd-v0", **options),
    )
    batch.reset(seed=0), alone.reset(seed=200)
    for step in range(120):
        batch.step(np.full(256, 2 * (step % 2))), alone.step(2 * (step % 2))
    np.testing.assert_array_equal(batch.state.sheep[200], alone.unwrapped.state.sheep[0])


@every_id
def test_a_pickled_environment_goes_on_where_it_was(name):
    env, envs = gymnasium.make(name, render_mode="rgb_array"), gymnasium.make_vec(name, 2)
    env.reset(seed=0), walk(env), env.render(), envs.reset(seed=0)
    np.testing.assert_array_equal(walk(pickle.loads(pickle.dumps(env))), walk(env))
    np.testing.assert_equal(pickle.loads(pickle.dumps(envs)).step([0, 1]), envs.step([0, 1]))


def test_a_reward_of_ones_own_never_spans_two_episodes():
    def eastward(before, after):
        assert (after.step == before.step + 1).all() and before.sheep.shape[1:] == (20, 2)
        return after.dog[:, 0] - before.dog[:, 0]

    envs = gymnasium.make_vec("Shepherd-v0", 2, scenario="open", reward=eastward, max_steps=2)
    envs.reset(seed=0)
    rewards = [envs.step([2, 3])[1] for _ in range(4)]
    np.testing.assert_allclose(rewards, [(1.5, -1.5), (1.5, -1.5), (0, 0), (1.5, -1.5)])


def test_the_built_in_rewards_are_as_documented():
    def points(state):
        return (getattr(state, name) @ (1, 1j) for name in ("dog", "centre", "furthest"))

    def driving_cost(state):
        dog, centre, _ = points(state)
        behind = centre * (1 + 2 * 20**0.5 / abs(centre))
        angle = abs(np.angle((dog - centre) / (behind - centre)))
        return 0.3 * abs(centre) + 20 * angle + 0.5 * abs(dog - behind)

    def collecting(before, after):
        (dog, centre, furthest), (moved, _, _) = points(before), points(after)
        behind = furthest + 2 * (furthest - centre) / abs(furthest - centre)
        return (abs(dog - behind) - abs(moved - behind) + before.radius - after.radius) / 3

    def task_cost(state):
        dog, centre, furthest = points(state)
        collecting_point = furthest + 2 * (furthest - centre) / abs(furthest - centre)
        point = np.where(state.gathered, centre * (1 + 2 * 20**0.5 / abs(centre)), collecting_point)
        return abs(centre) + np.maximum(state.radius - 2 * 20 ** (2 / 3), 0) + abs(dog - point) / 2

    formulas = [
        lambda before, after: task_cost(before) - task_cost(after) + 10 * after.arrived,
        collecting,
        lambda before, after: driving_cost(before) - driving_cost(after),
    ]
    for name, formula in zip(IDS, formulas, strict=True):
        pair = gymnasium.make_vec(name, 16), gymnasium.make_vec(name, 16, reward=formula)
        pair[0].reset(seed=0), pair[1].reset(seed=0)
        for moves in np.random.default_rng(0).integers(4, size=(40, 16)):
            np.testing.assert_allclose(*(envs.step(moves)[1] for envs in pair), atol=1e-9)


@pytest.mark.parametrize(
    ("options", "action", "words"),
    [
        ({}, 4, "from 0 to 3, not 4"),
        ({}, -1, "not -1"),
        ({}, 0.5, "an integer"),
        ({"moves": "any"}, (np.nan, 0), "NaN"),
        ({"moves": "any"}, (1, 0, 0), "shape"),
        ({"moves": 5}, 0, "4, 8, .any. or"),
        ({"observation": "position"}, 0, "Did you mean 'positions'"),
        ({"sheeps": 3}, 0, "Did you mean 'sheep'"),
        ({"reward": lambda before, after: after.dog}, 0, "one number a flock"),
        ({"reward": lambda before, after: [np.nan]}, 0, "NaN"),
    ],
)
def test_bad_arguments_and_actions(options, action, words):
    with pytest.raises(SettingError, match=words):
        env = shepherd_env.ShepherdEnv(**options)
        env.reset()
        env.step(action)
