"""Continuous actors from every source. The reference is the source, run by its own library."""

import warnings

import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import ARS, TQC, TRPO, CrossQ
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import distributions, nn

from extraction import InputError, extract, load_model, load_network
from tests.extraction.sb3_models import UNIT, Spaces, made, saved

pytestmark = pytest.mark.filterwarnings("error::UserWarning:extraction")
slow = pytest.mark.slow
STATES = np.random.default_rng(0).uniform(-3, 3, (400, 3)).astype(np.float32)
BOX = {"low": [-3] * 3, "high": [3] * 3}
PAIR = spaces.Box(np.float32([-2, 0.5]), np.float32([1, 4]))
LOW, HIGH = torch.tensor([-0.3, 0.1]), torch.tensor([0.2, 0.9])


def assert_acts_as(model, expected, states=STATES):
    expected = np.reshape(
        expected.detach().numpy() if torch.is_tensor(expected) else expected, (400, -1)
    )
    assert model.continuous and len(np.unique(expected.round(4))) > 10
    np.testing.assert_allclose(model.predict(states), expected, rtol=0, atol=5e-5)


@pytest.mark.parametrize(
    ("algorithm", "settings", "squash"),
    [
        (SAC, {}, True),
        (PPO, {}, False),
        (SAC, {"use_sde": True}, True),
        (TD3, {}, True),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                (SAC, {"use_sde": True, "clip_mean": 0.7, "activation_fn": nn.LeakyReLU}, True),
                (SAC, {"use_sde": True, "clip_mean": 0.0}, True),
                (SAC, {"net_arch": [], "share_features_extractor": True}, True),
                (TQC, {"net_arch": {"pi": [4], "qf": [7, 3]}}, True),
                (TQC, {"use_sde": True, "activation_fn": nn.Tanh}, True),
                (DDPG, {"activation_fn": nn.Hardtanh}, True),
                (TD3, {"net_arch": []}, True),
                (PPO, {"use_sde": True}, False),
                (PPO, {"use_sde": True, "squash_output": True, "activation_fn": nn.ReLU}, True),
                (A2C, {"activation_fn": nn.ReLU, "share_features_extractor": False}, False),
                (A2C, {"use_sde": True, "squash_output": True}, True),
                (TRPO, {"net_arch": []}, False),
                (ARS, {}, True),
                (ARS, {"squash_output": False, "with_bias": False}, False),
                (ARS, {"policy": "LinearPolicy"}, False),
                (ARS, {"policy": "LinearPolicy", "squash_output": True, "with_bias": True}, True),
            ]
        ),
    ],
)
def test_each_algorithm_as_a_zip_and_live(tmp_path, algorithm, settings, squash):
    settings = dict(settings)
    policy = settings.pop("policy", "MlpPolicy")
    options = {"use_sde": True} if settings.pop("use_sde", False) else {}
    options |= {"buffer_size": 10} if algorithm in (SAC, TQC, TD3, DDPG) else {}
    options |= {"zero_policy": False} if algorithm is ARS else {}
    settings = ({"net_arch": [6, 5]} if policy == "MlpPolicy" else {}) | settings
    model = algorithm(policy, Spaces(UNIT, PAIR), policy_kwargs=settings, seed=0, **options)
    for parameter in model.policy.parameters():
        parameter.data.normal_(0, 0.7)
    live = [model, model.policy, *([model.actor] if hasattr(model, "actor") else [])]
    for source in (saved(model, tmp_path), *live):
        network = load_network(source)
        assert network.decision.to_dict() == {
            "kind": "continuous", "low": [-2, 0.5], "high": [1, 4], "squash": squash,
        }  # fmt: skip
        assert_acts_as(network, model.predict(3 * STATES, deterministic=True)[0], 3 * STATES)
    if not any(getattr(layer.activation, "name", "") for layer in network.layers):
        assert_acts_as(extract(network), model.predict(STATES, deterministic=True)[0])


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_grid_of_actions_is_flattened_and_a_fixed_one_stays_fixed(tmp_path, algorithm):
    low, high = np.float32([[-1, 3], [0, -4]]), np.float32([[1, 3], [2, -1]])
    model = made(algorithm, UNIT, spaces.Box(low, high))
    for source in (saved(model, tmp_path), model):
        assert_acts_as(load_network(source), model.predict(STATES, deterministic=True)[0])


