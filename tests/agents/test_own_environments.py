"""Each way to name an environment, against plain Gymnasium loops."""

import itertools
import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv

from agents import break_down_in_env, compare_in_env, distill_in_env, extract_network, sweep_sizes
from extraction import InputError, Inputs, Layer, Network, extract, load_network, load_rules
from tests.references.regions import random_network

CORRIDOR = """
import gymnasium, numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Tuple

class Corridor(gymnasium.Env):
    action_space = Discrete(2, start=5)
    observation_space = Dict(wind=Box(-1, 1, (2,)), at=Tuple([Discrete(3, start=-1), Discrete(2)]))

    def __init__(self, length=3, prize="1", breaks=False):
        self.length, self.prize, self.breaks = length, float(prize), breaks

    def _seen(self):
        wind = self.np_random.uniform(-1, 1, 2).astype("f")
        return {"wind": wind, "at": (self.steps % 3 - 1, int(wind[0] > 0))}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._seen(), {}

    def step(self, action):
        self.steps += 1
        if self.breaks:
            raise KeyError("wheel")
        return self._seen(), self.prize * action, self.steps >= self.length, False, {}

def make(**options):
    return Corridor(**options)

made = Corridor(length=4)
gymnasium.register("Hall-v0", Corridor, kwargs={"length": 5})
"""


@pytest.fixture
def corridor(shepherd, monkeypatch):
    Path("corridors.py").write_text(CORRIDOR)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (network := random_network("7-6-2", 3)).save("net.npz")
    yield network
    sys.modules.pop("corridors", None), gymnasium.registry.pop("Hall-v0", None)


def plain_returns(network, env, episodes):
    env, returns = gymnasium.wrappers.FlattenObservation(env), np.zeros(episodes)
    for seed in range(episodes):
        (seen, _), ended = env.reset(seed=seed), False
        while not ended:
            seen, reward, *ends, _ = env.step(env.action_space.start + network.predict(seen))
            returns[seed], ended = returns[seed] + reward, any(ends)
    return returns.tolist()


def walker():
    weights = np.zeros((4, 16))
    weights[[1, 1, 2, 1, 2, 2], [0, 4, 8, 9, 13, 14]] = 1
    return Network([Layer(weights, np.zeros(4))], Inputs(np.zeros(16), np.ones(16)))


@pytest.mark.parametrize(
    ("named", "options"),
    [
        ("corridors:Hall-v0", {"length": 5}),
        ("corridors:Hall-v0 --env-arg length=2 --env-arg prize=2.5", {"length": 2, "prize": 2.5}),
        ("corridors:Corridor --env-arg breaks=false", {}),
        ("corridors.py:make --env-arg length=6", {"length": 6}),
        ("corridors:made", {"length": 4}),
    ],
)
def test_an_environment_in_the_current_folder(shepherd, corridor, named, options):
    found = shepherd(f"compare net.npz --episodes 40 --json --env {named}").json
    env = sys.modules["corridors"].Corridor(**options)
    assert found["controllers"]["net.npz"]["returns"] == plain_returns(corridor, env, 40)
    assert len(set(found["controllers"]["net.npz"]["returns"])) > 1


def test_every_command_takes_the_arguments(shepherd, corridor, brief_compact):
    env = "--env corridors:make --env-arg length=9"
    assert shepherd(f"extract net.npz {env} --out r.json").status == 0
    rules = load_rules("r.json")
    assert rules.inputs.categories in (((0, 1, 2), (3, 4)), ((2, 3, 4), (5, 6)))
    found = shepherd(f"compare net.npz r.json {env} --json").json["controllers"]["r.json"]
    assert (found["same_return"], found["mean_steps"], found["fidelity"]) == (1, 9, 1)
    assert "length=9" in shepherd(f"show r.json {env}").out
    assert shepherd(f"export r.json --out r.md {env}").status == 0
    assert "length=9" in Path("r.md").read_text()
    assert shepherd(f"distill net.npz --max-rules 2 {env} --json").json["mean_steps"] == 9


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ("nowhere:Hall-v0", "no module 'nowhere'"),
        ("corridors:Barn-v0", "Barn"),
        ("corridors:np", "one gymnasium.Env, not module"),
        ("corridors:Hall-v0 --env-arg width=2", "unexpected keyword argument 'width'"),
        ("corridors:made --env-arg length=2", "already made"),
        ("corridors:make --env-arg length", "KEY=VALUE"),
        ("corridors:make --env-arg length=2,prize=3", "Repeat the option"),
        ("corridors:make --env-arg length=[true]", "as Python would"),
        ("corridors:make --env-arg prize=much", "corridors.py:10"),
        ("corridors:make --env-arg breaks=True", "KeyError at"),
    ],
)
def test_a_mistake_gets_one_line_and_one_json_object(shepherd, corridor, named, words):
    ran = shepherd(f"compare net.npz --json --env {named}")
    ran.refused(words)
    assert words in json.loads(ran.out)["error"]


