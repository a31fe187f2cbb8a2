"""Anchor: the widest rule around a state in which the model, very likely, keeps its decision.

From Ribeiro, Singh and Guestrin (AAAI 2018): a beam search adds one condition at a time, and the
KL-LUCB bandit of Kaufmann and Kalyanakrishnan (2013) finds the most precise candidates. Two things
differ. Candidates are first screened on samples of their parent, which serve them all at once.
And where the paper reuses the bandit's samples to accept an anchor, fresh ones accept it here, with
the chance of error shared among all the tests, so the stated confidence holds for the whole search.
"""

import dataclasses
import itertools
import math

import numpy as np

from extraction.local.sampler import Sampler
from extraction.models.model import Model

PRECISION, CONFIDENCE = 0.95, 0.95
_BEAM, _TOLERANCE, _BANDIT_ERROR = 4, 0.15, 0.1  # for choosing candidates, not for accepting them
_SCREENING_SAMPLES, _ARMS, _BATCH, _MOST_TURNS = 256, 8, 96, 3
_LOOKS = (128, 512, 2_048)  # sample sizes at which a candidate may be accepted or dropped
_MOST_STEPS, _PATIENCE = 24, 2  # conditions; and more steps to look for a wider anchor
_GRID = np.linspace(0, 1, 201)
_LOGS = np.log(np.array([_GRID, 1 - _GRID]).clip(1e-300))


@dataclasses.dataclass(frozen=True)
class Candidate:
    span: np.ndarray
    precision: float
    at_least: float  # with the stated confidence; below the goal if no rule reached it
    coverage: float
    samples: int


