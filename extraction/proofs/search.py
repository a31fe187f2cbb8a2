"""The search for counterexamples, on which every verdict rests."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from extraction.models.inputs import Inputs
from extraction.proofs.counterexamples import Violation
from extraction.proofs.sweeper import TOLERANCE, Deciders, Meter, Sweeper
from extraction.proofs.ties import slices, tied_values

Verdict = Literal["holds", "fails", "undecided", "empty"]
SEVERITY: tuple[Verdict, ...] = ("holds", "empty", "undecided", "fails")


@dataclasses.dataclass
class CounterexampleSearch:
    """A violation counts only once `refutes` has confirmed its state on the models themselves."""

    inputs: Inputs
    deciders: Deciders
    fine: np.ndarray
    refutes: Callable[[np.ndarray], np.ndarray]  # which states of a batch are counterexamples
    meter: Meter
    doubt: str | None = None  # why finding nothing would prove nothing

    def __post_init__(self) -> None:
        self.sweeper = self._sweeper(self.inputs)

    def _sweeper(self, inputs: Inputs) -> Sweeper:
        units = max(len(decider.circuit.biases) for decider in self.deciders)
        return Sweeper(inputs, self.fine.shape[1], units)

    def _confirmed(self, sweeper: Sweeper, measures: bool) -> Iterator[Violation]:
        for violation in sweeper.violations(
            self.deciders, self.fine, self.meter, measures=measures
        ):
            radius = violation.ball[1]
            # Extraction drops slivers too, so the very thinnest do not count against it.
            if radius > TOLERANCE / 10 and self.refutes(violation.state[None])[0]:
                yield violation
            elif radius > sweeper.tolerance:
                self.doubt = "in some region the decision hangs on rounding errors"
        if not sweeper.finished:
            self.doubt = self.meter.excuse

    def in_volume(self, measures: bool = False) -> Iterator[Violation]:
        return self._confirmed(self.sweeper, measures)

    def on_ties(self) -> Iterator[Violation]:
        for inputs in slices(self.inputs, tied_values(self.inputs, self.deciders)):
            if self.meter.spent and self.doubt:
                return
            if inputs is not self.inputs:
                yield from self._confirmed(self._sweeper(inputs), measures=False)

    def first(self) -> Violation | None:
        return next(self.in_volume(), None) or next(self.on_ties(), None)

    def around(self, state: np.ndarray) -> Violation | None:
        """The cell of a counterexample that was found some other way."""
        violations = self.sweeper.violations(self.deciders, self.fine, Meter(), guide=state)
        return next(
            (violation for violation in violations if self.refutes(violation.state[None])[0]), None
        )
