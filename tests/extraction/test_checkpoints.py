"""State dicts and checkpoints as torch saves them, each against the module that it came from."""

import argparse
import collections
import datetime
import enum
import io
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd
from torch import nn
from torch.nn.utils import parametrizations, prune

from extraction import InputError, load_network
from extraction.readers.torch_file import load_saved
from tests.extraction.torch_modules import STATES, assert_computes, built, dense, mlp, trained_norm

pytestmark = pytest.mark.filterwarnings("error::UserWarning:extraction")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="policy.pt", **options):
        torch.save(content, tmp_path / name, **options)
        return tmp_path / name

    return save


def test_an_order_of_layers_that_is_only_assumed_is_named():
    layers = nn.ModuleDict({"out": nn.Linear(4, 4), "fc": nn.Linear(4, 4)})
    with pytest.warns(UserWarning, match="out → fc is assumed"):
        load_network(layers.state_dict(), activation="relu")


def test_a_state_dict_says_what_it_assumes_and_runs_no_code(tmp_path):
    (module, expected), path = built("plain"), tmp_path / "policy.pt"
    torch.save({"epoch": 3, "model_state_dict": module.state_dict()}, path)
    with pytest.warns(UserWarning, match="relu is assumed"), pytest.warns(match="and dropout"):
        np.testing.assert_allclose(load_network(path).outputs(STATES), expected, atol=1e-5)
    module[2] = nn.Tanh()
    expected = module(torch.from_numpy(STATES)).detach()
    with pytest.warns(UserWarning, match="an activation and dropout"):
        network = load_network(path, activation="tanh")
    np.testing.assert_allclose(network.outputs(STATES), expected, atol=1e-5)
    torch.save(module, path)
    with pytest.raises(InputError, match="pickled code"):
        load_network(path)
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)


class Settings(dict):
    """As Lightning's hyperparameters are."""


class Mode(enum.Enum):
    GREEDY = 1


def under(prefix, module):
    return module.state_dict(prefix=prefix)


def with_all_else(net):
    optimiser = torch.optim.Adam(net.parameters())
    net(torch.ones(3)).sum().backward()
    optimiser.step()
    return {
        "optimizer": optimiser.state_dict(),
        "net": net.state_dict(),
        "mean_return": np.mean([1.0, 2.0]),
        "returns": collections.deque(np.arange(3.0), maxlen=5),
        "counts": collections.defaultdict(list, a=[np.eye(2)]),
        "args": argparse.Namespace(out=Path("runs"), mode=Mode.GREEDY, kind=nn.ReLU, tags={"a"}),
        "when": datetime.date(2020, 1, 1),
        "random": (torch.get_rng_state(), np.random.default_rng(0), torch.device("cpu")),
        "scaler": {"scale": 65536.0, "growth_factor": 2.0},
        "loss": nn.MSELoss(),
    }


CHECKPOINTS = {
    "all else.pth.tar": with_all_else,
    "compiled.pt": lambda net: under("_orig_mod.", net),
    "parallel.pth": lambda net: {"state_dict": under("module.", net)},
    "parameters.bin": lambda net: dict(net.named_parameters()),
    "lightning.ckpt": lambda net: {
        "state_dict": under("net.net.", net) | under("target_net.net.", mlp()),
        "hyper_parameters": Settings(lr=np.float32(0.1)),
    },
    "ppo.cleanrl_model": lambda net: under("critic.", mlp(1)) | under("actor.", net),
    "dqn.cleanrl_model": lambda net: {"model_weights": under("network.", net), "args": {}},
    "sac.pt": lambda net: {
        name: (net if name == "actor_state_dict" else mlp()).state_dict()
        for name in ("qf1", "qf2", "qf1_target", "actor_state_dict")
    },
    "target first.pt": lambda net: {"target": mlp().state_dict(), "online": net.state_dict()},
    "value only by name.pt": lambda net: under("value_net.", net),
}


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_the_policy_is_found_in_a_checkpoint(saved, name):
    content = CHECKPOINTS[name](net := mlp())
    for source in (
        content,
        saved(content, name),
        saved(content, "old.pt", _use_new_zipfile_serialization=False),
        saved(content, "new.pt", pickle_protocol=5),
    ):
        assert_computes(load_network(source, activation="relu"), net)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16, torch.int8])
