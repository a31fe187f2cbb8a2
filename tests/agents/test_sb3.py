import gymnasium
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from agents import SB3VecEnv
from shepherd_env import SettingError


@pytest.mark.parametrize(
    "options", [{"max_steps": 6}, {"sheep": 1}], ids=["time-outs", "successes"]
)
def test_the_adapter_equals_stable_baselines3s_own(options):
    ours = SB3VecEnv("ShepherdCollect-v0", 3, **options)
    theirs = DummyVecEnv([lambda: gymnasium.make("ShepherdCollect-v0", **options)] * 3)
    ours.seed(4), theirs.seed(4)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    ended = 0
    for moves in np.random.default_rng(0).integers(4, size=(20, 3)):
        np.testing.assert_equal(step := ours.step(moves), theirs.step(moves))
        ended += sum("terminal_observation" in info for info in step[3])
    assert ended >= 9


def test_no_stored_transition_spans_two_episodes():
    envs = SB3VecEnv("Shepherd-v0", 4, scenario="open", observation="positions", max_steps=5)
    buffer = DQN("MlpPolicy", envs, buffer_size=200, learning_starts=999).learn(200).replay_buffer
    dog_steps = np.linalg.norm((buffer.next_observations - buffer.observations)[..., :2], axis=-1)
    assert dog_steps.max() < 1.501 and buffer.timeouts.sum() == buffer.dones.sum() == 40


def test_ppo_learns_through_it_and_it_renders():
    envs = VecMonitor(
        SB3VecEnv("Shepherd-v0", 2, moves="any", max_steps=8, render_mode="rgb_array")
    )
    model = PPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(64)
    assert [episode["l"] for episode in model.ep_info_buffer] == [8] * 8
    assert envs.render().shape == (1024, 512, 3)


def both(**options):
    ours = SB3VecEnv("ShepherdDrive-v0", 3, **options)
    theirs = DummyVecEnv([lambda: gymnasium.make("ShepherdDrive-v0", **options)] * 3)
    for envs in (ours, theirs):
        envs.seed(4), envs.reset()
    return ours, theirs


@pytest.mark.parametrize("indices", [None, 1, [2, 0], [-1], range(2), []], ids=str)
def test_indices_pick_flocks_as_in_stable_baselines3s_own(indices):
    def answers(envs):
        yield envs.reset_infos
        envs.set_attr("level", 0), envs.set_attr("level", 5, indices)
        envs.set_attr("double", lambda x: 2 * x, indices)
        yield envs.get_attr("level"), envs.has_attr("double"), envs.has_attr("action_masks")
        yield envs.env_method("double", 4, indices=indices)
        yield envs.env_method("has_wrapper_attr", "double")
        yield envs.env_method("set_wrapper_attr", "double", 1, force=False)
        yield envs.env_method("set_wrapper_attr", "level", 7, indices=indices)
        yield envs.env_method("get_wrapper_attr", "level")
        yield envs.env_method("reset", indices=indices)
        yield envs.env_method("reset", seed=11, indices=indices)
        yield envs.step(np.array([0, 1, 2]))
        for name in ("observation_space", "action_space", "np_random_seed", "scenario"):
            yield envs.get_attr(name, indices)
        yield [state.sheep for state in envs.get_attr("state", indices)]
        yield envs.env_method("render", indices=indices)
        yield envs.env_is_wrapped(Monitor, indices)

    for mine, expected in zip(*map(answers, both(render_mode="rgb_array")), strict=True):
        np.testing.assert_equal(mine, expected)


def test_what_the_flocks_share_is_set_for_all():
    envs, other = both()[0], SB3VecEnv("ShepherdDrive-v0", 3)
    for each in (envs, other):
        each.set_attr("np_random", np.random.default_rng(7))
    np.testing.assert_array_equal(envs.reset(), other.reset())
    assert envs.get_attr("np_random_seed") == [-1] * 3
    with pytest.warns(UserWarning, match="rgb_array"):
        assert envs.get_images() == [None] * 3
    envs.set_attr("render_mode", "rgb_array")
    assert envs.render().shape == (1024, 1024, 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda envs: envs.set_attr("np_random", np.random.default_rng(0), 1), "share one"),
        (lambda envs: envs.set_attr("sheep", 50), "sheep cannot be set"),
        (lambda envs: envs.set_attr("scenario", "open"), "scenario cannot be set"),
        (lambda envs: envs.env_method("step", 0, indices=0), "step together"),
        (lambda envs: envs.env_method("reset", options={"a": 1}), "no option 'a'"),
        (lambda envs: (envs.set_options([{}, {"a": 1}, {}]), envs.reset()), "no option 'a'"),
        (lambda envs: SB3VecEnv("Shepherd-v0", wrappers=[Monitor]), "no wrappers"),
        (lambda envs: SB3VecEnv("Shepherd-v0", autoreset_mode="NextStep"), "no autoreset_mode"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, words):
    with pytest.raises(SettingError, match=words):
        call(SB3VecEnv("ShepherdDrive-v0", 3))


def test_an_index_past_the_flocks_changes_none():
    envs = both()[0]
    with pytest.raises(IndexError):
        envs.set_attr("level", 1, [0, 3])
    assert envs.env_method("has_wrapper_attr", "level") == [False] * 3
