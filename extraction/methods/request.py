"""What every method is given, and how it hands back a tree."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.geometry.builder import Budget, Progress, grow
from extraction.geometry.walk import Graft
from extraction.network import Layer, Network
from extraction.rules.arrays import from_preorder
from extraction.rules.tree import Rules

LEARNING_STREAM, JUDGING_STREAM = range(2)  # so that no seed judges rules on what they learnt from


@dataclasses.dataclass(frozen=True)
class Request:
    network: Network
    method: str
    data: np.ndarray | None
    samples: int
    seed: int
    budget: Budget
    progress: Progress | None

    def examples(self) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """States to learn from, the network's action in each, and a record of their source."""
        if self.data is not None:
            states, source = self.data, {"data_rows": len(self.data)}
        else:
            rng = np.random.default_rng([self.seed, LEARNING_STREAM])
            states = self.network.inputs.sample(self.samples, rng)
            source = {"samples": self.samples, "seed": self.seed}
        return states, self.network.predict(states), source

    def rules(self, layers: Sequence[Layer], graft: Graft | None, **origin: Any) -> Rules:
        """Grow the tree over the network's box, as `builder.grow` describes."""
        network = self.network
        grown = grow(layers, network.inputs, graft, self.budget, self.progress)
        tree = from_preorder(grown, len(network.actions))
        origin = {"method": self.method, "network": network.shape} | origin
        return Rules(tree, network.inputs, network.actions, network.decision, origin)
