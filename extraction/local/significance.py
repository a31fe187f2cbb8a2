"""How much each input contributes to one decision, and which inputs the decision uses.

From Anbananthen, Pheng, Subramaniam, Sayeed and Abusham (2012), "A rule extraction algorithm that
scales between fidelity and comprehensibility". A link's significance is its share of the sum of
|weight × value| into its neuron, and shares are multiplied back from the deciding output.
`min-links` is that paper's baseline.

The paper scales its inputs to ±1. Scaling is folded into our first layer, so an input's value is
measured from the point that training scaled to 0, or else from the middle of the box. A one-hot
group is one link, as a category is one input in the paper.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import UnsuitedError
from extraction.models.activations import Activation, Smooth
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.models.network import Layer, Network

THRESHOLD = 0.1
_FEWEST_LINKS = 2
_CHUNK_LINKS = 2**22


def refuse_continuous(model: Model, method: str) -> None:
    if model.continuous:
        raise UnsuitedError(
            f"{method} explains a choice among actions, and this action is continuous. "
            f"Use explain with no method: it gives the law and each input's contribution."
        )


def _centre(network: Network) -> np.ndarray:
    if network.centre is not None:
        return network.centre
    inputs = network.inputs
    bounded = np.isfinite(inputs.high - inputs.low)
    centre = (np.where(bounded, inputs.low, 0) + np.where(bounded, inputs.high, 0)) / 2
    for group in inputs.categories:
        centre[list(group)] = 1 / len(group)
    return centre


def _forward(network: Network, states: np.ndarray) -> tuple[list[Layer], list[np.ndarray]]:
    """The layers, as they read centred inputs, and the values that each of them reads."""
    first, *later = *network.hidden, network.scoring
    centre = _centre(network)
    layers = [Layer(first.weights, first.bias + first.weights @ centre, first.activation), *later]
    values = [states - centre]
    for layer in layers[:-1]:
        values.append(layer(values[-1]))
    return layers, values


def _over(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(parts, totals, out=np.zeros_like(parts), where=totals > 0)


def _shares(network: Network, states: np.ndarray) -> np.ndarray:
    layers, values = _forward(network, states)
    shares = np.eye(len(network.actions))[network.decide(states)]
    if network.decision.kind == "threshold":
        shares[:] = 0, 1  # one output decides both ways
    for layer, value in zip(layers[:0:-1], values[:0:-1], strict=True):
        weights, sizes = abs(layer.weights), abs(value)
        shares = sizes * (_over(shares, sizes @ weights.T) @ weights)
    links = abs(by_attribute(values[0][:, None, :] * layers[0].weights, network.inputs))
    shares = np.einsum("su,sua->sa", _over(shares, links.sum(axis=2)), links)
    # A neuron that only its bias drives passes nothing back, so what remains is scaled up.
    return _over(shares, shares.sum(axis=1, keepdims=True))


def _agreeing(
    network: Network, states: np.ndarray, measure: Callable[[Network, np.ndarray], np.ndarray]
) -> np.ndarray:
    """The mean of `measure` over the members that agree with the decision."""
    widest = max(layer.weights.size for member in network.members for layer in member.layers)
    means = [np.empty((0, len(network.inputs.attributes)))]
    for start in range(0, len(states), rows := max(1, _CHUNK_LINKS // widest)):
        chunk = states[start : start + rows]
        agree = np.array([member.decide(chunk) for member in network.members])
        agree = (agree == network.decide(chunk))[:, :, None]
        measured = np.array([measure(member, chunk) for member in network.members], float)
        means.append((measured * agree).sum(axis=0) / agree.sum(axis=0))
    return np.vstack(means)


def input_significance(network: Network, states: ArrayLike) -> np.ndarray:
    """Find each input's share in a network's decisions, by the links that carry it.

    Args:
        network: Any network with discrete actions. An ensemble gives the mean of the members that
            agree with its vote.
        states: One state, or a batch.

    Returns:
        An array (states, inputs), with a one-hot group as one input, or one row for one state. A
        row sums to 1, or to 0 where biases alone decide.

    Examples:
        >>> from extraction import Inputs, Layer, Network, input_significance
        >>> network = Network([Layer([[0, 0], [3, 1]], [0, 0])], Inputs([-1, -1], [1, 1]))
        >>> input_significance(network, [1, 1]).tolist()
        [0.75, 0.25]
    """
    refuse_continuous(network, "input_significance")
    shares = _agreeing(network, network.inputs.batch(states), _shares)
    shares = _over(shares, shares.sum(axis=1, keepdims=True))
    return shares[0] if network.inputs.is_single(states) else shares


def by_attribute(values: np.ndarray, inputs: Inputs) -> np.ndarray:
    """Sum the last axis over each one-hot group."""
    if not inputs.categories:
        return values
    parts = [values[..., list(each.positions)].sum(axis=-1) for each in inputs.attributes]
    return np.stack(parts, axis=-1)


def significant(network: Network, states: np.ndarray, threshold: float) -> np.ndarray:
    """Which attributes are above the threshold, for most of the members that agree."""
    return _agreeing(network, states, lambda *case: _shares(*case) > threshold) > 0.5


def _kept_links(links: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Which of `links` (..., sources) to keep, so that `rest` plus their sum keeps its sign."""
    side = np.where(links.sum(axis=-1) + rest > 0, 1.0, -1.0)
    pushes = links * side[..., None]
    order = np.argsort(np.where(links == 0, np.inf, -pushes), axis=-1, kind="stable")
    totals = np.take_along_axis(pushes, order, -1).cumsum(axis=-1) + (rest * side)[..., None]
    enough = totals > 0
    enough[..., : _FEWEST_LINKS - 1], enough[..., -1] = False, True
    return (order.argsort(axis=-1) <= enough.argmax(axis=-1)[..., None]) & (links != 0)


def _turning_point(activation: Activation) -> float:
    return 0.0 if isinstance(activation, Smooth) else (*activation.breakpoints, 0.0)[0]


def _reached(network: Network, states: np.ndarray) -> np.ndarray:
    (*hidden, last), values = _forward(network, states)
    winner, runner_up = np.argsort(-last(values[-1]), axis=1, kind="stable").T[:2]
    lead = last.weights[winner] - last.weights[runner_up]
    top = lead * values[-1] if hidden else by_attribute(lead * values[-1], network.inputs)
    reached = _kept_links(top, last.bias[winner] - last.bias[runner_up])
    for depth, layer in reversed(list(enumerate(hidden))):
        links = values[depth][:, None, :] * layer.weights
        links = links if depth else by_attribute(links, network.inputs)
        kept = _kept_links(links, layer.bias - _turning_point(layer.activation))
        reached = (kept & reached[:, :, None]).any(axis=1)
    return reached


def linked(network: Network, states: np.ndarray) -> np.ndarray:
    """Which attributes `min-links` reaches, for most of the members that agree.

    Each neuron keeps the fewest links, largest push first, that leave it on its side of its
    threshold, and never fewer than two. A link that carries nothing is never kept.
    """
    return _agreeing(network, states, _reached) > 0.5
