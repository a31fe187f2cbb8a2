"""Live torch modules, each against what torch computes."""

import collections
import copy
import threading
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Categorical, Normal
from torch.nn import functional as F
from torch.nn.utils import prune

from extraction import InputError, extract, load_network
from tests.extraction.torch_modules import (
    BOX,
    MODULES,
    STATES,
    Step,
    assert_computes,
    built,
    dense,
    mlp,
    outputs_of,
    trained_norm,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning:extraction")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", MODULES)
def test_a_torch_module(name):
    module, expected = built(name)
    np.testing.assert_allclose(
        extract(load_network(module, **BOX)).outputs(STATES), expected, atol=1e-5
    )


def test_one_sigmoid_output_is_a_threshold_and_a_softmax_changes_nothing():
    torch.manual_seed(3)
    for outputs, last in [(1, nn.Sigmoid()), (3, nn.Softmax(dim=1))]:
        module = nn.Sequential(nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, outputs), last)
        module[2].bias.data -= module[:3](torch.from_numpy(STATES)).detach().mean(dim=0)
        values = module(torch.from_numpy(STATES)).detach().numpy()
        expected = values.argmax(axis=1) if outputs > 1 else values[:, 0] > 0.5
        assert len(set(expected)) > 1
        np.testing.assert_array_equal(
            extract(load_network(module, **BOX)).predict(STATES), expected
        )


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (nn.Sequential(nn.Conv1d(1, 1, 2), nn.Flatten(), nn.Linear(2, 2)), "convolution"),
        (nn.LSTM(3, 2), "recurrence"),
        (
            nn.Sequential(nn.Linear(3, 3), nn.LayerNorm(3), nn.Linear(3, 2)),
            "LayerNorm|dense layer's",
        ),
    ],
)
def test_other_layers_are_refused_by_name(module, words):
    for source in (module, module.state_dict()):
        with pytest.raises(InputError, match=words):
            load_network(source)


def altered(change):
    module = mlp()
    change(module[0])
    return module


def with_a_log(module):
    module.lock, module.log_probs = threading.Lock(), [module(torch.ones(1, 3))]
    return module