def kl_bounds(means: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The least and the greatest shares whose KL divergence from `means` is within `levels`,
    rounded outward to a grid.
    """
    both = np.column_stack([means, 1 - means])
    divergences = (both * np.log(both.clip(1e-300))).sum(axis=1)[:, None] - both @ _LOGS
    beyond, below = divergences > levels[:, None], means[:, None] > _GRID
    lower = np.where(beyond & below, _GRID, 0).max(axis=1)
    return np.array([lower, np.where(beyond & ~below, _GRID, 1).min(axis=1)])


class _BeamSearch:
    def __init__(
        self, model: Model, sampler: Sampler, state: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.model, self.sampler, self.state, self.rng = model, sampler, state, rng
        self.bins, self.samples, self._tests = sampler.bins, 0, itertools.count(1)
        self.action, self.codes = model.decide(state[None])[0], self.bins.codes(state[None])[0]
        # Every condition that the state meets, as an attribute and a range of its bins.
        conditions = []
        for column, (code, (_, last)) in enumerate(
            zip(self.codes, self.bins.everything, strict=True)
        ):
            if self.bins.categorical[column]:
                conditions.append((column, code, code))
            else:
                conditions += [(column, start, last) for start in range(1, code + 1)]
                conditions += [(column, 0, end) for end in range(code, last)]
        self._columns, *self._ranges = np.array(conditions, int).reshape(-1, 3).T

    def _sample(self, spans: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        states = self.sampler.within(spans, count, self.state, self.rng)
        self.samples += len(states)
        return states, self.model.decide(states) == self.action

    def hits(self, spans: np.ndarray, count: int) -> np.ndarray:
        return self._sample(spans, count)[1].reshape(-1, count).sum(axis=1)

    def _meeting(self, codes: np.ndarray) -> np.ndarray:
        """How many of these states meet each condition."""
        width, (first, last) = self.bins.everything.max() + 2, self._ranges
        places = codes + (np.arange(codes.shape[1]) * width + 1)
        totals = np.bincount(places.ravel(), minlength=codes.shape[1] * width).cumsum()
        return totals[self._columns * width + last + 1] - totals[self._columns * width + first]

    def candidates(self, beam: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest spans that have one more condition, and their coverages, over `floor`."""
        reference, count, found = self.sampler.reference, len(self._columns), []
        states, right = self._sample(beam, _SCREENING_SAMPLES)
        samples = zip(
            np.split(self.bins.codes(states), len(beam)), np.split(right, len(beam)), strict=True
        )
        for span, (codes, hit) in zip(beam, samples, strict=True):
            children, rows = np.tile(span, (count, 1, 1)), (np.arange(count), self._columns)
            (first, last), (start, end) = span[self._columns].T, self._ranges
            children[rows] = np.column_stack([np.maximum(first, start), np.minimum(last, end)])
            coverages = self._meeting(reference[self.bins.inside(reference, span)]) / len(reference)
            precisions = (self._meeting(codes[hit]) + 2 * hit.mean()) / (self._meeting(codes) + 2)
            useful = ((start > first) | (end < last)) & (coverages > floor)
            found.append((children[useful], coverages[useful], precisions[useful]))
        spans, coverages, precisions = map(np.concatenate, zip(*found, strict=True))
        distinct: dict[bytes, int] = {}
        for place in np.lexsort((-coverages, -precisions))[: _ARMS * len(beam)].tolist():
            distinct.setdefault(spans[place].tobytes(), place)
        # The widest first, so that ties go to them.
        kept = sorted(list(distinct.values())[:_ARMS], key=lambda place: -coverages[place])
        return spans[kept], coverages[kept]

    def most_precise(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """KL-LUCB: the best few, and their precisions. The arms in doubt are sampled together."""
        hits, counts, arms = np.zeros(len(spans)), np.zeros(len(spans)), np.arange(len(spans))
        for turn in range(1, _MOST_TURNS + 1):
            hits[arms] += self.hits(spans[arms], _BATCH)
            counts[arms] += _BATCH
            order = np.argsort(-hits / counts, kind="stable")
            best, rest = order[:_BEAM], order[_BEAM:]
            if not len(rest):
                break
            level = math.log(len(spans) * turn**1.1 / _BANDIT_ERROR)
            lower, upper = kl_bounds(hits / counts, level / counts)
            doubt = upper[rest] - lower[best, None] > _TOLERANCE
            arms = np.concatenate([best[doubt.any(axis=1)], rest[doubt.any(axis=0)]])
            if not len(arms):
                break
        return best, hits[best] / counts[best]

    def evaluated(self, span: np.ndarray, coverage: float, goal: float) -> Candidate:
        """Sample afresh until Clopper and Pearson's bounds leave the goal to one side."""
        from scipy.special import betaincinv

        looks = [*_LOOKS, *([math.ceil(400 / (1 - goal))] if goal > PRECISION else [])]
        test, hits, count = next(self._tests), 0, 0
        error = (1 - CONFIDENCE) / (test * (test + 1) * len(looks))
        for size in looks:
            hits, count = hits + int(self.hits(span[None], size - count)[0]), size
            lower = float(betaincinv(hits, count - hits + 1, error)) if hits else 0.0
            if lower >= goal or (hits < count and betaincinv(hits + 1, count - hits, 0.9) < goal):
                break
        return Candidate(span, hits / count, lower, float(coverage), 0)


def find_anchor(
    model: Model,
    sampler: Sampler,
    state: np.ndarray,
    rng: np.random.Generator,
    goal: float = PRECISION,
) -> Candidate:
    """The anchor with the most coverage, or else the rule that came nearest to being one."""
    search, beam = _BeamSearch(model, sampler, state, rng), sampler.bins.everything[None]
    whole = search.evaluated(beam[0], 1.0, goal)
    anchor = whole if whole.at_least >= goal else None
    nearest = whole.precision, 1.0, whole.span
    cell, last_step = sampler.bins.span(search.codes, np.ones(len(whole.span), bool)), _MOST_STEPS
    for step in range(_MOST_STEPS):
        if step > last_step or (not anchor and np.array_equal(beam[0], cell)):
            break
        spans, coverages = search.candidates(beam, anchor.coverage if anchor else -1)
        if not len(spans):
            break
        best, precisions = search.most_precise(spans)
        beam = spans[best]
        for span, coverage, precision in zip(beam, coverages[best], precisions, strict=True):
            if precision > nearest[0]:
                nearest = precision, coverage, span
            if precision >= goal and (not anchor or coverage > anchor.coverage):
                found = search.evaluated(span, coverage, goal)
                if found.at_least >= goal:
                    anchor, last_step = found, step + _PATIENCE
    anchor = anchor or search.evaluated(nearest[2], nearest[1], goal)
    return dataclasses.replace(anchor, samples=search.samples)
