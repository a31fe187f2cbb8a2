"""Random modules, read live and through both of torch's ONNX exporters.

One of supported steps must be read, and agree with torch. One with an unsupported step must be
refused by that step's name. RANDOM_MODULES sets how many the slow test builds.
"""

import copy
import os
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from extraction import InputError, load_network
from tests.extraction.torch_modules import Step, dense


def batch_norm(n):
    norm = nn.BatchNorm1d(n, eps=0.01, momentum=1)
    norm(torch.randn(9, n) * 2 + 1)
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    return norm


def hooked(n):
    layer = nn.Linear(n, n)
    layer.register_forward_pre_hook(lambda _, given: given[0] - 1)
    layer.register_forward_hook(lambda _, __, result: result.relu() * 2)
    return layer


def clamp_in_place(x):
    x = x * 1.5
    x.clamp_(-0.4, 0.6)
    return x


def write_through_a_view(x):
    x = x + 0.1
    x[:, 1] *= -3
    x[:, :1] = x[:, -1:] + 2
    return x


def dueling(x, value, advantage):
    advantages = advantage(x)
    return value(x) + advantages - advantages.mean(dim=1, keepdim=True)


def swap_halves(x):
    first, second = x.chunk(2, dim=1)
    return torch.cat([second, -first], dim=-1)


# Each takes n values and gives n.
SUPPORTED = {
    "linear": lambda n: nn.Linear(n, n),
    "narrow": lambda n: dense(n, 3, nn.Linear(3, n, bias=False)),
    "relu": lambda n: dense(n, n, nn.ReLU(inplace=True)),
    "leaky relu": lambda n: Step(lambda x: F.leaky_relu(x, 0.3)),
    "prelu": lambda n: nn.PReLU(init=0.1),
    "relu6": lambda n: Step(lambda x: F.relu6(x * 8) / 4),
    "hardtanh": lambda n: nn.Hardtanh(-0.3, 0.8),
    "hardsigmoid": lambda n: nn.Hardsigmoid(),
    "tanh": lambda n: nn.Tanh(),
    "sigmoid": lambda n: Step(torch.sigmoid),
    "clamp in place": lambda n: Step(clamp_in_place),
    "clamp below": lambda n: Step(lambda x: x.clamp(min=-0.2)),
    "clamp each": lambda n: Step(
        lambda x, low, high: torch.max(torch.min(x, high), low), -torch.rand(n), torch.rand(n)
    ),
    "batch norm": batch_norm,
    "dropout": lambda n: nn.Dropout(0.4),
    "constants": lambda n: Step(lambda x: (0.5 - x) / 2 + 0.25),
    "alpha": lambda n: Step(lambda x, shift: torch.sub(x, shift, alpha=3), torch.randn(n)),
    "standardise": lambda n: Step(
        lambda x, mean, var: (x - mean) / torch.sqrt(var + 1e-8), torch.randn(n), torch.rand(n) + 1
    ),
    "matmul": lambda n: Step(lambda x, w: (w @ x.T).T + x @ w, torch.randn(n, n) / n),
    "permute": lambda n: Step(lambda x, order: x[:, order], torch.randperm(n)),
    "slice": lambda n: Step(lambda x, layer: layer(x[:, 1:]), nn.Linear(n - 1, n)),
    "flip": lambda n: Step(lambda x: x.flip(1)),
    "swap halves": lambda n: Step(swap_halves),
    "transpose": lambda n: Step(lambda x: x.view(x.size(0), 2, -1).transpose(1, 2).flatten(1)),
    "squeeze": lambda n: Step(lambda x, layer: layer(x.unsqueeze(1)).squeeze(1), nn.Linear(n, n)),
    "write through a view": lambda n: Step(write_through_a_view),
    "weight norm": lambda n: nn.utils.parametrizations.weight_norm(nn.Linear(n, n)),
    "hooks": hooked,
    "dueling": lambda n: Step(
        dueling, dense(n, 3, nn.ReLU(), nn.Linear(3, 1)), dense(n, 4, nn.ReLU(), nn.Linear(4, n))
    ),
}
# With what the refusal must say. An exporter may have written a step as its ingredients.
UNSUPPORTED = {
    "elu": (lambda n: nn.ELU(), "ELU|Elu"),
    "gelu": (lambda n: nn.GELU(), "GELU|Gelu"),
    "silu": (lambda n: nn.SiLU(), "SiLU|Swish|Mul on several branches"),
    "softplus": (lambda n: nn.Softplus(), "Softplus"),
    "layer norm": (lambda n: nn.LayerNorm(n), "LayerNorm"),
    "sine": (lambda n: Step(torch.sin), "(?i)uses sin"),
    "abs in place": (lambda n: Step(lambda x: (x - 1).abs_()), "(?i)uses abs"),
    "square": (lambda n: Step(lambda x: x**2), "(?i)uses pow"),
    "gate": (lambda n: Step(lambda x, f: x * f(x), nn.Linear(n, n)), "(?i)mul on several"),
    "skip": (lambda n: Step(lambda x, f: x + f(x), dense(n, n, nn.ReLU())), "skip connection"),
    "rounding": (lambda n: Step(lambda x: (x * 9).long().to(x.dtype)), "cast to int64"),
    "early softmax": (lambda n: nn.Softmax(dim=1), "softmax before its last layer"),
    "batch mean": (lambda n: Step(lambda x: x - x.mean(0, keepdim=True)), "across the batch"),
    "noise": (lambda n: Step(lambda x: x + torch.randn_like(x)), "random numbers"),
    "negative slope": (lambda n: nn.LeakyReLU(-0.5), "negative slope"),
    "convolution": (
        lambda n: Step(lambda x, f: f(x[:, None])[:, 0], nn.Conv1d(1, 1, 3, padding=1)),
        "convolution",
    ),
}
# What follows the scores: the step, whether the lowest wins, and what a refusal must say.
ENDINGS = {
    "scores": (lambda x: x, False, None),
    "softmax": (lambda x: (x / 2).softmax(-1), False, None),
    "log softmax": (lambda x: x - x.logsumexp(1, keepdim=True), False, None),
    "argmax": (lambda x: x.log_softmax(1).argmax(1), False, None),
    "max": (lambda x: x.max(1)[1].view(-1, 1), False, None),
    "argmin": (lambda x: x.argmin(-1), True, None),
    "after a value": (lambda x: (x.sum(1, keepdim=True), x), False, None),
    "two heads": (lambda x: x.view(-1, 2, 2).argmax(2), False, "several decisions"),
    "batch softmax": (lambda x: x.softmax(0), False, "across the batch"),
}


