"""A Q-network's forward pass and its Double DQN update, compiled, on torch's own memory.

At a few dozen weights, the overhead of torch or NumPy is most of an update. The tests hold this
equal to torch. All of it is float32, and the products go to BLAS, which wide layers need.
"""

import functools

import numpy as np
import scipy.linalg  # noqa: F401  # Numba's BLAS, whose threads can be limited only once it is loaded
import torch

from extraction.models.compiling import kernel

_kernel = functools.partial(kernel, _nrt=True)
_inner_kernel = functools.partial(_kernel, no_cpython_wrapper=True)
_BETAS, _EPSILON = (0.9, 0.999), np.float32(1e-8)
_ZERO, _ONE, _TWO = np.arange(3, dtype=np.float32)  # a Python number would widen a sum to float64


class Perceptron:
    """Moves a ReLU module's parameters into one vector, which the kernels and torch then share."""

    def __init__(self, module: torch.nn.Module) -> None:
        parameters = list(module.parameters())
        self._shapes = [tuple(parameter.shape) for parameter in parameters]
        self.vector = np.concatenate([p.detach().numpy().ravel() for p in parameters])
        for parameter, part in zip(parameters, self.split(self.vector), strict=True):
            parameter.data = torch.from_numpy(part)
        starts = np.cumsum([0, *(parameter.numel() for parameter in parameters)])
        # A row for each layer: where it starts in the vector, its units, and its inputs.
        self.layers = np.column_stack([starts[:-1:2], self._shapes[::2]])

    def split(self, vector: np.ndarray) -> list[np.ndarray]:
        """Views of a vector of parameters: each layer's weights, then its bias."""
        ends = np.cumsum([np.prod(shape) for shape in self._shapes])[:-1]
        parts = zip(np.split(vector, ends), self._shapes, strict=True)
        return [part.reshape(shape) for part, shape in parts]


@_inner_kernel
def _parts(vector: np.ndarray, layer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    start, units, inputs = layer[0], layer[1], layer[2]
    end = start + units * inputs
    return vector[start:end].reshape((units, inputs)), vector[end : end + units]


@_kernel
def forward(vector: np.ndarray, layers: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs and every layer's values. The last are the Q-values."""
    values = [inputs]
    for at in range(len(layers)):
        weights, bias = _parts(vector, layers[at])
        summed = np.dot(values[at], weights.T)
        floor = _ZERO if at + 1 < len(layers) else np.float32(-np.inf)
        for row in range(len(summed)):
            for unit in range(len(bias)):
                value = summed[row, unit] + bias[unit]
                summed[row, unit] = floor if value < floor else value
        values.append(summed)
    return values


@_inner_kernel
def _gradient(
    vector: np.ndarray, layers: np.ndarray, values: list[np.ndarray], slopes: np.ndarray
) -> np.ndarray:
    """The loss's gradient, from `forward`'s values and the loss's slope at each Q-value."""
    gradient = np.zeros(len(vector), np.float32)
    for at in range(len(layers) - 1, -1, -1):
        (of_weights, of_bias), below = _parts(gradient, layers[at]), values[at]
        np.dot(slopes.T, below, of_weights)
        for row in range(len(slopes)):
            for unit in range(len(of_bias)):
                of_bias[unit] += slopes[row, unit]
        if at:
            slopes = np.dot(slopes, _parts(vector, layers[at])[0])
            for row in range(len(slopes)):
                for unit in range(slopes.shape[1]):
                    slopes[row, unit] *= np.float32(below[row, unit] > 0)
    return gradient


@_inner_kernel
def _adam_step(
    vector: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    step: int,
    rate: float,
    most: float,
) -> None:
    """With the gradient's norm clipped to `most`. Steps count from 1."""
    shrink = np.float32(min(1.0, most / (np.float64(np.dot(gradient, gradient)) ** 0.5 + 1e-6)))
    size = np.float32(rate / (1 - _BETAS[0] ** float(step)))
    seen = np.float32(1 - _BETAS[1] ** float(step))
    means, squares = moments[0], moments[1]
    for i in range(len(vector)):
        slope = gradient[i] * shrink
        means[i] += np.float32(1 - _BETAS[0]) * (slope - means[i])
        squares[i] += np.float32(1 - _BETAS[1]) * (slope * slope - squares[i])
        vector[i] -= size * means[i] / (np.sqrt(squares[i] / seen) + _EPSILON)


@_inner_kernel
def _picked(rows: np.ndarray, picks: np.ndarray) -> np.ndarray:
    picked = np.empty((len(picks), rows.shape[1]), np.float32)
    for row in range(len(picks)):
        for column in range(rows.shape[1]):
            picked[row, column] = rows[picks[row], column]
    return picked


@_kernel
def update(
    online: np.ndarray,
    target: np.ndarray,
    layers: np.ndarray,
    moments: np.ndarray,
    transitions: tuple[np.ndarray, ...],
    picks: np.ndarray,
    discount: float,
    step: int,
    rate: float,
    most_norm: float,
) -> float:
    """One clipped Adam step on the Huber loss of the picked transitions. Returns that loss."""
    seen, following, actions, rewards, dones, timeouts = transitions
    following, count = _picked(following, picks), len(picks)
    choices = forward(online, layers, following)[-1]
    futures = forward(target, layers, following)[-1]
    values = forward(online, layers, _picked(seen, picks))
    q_values, slopes = values[-1], np.zeros(choices.shape, np.float32)
    clipped, rest = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for row in range(count):
        pick, chosen = picks[row], 0
        for action in range(choices.shape[1]):
            chosen = action if choices[row, action] > choices[row, chosen] else chosen
        # An episode that only ran out of time still has a future.
        weight = (_ONE - dones[pick] * (_ONE - timeouts[pick])) * np.float32(discount)
        error = q_values[row, actions[pick]] - (rewards[pick] + weight * futures[row, chosen])
        clipped[row] = min(max(error, -_ONE), _ONE)
        rest[row] = error - clipped[row] / _TWO
        slopes[row, actions[pick]] = clipped[row] / np.float32(count)
    _adam_step(online, _gradient(online, layers, values, slopes), moments, step, rate, most_norm)
    return np.float64(np.dot(clipped, rest)) / count
