"""What people build around a Stable-Baselines3 policy. The library's `predict` is the reference."""

import functools
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn

from extraction import InputError, extract, load_network
from tests.extraction.sb3_models import BOX, UNIT, Spaces, assert_decides_as, made, rewritten, saved

pytestmark = pytest.mark.filterwarnings("error")
MIXED = spaces.Dict(
    [
        ("speed", spaces.Box(0, 40, (2,))),
        ("gear", spaces.Discrete(3)),
        ("lights", spaces.MultiBinary(2)),
        ("doors", spaces.MultiDiscrete([2, 3])),
        ("grid", spaces.Box(-np.inf, np.inf, (2, 2))),
    ]
)


@pytest.fixture
def contrib():
    return pytest.importorskip("sb3_contrib", reason="the dev extra is not installed")


def samples(space, count=300):
    space.seed(0)
    seen = [space.sample() for _ in range(count)]
    batch = {key: np.array([each[key] for each in seen]) for key in space}
    return batch, np.array([spaces.flatten(space, each) for each in seen])


def briefly_trained(algorithm, envs, seed=0, steps=24):
    options = (
        {"buffer_size": 100} if algorithm is DQN else {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
    )
    small = {"net_arch": [8], "activation_fn": nn.ReLU}
    return algorithm("MlpPolicy", envs, policy_kwargs=small, seed=seed, **options).learn(steps)


@pytest.mark.parametrize("name", ["QRDQN", "TRPO", "ARS", "MaskablePPO"])
def test_the_algorithms_of_sb3_contrib(tmp_path, contrib, name):
    model = made(getattr(contrib, name), UNIT)
    for source in (saved(model, tmp_path), model, model.policy):
        with warnings.catch_warnings(record=True, action="always") as said:
            assert_decides_as(load_network(source), model)
        assert ["action masks" in str(x.message) for x in said] == [True] * (name == "MaskablePPO")


def test_recurrence_is_refused_by_name(tmp_path, contrib):
    model = contrib.RecurrentPPO(
        "MlpLstmPolicy", "CartPole-v1", policy_kwargs={"lstm_hidden_size": 4}
    )
    for source in (saved(model, tmp_path), model):
        with pytest.raises(InputError, match="recurrence"):
            load_network(source)


def test_the_parts_of_a_live_model_which_stay_as_they_were():
    dqn, ppo = made(DQN, UNIT), made(PPO, UNIT)
    for model, part in ((dqn, dqn.policy), (dqn, dqn.q_net), (ppo, ppo.policy)):
        part.train()
        network = load_network(part)
        assert all(module.training for module in part.modules())
        assert_decides_as(network, model)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # torch's own
def test_a_compiled_policy(tmp_path):
    model = made(PPO, UNIT)
    model.policy = torch.compile(model.policy, backend="eager")
    for source in (saved(model, tmp_path), model, model.policy):
        assert_decides_as(load_network(source), model)


def test_the_shared_layers_of_old_versions(tmp_path):
    def share(members):
        state = model.policy.state_dict()
        old = {
            k.replace("policy_net.0", "shared_net.0").replace("y_net.2", "y_net.0"): x
            for k, x in state.items()
        }
        torch.save(old, tmp_path / "old.pth")
        return members | {"policy.pth": (tmp_path / "old.pth").read_bytes()}

    model = made(PPO, UNIT)
    assert_decides_as(load_network(rewritten(saved(model, tmp_path), share)), model)


@pytest.mark.parametrize(
    "activation",
    [
        functools.partial(nn.LeakyReLU, 0.3),
        functools.partial(nn.LeakyReLU, inplace=True, negative_slope=0.3),
        functools.partial(nn.Hardtanh, -2, max_val=0.5),
        functools.partial(nn.ReLU, inplace=True),
    ],
)
def test_an_activation_with_arguments(tmp_path, activation):
    model = made(DQN, UNIT, activation_fn=activation)
    for source in (saved(model, tmp_path), model):
        assert_decides_as(load_network(source), model)


def test_an_activation_that_only_the_live_model_shows(tmp_path):
    model = made(DQN, UNIT, activation_fn=lambda: nn.LeakyReLU())
    with pytest.raises(InputError, match=r"own code.*live model.*--activation"):
        load_network(saved(model, tmp_path))
    assert_decides_as(load_network(saved(model, tmp_path), activation="leaky_relu"), model)
    assert_decides_as(load_network(model), model)
    with pytest.raises(InputError, match="Leave out --activation"):
        load_network(model, activation="tanh")
    with pytest.warns(UserWarning, match="--activation differs"):
        load_network(saved(made(DQN), tmp_path), activation="tanh")


class Body(nn.Module):
    latent_dim_pi = latent_dim_vf = 5

    def __init__(self):
        super().__init__()
        self.policy_net = nn.Sequential(nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, 5))

    def forward_actor(self, features):
        return self.policy_net(features)