def test_tensors_are_as_torch_loads_them(saved, dtype):
    whole = (torch.randn(5, 6) * 9).to(dtype)
    path = saved([whole, whole.T, whole[1::2, 3:], whole[2, 2], whole[:1].expand(3, 6), whole[:0]])
    for ours, theirs in zip(
        load_saved(io.BytesIO(path.read_bytes())), torch.load(path), strict=True
    ):
        np.testing.assert_array_equal(ours.astype(float), theirs.double().numpy(), strict=True)


@pytest.mark.parametrize(
    "change",
    [
        nn.utils.weight_norm,
        lambda layer: parametrizations.weight_norm(layer, dim=1),
        lambda layer: parametrizations.weight_norm(layer, dim=None),
        nn.utils.spectral_norm,
        parametrizations.spectral_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.3),
    ],
)
def test_weights_that_are_stored_as_their_ingredients(saved, change):
    net = mlp()
    with warnings.catch_warnings(action="ignore"):
        change(net[0])
    for parameter in net.parameters():
        parameter.data *= 1 + torch.rand_like(parameter)
    net(torch.ones(3))
    assert_computes(load_network(saved(net.state_dict()), activation="relu"), net.eval())


def test_a_batch_norm_is_read_with_a_warning():
    for middle in ([trained_norm(), nn.ReLU()], [nn.ReLU(), trained_norm()]):
        net = dense(3, 6, *middle, nn.Linear(6, 2)).eval()
        with pytest.warns(UserWarning, match="eps"):
            assert_computes(load_network(net.state_dict(), activation="relu"), net)


def test_layers_with_no_activation_between_them():
    net = dense(3, 8, nn.Tanh(), nn.Linear(8, 5), nn.Linear(5, 2))
    assert_computes(load_network(net.state_dict(), activation="tanh,identity"), net)
    with pytest.warns(UserWarning, match=r"2 and 3 .* no activation is assumed"):
        assert_computes(load_network(net.state_dict(), activation="tanh"), net)
    with pytest.warns(UserWarning, match=r"0 and 1 .* an activation is assumed"):
        load_network(nn.ModuleList([net[0], net[2], net[3]]).state_dict(), activation="tanh")
    with pytest.raises(InputError, match="lists 3, for 2 hidden layers"):
        load_network(net.state_dict(), activation="relu,relu,relu")


def test_heads_on_a_trunk():
    net = mlp()
    trunk, head = under("body.", net[0]), under("actor.", net[2])
    state = trunk | under("critic.", nn.Linear(8, 1)) | head
    with pytest.warns(UserWarning, match=r"body → actor is assumed.*--output"):
        assert_computes(load_network(state, activation="relu"), net)
    state = head | under("extra.", nn.Linear(8, 2)) | trunk
    with pytest.raises(InputError, match=r"actor, extra, body are not one chain.*--output"):
        load_network(state)
    assert_computes(load_network(state, activation="relu", output="body,actor"), net)
    with pytest.warns(UserWarning, match="as many as body gives"):
        load_network(state, output="actor")
    with pytest.raises(InputError, match=r"no output 'pi'. Choose from actor, extra, body"):
        load_network(state, output="pi")


def test_a_head_that_only_sounds_like_a_critic_or_like_stable_baselines3():
    net = mlp()
    for name in ("action_values.", "action_net."):
        state = under("body.", net[0]) | under(name, net[2])
        with pytest.warns(UserWarning, match="no order"):
            assert_computes(load_network(state, activation="relu"), net)


def test_a_dueling_network_decides_by_its_advantage():
    net = mlp()
    state = under("body.", net[0]) | under("value.", nn.Linear(8, 1)) | under("advantage.", net[2])
    with pytest.warns(UserWarning, match="advantage"):
        assert_computes(load_network(state, activation="relu"), net)


