"""`distill --env --tune`, in an environment whose best policy is known."""

import os
import threading
import warnings

import gymnasium
import numpy as np
import pytest

from agents import compare_in_env, distill_in_env
from agents.trials import env_workers
from agents.trials.env_returns import returns_in
from extraction import Decision, InputError, Inputs, Layer, Network, Rules, load_rules
from extraction.rules.draft import Draft
from tests.experiments.test_distill import briefly  # noqa: F401

pytestmark = pytest.mark.usefixtures("briefly")


class Guess(gymnasium.Env):
    """The best action is -2 x, as a 1 by 1 array."""

    observation_space = gymnasium.spaces.Box(-1, 1, (2,))
    action_space = gymnasium.spaces.Box(-1, 1, (1, 1))

    def __init__(self, home=None):
        self.home = home

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen, self.steps = self.np_random.uniform(-1, 1, 2).astype(np.float32), 0
        return self.seen, {}

    def step(self, action):
        assert self.action_space.contains(action)
        if self.home not in (None, os.getpid()):
            os._exit(1)
        reward = -(float(action[0, 0] - np.clip(-2 * self.seen[0], -1, 1)) ** 2)
        self.seen, self.steps = self.np_random.uniform(-1, 1, 2).astype(np.float32), self.steps + 1
        return self.seen, reward, False, self.steps == 5, {}


@pytest.fixture
def guess(monkeypatch):
    """An id that no other process has registered."""
    spec = gymnasium.envs.registration.EnvSpec("Guess-v0", Guess)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return spec.id


def cores(monkeypatch, count):
    monkeypatch.setattr(env_workers, "CORES", count)


CLUMSY = Network(
    [Layer([[-0.7, 0.4]], [0.2])], Inputs([-1, -1], [1, 1]), None, Decision("continuous")
)


def test_a_sweep_saves_each_size_and_tuning_beats_the_network(shepherd, guess, monkeypatch):
    cores(monkeypatch, 1)
    CLUMSY.save("net.npz")
    line = f"distill net.npz --env {guess} --max-rules 1,2 --episodes 30 --out laws.json"
    copy = shepherd(f"{line} --json").json
    assert not copy["tuned"] and copy["mean_return"] == pytest.approx(copy["network_return"])
    shepherd(f"{line} --tune").refused("laws-1.json", "--force")
    tuned = shepherd(f"{line} --tune --effort 0.5 --force --json --size 6x3").json
    assert tuned["tuned"] and tuned["mean_return"] > tuned["network_return"] / 10
    assert [x["out"] for x in tuned["sizes"]] == ["laws-1.json", "laws-2.json"]
    again = compare_in_env({"saved": load_rules(tuned["out"])}, guess, 30)["saved"]
    assert again.returns.tolist() == tuned["returns"] and tuned["picture"] == "laws-sizes.png"


@pytest.mark.slow
def test_tuned_laws_do_not_depend_on_the_cores_or_on_how_the_environment_is_given(
    guess, monkeypatch
):
    found = []
    for count, env in ((2, guess), (1, guess), (2, Guess())):
        cores(monkeypatch, count)
        found.append(distill_in_env(CLUMSY, env, 2, tune=True, effort=0.3).listed)
    assert found[0] == found[1] == found[2]


@pytest.mark.slow
def test_an_environment_that_cannot_leave_this_process(monkeypatch):
    cores(monkeypatch, 2)
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="one core"):
        assert distill_in_env(CLUMSY, lambda: lock and Guess(), 1, tune=True, effort=0.3).tuned
    with pytest.raises(InputError, match="ended a worker"):
        distill_in_env(CLUMSY, Guess, 1, env_kwargs={"home": os.getpid()}, tune=True)


def test_actions_of_another_kind_or_range_are_named(shepherd):
    CLUMSY.save("free.npz")
    line = "compare free.npz --episodes 1 --env"
    shepherd(f"{line} MountainCar-v0").refused("continuous actions", "discrete ones")
    narrow = f"{line} MountainCarContinuous-v0 --env-arg max_episode_steps=3"
    assert not shepherd(narrow).err
    assert "from -3 to 3, and the environment's from -1 to 1" in (
        shepherd(f"{narrow} --decision continuous:-3,3").err
    )


@pytest.mark.parametrize("name", ["Pendulum-v1", "Acrobot-v1", "FrozenLake-v1"])
def test_tuning_earns_the_returns_that_compare_does(name):
    env, rng = gymnasium.make(name), np.random.default_rng(3)
    inputs, actions = map(gymnasium.spaces.flatdim, (env.observation_space, env.action_space))
    tests = np.column_stack([rng.normal(size=(2, inputs)), [0, 0.1]])
    draft = Draft(tests, np.arange(2), np.array([2, 1, 0]))
    if actions == 1:
        laws, wide = 3 * rng.normal(size=(3, 1, 4)), Decision("continuous", low=[-1], high=[None])
        draft = Draft(tests, np.arange(2), laws, wide)
    labels = Inputs([-99] * inputs, [99] * inputs), list("abcd")[:actions]
    rules = Rules.from_list(*draft.entries(), *labels, {"method": "hand"}, draft.decision)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the other bounds
        expected = compare_in_env({"it": rules}, name, 3)["it"].returns
    assert returns_in(env, name, draft, np.arange(3), 999).tolist() == expected.tolist()
