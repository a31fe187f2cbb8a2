import gymnasium
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from agents import SB3VecEnv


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
