"""Assembling a network from the operations that a reader meets, in order."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.models.activations import IDENTITY, Activation, Piecewise, Smooth, parse_activation
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.readers.heads import without_head

MAX_INPUTS = 4_096
_KINDS = {
    "convolution": ("conv", "cnn", "pool"),
    "recurrence": ("lstm", "gru", "rnn", "loop", "scan"),
}
NOISE = re.compile(r"log_?(std|sigma)|action_(std|var)", re.IGNORECASE)
MEAN = re.compile(r"(^|[._])mu\.|(actor|action|fc)_mean\.|(^|\.)loc$", re.IGNORECASE)


class DecisionWarning(UserWarning):
    """A source does not say how its outputs become an action."""


def refuse(part: str) -> NoReturn:
    """Stop at a part that no rule model can stand for, and name it."""
    kinds = [kind for kind, words in _KINDS.items() if any(w in part.lower() for w in words)]
    named = f"{kinds[0]} ({part})" if kinds else part
    raise InputError(
        f"it uses {named}. Rules need one chain of dense layers with ReLU, leaky ReLU, clipping, "
        f"tanh or sigmoid, that picks one action or gives a continuous one."
    )


def show_continuous(names: Iterable[str]) -> bool:
    """Weights and outputs with such names belong to a Gaussian or a deterministic actor."""
    return any(NOISE.search(x) or MEAN.search(x) or "action_scale" in x for x in names)


def warn_if_unbounded(network: Network) -> None:
    """For an actor, whose clip or tanh is often in code that the source does not hold."""
    if network.continuous and np.isinf([network.decision.low, network.decision.high]).all():
        warnings.warn(
            "Its action is continuous, and it shows no bounds. If its outputs are clipped, pass "
            "--decision continuous:LOW,HIGH, and if they go through tanh, squashed:LOW,HIGH.",
            DecisionWarning,
            stacklevel=2,
        )


def check_width(width: int) -> None:
    if width > MAX_INPUTS:
        raise InputError(f"it has {width:,} inputs, over the limit of {MAX_INPUTS:,}.")


class Chain:
    """Affine steps that follow each other are folded into one layer."""

    def __init__(self, width: int) -> None:
        check_width(width)
        self.inputs = self.width = width
        self._layers: list[Layer] = []
        self._open: Layer | None = None  # the affine steps since the last activation
        self._closing: list[Activation] = []  # the activations since the last dense layer
        self._ended = False

    def affine(self, weights: ArrayLike, bias: ArrayLike | None = None) -> None:
        """`weights @ x + bias`, with weights as (out, in)."""
        weights = np.asarray(weights, np.float64)
        if weights.ndim != 2 or weights.shape[1] != self.width:
            raise InputError(
                f"its layers do not chain: weights of shape {weights.shape} follow "
                f"{self.width} values. Export the policy's own layers alone."
            )
        self._check_open()
        self.width = len(weights)
        bias = self._each(0.0 if bias is None else bias)
        if self._open:
            weights, bias = weights @ self._open.weights, weights @ self._open.bias + bias
        self._open, self._closing = Layer(weights, bias), []

    def scale(self, factors: ArrayLike = 1.0, shifts: ArrayLike = 0.0) -> None:
        """`factors * x + shifts`, value by value."""
        factors, shifts = self._each(factors), self._each(shifts)
        if (factors != 1).any() or shifts.any():
            self._check_open()
            before = self._before()
            self._open = Layer(factors[:, None] * before.weights, factors * before.bias + shifts)

    def activate(self, activation: Activation | str) -> None:
        self._check_open()
        if (activation := parse_activation(activation)) != IDENTITY:
            before = self._before()
            self._layers.append(Layer(before.weights, before.bias, activation))
            self._open = None
            self._closing.append(activation)

    def extend(self, layers: Sequence[Layer]) -> None:
        for layer in layers:
            self.affine(layer.weights, layer.bias)
            self.activate(layer.activation)

    def pick_highest(self) -> None:
        """A softmax or an argmax, which changes no decision if nothing follows it."""
        self._ended = True

    def _before(self) -> Layer:
        return self._open or Layer(np.eye(self.width), np.zeros(self.width))

    def _check_open(self) -> None:
        if self._ended:
            refuse("a softmax before its last layer")

    def _each(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, np.float64).ravel()
        if len(values) not in (1, self.width):
            refuse(f"{len(values)} constants for {self.width} values")
        return np.broadcast_to(values, self.width)

    def layers(self) -> list[Layer]:
        if not (self._layers or self._open):
            raise InputError("it holds no dense layer. Check that it is the policy's file.")
        return [*self._layers, self._before()]

    def _ends_bounded(self) -> bool:
        """Scores need no bounds, and continuous actions do."""
        if any(isinstance(activation, Smooth) for activation in self._closing):
            return True
        slopes = [each.slopes for each in self._closing if isinstance(each, Piecewise)]
        if sum((each[0], each[-1]).count(0) for each in slopes) > 1:
            warnings.warn(
                "Its outputs are clipped on both sides, as continuous actions are, but they are "
                "read as the scores of discrete ones. Pass --decision continuous, or highest.",
                DecisionWarning,
                stacklevel=2,
            )
        return False

    def network(
        self,
        inputs: Inputs | None = None,
        actions: Sequence[str] | None = None,
        continuous: bool = False,
    ) -> Network:
        """Unless it is continuous, the highest output wins, and a single one is compared with 0.

        A closing sigmoid is then left off, since it keeps the order: outputs are logits.
        """
        unbounded, layers = np.full(self.inputs, np.inf), self.layers()
        decision = Decision("threshold" if self.width == 1 else "highest")
        if not (continuous or self._open) and self._closing[-1] == Smooth("sigmoid"):
            layers[-2:] = [Layer(layers[-2].weights, layers[-2].bias)]
        elif not self._ended and (continuous or self._ends_bounded()):
            layers, decision = without_head(layers, len(self._closing))
        return Network(layers, inputs or Inputs(-unbounded, unbounded), actions, decision)
