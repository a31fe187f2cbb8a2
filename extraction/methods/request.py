"""What every method is given, and how it hands back its rules."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from extraction.evaluation.trials import Trials
from extraction.geometry.builder import Budget, PreorderTree, Progress, grow
from extraction.geometry.walk import Graft
from extraction.local.sampler import Sampler
from extraction.methods.settings import MethodSettings
from extraction.models.digest import network_origin
from extraction.models.network import Layer, Network
from extraction.models.streams import LEARNING_STREAM
from extraction.rules.arrays import from_preorder
from extraction.rules.lists import Entry, Outcome
from extraction.rules.tree import Rules


@dataclasses.dataclass(frozen=True)
class Request:
    network: Network
    method: str
    data: np.ndarray | None
    samples: int | None
    seed: int
    budget: Budget
    progress: Progress | None
    settings: MethodSettings
    trials: Callable[[], Trials] | None = None  # starts them anew, where episodes can be played

    def draw(self, count: int, stream: int = LEARNING_STREAM) -> np.ndarray:
        """Uniform states in the box."""
        return self.network.inputs.sample(count, np.random.default_rng([self.seed, stream]))

    def rules(self, layers: Sequence[Layer], graft: Graft | None, **origin: Any) -> Rules:
        """Grow the tree over the network's box, as `builder.grow` describes."""
        return self.rules_from(
            grow(layers, self.network.inputs, graft, self.budget, self.progress), **origin
        )

    def rules_from(self, grown: PreorderTree, **origin: Any) -> Rules:
        network = self.network
        tree = from_preorder(grown, len(network.actions))
        return Rules(tree, network.inputs, network.actions, network.decision, self._origin(origin))

    def listed(self, entries: Sequence[Entry], default: Outcome, **origin: Any) -> Rules:
        network = self.network
        given = network.inputs, network.actions, self._origin(origin), network.decision
        return Rules.from_list(entries, default, *given)

    def _origin(self, own: dict[str, Any]) -> dict[str, Any]:
        return {
            "method": self.method,
            **network_origin(self.network),
            **self.settings.given(),
            **own,
        }


@dataclasses.dataclass(frozen=True)
class LocalRequest:
    """What a method is given to explain single states."""

    model: Network | Rules
    sampler: Sampler
    samples: int | None
    seed: int
    settings: MethodSettings

    def rng(self) -> np.random.Generator:
        """Started anew, so that an explanation does not depend on those before it."""
        return np.random.default_rng([self.seed, 0])