@slow
@pytest.mark.parametrize("frames", [1, 2])
def test_an_actor_behind_vecnormalize(tmp_path, frames):
    scaling = VecNormalize(make_vec_env("Pendulum-v1", seed=0), clip_obs=1.2)
    envs = VecFrameStack(scaling, frames) if frames > 1 else scaling
    model = A2C("MlpPolicy", envs, policy_kwargs={"net_arch": [6]}, seed=0).learn(80)
    scaling.save(tmp_path / "statistics.pkl")
    seen = np.tile(scaling.normalize_obs(STATES), frames)
    for network in (
        load_network(saved(model, tmp_path), vecnormalize=tmp_path / "statistics.pkl"),
        load_network(model),
    ):
        assert_acts_as(network, model.predict(seen, deterministic=True)[0], np.tile(STATES, frames))


@slow
def test_crossq_is_read_live_and_its_zip_is_refused(tmp_path):
    model = CrossQ("MlpPolicy", Spaces(UNIT, PAIR), buffer_size=9, policy_kwargs={"net_arch": [6]})
    assert_acts_as(load_network(model), model.predict(STATES, deterministic=True)[0])
    with pytest.raises(InputError, match="not a dense layer's"):
        load_network(saved(model, tmp_path))


def test_a_live_policy_that_changes_its_action_is_refused():
    model = made(TD3, UNIT, PAIR)
    own = model.policy._predict
    model.policy._predict = lambda *given, **named: 0.999 * own(*given, **named)
    with pytest.raises(InputError, match=r"predict\(\) differs"):
        load_network(model)


def test_statistics_named_for_another_policy_give_no_warning(tmp_path):
    scaling = VecNormalize(make_vec_env("Pendulum-v1"))
    scaling.save(tmp_path / "other.vecnormalize.pkl")
    path = saved(made(TD3, scaling.observation_space, PAIR), tmp_path)
    with pytest.warns(UserWarning, match="--vecnormalize"):
        load_network(path)
    (tmp_path / "other.zip").touch()
    assert load_network(path).continuous


class Headed(nn.Module):
    def __init__(self, head, outputs=2):
        super().__init__()
        torch.manual_seed(0)
        self.body, self.head = (
            nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Linear(8, outputs)),
            head,
        )

    def forward(self, states):
        return self.head(3 * self.body(states))


def as_onnx(module, folder, dynamo=False):
    pytest.importorskip("onnx", reason="the onnx extra is not installed")
    with warnings.catch_warnings(action="ignore"):
        path = folder / "actor.onnx"
        torch.onnx.export(module, (torch.zeros(1, 3),), path, dynamo=dynamo, verbose=False)
    return path


INF = np.inf
HEADS = {  # each with its low and high, whether it is squashed, and its number of layers
    "tanh": (torch.tanh, [-1, -1], [1, 1], True, 2),
    "scaled": (lambda z: z.tanh() * torch.tensor([2, -0.5]) + 1, [-1, 0.5], [3, 1.5], True, 2),
    "unscaled": (lambda z: LOW + 0.5 * (z.tanh() + 1) * (HIGH - LOW), LOW, HIGH, True, 2),
    "sigmoid": (torch.sigmoid, [0, 0], [1, 1], True, 2),
    "falling sigmoid": (lambda z: 1 - 4 * z.sigmoid(), [-3, -3], [1, 1], True, 2),
    "both": (
        lambda z: torch.cat([z[:, :1].tanh(), z[:, 1:].sigmoid()], 1),
        [-1, 0],
        [1, 1],
        True,
        2,
    ),
    "clip": (lambda z: z.clamp(-1, 0.5), [-1, -1], [0.5, 0.5], False, 2),
    "turned clip": (lambda z: 1 - 2 * z.clamp(-1, 0.5), [0, 0], [3, 3], False, 2),
    "own clips": (lambda z: torch.min(torch.max(z, LOW), HIGH), LOW, HIGH, False, 2),
    "half open": (lambda z: z.clamp(torch.tensor([-INF, 0]), HIGH), [-INF, 0], HIGH, False, 2),
    "two clips": (lambda z: (2 * z.clamp(-1, 1)).clamp(-1, 5), [-1, -1], [2, 2], False, 2),
    "relu": (torch.relu, [0, 0], [INF, INF], False, 2),
    "clip, tanh": (lambda z: 2 * z.clamp(-1, 1).tanh(), [-2, -2], [2, 2], True, 3),
    "idle clip": (lambda z: (0.3 * z.tanh()).clamp(-0.3, 0.3), [-0.3] * 2, [0.3] * 2, True, 2),
    "cut tanh": (lambda z: (3 * z.tanh()).clamp(-2, 2), [-2, -2], [2, 2], False, 3),
    "bare": (lambda z: z, [-INF] * 2, [INF] * 2, False, 2),
}