class OwnBody(ActorCriticPolicy):
    def _build_mlp_extractor(self):
        self.mlp_extractor = Body()


class Contrary(ActorCriticPolicy):
    def _predict(self, observation, deterministic=False):
        far = observation[:, 2] > 200  # only at the box's own scale
        return (super()._predict(observation, deterministic) + far) % 3


class Scaling(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 4)
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(6, 4), nn.ReLU())

    def forward(self, observations):
        return self.layers(observations / 3)


def test_a_custom_policy_is_traced_live_and_doubted_in_a_zip(tmp_path):
    model = made(PPO, UNIT, policy=OwnBody, activation_fn=nn.ReLU)
    assert_decides_as(load_network(model), model)
    with pytest.warns(UserWarning, match=r"custom policy.*live model"):
        load_network(saved(model, tmp_path))
    model = made(DQN, UNIT)
    model.q_net.q_net.insert(2, nn.Tanh())
    assert_decides_as(load_network(model), model)
    with pytest.warns(UserWarning, match="not laid out as usual"):
        load_network(saved(model, tmp_path))
    with pytest.raises(InputError, match=r"its own predict\(\) differs"):
        load_network(made(PPO, BOX, policy=Contrary))


@pytest.mark.parametrize("algorithm", [DQN, PPO])
def test_a_custom_features_extractor(tmp_path, algorithm):
    model = made(algorithm, spaces.Box(-9, 9, (2, 3)), features_extractor_class=Scaling)
    assert_decides_as(load_network(model), model)
    with pytest.raises(InputError, match=r"features_extractor.*live model"):
        load_network(saved(model, tmp_path))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_bounds_are_the_stored_ones_however_they_were_printed(tmp_path, dtype):
    low = np.asfortranarray(np.random.default_rng(0).uniform(-99, 0, (40, 30))).astype(dtype)
    model = made(DQN, spaces.Box(low, -low, dtype=dtype))
    with np.printoptions(precision=1):
        inputs = load_network(saved(model, tmp_path)).inputs
    np.testing.assert_array_equal([inputs.low, inputs.high], [low.ravel(), -low.ravel()])


@pytest.mark.parametrize("algorithm", [DQN, PPO])
def test_a_dict_observation_is_flattened_as_gymnasium_does(tmp_path, algorithm):
    model, (batch, flat) = made(algorithm, MIXED, policy="MultiInputPolicy"), samples(MIXED)
    expected = model.predict(batch, deterministic=True)[0]
    assert len(set(expected)) > 1
    for network in (load_network(saved(model, tmp_path)), load_network(model)):
        np.testing.assert_array_equal(network.inputs.high, spaces.flatten_space(MIXED).high)
        np.testing.assert_array_equal(
            [network.predict(flat), network.predict(batch)], [expected] * 2
        )
        one = network.predict({key: batch[key][7] for key in sorted(batch)})
        np.testing.assert_array_equal(one, expected[7], strict=True)
        assert network.inputs.names[1:3] == ("speed[1]", "gear is 0")


def test_statistics_for_some_keys_of_a_dict_observation(tmp_path):
    model, (batch, flat) = made(PPO, MIXED, policy="MultiInputPolicy"), samples(MIXED)
    envs = DummyVecEnv([lambda: Spaces(MIXED, model.action_space)])
    envs = VecNormalize(envs, norm_obs_keys=["speed"], clip_obs=0.7)
    envs.obs_rms["speed"].update(batch["speed"])
    envs.save(tmp_path / "statistics.pkl")
    model.set_env(envs)
    normal = envs.normalize_obs(batch)
    assert np.abs(normal["grid"]).max() > np.abs(normal["speed"]).max() == np.float32(0.7)
    logits = model.policy.get_distribution(
        model.policy.obs_to_tensor(normal)[0]
    ).distribution.logits
    file = {"source": saved(model, tmp_path), "vecnormalize": tmp_path / "statistics.pkl"}
    for network in (load_network(model), load_network(**file)):
        np.testing.assert_allclose(
            np.diff(network.outputs(flat)), np.diff(logits.detach()), atol=1e-4
        )


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"])
def test_a_dqn_shows_whether_it_needs_statistics(tmp_path, name):
    for count, scaling in ((1, None), (4, None), (1, False), (1, True), (4, True)):
        envs = make_vec_env(name, count)
        envs = envs if scaling is None else VecNormalize(envs, norm_obs=scaling)
        path = saved(briefly_trained(DQN, envs, steps=96), tmp_path)
        for source in (path, DQN.load(path)) if count == 1 else (path,):
            with warnings.catch_warnings(record=True, action="always") as said:
                load_network(source)
            assert ["--vecnormalize" in str(x.message) for x in said] == [True] * bool(scaling)


