"""Public policies of every algorithm, against the library's own deterministic predict()."""

import io
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
from gymnasium import spaces

from extraction import extract, load_network
from tests.conftest import REFERENCE_NETWORKS

POLICIES = sorted(path.stem for path in (REFERENCE_NETWORKS / "zoo").glob("*.zip")) or ["none"]
LIBRARIES = vars(stable_baselines3) | vars(sb3_contrib)
pytestmark = pytest.mark.slow


class Gone:
    """Stands in for the spaces and generators of gym, which the statistics do not need."""

    def __init__(self, *_):
        pass

    def __setstate__(self, _):
        pass


class WithoutGym(pickle.Unpickler):
    def find_class(self, module, name):
        gone = module.startswith(("gym.", "numpy.random"))
        return Gone if gone else super().find_class(module, name)


def library_predict(path, statistics):
    algorithm, task = path.stem.split("_")
    with warnings.catch_warnings(action="ignore"):
        if task.startswith("LunarLander"):  # so that Box2D is not needed
            seen = spaces.Box(-np.inf, np.inf, (8,))
            actions = spaces.Box(-1, 1, (2,)) if "Continuous" in task else spaces.Discrete(4)
        else:
            env = gymnasium.make(task)
            seen, actions = env.observation_space, env.action_space
        replaced = {"observation_space": seen, "action_space": actions, "buffer_size": 1}
        replaced |= dict.fromkeys(("learning_rate", "lr_schedule", "clip_range", "delta_std"), 0.1)
        replaced |= {"train_freq": 1, "exploration_schedule": None, "action_noise": None}
        kind = LIBRARIES[algorithm.upper()]
        try:
            model = kind.load(path, custom_objects=replaced)
            policy = model.policy
        except (RuntimeError, KeyError, ValueError, AttributeError):  # its critic has an old layout
            policy = actor_alone(path, replaced)
        scaling = statistics and WithoutGym(io.BytesIO(statistics.read_bytes())).load()
    normalised = scaling.normalize_obs if scaling else np.asarray
    return lambda states: policy.predict(normalised(states), deterministic=True)[0]


def actor_alone(path, replaced):
    data, tensors, _ = stable_baselines3.common.save_util.load_from_zip_file(
        path, custom_objects=replaced
    )
    settings = {key: x for key, x in data["policy_kwargs"].items() if key != "device"}
    policy = data["policy_class"](
        data["observation_space"], data["action_space"], lambda _: 0.1, **settings
    )
    missing, _ = policy.load_state_dict(tensors["policy"], strict=False)
    assert all(name.startswith("critic") for name in missing)
    return policy


@pytest.mark.parametrize("name", POLICIES)
def test_a_public_policy_acts_as_its_library_says(reference_networks, name):
    path = reference_networks / "zoo" / f"{name}.zip"
    statistics = next(path.parent.glob(f"{name}.*.pkl"), None)
    with warnings.catch_warnings(action="error"):
        network = load_network(path, vecnormalize=statistics)
    low, high = (
        np.nan_to_num(x, posinf=3, neginf=-3) for x in (network.inputs.low, network.inputs.high)
    )
    rng, predict = np.random.default_rng(0), library_predict(path, statistics)
    inside, around = (
        rng.uniform(low - x * (high - low), high + x * (high - low), (5_000, len(low))).astype(
            np.float32
        )
        for x in (0, 1)
    )
    checks = [(network, inside), (network, around)]
    if name.startswith(("sac", "tqc", "ars")):
        checks.append((extract(network), inside))
    slack = 1e-4 * np.subtract(network.decision.high, network.decision.low).max(initial=0)
    for model, states in checks:
        np.testing.assert_allclose(model.predict(states), predict(states), rtol=0, atol=slack)
