"""A robot's limits: `delay`, `max_turn` and `noise`."""

import gymnasium
import numpy as np
import pytest

from shepherd_env import Scenario, SettingError, ShepherdEnv, load_scenario


def played(actions, **options):
    env = ShepherdEnv(**options)
    seen, states, rewards = [env.reset(seed=4)[0]], [env.state], []
    for action in actions:
        observation, reward, *_ = env.step(action)
        seen.append(observation), states.append(env.state), rewards.append(reward)
    return np.array(seen), np.concatenate([state.dogs for state in states]), rewards


@pytest.mark.parametrize("observation", ["summary", "positions"])
@pytest.mark.parametrize("more", [{}, {"noise": 2}, {"dogs": 3}])
def test_a_delay_shows_an_earlier_observation_and_changes_nothing_else(observation, more):
    moves = np.random.default_rng(0).integers(4, size=(40, more.get("dogs", 1))).squeeze()
    now, late = (played(moves, delay=x, observation=observation, **more) for x in (0, 7))
    np.testing.assert_array_equal(late[0], now[0][np.maximum(np.arange(41) - 7, 0)])
    np.testing.assert_equal(late[1:], now[1:])


def test_a_move_is_along_the_line_that_the_dog_sees():
    env, seen = ShepherdEnv("open", frame="goal", delay=30, sensing_range=999), []
    env.reset(seed=1)
    for _ in range(60):
        seen.append(env.state)
        env.step(1)
        frame, shown = env._task.flocks.frame, seen[max(len(seen) - 31, 0)]
        heading = frame.headings(shown, "whole", np.array([1]))
        np.testing.assert_allclose(env.state.dog - seen[-1].dog, 1.5 * heading, atol=1e-12)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_new_episode_shows_nothing_of_the_last(mode):
    options = {"delay": 3, "noise": 1, "max_turn": 30, "max_steps": 5}
    envs = gymnasium.make_vec("Shepherd-v0", 2, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(
        "Shepherd-v0",
        2,
        "sync",
        {"autoreset_mode": gymnasium.vector.AutoresetMode(mode)},
        **options,
    )
    np.testing.assert_array_equal(envs.reset(seed=8)[0], plain.reset(seed=8)[0])
    for moves in np.random.default_rng(1).integers(4, size=(20, 2)):
        np.testing.assert_array_equal(envs.step(moves)[0], plain.step(moves)[0])


def test_placed_animals_are_what_a_delayed_dog_sees():
    options = {"dogs": [[5, 6]], "sheep": [[90, 80]]}
    late, now = (ShepherdEnv(sheep=1, delay=x).reset(seed=0, options=options)[0] for x in (4, 0))
    np.testing.assert_array_equal(late, now)


@pytest.mark.parametrize(("limit", "dogs"), [(20, 1), (1, 2), (135, 3), (180, 1)])
def test_the_dog_turns_toward_its_heading_as_far_as_the_limit_allows(limit, dogs):
    rng = np.random.default_rng(limit)
    asked = rng.normal(size=(80, dogs, 2)) * (rng.random((80, dogs, 1)) > 0.1)
    options = {"scenario": "open", "moves": "any", "stop_factor": 0, "dogs": dogs}
    steps = np.diff(played(asked.squeeze(), max_turn=limit, **options)[1], axis=0) @ (1, 1j)
    for wishes, moves in zip((asked @ (1, 1j)).T, steps.T, strict=True):
        facing = None
        for wish, move in zip(wishes, moves, strict=True):
            if wish:
                turn = np.angle(wish / (facing or wish), deg=True).clip(-limit, limit)
                facing = (facing or wish / abs(wish)) * np.exp(1j * np.radians(turn))
            assert move == pytest.approx(1.5 * facing if wish else 0, abs=1e-6)


@pytest.mark.parametrize(
    "keys", [{"delay": -1}, {"delay": 2.5}, {"delay": 201}, {"max_turn": 0}, {"noise": -1}]
)
def test_bad_limits_are_refused_by_name(keys):
    with pytest.raises(SettingError, match=next(iter(keys))):
        Scenario(**keys)


def test_a_file_scales_its_base(tmp_path):
    (file := tmp_path / "arena.toml").write_text('base = "gate"\nscale = 0.04\nsheep = 9')
    arena = load_scenario(file)
    assert (arena.field_side, arena.dog_speed, arena.sheep) == (6, 0.06, 9)
    assert arena.obstacle[0].points == ((0, 2.4), (2.6, 2.4)) and arena.dog_start == (0, 0, 2, 2)
    file.write_text("scale = 0")
    with pytest.raises(SettingError, match="scale must be"):
        load_scenario(file)