def test_only_fitting_statistics_beside_a_zip_are_pointed_out(tmp_path):
    path = saved(DQN("MlpPolicy", "CartPole-v1", buffer_size=1), tmp_path)
    VecNormalize(make_vec_env("MountainCar-v0")).save(tmp_path / "car.vecnormalize.pkl")
    VecNormalize(make_vec_env("CartPole-v1"), norm_obs=False).save(tmp_path / "vecnormalize.pkl")
    load_network(path)
    VecNormalize(make_vec_env("CartPole-v1")).save(tmp_path / "vec_normalize.pkl")
    with pytest.warns(UserWarning, match="--vecnormalize"):
        load_network(path)


@pytest.mark.parametrize("stack_first", [True, False])
def test_frames_stacked_before_or_after_vecnormalize(tmp_path, stack_first):
    cars = make_vec_env("MountainCar-v0")
    normal = VecNormalize(VecFrameStack(cars, 3) if stack_first else cars, clip_obs=2)
    model = briefly_trained(PPO, normal if stack_first else VecFrameStack(normal, 3), seed=1)
    normal.save(tmp_path / "statistics.pkl")
    frame, moments = cars.observation_space, normal.obs_rms
    states = np.random.default_rng(0).normal(
        moments.mean, 2 * moments.var**0.5, (300, *[3][stack_first:], len(moments.mean))
    )
    expected = model.predict(normal.normalize_obs(states).reshape(-1, 6), deterministic=True)[0]
    assert len(set(expected)) > 1
    with warnings.catch_warnings(record=True, action="always") as said:
        stored = load_network(saved(model, tmp_path), vecnormalize=tmp_path / "statistics.pkl")
    assert ["VecFrameStack" in str(x.message) for x in said] == [True] * stack_first
    for network in (stored, load_network(model)):
        np.testing.assert_array_equal(network.predict(states), expected)
        np.testing.assert_array_equal(network.inputs.low, np.tile(frame.low, 3))
        np.testing.assert_array_equal(network.inputs.high, np.tile(frame.high, 3))


def test_the_box_of_stacked_frames_holds_what_the_policy_sees(tmp_path):
    model = briefly_trained(DQN, VecFrameStack(make_vec_env("MountainCar-v0"), 2))
    seen = model.replay_buffer.observations[2:24, 0]
    assert not any(state in model.observation_space for state in seen)
    for network in (load_network(model), load_network(saved(model, tmp_path))):
        np.testing.assert_array_equal(
            extract(network).predict(seen), model.predict(seen, deterministic=True)[0]
        )
    model = DQN("MlpPolicy", VecFrameStack(make_vec_env("CartPole-v1"), 4), buffer_size=1)
    with pytest.warns(UserWarning, match=r"4 frames.*--low and --high"):
        load_network(saved(model, tmp_path))


def test_statistics_whose_size_only_happens_to_divide(tmp_path):
    statistics = VecNormalize(make_vec_env("MountainCar-v0"))
    for name in ("CartPole-v1", "Acrobot-v1"):
        with pytest.raises(InputError, match="statistics for 2 inputs"):
            load_network(DQN("MlpPolicy", name, buffer_size=1), vecnormalize=statistics)
    with pytest.warns(UserWarning, match="taken as 2 frames"):
        load_network(made(DQN, spaces.Box(-1, 1, (4,))), vecnormalize=statistics)


def test_a_live_wrapper_that_changes_observations_is_named():
    def model(wrapper):
        return DQN("MlpPolicy", wrapper(gymnasium.make("CartPole-v1")), buffer_size=1)

    load_network(model(gymnasium.wrappers.FlattenObservation))
    with pytest.warns(UserWarning, match="through NormalizeObservation"):
        load_network(model(gymnasium.wrappers.NormalizeObservation))
    with pytest.warns(UserWarning, match="through VecNormalize"):
        load_network(model(lambda env: VecNormalize(VecNormalize(DummyVecEnv([lambda: env])))))


@pytest.mark.parametrize("which", ["observation_space", "action_space"])
def test_a_start_that_the_library_ignores_is_refused(tmp_path, which):
    env = Spaces(UNIT, spaces.Discrete(3))
    setattr(env, which, spaces.Discrete(3, start=1))
    model = DQN("MlpPolicy", env, buffer_size=1)
    for source in (model, saved(model, tmp_path)):
        with pytest.raises(InputError, match="not count from 0"):
            load_network(source)