def random_module(seed):
    """The module, which has the scores before its last step, and a box that suits it."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    n, unit = 2 * int(rng.integers(2, 5)), 10.0 ** int(rng.integers(-6, 7))
    centre = unit * float(rng.choice([0, 30]))
    steps = [SUPPORTED[x](n) for x in rng.choice(list(SUPPORTED), rng.integers(1, 6))]
    fault = rng.choice(["none", "step", "ending"], p=[0.6, 0.3, 0.1])
    endings = [x for x in ENDINGS.values() if (x[2] is not None) == (fault == "ending")]
    ending, lowest, refusal = endings[rng.integers(len(endings))]
    if fault == "step":
        make, refusal = UNSUPPORTED[rng.choice(list(UNSUPPORTED))]
        steps.insert(rng.integers(len(steps) + 1), make(n))
    scaling = Step(lambda x: (x - centre) / unit)
    module = nn.Sequential(scaling, *steps, nn.Linear(n, 4), Step(ending)).eval()
    return module, np.outer([centre - 4 * unit, centre + 4 * unit], np.ones(n)), lowest, refusal


def source_of(module, box, route, path):
    if route == "live":
        return module
    pytest.importorskip("onnxscript", reason="the dev extra is not installed")
    with warnings.catch_warnings(action="ignore"):
        example = (torch.tensor(box[: 1 + len(module) % 2], dtype=torch.float32),)  # 1 or 2 states
        torch.onnx.export(module, example, path, dynamo=route == "dynamo", verbose=False)
    return path


def assert_read_or_refused(seed, route, folder):
    module, box, lowest, refusal = random_module(seed)
    source = source_of(module, box, route, folder / "module.onnx")
    if refusal:
        with pytest.raises(InputError, match=refusal):
            load_network(source, low=box[0], high=box[1])
        return
    with warnings.catch_warnings(action="error"):
        network = load_network(source, low=box[0], high=box[1])
    states = network.inputs.sample(300, np.random.default_rng(seed))
    scores = copy.deepcopy(module[:-1]).double()(torch.tensor(states)).detach().numpy()
    halved = module[-1].function is ENDINGS["softmax"][0]
    slack = 1e-4 * (1 + np.abs(scores).max())
    np.testing.assert_allclose(network.outputs(states) * (1 + halved), scores, atol=slack)
    best = scores.min(axis=1) if lowest else scores.max(axis=1)
    np.testing.assert_allclose(scores[np.arange(300), network.predict(states)], best, atol=slack)


@pytest.mark.parametrize(("route", "count"), [("live", 25), ("torchscript", 10), ("dynamo", 2)])
def test_a_few(route, count, tmp_path):
    for seed in range(count):
        assert_read_or_refused(seed, route, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["live", "torchscript", "dynamo"])
@pytest.mark.parametrize("seed", range(100, 100 + int(os.environ.get("RANDOM_MODULES", 30))))
def test_many(seed, route, tmp_path):
    assert_read_or_refused(seed, route, tmp_path)
