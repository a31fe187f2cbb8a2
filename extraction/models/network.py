"""A feed-forward network in float64, which reads states in the user's own units."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.files.writing import PathLike, write_arrays
from extraction.models.activations import (
    IDENTITY,
    Activation,
    Smooth,
    describe_activation,
    parse_activation,
)
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model

FORMAT, VERSION = "shepherd-network", 3
_CHUNK_VALUES = 32_768  # a layer's values for one chunk of states stay in the cache


@dataclasses.dataclass(frozen=True, eq=False, init=False)
class Layer:
    """A dense layer, `activation(weights @ x + bias)`.

    Attributes:
        weights: An array (out, in).
        bias: An array (out,).
        activation: "identity", "relu", "leaky_relu" (slope 0.01), "relu6", "hardtanh", "tanh",
            "sigmoid", or a dictionary of `breakpoints`, `slopes` and `offset`.

    Examples:
        >>> import numpy as np
        >>> from extraction import Layer
        >>> Layer([[1, -1]], [0.5], "relu")(np.array([[3, 1], [1, 3]])).tolist()
        [[2.5], [0.0]]
    """

    weights: np.ndarray
    bias: np.ndarray
    activation: Activation

    def __init__(self, weights: ArrayLike, bias: ArrayLike, activation: Any = "identity") -> None:
        vars(self).update(
            weights=np.array(weights, np.float64, order="C"),
            bias=np.array(bias, np.float64).ravel(),
            activation=parse_activation(activation),
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        summed = values @ self.weights.T + self.bias
        return summed if self.activation == IDENTITY else self.activation(summed)


class Network(Model):
    """A feed-forward network, with its inputs and the decision that its outputs make.

    `load_network` reads one from a file or a live model.

    Args:
        layers: From first to last. The last has no activation.
        inputs: Their box, names and units.
        actions: Their names, or those of a continuous action's outputs: "action 0" and so on.
        decision: How outputs become an action.
        centre: The state that training scaled to 0, if known. Significance is measured from it.

    Examples:
        >>> from extraction import Inputs, Layer, Network
        >>> layers = [Layer([[1, -2]], [0], "relu"), Layer([[0], [1]], [5, 0])]
        >>> inputs = Inputs([0, 0], [100, 30], ["gap", "speed"])
        >>> network = Network(layers, inputs, ["brake", "go"])
        >>> network.predict([[80, 10], [20, 10]]).tolist()
        [1, 0]
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        inputs: Inputs,
        actions: Sequence[str] | None = None,
        decision: Decision = Decision(),  # noqa: B008
        centre: ArrayLike | None = None,
    ) -> None:
        _check_layers(layers, len(inputs))
        last = layers[-1]
        if not decision.continuous and (len(last.bias) == 1) != (decision.kind == "threshold"):
            raise InputError(
                "A network with one output, and no other, decides by a threshold, "
                "unless its action is continuous."
            )
        self.layers = tuple(layers)
        self.centre = None if centre is None else inputs.batch(np.array(centre, float))[0]
        self.scoring = Layer(*decision.scoring(last.weights, last.bias))
        super().__init__(inputs, len(self.scoring.bias), actions, decision)

    def __repr__(self) -> str:
        return f"<Network {self.shape}>"

    @property
    def shape(self) -> str:
        """The layers' widths, such as 4-5-5-4."""
        return "-".join(map(str, [len(self.inputs), *(len(layer.bias) for layer in self.layers)]))

    @property
    def members(self) -> tuple["Network", ...]:
        """The networks that vote: this one alone, unless it is an `Ensemble`."""
        return (self,)

    @property
    def hidden(self) -> tuple[Layer, ...]:
        """Every layer but the last."""
        return self.layers[:-1]

    def scores(self, states: np.ndarray) -> np.ndarray:
        return apply_layers([*self.hidden, self.scoring], states)

    def _decide(self, states: np.ndarray) -> np.ndarray:
        return self.decision.actions(self.scores(states))

    def relabelled(
        self, inputs: Inputs, actions: Sequence[str], decision: Decision | None = None
    ) -> "Network":
        """The same layers with another box, other names or another decision.

        Args:
            inputs: The new inputs.
            actions: The actions' new names.
            decision: The new decision, or None to keep it.

        Returns:
            A new network.
        """
        return Network(self.layers, inputs, actions, decision or self.decision, self.centre)

    def _stored(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays: dict[str, np.ndarray] = {}
        for number, layer in enumerate(self.layers):
            arrays |= {f"W{number}": layer.weights, f"b{number}": layer.bias}
        arrays |= {} if self.centre is None else {"centre": self.centre}
        activations = [describe_activation(layer.activation) for layer in self.hidden]
        return arrays, {"activations": activations, "decision": self.decision.to_dict()}

    def save(self, path: PathLike) -> None:
        """Write a file that `load_network` reads.

        Args:
            path: It ends in `.npz`. A file there is replaced.
        """
        if Path(path).suffix.lower() != ".npz":
            raise InputError(f"{path}: a network is saved as .npz. Change the suffix.")
        arrays, own = self._stored()
        header = {
            "format": FORMAT,
            "version": 3 if self.continuous else 2 if self.inputs.schema or "members" in own else 1,
            **own,
            "inputs": self.inputs.labels(),
            "actions": list(self.actions),
        }
        write_arrays(path, {"low": self.inputs.low, "high": self.inputs.high} | arrays, header)


def apply_layers(layers: Sequence[Layer], states: np.ndarray) -> np.ndarray:
    """The last layer's values for a batch of states."""
    results = np.empty((len(states), len(layers[-1].bias)))
    rows = max(256, _CHUNK_VALUES // max(len(layer.bias) for layer in layers))
    for start in range(0, len(states), rows):
        values = states[start : start + rows]
        for layer in layers:
            values = layer(values)
        results[start : start + rows] = values
    return results


def smooth_activation(layers: Sequence[Layer]) -> str | None:
    """The name of the first activation that is not piecewise linear, if there is one."""
    return next((x.activation.name for x in layers if isinstance(x.activation, Smooth)), None)


def _check_layers(layers: Sequence[Layer], width: int) -> None:
    if not layers:
        raise InputError("A network needs at least one layer.")
    for number, layer in enumerate(layers):
        shape, source = layer.weights.shape, f"layer {number - 1}" if number else "the box"
        if len(shape) != 2 or shape[1] != width or not shape[0]:
            raise InputError(
                f"Layer {number} has weights of shape {shape}, but {source} gives {width} values. "
                f"Weights are stored out by in."
            )
        if len(layer.bias) != shape[0]:
            raise InputError(
                f"Layer {number} has {shape[0]} units but {len(layer.bias)} biases. "
                f"Weights are stored out by in."
            )
        if not (np.isfinite(layer.weights).all() and np.isfinite(layer.bias).all()):
            raise InputError(f"Layer {number} holds NaN or infinity. Use an earlier checkpoint.")
        width = shape[0]
    if layers[-1].activation != IDENTITY:
        raise InputError("The last layer takes no activation. Use a Decision instead.")
