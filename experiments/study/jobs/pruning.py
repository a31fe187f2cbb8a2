"""EC-DT, pruned on its training rows as in `main_ECDT.py` of the authors' tudngn/EC-DT.

Their tree asks each hidden unit in turn whether it is on. A leaf that no training row visits is
not counted, though it still decides. Two leaves that differ in the last unit merge, and take that
unit's state from the one with more rows, unless that raises their error by 0.1. The published
loop never moves past its first pair of leaves. Here it takes every pair, as its comment says.
"""

import dataclasses

import numpy as np

from extraction import InputError, Network
from extraction.models.activations import RELU
from extraction.models.network import apply_layers

_MOST_RISE = 0.1


def check_prunable(network: Network) -> None:
    if not network.hidden or any(layer.activation != RELU for layer in network.hidden):
        raise InputError('The paper prunes only ReLU networks. Set protocol = "held-out".')


def _pairs(network: Network, states: np.ndarray) -> tuple[list[bytes], np.ndarray]:
    """Each state's pair of leaves, and whether its last unit is on."""
    on, values = [], states
    for layer in network.hidden:
        on.append((values := layer(values)) > 0)
    units = np.hstack(on)
    return [row.tobytes() for row in units[:, :-1]], units[:, -1]


def _decide(network: Network, states: np.ndarray, last_on: np.ndarray) -> np.ndarray:
    """The network's actions, had its last hidden unit been on or off as given."""
    *earlier, last = network.hidden
    below = apply_layers(earlier, states)
    values = last(below)
    values[:, -1] = (below @ last.weights[-1] + last.bias[-1]) * last_on
    return network.scoring(values).argmax(axis=1)


@dataclasses.dataclass(frozen=True)
class PrunedTree:
    network: Network
    merged: dict[bytes, bool]  # the pairs that became one leaf, and the last unit's state there
    kept_pairs: int

    @property
    def leaves(self) -> int:
        return len(self.merged) + 2 * self.kept_pairs

    @property
    def conditions(self) -> float:
        """The leaves' mean depth, which is what their `extractRules.py` counts."""
        units = sum(len(layer.bias) for layer in self.network.hidden)
        return units - len(self.merged) / self.leaves

    def predict(self, states: np.ndarray) -> np.ndarray:
        pairs, last_on = _pairs(self.network, states)
        taken = [self.merged.get(pair, own) for pair, own in zip(pairs, last_on, strict=True)]
        return _decide(self.network, states, np.array(taken))


def prune(network: Network, states: np.ndarray, labels: np.ndarray) -> PrunedTree:
    check_prunable(network)
    pairs, last_on = _pairs(network, states)
    numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
    own = np.array([numbers[pair] for pair in pairs])
    rows = np.bincount(own)
    mostly_on = 2 * np.bincount(own, last_on) >= rows
    before, after = (
        np.bincount(own, _decide(network, states, on) != labels) for on in (last_on, mostly_on[own])
    )
    merges = (after - before) / rows < _MOST_RISE
    merged = {pair: bool(mostly_on[number]) for pair, number in numbers.items() if merges[number]}
    return PrunedTree(network, merged, len(numbers) - len(merged))
