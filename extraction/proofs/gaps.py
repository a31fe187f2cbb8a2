"""The largest gap between two continuous actions, by branch and bound, one output at a time."""

import dataclasses
import math

import numpy as np

from extraction.geometry.flats import TOLERANCE
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.deciders import ALWAYS, model_decider, with_scores
from extraction.proofs.layout import BOUND, LEVEL, REACHED, Gauge
from extraction.proofs.sweeper import Meter, Sweeper
from extraction.proofs.thresholds import crowded_values, likely_ties, slices, thresholds_of

_ROUNDING = 1e-9  # of an output's size
_MOST_GAIN = 1_000  # an output far past its bounds counts as no more than so many times the action
_CLIMBERS, _CLOUD, _CLIMBS = 8, 32, 40
_ANY = np.ones((1, 1), bool)


@dataclasses.dataclass(frozen=True)
class Gap:
    """The largest difference between two models in one output, in the action's units."""

    output: str
    gap: float  # at `state`, so never more than the true one
    state: tuple[float, ...]
    actions: tuple[float, float]
    at_most: float | None  # proved for every state, if the effort sufficed for any bound
    precision: float  # a difference this small is rounding
    exact: bool  # whether `at_most` is within `precision` of `gap`


class GapSearch:
    """Only states that were tried on the models count. The first model is swept in full."""

    def __init__(
        self, models: tuple[Model, Model], output: int, inputs: Inputs, meter: Meter
    ) -> None:
        self.models, self.output, self.inputs, self.meter = models, output, inputs, meter
        row = np.eye(1, len(models[0].actions) + 1, output)
        first, second = (
            model_decider(with_scores(model, row, Decision("continuous"))) for model in models
        )
        self.deciders = ALWAYS, first, second
        self.thresholds = thresholds_of(inputs, self.deciders)
        self.gap, self.state, self.precision = -1.0, inputs.low, 0.0

    def actions(self, states: np.ndarray) -> np.ndarray:
        return np.array([model.decide(states)[:, self.output] for model in self.models])

    def offer(self, states: np.ndarray) -> np.ndarray:
        """Keep the state with the largest gap so far. Returns each one's gap."""
        gaps = np.ptp(self.actions(states), axis=0)
        if gaps.max() > self.gap:
            self.gap, self.state = float(gaps.max()), states[gaps.argmax()] + 0.0
        return gaps

    def guess(self, samples: np.ndarray, rng: np.random.Generator) -> None:
        """Set the precision, and climb from the best samples: a wide gap settles cells early."""
        inputs, size = self.inputs, abs(self.actions(samples)).max() or 1.0
        unbounded = max(abs(model.scores(samples)[:, self.output]).max() for model in self.models)
        self.precision = _ROUNDING * float(np.clip(unbounded, size, _MOST_GAIN * size))
        states = np.vstack([likely_ties(inputs, self.thresholds, rng), samples])
        states = states[np.argsort(-self.offer(states), kind="stable")[:_CLIMBERS]]
        for reach in np.geomspace(0.3, 1e-3, _CLIMBS):
            steps = rng.normal(size=(len(states), _CLOUD, len(inputs))) * inputs.numeric
            steps[:, 0] = 0
            clouds = states[:, None] + reach * (inputs.high - inputs.low) * steps
            clouds = clouds.clip(inputs.low, inputs.high)
            gaps = self.offer(clouds.reshape(-1, len(inputs))).reshape(-1, _CLOUD)
            states = clouds[np.arange(len(states)), gaps.argmax(axis=1)]

    def _gauge(self, axes: int, level: float) -> Gauge:
        decisions, i = [model.decision for model in self.models], self.output
        mine, theirs = ends = np.array([(x.low[i], x.high[i], x.squash) for x in decisions])
        apart = [abs(x - y) for x, y in zip(mine, theirs, strict=True) if x != y]
        offset = max(apart, default=0.0) if mine[-1] == theirs[-1] else math.inf
        figures = np.array([level, self.precision / 2, offset, 0.0, 0.0])
        return Gauge(ends, np.empty(axes + 2), np.empty(axes), figures)

    def _sweep(self, inputs: Inputs, floor: float) -> float:
        sweeper = Sweeper(inputs, 1, self.deciders)
        gauge = self._gauge(len(sweeper.cube.free), max(self.gap, floor))
        for cell in sweeper.violations(self.deciders, _ANY, self.meter, gauge=gauge):
            reached = float(gauge.figures[REACHED])
            enough = reached - self.precision / 8
            found = any(
                self.offer(states).max() >= enough
                for states in cell.approaches(gauge.corner, self.thresholds)
            )
            if not found and (cell.ball[1] <= TOLERANCE or cell.is_near_miss):
                sweeper.skip()
            else:
                gauge.figures[LEVEL] = max(reached, self.gap)
        return float(gauge.figures[BOUND]) if sweeper.finished else math.inf

    def bound(self, floor: float) -> float:
        """What no state's gap is above, or infinity. Gaps below `floor` are not looked for."""
        bound = 0.0
        for inputs in slices(self.inputs, crowded_values(self.thresholds)):
            if (bound := max(bound, self._sweep(inputs, floor))) == math.inf:
                break
        return max(bound, self.gap)

    def result(self, bound: float, swapped: bool) -> Gap:
        first, second = self.actions(self.state[None])[:, 0].tolist()
        gap = abs(first - second)
        return Gap(
            output=self.models[0].actions[self.output],
            gap=gap,
            state=tuple(self.state.tolist()),
            actions=(second, first) if swapped else (first, second),
            at_most=max(bound, gap) if bound < math.inf else None,
            precision=self.precision,
            exact=bound <= gap + self.precision,
        )


def largest_gaps(searches: list[GapSearch], max_gap: float, swapped: bool) -> tuple[Gap, ...]:
    """`max_gap` is settled first for every output, since that may take far less effort."""
    bounds = [each.bound(max_gap) for each in searches]
    for place, each in enumerate(searches):
        if each.gap < max_gap and bounds[place] > each.gap + each.precision:
            bounds[place] = min(bounds[place], each.bound(0.0))
    return tuple(x.result(bound, swapped) for x, bound in zip(searches, bounds, strict=True))
