"""LIME and Stabilized LIME: a linear model of one decision, on "is in the state's bin".

LIME is from Ribeiro, Singh and Guestrin (KDD 2016), with the sampling, weighting and ridge penalty
of their `lime` package. It explains the softmax of the model's scores. s-LIME is from Zhou, Hooker
and Wang (KDD 2021): attributes enter along the LASSO path, and the sample grows until each one's
lead over the next is significant.
"""

import dataclasses
import math
import statistics
import warnings
from typing import NamedTuple

import numpy as np

from extraction.local.sampler import Sampler
from extraction.models.model import Model

SAMPLES = 5_000
SUPPORT = 0.9  # a rule's attributes hold this share of the weights that favour the decision
_WIDTH, _RIDGE = 0.75, 1.0
_NORMAL_95 = statistics.NormalDist().inv_cdf(0.95)
_ROUNDING = 1e-12


@dataclasses.dataclass(frozen=True)
class Surrogate:
    weights: np.ndarray  # one an attribute
    chosen: list[int]  # the rule's attributes, in order
    samples: int
    stable: bool | None = None  # s-LIME: whether their order passed its test


class _Problem(NamedTuple):
    """Weighted least squares, centred, with the square roots of the weights multiplied in."""

    features: np.ndarray  # (attributes, samples)
    targets: np.ndarray
    gram: np.ndarray

    def ridge(self) -> np.ndarray:
        penalty = _RIDGE * np.eye(len(self.gram))
        weights = np.linalg.solve(self.gram + penalty, self.features @ self.targets)
        return np.where(abs(weights) > _ROUNDING, weights, 0.0)


def _probabilities(model: Model, states: np.ndarray) -> np.ndarray:
    """(actions, states). Rules that hold no scores are sure of their action."""
    if not model.has_scores:
        return (model.decide(states) == np.arange(len(model.actions))[:, None]).astype(float)
    scores = np.ascontiguousarray(model.scores(states).T)
    scores = np.exp(scores - scores.max(axis=0))
    return scores / scores.sum(axis=0)


def _supporting(order: list[int], weights: np.ndarray) -> list[int]:
    order = [column for column in order if weights[column] > 0]
    held = np.cumsum(weights[order])
    return order[: np.searchsorted(held, SUPPORT * weights.clip(0).sum()) + 1]


class Lime:
    """The samples do not depend on the state, so they are drawn and labelled once.

    `features` fixes how many attributes are chosen, whichever way their weights point.
    """

    def __init__(
        self,
        model: Model,
        sampler: Sampler,
        rng: np.random.Generator,
        samples: int = SAMPLES,
        features: int | None = None,
    ) -> None:
        self._model, self._sampler, self._rng = model, sampler, rng
        self._samples, self._features = samples, features
        self._codes, self._labels = self._draw(samples)

    def _draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        states, codes = self._sampler.perturbed(count, self._rng)
        return codes, _probabilities(self._model, states)

    def _problem(self, codes: np.ndarray, action: int, count: int) -> _Problem:
        while self._codes.shape[1] < count:  # by doubling, so that earlier states change nothing
            more = self._draw(self._codes.shape[1])
            self._codes, self._labels = map(np.hstack, zip((self._codes, self._labels), more))  # noqa: B905
        same, width = (self._codes[:, :count] == codes[:, None]).astype(float), len(codes)
        by_matches = np.exp(-np.arange(width, -1, -1) / (2 * _WIDTH**2 * width))
        closeness = by_matches.take(same.sum(axis=0).astype(np.intp))
        labels, shares, roots = (
            self._labels[action, :count],
            closeness / closeness.sum(),
            np.sqrt(closeness),
        )
        same -= (same @ shares)[:, None]
        same *= roots
        return _Problem(same, (labels - labels @ shares) * roots, same @ same.T)

    def _choose(self, order: list[int], weights: np.ndarray) -> list[int]:
        return order[: self._features] if self._features else _supporting(order, weights)

    def fit(self, codes: np.ndarray, action: int) -> Surrogate:
        """Explain `action` at a state with these bins."""
        weights = self._problem(codes, action, self._samples).ridge()
        order = [i for i in np.argsort(-abs(weights), kind="stable").tolist() if weights[i]]
        return Surrogate(weights, self._choose(order, weights), self._samples)


def _lasso_entries(problem: _Problem) -> dict[int, np.ndarray]:
    """The attributes as they first enter the LASSO path, each with the coefficients just before."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    pulls = problem.features @ problem.targets
    scale = abs(pulls).max()  # the solver's tolerances are absolute
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it drops a repeated attribute
        *_, path = lars_path_gram(pulls / scale, problem.gram, n_samples=1, method="lasso")
    entries: dict[int, np.ndarray] = {}
    for step, column in zip(*np.nonzero(path.T), strict=True):
        entries.setdefault(int(column), path[:, step - 1] * scale)
    return entries


def _lead(problem: _Problem, entering: int, before: np.ndarray) -> float:
    """The paper's z: how far an entering attribute's correlation with the residual is ahead of
    the next one's, in standard errors of the difference between two runs.
    """
    residual = problem.targets - before @ problem.features
    pulls = problem.features @ residual
    rivals = np.where(before == 0, abs(pulls), 0)
    rivals[entering] = 0
    if not rivals.any():
        return math.inf
    pair = [entering, int(rivals.argmax())]
    differences = ((np.sign(pulls[pair]) * (1, -1)) @ problem.features[pair]) * residual
    if not (spread := differences.std()):
        return math.inf  # two copies of one attribute: no sample could part them
    return math.sqrt(len(residual) / 2) * differences.mean() / spread


class StableLime(Lime):
    most_samples = 100_000

    def fit(self, codes: np.ndarray, action: int) -> Surrogate:
        count, most = self._samples, max(self._samples, self.most_samples)
        while True:
            problem = self._problem(codes, action, count)
            weights = problem.ridge()
            entries = _lasso_entries(problem) if weights.any() else {}
            order = list(entries)
            chosen = self._choose(order, weights)
            tested = order[: order.index(chosen[-1]) + 1] if chosen else []
            leads = (_lead(problem, column, entries[column]) for column in tested)
            weak = next((lead for lead in leads if lead < _NORMAL_95), None)
            if weak is None or count == most:
                return Surrogate(weights, chosen, count, stable=weak is None)
            # The size at which this lead would be significant, and a real step up in any case.
            growth = max((_NORMAL_95 / max(weak, 1e-3)) ** 2, 1.5)
            count = min(math.ceil(count * growth), most)