WRAPPED = {
    "compiled": lambda: torch.compile(mlp(), backend="eager"),
    "parallel": lambda: nn.DataParallel(mlp()),
    "scripted": lambda: torch.jit.script(mlp()),
    "traced": lambda: torch.jit.trace(mlp(), torch.zeros(1, 3)),
    "fx": lambda: torch.fx.symbolic_trace(mlp()),
    "old weight norm": lambda: altered(nn.utils.weight_norm),
    "pruned": lambda: altered(lambda layer: prune.l1_unstructured(layer, "weight", 0.3)),
    "spectral norm": lambda: altered(nn.utils.parametrizations.spectral_norm).eval(),
    "with a log": lambda: with_a_log(mlp()),
    "linear residual": lambda: Step(lambda x, f: x + f(x), nn.Linear(3, 3)),
    "no layer module": lambda: Step(F.linear, torch.randn(2, 3)),
    "asks for its shape": lambda: Step(lambda x, f: f(x if x.dim() > 1 else x[None]), mlp()),
    "checks for NaN": lambda: Step(lambda x, f: None if x.isnan().any() else f(x), mlp()),
    "inputs twice": lambda: Step(lambda x, f: f(torch.cat([x, -x], 1).relu()), nn.Linear(6, 2)),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_what_is_put_around_a_dense_network(name):
    with warnings.catch_warnings(action="ignore"):
        module = WRAPPED[name]()
    assert_computes(load_network(module), getattr(module, "_orig_mod", module))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_other_precisions(dtype):
    module = mlp().to(dtype)
    assert_computes(load_network(module), module.float())


def test_a_module_for_one_state_at_a_time():
    net = mlp()
    for forward in (
        lambda x, f: f(torch.stack([x[0], x[1], x[2]])[:, None].T @ torch.eye(3))[0],
        lambda x, f: f(x.unsqueeze(0)).softmax(dim=1),
        lambda x, f: f(x).argmax(),
    ):
        assert_computes(load_network(Step(forward, net), **BOX), net)


def test_the_users_module_and_seed_are_left_as_they_were():
    module = dense(3, 6, trained_norm(), nn.ReLU(), nn.Dropout(), nn.Linear(6, 2))
    before, seed = copy.deepcopy(module), torch.get_rng_state()
    for source in (module, Step(lambda x, _: module(x), module)):
        network = load_network(source)
        assert all(part.training and not part._forward_hooks for part in module.modules())
        torch.testing.assert_close(module.state_dict(), before.state_dict(), rtol=0, atol=0)
        assert torch.equal(seed, torch.get_rng_state())
        assert_computes(network, before.eval())


def test_the_number_of_inputs_comes_from_the_box_or_is_doubted():
    module = Step(lambda x, f: f(x[:, [1, 0]]), nn.Linear(2, 2))
    assert_computes(load_network(module, **BOX), module)
    with pytest.warns(UserWarning, match=r"2 is assumed. Pass low and high"):
        load_network(module)
    with pytest.raises(InputError, match=r"low has 2 numbers. Give 3"):
        load_network(mlp(), low=[0, 0])


Pair = collections.namedtuple("Pair", "value logits")


@pytest.mark.parametrize(
    "returned",
    [
        lambda logits, value: (logits, value),
        lambda logits, value: {"value": value, "logits": logits},
        lambda logits, value: Pair(value, logits),
        lambda logits, value: (Categorical(logits=logits), F.gelu(value)),
        lambda logits, value: (value, Categorical(logits.softmax(-1)), None),
        lambda logits, value: (logits.argmax(1), logits, value),
    ],
)
def test_the_policy_is_found_beside_its_critic(returned):
    actor = mlp()
    assert_computes(load_network(Step(lambda x, f, g: returned(f(x), g(x)), actor, mlp(1))), actor)


def test_outputs_that_leave_a_doubt():
    first, second = mlp(), mlp()
    twins = Step(lambda x, f, g: {"q1": f(x), "q2": g(x)}, first, second)
    with pytest.raises(InputError, match=r"q1, q2.*--output"):
        load_network(twins)
    for output in ("q2", 1, "part1"):
        assert_computes(load_network(twins, output=output), second)
    named_as_a_part = Step(lambda x, f: {"part0": f(x * 2)}, first)
    assert_computes(load_network(named_as_a_part, output="part0"), lambda x: first(x * 2))
    with pytest.raises(InputError, match=r"no output 'q3'. Choose from q1, q2"):
        load_network(twins, output="q3")
    with pytest.warns(UserWarning, match="0 is taken for the policy"):
        load_network(Step(lambda x, f, g: (f(x), g(x)), first, mlp(2)))
    with pytest.raises(InputError, match="GELU"):  # and the critic is not read in its place
        load_network(Step(lambda x, f, g: (g(x), f(x)), mlp(3, nn.GELU), mlp(1)))


def test_parts_in_turn_and_what_comes_before_them():
    trunk = nn.Sequential(nn.Linear(3, 6), nn.ReLU())
    agent = nn.ModuleDict({"network": trunk, "actor": nn.Linear(6, 4), "critic": nn.Linear(6, 1)})
    assert_computes(load_network(agent, output="network,actor"), lambda x: agent.actor(trunk(x)))
    with pytest.raises(InputError, match=r"no output 'pi'. Choose from network, actor, critic"):
        load_network(agent, output="network,pi")
    with pytest.warns(UserWarning, match="no activation is put after it"):
        load_network(agent, output="network.0,actor")
    with pytest.warns(UserWarning, match="changes a state before it reaches part0"):
        load_network(Step(lambda x, f, g: (f(x / 255), g(x)), mlp(), mlp(1)), output="part0")


def test_an_agent_with_no_forward():
    agent = nn.ModuleDict({"critic": mlp(1), "actor": mlp()})
    assert_computes(load_network(agent, output="actor"), agent.actor)
    with pytest.warns(UserWarning, match="actor alone is taken"):
        assert_computes(load_network(agent), agent.actor)
    agent["network"] = nn.Linear(3, 3)
    with pytest.raises(InputError, match=r"no forward.*critic, actor, network"):
        load_network(agent)


@pytest.mark.parametrize(
    "ending",
    [lambda z: z.sigmoid() > 0.4, lambda z: z.sigmoid().round(), lambda z: (z >= 0.1).long()],
)
def test_a_threshold_is_kept(ending):
    module = Step(lambda x, f: ending(f(x)), nn.Linear(3, 1))
    np.testing.assert_array_equal(
        extract(load_network(module, **BOX)).predict(STATES), outputs_of(module)[:, 0]
    )


def test_a_squashed_output_is_discrete_if_an_action_is_picked_from_it():
    net = mlp()
    for squash in (torch.tanh, torch.sigmoid):
        network = load_network(Step(lambda x, f, squash=squash: squash(f(x)).argmax(1), net))
        np.testing.assert_array_equal(network.predict(STATES), outputs_of(net).argmax(axis=1))


def test_clipped_outputs_may_be_continuous_actions():
    module = Step(lambda x, f: f(x).clamp(-1, 1), mlp())
    with pytest.warns(UserWarning, match=r"as continuous actions are.*--decision"):
        assert not load_network(module).continuous
    assert load_network(module, decision="continuous").decision.high == (1, 1, 1)
    assert_computes(load_network(module, decision="highest"), module)


def running_mean(x, f, mean):
    mean += (x.mean(0) - mean) / 100
    return f(x - mean)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (lambda: Step(lambda x, f: f(x / 255 if x.max() > 1 else x), mlp()), "if on the state"),
        (lambda: Step(lambda x, f: f(torch.tensor(x.numpy() ** 2)), mlp()), r"Python \(numpy"),
        (lambda: Step(lambda x, f: F.dropout(f(x)), mlp()), r"random numbers \(dropout"),
        (lambda: Step(lambda x, f: Categorical(logits=f(x)).sample(), mlp()), "random numbers"),
        (lambda: Step(lambda x, f: Normal(f(x), 1).sample(), mlp()), "random numbers"),
        (lambda: Step(lambda x, f: f(x).argmax(1) + 1, mlp()), "add after the choice"),
        (lambda: Step(lambda x, f: f(x).softmax(1).flip(1), mlp()), "flip on a softmax"),
        (lambda: Step(lambda x, f: f(x).view(-1, 2, 2), mlp(4)), "several decisions"),
        (lambda: Step(lambda x, f: f(x.div(2, rounding_mode="floor")), mlp()), "rounding_mode"),
        (lambda: Step(lambda x, f: f(x - x.mean()), mlp()), "the module differs"),
        (lambda: Step(running_mean, mlp(), torch.zeros(3)), "buffer that each state changes"),
        (lambda: dense(3, 3, nn.BatchNorm1d(3, track_running_stats=False)), "each batch"),
        (lambda: nn.Bilinear(3, 3, 2), "fails on a state.*input2"),
        (lambda: nn.LazyLinear(2), "no weights yet"),
    ],
)
def test_a_refusal_gives_the_true_reason(module, words):
    with pytest.raises(InputError, match=words):
        load_network(module())