def test_two_networks_in_one_checkpoint():
    for first, second in ((mlp(), mlp()), (mlp(2), mlp(2))):  # the first two happen to chain
        content = {"left": first.state_dict(), "right": second.state_dict()}
        with pytest.raises(InputError, match=r"left, right .* --output"):
            load_network(content, activation="relu")
        assert_computes(load_network(content, activation="relu", output="right"), second)
        with pytest.warns(UserWarning, match="model is taken"):
            network = load_network(content | {"model": second.state_dict()}, activation="relu")
        assert_computes(network, second)


@pytest.mark.parametrize(
    "beside",
    [
        {"obs_mean": np.ones(3)},
        {"obs_rms": argparse.Namespace(mean=np.ones(3))},
        {"running_state": argparse.Namespace()},
        {"obs_scale": 10.0},
        {"obs_low": np.ones(3)},
        {"anything": RunningMeanStd(shape=(3,))},
    ],
)
def test_statistics_beside_the_weights_are_not_passed_over(saved, beside):
    with pytest.warns(UserWarning, match=f"{next(iter(beside))}, which is not applied"):
        load_network(saved({"model": mlp().state_dict(), **beside}), activation="relu")


def test_what_a_named_part_leaves_out_is_named():
    agent = nn.ModuleDict({"critic": mlp(1), "actor": mlp()})
    assert_computes(
        load_network(agent.state_dict(), activation="relu", output="actor"), agent.actor
    )
    agent.register_buffer("centre", torch.ones(3))
    for source, options in ((agent, {}), (agent.state_dict(), {"activation": "relu"})):
        with pytest.warns(UserWarning, match="centre, which is not applied"):
            load_network(source, output="actor", **options)


def test_a_slope_and_steps_that_leave_no_tensor():
    net = nn.Sequential(nn.Linear(3, 5), nn.LeakyReLU(0.2), nn.Linear(5, 2))
    assert_computes(load_network(net.state_dict(), activation="leaky_relu:0.2"), net)
    with pytest.warns(UserWarning, match="0.01 is assumed"):
        load_network(net.state_dict(), activation="leaky_relu")
    net.insert(1, nn.LayerNorm(5, elementwise_affine=False))
    with pytest.warns(UserWarning, match="between layers 0 and 3"):
        load_network(net.state_dict(), activation="relu")


@pytest.mark.parametrize(
    ("beside", "words"),
    [
        ("atoms", "C51"),
        ("obs_mean", "obs_mean, which is not a dense layer's"),
    ],
)
def test_other_tensors_in_a_state_dict(beside, words):
    with pytest.raises(InputError, match=words):
        load_network(mlp().state_dict() | {beside: torch.ones(3)})


class Trap:
    def __init__(self, function):
        self.function = function

    def __reduce__(self):
        return self.function, ("sprung",)


def test_code_in_a_checkpoint_is_never_run(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = mlp()
    with pytest.raises(InputError, match="mkdir, which is never run"):
        load_network(saved({"model": net.state_dict(), "note": Trap(os.mkdir)}))
    path = saved({"model": net.state_dict(), "note": Trap(pickle.Pickler)})  # which would raise
    assert_computes(load_network(path, activation="relu"), net)
    assert not Path("sprung").exists()


@pytest.mark.filterwarnings("ignore")
def test_files_that_are_whole_but_hold_something_else(saved, tmp_path):
    torch.jit.script(mlp()).save(tmp_path / "script.pt")
    (tmp_path / "plain.pt").write_bytes(pickle.dumps({"weight": [1.0]}))
    for path, words in [
        (tmp_path / "script.pt", "TorchScript.*torch.jit.load"),
        (tmp_path / "plain.pt", "plain pickle"),
        (saved({"model": mlp()}, "module.pt"), "model, pickled code"),
        (saved(torch.ones(3), "tensor.pt"), "no dense layer"),
        (saved({"0.weight": torch.eye(3).to_sparse()}, "sparse.pt"), "no plain tensor"),
    ]:
        with pytest.raises(InputError, match=words) as refusal:
            load_network(path)
        assert "damaged" not in str(refusal.value)
