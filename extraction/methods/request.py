"""What every method is given, and how it hands back a tree."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.geometry.builder import Budget, Grown, Progress, grow
from extraction.geometry.walk import Graft
from extraction.network import Layer, Network
from extraction.rules.arrays import from_preorder
from extraction.rules.tree import Rules

# Separate streams, so that no seed judges rules on states that shaped them.
LEARNING_STREAM, JUDGING_STREAM, CHOOSING_STREAM = range(3)


@dataclasses.dataclass(frozen=True)
class Request:
    network: Network
    method: str
    data: np.ndarray | None
    samples: int | None
    seed: int
    budget: Budget
    progress: Progress | None

    def draw(self, count: int, stream: int = LEARNING_STREAM) -> np.ndarray:
        """Uniform states in the box."""
        return self.network.inputs.sample(count, np.random.default_rng([self.seed, stream]))

    def rules(self, layers: Sequence[Layer], graft: Graft | None, **origin: Any) -> Rules:
        """Grow the tree over the network's box, as `builder.grow` describes."""
        return self.rules_from(
            grow(layers, self.network.inputs, graft, self.budget, self.progress), **origin
        )

    def rules_from(self, grown: Grown, **origin: Any) -> Rules:
        network = self.network
        tree = from_preorder(grown, len(network.actions))
        origin = {"method": self.method, "network": network.shape} | origin
        return Rules(tree, network.inputs, network.actions, network.decision, origin)
