"""The search for counterexamples, on which every verdict rests."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from extraction.geometry.flats import TOLERANCE
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.counterexamples import Refutes, Violation, close_calls
from extraction.proofs.sweeper import Deciders, Meter, Sweeper
from extraction.proofs.thresholds import crowded_values, likely_ties, slices, thresholds_of

Verdict = Literal["holds", "fails", "undecided", "empty"]
SEVERITY: tuple[Verdict, ...] = ("holds", "empty", "undecided", "fails")


@dataclasses.dataclass
class CounterexampleSearch:
    """A violation counts only once `refutes` has confirmed its state on the models themselves."""

    inputs: Inputs
    deciders: Deciders
    fine: np.ndarray
    refutes: Refutes
    meter: Meter
    doubt: str | None = None  # why finding nothing would prove nothing

    def __post_init__(self) -> None:
        self.sweeper = self._sweeper(self.inputs)
        self._thresholds = thresholds_of(self.inputs, self.deciders)
        if self.sweeper.tolerance >= 1:
            self.doubt = "the box is too narrow for float64, so far from zero"

    def _sweeper(self, inputs: Inputs) -> Sweeper:
        return Sweeper(inputs, self.fine.shape[1], self.deciders)

    def _confirmed(self, sweeper: Sweeper, measures: bool) -> Iterator[Violation]:
        for violation in sweeper.violations(
            self.deciders, self.fine, self.meter, measures=measures
        ):
            radius = violation.ball[1]
            # Extraction drops slivers too, so the very thinnest do not count against it.
            if radius > TOLERANCE / 10 and violation.confirmed(self.refutes, self._thresholds):
                yield violation
            elif radius > sweeper.tolerance and not violation.is_near_miss:
                place = "on some tie" if violation.flat else "in some region"
                self.doubt = f"{place} the decision hangs on rounding errors"
        if not sweeper.finished:
            self.doubt = self.meter.excuse

    def in_box(self, measures: bool = False) -> Iterator[Violation]:
        return self._confirmed(self.sweeper, measures)

    def in_gaps(self) -> Iterator[Violation]:
        """Between thresholds that are too close for `in_box`."""
        for inputs in slices(self.inputs, crowded_values(self._thresholds)):
            if self.meter.spent and self.doubt:
                return
            if inputs is not self.inputs:
                yield from self._confirmed(self._sweeper(inputs), measures=False)

    def by_rounding(self, models: Sequence[Model], seed: int) -> np.ndarray | None:
        """A counterexample that exact sums would not give, among states that tend to be ties."""
        states = likely_ties(self.inputs, self._thresholds, np.random.default_rng(seed))
        wrong = states[self.refutes(states)]
        # A network rounds one state and a batch differently, so its closest calls are tried alone.
        close = [states[close_calls(each, states)] for each in models]
        state = next((x for x in np.vstack([wrong, *close]) if self.refutes(x[None])[0]), None)
        if state is None and len(wrong):
            self.doubt = "on some tie the decision hangs on rounding errors"
        return state

    def first(self) -> Violation | None:
        return next(self.in_box(), None) or next(self.in_gaps(), None)

    def around(self, state: np.ndarray) -> Violation | None:
        """The cell of a counterexample that was found some other way."""
        violations = self.sweeper.violations(self.deciders, self.fine, Meter(), guide=state)
        return next((x for x in violations if x.confirmed(self.refutes, self._thresholds)), None)
