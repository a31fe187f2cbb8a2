"""Small Stable-Baselines3 models that take every action somewhere, and their files."""

import zipfile

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

BOX = spaces.Box(np.float32([-1.2, -0.07, 0]), np.float32([0.6, 0.07, 300]))
UNIT = spaces.Box(-3, 3, (3,))


class Spaces(gymnasium.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions


def made(algorithm, observations=BOX, actions=None, policy="MlpPolicy", **policy_kwargs):
    env = Spaces(observations, actions or spaces.Discrete(3))
    options = {"buffer_size": 10} if issubclass(algorithm, OffPolicyAlgorithm) else {}
    model = algorithm(
        policy, env, policy_kwargs={"net_arch": [6, 5]} | policy_kwargs, seed=0, **options
    )
    with torch.no_grad():  # this also parts q_net from q_net_target
        for parameter in model.policy.parameters():
            parameter.normal_(0, 1 if parameter.ndim > 1 else 0.1)
        if policy != "CnnPolicy" and actions is None:  # so that every action is taken somewhere
            *_, last = (
                module
                for name, module in model.policy.named_modules()
                if isinstance(module, torch.nn.Linear) and not ("target" in name or "value" in name)
            )
            hook = last.register_forward_hook(
                lambda _, __, out: out + 0 * last.bias.sub_(out.mean(dim=0))
            )
            batch = batch_space(observations, 200)
            batch.seed(1)
            model.policy.predict(batch.sample())
            hook.remove()
    return model


def saved(model, folder):
    model.save(folder / "model.zip")
    return folder / "model.zip"


def assert_decides_as(decider, model):
    model.observation_space.seed(0)
    seen = np.array([model.observation_space.sample() for _ in range(500)])
    expected = model.predict(seen, deterministic=True)[0]
    assert len(set(expected)) > 1
    np.testing.assert_array_equal(decider.predict(seen), expected)


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = change({name: old.read(name) for name in old.namelist()})
    with zipfile.ZipFile(path, "w") as new:
        for name, content in members.items():
            new.writestr(name, content)
    return path
