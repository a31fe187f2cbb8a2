"""Modules and states that the tests of several readers share."""

import numpy as np
import torch
from torch import nn

STATES = np.random.default_rng(0).uniform(-4, 4, (400, 3)).astype(np.float32)
BOX = {"low": [-4] * 3, "high": [4] * 3}


class Custom(nn.Module):
    def __init__(self):
        super().__init__()
        self.head, self.body = nn.Linear(5, 3), nn.Linear(3, 5)  # not in the order of use
        self.register_buffer("centre", torch.tensor([1.0, 0, -1]))

    def forward(self, x):
        x = ((x.view(x.size(0), -1) - self.centre) / 2).clamp(-1, 1.5)
        return self.head(nn.functional.leaky_relu(self.body(x), 0.2))


def trained_norm():
    norm = nn.BatchNorm1d(6)
    norm(torch.randn(50, 6) * 3 + 1)
    return norm


MODULES = {
    "plain": lambda: nn.Sequential(
        nn.Flatten(), nn.Linear(3, 6), nn.ReLU(), nn.Dropout(), nn.Linear(6, 3, bias=False)
    ),
    "clipped": lambda: nn.Sequential(
        nn.Linear(3, 6), trained_norm(), nn.Hardtanh(-0.5, 2), nn.Linear(6, 3), nn.ReLU()
    ),
    "custom": Custom,
}


def built(name):
    torch.manual_seed(0)
    module = MODULES[name]().eval()
    return module, module(torch.from_numpy(STATES)).detach().numpy()


class Step(nn.Module):
    """`function(x, *parts)`, where a part is a module or a tensor."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.count = function, len(parts)
        for number, part in enumerate(parts):
            register = self.register_buffer if torch.is_tensor(part) else self.add_module
            register(f"part{number}", part)

    def forward(self, x):
        return self.function(x, *(getattr(self, f"part{i}") for i in range(self.count)))


def dense(n, m, *after):
    return nn.Sequential(nn.Linear(n, m), *after)


def mlp(outputs=3, activation=nn.ReLU):
    return dense(3, 8, activation(), nn.Linear(8, outputs))


def outputs_of(module):
    return module(torch.from_numpy(STATES)).detach().numpy()


def assert_computes(network, module):
    np.testing.assert_allclose(network.outputs(STATES), outputs_of(module), atol=1e-5)
