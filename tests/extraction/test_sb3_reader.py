"""Each zip is made by Stable-Baselines3, whose own greedy predictions are the reference."""

import base64
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from extraction import InputError, extract, load_network
from extraction.readers import sb3
from tests.extraction.sb3_models import BOX, UNIT, assert_decides_as, made, rewritten, saved


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize("algorithm", [DQN, PPO, A2C])
@pytest.mark.parametrize("activation", [None, "ReLU", "LeakyReLU", "ReLU6", "Hardtanh", "Tanh"])
def test_each_algorithm_and_activation(tmp_path, algorithm, activation):
    options = {"activation_fn": getattr(torch.nn, activation)} if activation else {}
    model = made(algorithm, UNIT, **options)
    model.exploration_rate = 1.0
    for network in (load_network(saved(model, tmp_path)), load_network(model)):
        assert_decides_as(network, model)
    if activation == "Tanh" or (activation is None and algorithm is not DQN):
        with pytest.raises(InputError, match=r"tanh.*c5"):
            extract(network)
    else:
        assert_decides_as(extract(network), model)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("algorithm", [DQN, PPO])
def test_a_whole_policy_exported_to_onnx(tmp_path, algorithm):
    pytest.importorskip("onnx", reason="the onnx extra is not installed")

    class Greedy(torch.nn.Module):
        def __init__(self, policy):
            super().__init__()
            self.policy = policy

        def forward(self, observation):
            return self.policy(observation, deterministic=True)

    model = made(algorithm, UNIT)
    torch.onnx.export(Greedy(model.policy), torch.zeros(1, 3), tmp_path / "p.onnx", dynamo=False)
    assert_decides_as(load_network(tmp_path / "p.onnx"), model)


def test_the_box_is_the_observation_space(tmp_path):
    inputs = load_network(saved(made(DQN), tmp_path)).inputs
    np.testing.assert_array_equal([inputs.low, inputs.high], [BOX.low, BOX.high])


def test_the_largest_float32_is_no_bound(tmp_path):
    edge = np.float32([1, np.finfo(np.float32).max, 1, np.inf])
    path = saved(made(DQN, spaces.Box(-edge, edge), spaces.Discrete(2)), tmp_path)
    with pytest.raises(InputError, match="inputs 1 and 3 have no bounds"):
        extract(load_network(path))
    network = load_network(path, low=[None, -2, None, -3], high=[0.5, 2, None, 3])
    assert extract(network).inputs.high.tolist() == [0.5, 2, 1, 3]


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(16),
        spaces.MultiDiscrete([3, 4]),
        spaces.Box(-1, 2, (2, 3)),
        spaces.MultiBinary(4),
    ],
    ids=str,
)
def test_other_observations(tmp_path, space):
    model = made(DQN, space)
    network = load_network(saved(model, tmp_path))
    for decider in (network, extract(network), extract(network, "c5", samples=2_000))[
        : 3 if network.inputs.discrete else 2
    ]:
        assert_decides_as(decider, model)


def test_discrete_states_read_as_states():
    rules = extract(load_network(made(DQN, spaces.Discrete(5))))
    np.testing.assert_array_equal(rules.predict(np.eye(5)), rules.predict(np.arange(5)))
    assert len(rules) == 5 and f"if  state is 2\n  then action {rules.predict(2)}" in str(rules)


def test_an_old_zip_is_read_and_no_pickle_in_it_runs(tmp_path, monkeypatch):
    def age(members):
        data = json.loads(members["data"].replace(b"gymnasium.", b"gym."))
        for field in data.values():
            if isinstance(field, dict) and ":serialized:" in field:
                field[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
        data["observation_space"]["shape"] = data["observation_space"].pop("_shape")
        data["action_space"]["n"] = "3"
        return members | {"data": json.dumps(data)}

    monkeypatch.chdir(tmp_path)
    model = made(DQN, UNIT, activation_fn=torch.nn.LeakyReLU)
    with pytest.warns(UserWarning, match="as they were printed"):
        assert_decides_as(load_network(rewritten(saved(model, tmp_path), age)), model)
    assert not Path("sprung").exists()


def test_a_model_zipped_again_inside_a_folder_or_a_zip(tmp_path):
    model = made(DQN, UNIT)
    path = saved(model, tmp_path)
    rewritten(
        path, lambda old: {f"{top}/{n}": x for n, x in old.items() for top in ("m", "__MACOSX/m")}
    )
    assert_decides_as(load_network(path), model)
    inner = path.read_bytes()
    assert_decides_as(load_network(rewritten(path, lambda _: {"logs/model.zip": inner})), model)
    with pytest.raises(InputError, match="2 models"):
        load_network(rewritten(path, lambda _: {"a.zip": inner, "b.zip": inner}))


def test_half_a_download_and_an_archive_past_the_limit(tmp_path, monkeypatch):
    path = saved(made(DQN), tmp_path)
    whole = path.read_bytes()
    for part in (whole[: len(whole) // 2], whole[len(whole) // 2 :], b""):
        path.write_bytes(part)
        with pytest.raises(InputError, match=r"model\.zip is damaged"):
            load_network(path)
    path.write_bytes(whole)
    monkeypatch.setattr(sb3, "MAX_NETWORK_BYTES", 1_000)
    with pytest.raises(InputError, match="over the limit"):
        load_network(path)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: made(PPO, actions=spaces.MultiDiscrete([2, 2])), "MultiDiscrete actions"),
        (
            lambda: made(DQN, spaces.Box(0, 255, (1, 36, 36), np.uint8), policy="CnnPolicy"),
            "convolution",
        ),
        (lambda: made(DQN, activation_fn=torch.nn.ELU), "activation ELU"),
        (lambda: made(DQN, activation_fn=torch.nn.PReLU), "PReLU"),
    ],
)
def test_what_rules_cannot_stand_for_is_refused_by_name(tmp_path, make, words):
    with pytest.raises(InputError, match=f"model.zip.*{words}"):
        load_network(saved(make(), tmp_path))


def test_vecnormalize_scaling_and_clipping(tmp_path):
    envs = VecNormalize(make_vec_env("MountainCar-v0", 2, seed=0), clip_obs=1.5)
    options = {"net_arch": [8], "activation_fn": torch.nn.ReLU}
    model = PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, policy_kwargs=options, seed=1).learn(256)
    path = saved(model, tmp_path)
    with pytest.warns(UserWarning, match="--vecnormalize"):
        bare = load_network(path)
    envs.save(tmp_path / "statistics.pkl")
    states = bare.inputs.sample(3_000, np.random.default_rng(0))
    expected = model.predict(envs.normalize_obs(states), deterministic=True)[0]
    assert (
        np.abs(envs.normalize_obs(states)).max() == 1.5
        and np.mean(bare.predict(states) == expected) < 0.9
    )
    for network in (
        load_network(path, vecnormalize=tmp_path / "statistics.pkl"),
        load_network(model),
    ):
        np.testing.assert_array_equal(extract(network).predict(states), expected)
    with pytest.raises(InputError, match="statistics for 2 inputs"):
        load_network(made(DQN), vecnormalize=tmp_path / "statistics.pkl")


def test_a_statistics_file_cannot_run_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad.pkl").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match=r"bad\.pkl.*never run"):
        load_network(made(DQN), vecnormalize="bad.pkl")
    assert not Path("sprung").exists()