def test_an_id_an_object_and_a_factory_give_the_same_results():
    class Lake(FrozenLakeEnv):
        closed = False

        def close(self):
            self.closed = True

    own, network = gymnasium.wrappers.TimeLimit(Lake(), 100), walker()
    models = {"network": network, "rules": extract(random_network("16-4", 1, low=0.0))}
    results = [
        compare_in_env(models, env, 40)["rules"].to_dict()
        for env in ("FrozenLake-v1", gymnasium.spec("FrozenLake-v1"), own, lambda: own)
    ]
    assert all(each == results[0] for each in results) and not own.unwrapped.closed
    assert 0 < results[0]["fidelity_visited"] < 1


def test_every_function_takes_the_arguments(brief_compact):
    network, lake, firm = walker(), "FrozenLake-v1", {"env_kwargs": {"is_slippery": False}}
    assert compare_in_env({"it": network}, FrozenLakeEnv, 5, **firm)["it"].mean_return == 1
    rules = extract_network(network, env=lake, **firm).rules
    assert rules.inputs.discrete and rules.predict(14) == 2
    assert break_down_in_env(rules, network, lake, 2, **firm).observed.states == 12
    assert "is_slippery=False" in distill_in_env(network, lake, 3, **firm).origin["env"]
    swept = sweep_sizes(network, sizes=[3], others=[], env=lake, episodes=3, samples=500, **firm)
    assert swept.others["network"].mean_return == 1
    with pytest.raises(InputError, match="Give env too"):
        extract_network(network, **firm)


def test_blackjack_is_flattened_and_its_exact_rules_hold_on_every_hand():
    network, env = random_network("45-4-2", 0, low=0.0), gymnasium.make("Blackjack-v1")
    played = compare_in_env({"it": network}, "Blackjack-v1", 50)["it"]
    assert played.returns.tolist() == plain_returns(network, env, 50)
    hands = itertools.product(range(32), range(11), range(2))
    states = np.array([spaces.flatten(env.observation_space, hand) for hand in hands])
    rules = extract_network(network, env=env).rules
    np.testing.assert_array_equal(rules.predict(states), network.predict(states))


@pytest.mark.parametrize(
    "vector",
    [lambda make: gymnasium.vector.SyncVectorEnv([make]), lambda make: DummyVecEnv([make])],
)
def test_a_vector_of_environments_is_refused(vector):
    with pytest.raises(InputError, match="not a vector of environments"):
        compare_in_env({"it": walker()}, vector(FrozenLakeEnv))


def test_keys_in_another_order_than_the_policys_are_refused():
    parts = {"speed": spaces.Box(-1, 1, (2,)), "at": spaces.Discrete(2)}

    def lake(keys):
        space = spaces.Dict([(key, parts[key]) for key in keys])
        seen = {"speed": np.zeros(2, "f"), "at": 1}
        return gymnasium.wrappers.TransformObservation(FrozenLakeEnv(), lambda _: seen, space)

    policy = load_network(DQN("MultiInputPolicy", lake(["speed", "at"]), buffer_size=1))
    policies = {"mine": policy, "same": policy}
    compare_in_env(policies, lambda: gymnasium.wrappers.TimeLimit(lake(parts), 3), episodes=2)
    with pytest.raises(InputError, match="order speed, at, and the environment declares at, speed"):
        compare_in_env(policies, lake(["at", "speed"]), episodes=2)