@pytest.mark.parametrize("onnx", [False, pytest.param(True, marks=slow)])
@pytest.mark.parametrize("name", HEADS)
def test_a_closing_head_becomes_the_decision(tmp_path, name, onnx):
    head, low, high, squash, layers = HEADS[name]
    module = Headed(head)
    source, expected = as_onnx(module, tmp_path) if onnx else module, module(torch.tensor(STATES))
    network = load_network(source, decision="continuous", **BOX)
    assert_acts_as(network, expected)
    assert (network.decision.squash, len(network.layers)) == (squash, layers)
    np.testing.assert_allclose(network.decision.low, [*map(float, low)], atol=1e-7)
    np.testing.assert_allclose(network.decision.high, [*map(float, high)], atol=1e-7)
    if squash and name != "sigmoid":
        assert load_network(source).decision == network.decision
    clear = (np.ptp(expected.detach().numpy(), axis=1) > 1e-5) | (not squash)
    chosen = load_network(source, decision="highest").predict(STATES)
    np.testing.assert_array_equal(chosen[clear], expected.argmax(dim=1)[clear])


def test_a_threshold_follows_the_head():
    module = Headed(lambda z: 2 * z.tanh() + 1, outputs=1)
    expected = module(torch.tensor(STATES)).ravel() > 1.5
    assert 0 < expected.sum() < 400
    np.testing.assert_array_equal(load_network(module, decision=1.5).predict(STATES), expected)


def test_stated_bounds():
    bare, states = Headed(lambda z: z), torch.tensor(STATES)
    z, ends = bare(states), (torch.tensor([-1, 0]), torch.tensor([1, INF]))
    for head, stated, expected in [
        (bare.head, "continuous:-1,2", z.clamp(-1, 2)),
        (bare.head, "continuous:-1,1,0,", z.clamp(*ends)),
        (bare.head, "squashed:0,4", 2 + 2 * z.tanh()),
        (torch.tanh, "squashed:-2,2", 2 * z.tanh()),
        (nn.Hardtanh(), "squashed:-2,2", 2 * z.clamp(-1, 1).tanh()),
    ]:
        assert_acts_as(load_network(Headed(head), decision=stated), expected)


@pytest.mark.parametrize(
    ("head", "stated", "words"),
    [
        (torch.tanh, "continuous:-2,2", "squashed:LOW,HIGH"),
        (torch.tanh, "squashed", "squashed:-2,2"),
        (torch.tanh, "squashed:1,two", "needs a low and a high"),
        (torch.tanh, "squashed:1,", "finite low and high"),
        (torch.tanh, "squashed:2,-2", "higher high"),
        (torch.tanh, "squashed:nan,2", "higher high"),
        (torch.tanh, "squashed:0,1,0,1,0,1", "2 outputs, and bounds for 3"),
        (nn.Softmax(1), "continuous", "picks among discrete actions"),
        (lambda z: distributions.Beta(z.exp(), 2), None, "Beta distribution"),
    ],
)
def test_a_decision_that_does_not_fit(head, stated, words):
    with pytest.raises(InputError, match=words):
        load_network(Headed(head), decision=stated)


def test_a_discrete_zip_is_not_made_continuous(tmp_path):
    with pytest.raises(InputError, match="picks among discrete actions"):
        load_network(saved(made(DQN), tmp_path), decision="continuous")


def test_a_gaussian_acts_without_its_noise():
    z = Headed(lambda z: z)(torch.tensor(STATES))
    steps = [distributions.TanhTransform(), distributions.AffineTransform(1, 2)]
    squashed = Headed(
        lambda z: distributions.TransformedDistribution(distributions.Normal(z, 1), steps)
    )
    assert_acts_as(load_network(squashed), 1 + 2 * z.tanh())
    plain = Headed(lambda z: distributions.Independent(distributions.Normal(z, 1), 1))
    with pytest.warns(UserWarning, match="shows no bounds"):
        assert_acts_as(load_network(plain), z)


def test_a_module_s_grid_of_actions_is_flattened():
    module = Headed(lambda z: z.tanh().reshape(-1, 2, 3), outputs=6)
    assert_acts_as(load_network(module), module(torch.tensor(STATES)))


class Deterministic(nn.Module):
    """An actor with the names of CleanRL's DDPG and TD3."""

    def __init__(self, last="fc_mu"):
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(3, 8), nn.Linear(8, 8)
        self.add_module(last, nn.Linear(8, 2))
        self.register_buffer("action_scale", torch.tensor([2, 0.5]))
        self.register_buffer("action_bias", torch.tensor([0, 1.0]))

    def features(self, states):
        return self.fc2(self.fc1(states).relu()).relu()

    def scaled(self, outputs):
        return outputs.tanh() * self.action_scale + self.action_bias

    def forward(self, states):
        return self.scaled(self.fc_mu(self.features(states)))


