"""Training many small classifiers at once, by Adam on the cross-entropy.

Networks of five units cost almost nothing but Python's overhead, so a whole pool takes each step
together: every array has the network as its first axis, and the rows as its last. Each network
has its own start, weight decay and weight for each row.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from extraction.tables.raw_table import Progress

_RATE = 0.03
_FIRST_LEAK = 0.2
_CHUNK_VALUES = 2**20


@dataclasses.dataclass(frozen=True)
class Pool:
    weights: list[np.ndarray]  # for each layer: (networks, out, in)
    biases: list[np.ndarray]  # (networks, out, 1)
    activation: str

    @classmethod
    def random(
        cls, size: int, widths: Sequence[int], activation: str, rng: np.random.Generator
    ) -> "Pool":
        weights = [
            rng.normal(0, fan_in**-0.5, (size, out, fan_in)).astype(np.float32)
            for fan_in, out in itertools.pairwise(widths)
        ]
        biases = [np.zeros((size, out, 1), np.float32) for out in widths[1:]]
        return cls(weights, biases, activation)

    def joined(self) -> np.ndarray:
        """One array, of which the weights and then the biases become views, to step all at once."""
        values, start = np.concatenate([*self.weights, *self.biases], axis=None), 0
        for arrays in (self.weights, self.biases):
            for layer, each in enumerate(arrays):
                arrays[layer] = values[start : start + each.size].reshape(each.shape)
                start += each.size
        return values

    def _forward(self, states: np.ndarray, leak: float) -> list[np.ndarray]:
        """Each hidden layer's values, and then the log of each class's probability."""
        first = self.weights[0]
        sums = (first.reshape(-1, first.shape[2]) @ states.T).reshape(*first.shape[:2], -1)
        sums += self.biases[0]
        values = []
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            if self.activation == "relu":
                values.append(np.maximum(sums, leak * sums))
            elif self.activation == "tanh":
                values.append(np.tanh(sums))
            else:
                values.append(0.5 + 0.5 * np.tanh(0.5 * sums))
            sums = weights @ values[-1] + bias
        sums -= sums.max(axis=1, keepdims=True)
        np.maximum(sums, -40, out=sums)  # smaller probabilities would be slow, subnormal numbers
        return [*values, sums - np.log(np.exp(sums).sum(axis=1, keepdims=True))]

    def log_probabilities(self, states: np.ndarray) -> np.ndarray:
        """(networks, classes, states)"""
        rows = max(1, _CHUNK_VALUES // max(bias.size for bias in self.biases))
        parts = (states[start : start + rows] for start in range(0, len(states), rows))
        return np.concatenate([self._forward(part, 0)[-1] for part in parts], axis=2)

    def gradients(
        self, states: np.ndarray, labels: np.ndarray, shares: np.ndarray, leak: float
    ) -> list[np.ndarray]:
        """Of the rows' losses times `shares`, (networks, rows): the weights', then the biases'."""
        *values, logs = self._forward(states, leak)
        errors = np.exp(logs)
        errors -= labels == np.arange(logs.shape[1])[:, None]
        errors *= shares[:, None]
        weights, biases = [], []
        for layer, below in zip(self.weights[:0:-1], reversed(values), strict=True):
            weights.append(errors @ below.transpose(0, 2, 1))
            biases.append(errors.sum(axis=2, keepdims=True))
            errors = layer.transpose(0, 2, 1) @ errors
            if self.activation == "relu":
                errors *= np.maximum(below > 0, np.float32(leak))
            else:
                errors *= 1 - below**2 if self.activation == "tanh" else below * (1 - below)
        weights.append((errors.reshape(-1, len(states)) @ states).reshape(self.weights[0].shape))
        biases.append(errors.sum(axis=2, keepdims=True))
        return weights[::-1] + biases[::-1]

    def penalties(self) -> np.ndarray:
        """Half the sum of each network's squared weights."""
        return np.sum([(weights**2).sum(axis=(1, 2)) for weights in self.weights], axis=0) / 2


def train(
    pool: Pool,
    states: np.ndarray,
    labels: np.ndarray,
    batches: Iterable[np.ndarray],
    steps: int,
    counts: np.ndarray,
    decays: np.ndarray,
    progress: Progress | None,
    plain_rate: float | None = None,
) -> None:
    """Take a step for each of `batches`, which hold row numbers.

    Network n counts row r `counts[n, r % counts.shape[1]]` times. A ReLU leaks at first, so that
    a unit that has gone quiet can come back, and is a true ReLU for the last two fifths. With
    `plain_rate` there is no leak, and the learning rate is constant.
    """
    values = pool.joined()
    mean, square = np.zeros_like(values), np.zeros_like(values)
    shares = (counts / counts.mean(axis=1, keepdims=True)).astype(np.float32)
    decays, decayed = decays.astype(np.float32)[:, None, None], pool.weights if decays.any() else []
    for step, rows in enumerate(batches, 1):
        done = step / steps
        leak = 0.0 if plain_rate else _FIRST_LEAK * max(0.0, 1 - done / 0.6)
        rate = plain_rate or _RATE * min(1, 2 * (1.01 - done))
        rate = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        gradients = pool.gradients(
            states[rows], labels[rows], shares[:, rows % shares.shape[1]] / len(rows), leak
        )
        for gradient, weights in zip(gradients, decayed, strict=False):
            gradient += decays * weights
        gradient = np.concatenate(gradients, axis=None)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient + 1e-16 - square)
        values -= rate * mean / np.sqrt(square)
        if step % 20 == 0:  # weights that have decayed away would go subnormal too
            values[np.abs(values) < 1e-7] = 0
            mean[np.abs(mean) < 1e-12] = 0
            if progress:
                progress(step, steps)
