"""Many small proofs about one box, each of which permits one edit."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from extraction.proofs.deciders import ALWAYS, model_decider
from extraction.proofs.layout import Decider
from extraction.proofs.sweeper import Meter, Sweeper
from extraction.proofs.thresholds import crowded_values, slices, thresholds_of
from extraction.rules.tree import Rules

_PROOFS_PER_RULE = 1.5  # roughly, for showing progress
_MOST_SLICES = 64  # any more are left to the final certificate


class EditProver:
    """Says no to whatever it cannot prove, and to everything once the effort is spent."""

    def __init__(
        self, rules: Rules, meter: Meter, progress: Callable[[float, float], None] | None = None
    ) -> None:
        self._progress, self._proofs, self._likely = progress, 0, _PROOFS_PER_RULE * len(rules)
        self.original, self.meter = model_decider(rules), meter
        boxes = slices(rules.inputs, crowded_values(thresholds_of(rules.inputs, [self.original])))
        self.actions = len(rules.actions)
        self._sweepers = [
            Sweeper(box, self.actions) for box in itertools.islice(boxes, _MOST_SLICES)
        ]
        self._same = np.eye(self.actions, dtype=bool)

    def _proves(self, region: Decider, first: Decider, second: Decider, fine: np.ndarray) -> bool:
        self._proofs += 1
        if self._progress and self._proofs % 256 == 0:
            self._progress(self._proofs, max(self._likely, 1.1 * self._proofs))
        return all(
            each.clears((region, first, second), fine, self.meter) for each in self._sweepers
        )

    def alike(self, region: Decider, first: Decider, second: Decider) -> bool:
        return self._proves(region, first, second, self._same)

    def only(self, region: Decider, model: Decider, actions: Sequence[int]) -> bool:
        """Whether the model takes none but these actions in the region."""
        return self._proves(
            region, ALWAYS, model, np.array([[action in actions for action in range(self.actions)]])
        )

    def empty(self, region: Decider) -> bool:
        return self.only(region, ALWAYS, [])