class Stochastic(Deterministic):
    """And with those of its SAC."""

    def __init__(self):
        super().__init__("fc_mean")
        self.fc_logstd = nn.Linear(8, 2)

    def forward(self, states):
        features = self.features(states)
        return self.fc_mean(features), 3.5 * self.fc_logstd(features).tanh() - 1.5

    def get_action(self, states):
        mean, log_std = self(states)
        noise = distributions.Normal(mean, log_std.exp())
        drawn = noise.rsample()
        return self.scaled(drawn), noise.log_prob(drawn).sum(1, keepdim=True), self.scaled(mean)


def test_actors_that_keep_their_scaling_in_buffers(tmp_path):
    torch.manual_seed(0)
    plain, noisy, states = Deterministic(), Stochastic(), torch.tensor(STATES)
    critic = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 1)).state_dict()
    for actor, expected in ((plain, plain(states)), (noisy, noisy.get_action(states)[2])):
        assert_acts_as(load_network(actor), expected)
        weights, lagging = actor.state_dict(), Deterministic().state_dict()
        for content in (weights, (weights, critic, critic), {"target": lagging, "actor": weights}):
            torch.save(content, tmp_path / "a.cleanrl_model")
            network = load_network(tmp_path / "a.cleanrl_model", activation="relu")
            assert_acts_as(network, expected)
            assert (network.decision.low, network.decision.high) == ((-2, 0.5), (2, 1.5))


def test_a_gaussian_actor_beside_its_critic_shows_no_bounds():
    agent = nn.Module()
    agent.critic, agent.actor_mean = (
        nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 1)) for _ in range(2)
    )
    agent.actor_logstd = nn.Parameter(torch.zeros(1, 1))
    mean, weights = agent.actor_mean(torch.tensor(STATES)), agent.state_dict()
    for source, options in ((weights, {"activation": "tanh"}), (agent, {"output": "actor_mean"})):
        with pytest.warns(UserWarning, match="shows no bounds"):
            assert_acts_as(load_network(source, **options), mean)
        clipped = load_network(source, decision="continuous:-0.3,0.3", **options)
        assert_acts_as(clipped, mean.clamp(-0.3, 0.3))


class Recipe(nn.Module):
    """What Stable-Baselines3's guide exports: the policy, without predict()'s bounds."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, states):
        return self.policy(states, deterministic=True)


@slow
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("algorithm", [PPO, SAC, TD3])
def test_stable_baselines_own_exports_and_state_dicts(tmp_path, algorithm, outputs):
    kind = "continuous" if algorithm is PPO else "squashed"
    model = made(algorithm, UNIT, spaces.Box(-2, 3, (outputs,)), activation_fn=nn.ReLU)
    expected, recipe = model.predict(STATES, deterministic=True)[0], Recipe(model.policy)
    for source in (recipe, as_onnx(recipe, tmp_path)):
        assert_acts_as(load_network(source, decision=f"{kind}:-2,3"), expected)
        with warnings.catch_warnings(action="ignore"):
            assert load_network(source).continuous
    with warnings.catch_warnings(action="ignore"):
        weights = load_network(
            model.policy.state_dict(), decision=f"{kind}:-2,3", activation="relu"
        )
    assert_acts_as(weights, expected)
    with pytest.warns(UserWarning, match="--decision.*LOW,HIGH"):
        unstated = load_network(model.policy.state_dict(), activation="relu")
    assert unstated.decision.squash == (algorithm is not PPO)


@slow
def test_a_clipped_mean_shows_in_onnx_and_not_in_a_state_dict(tmp_path):
    model = SAC("MlpPolicy", Spaces(UNIT, PAIR), buffer_size=9, use_sde=True, seed=0)
    model.actor.mu[0].weight.data *= 20
    network = load_network(as_onnx(Recipe(model.policy), tmp_path), decision="squashed:-2,1,0.5,4")
    assert_acts_as(network, model.predict(STATES, deterministic=True)[0])
    with pytest.raises(InputError, match="Give the zip"):
        load_network(model.policy.state_dict())


def test_the_command_line_states_the_bounds_of_plain_arrays(shepherd):
    weights = np.array([[0.5, -1, 0.25]])
    np.savez("actor.npz", W0=weights, b0=[0.1], **BOX)
    assert shepherd("extract actor.npz --decision squashed:-2,2 --out laws.json").status == 0
    assert_acts_as(load_model("laws.json"), 2 * np.tanh(STATES @ weights.T + 0.1))
    shepherd("extract actor.npz --decision continuous:2 --out x.json").refused("continuous:-2,2")
