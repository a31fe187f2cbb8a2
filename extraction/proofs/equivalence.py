"""Whether two models take the same action in every state of their box, and if not, where."""

import dataclasses
import itertools
import math
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.model import Model
from extraction.models.network import Network
from extraction.models.streams import EVALUATION_STREAM
from extraction.proofs.compatibility import shared_inputs
from extraction.proofs.counterexamples import Violation
from extraction.proofs.deciders import ALWAYS, model_decider
from extraction.proofs.gaps import Gap, GapSearch, largest_gaps
from extraction.proofs.search import CounterexampleSearch, Verdict
from extraction.proofs.sweeper import Effort, Meter, Progress
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules

_REGIONS, _CANDIDATES = 3, 32
_SECOND_OPINION, _SAMPLES, _SAMPLED_NUMBERS = 1_000, 200_000, 20_000_000
_GAP_SAMPLES = 20_000
_SECONDS_FOR_VOLUMES = 120  # once the verdict is known
_CHEAP = Effort(cells=250_000, seconds=5)


@dataclasses.dataclass(frozen=True)
class Disagreement:
    """A convex region in which the first model takes one action, and the second another."""

    conditions: tuple[Condition, ...]
    actions: tuple[int, int]
    share: float  # of the box
    state: tuple[float, ...]  # well inside


@dataclasses.dataclass(frozen=True)
class Equivalence:
    """The result of `certify_equivalent`. Shares are of the box, with all categories alike.

    Continuous actions have `gaps`, and no worst loss, confusion or regions. They agree in a state
    where every output is within 5% of its range.

    Attributes:
        verdict: "holds", "fails" or "undecided". It is never an estimate.
        reason: Why it is undecided.
        counterexample: If it fails, a state that was checked on both models.
        actions: The two models' actions there.
        agreement: The share in which they take the same action.
        worst_loss: Against a network, the most score that the other model's action gives up.
        cells: How many convex cells were visited.
        tolerance: The width of a region that may be missed, as a share of each input's range.
        confusion: The share for each pair of actions, with a row for each of the first model's.
        regions: The largest convex regions of disagreement.
        interval: None if the shares are exact. Otherwise it is the agreement's 95% interval, all
            shares are estimates, and the worst loss is the worst among the samples.
        samples: How many states gave those estimates.
        gaps: For each output of a continuous action, the largest `gap` found, with its `state` and
            the two `actions` there. If it is `exact`, no state's is more than `precision` larger.
            Otherwise it is a lower bound, and `at_most` is any upper bound that was proved.

    Examples:
        >>> from agents import load_run
        >>> from extraction import certify_equivalent
        >>> run = load_run("paddock")
        >>> found = certify_equivalent(run.rules("c5", "drive"), run.drive)
        >>> found.verdict, round(found.agreement, 5), found.interval
        ('fails', 0.95186, None)
    """

    verdict: Verdict
    reason: str | None
    counterexample: tuple[float, ...] | None
    actions: tuple[Any, Any] | None
    agreement: float
    worst_loss: float | None
    cells: int
    tolerance: float
    confusion: list[list[float]] | None = None
    regions: tuple[Disagreement, ...] = ()
    interval: tuple[float, float] | None = None
    samples: int = 0
    gaps: tuple[Gap, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether the two were proved to decide alike, or within `max_gap`."""
        return self.verdict == "holds"

    def to_dict(self) -> dict[str, Any]:
        """The result, as `shepherd certify --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        return {"holds": self.holds, "exact": self.interval is None} | dataclasses.asdict(self)


class _Pair:
    """Two models in the order that is fastest to sweep: a tree, a list, then a network."""

    def __init__(self, a: Model, b: Model, meter: Meter, seed: int = 0) -> None:
        deciders = [model_decider(model) for model in (a, b)]
        self.a, self.b, self.inputs, self.seed = a, b, shared_inputs(a, b), seed
        ranks = [bool(x.listed) if isinstance(x, Rules) else 2 for x in (a, b)]
        self.swapped = ranks[0] > ranks[1]
        first, second = deciders[::-1] if self.swapped else deciders
        self.follower, self.reference = (b, a) if self.swapped else (a, b)
        fine = np.eye(len(a.actions), dtype=bool)
        self.search = CounterexampleSearch(
            self.inputs, (ALWAYS, first, second), fine, self.differ, meter
        )

    def differ(self, states: np.ndarray) -> np.ndarray:
        return self.a.predict(states) != self.b.predict(states)

    def actions(self, state: np.ndarray) -> tuple[Any, Any]:
        mine, theirs = (model.predict(state).tolist() for model in (self.a, self.b))
        return (tuple(mine), tuple(theirs)) if self.a.continuous else (mine, theirs)

    def off_the_sweep(self) -> np.ndarray | None:
        """A counterexample of the kinds that a sweep of the box cannot see."""
        violation = next(self.search.in_gaps(), None)
        return (
            violation.state if violation else self.search.by_rounding((self.a, self.b), self.seed)
        )

    def region(self, violation: Violation, share: float) -> Disagreement:
        state = tuple(violation.state.tolist())
        return Disagreement(violation.conditions(), self.actions(violation.state), share, state)

    def loss(self, states: np.ndarray) -> float | None:
        if not isinstance(self.reference, Network):
            return None
        scores = self.reference.scores(states)
        taken = scores[np.arange(len(states)), self.follower.predict(states)]
        return float((scores.max(axis=1) - taken).max(initial=0.0))

    @property
    def identical(self) -> bool:
        if not (isinstance(self.a, Rules) and isinstance(self.b, Rules)):
            return False
        return all(map(np.array_equal, self.a.tree, self.b.tree))

    def result(self, state: np.ndarray | None, **figures: Any) -> Equivalence:
        doubt = self.search.doubt if state is None else None
        return Equivalence(
            verdict="fails" if state is not None else "undecided" if doubt else "holds",
            reason=doubt,
            counterexample=None if state is None else tuple(state.tolist()),
            actions=None if state is None else self.actions(state),
            cells=self.search.meter.cells,
            tolerance=self.search.sweeper.tolerance,
            **figures,
        )


def _largest_violations(search: CounterexampleSearch) -> list[Violation]:
    largest: list[Violation] = []
    for violation in search.in_box(measures=True):
        search.meter.hurry(_SECONDS_FOR_VOLUMES)
        largest = sorted([*largest, violation], key=lambda x: (x.flat, -x.share))[:_REGIONS]
        if len(largest) == _REGIONS or violation.flat:  # one tie is enough
            search.sweeper.report_only_above(largest[-1].share)
    return largest


def _agreement(shares: np.ndarray) -> float:
    return max(0.0, 1.0 - float(shares[~np.eye(len(shares), dtype=bool)].sum()))


def _measured(pair: _Pair, violations: list[Violation]) -> Equivalence:
    sweeper = pair.search.sweeper
    state = violations[0].state if violations else pair.off_the_sweep()
    loss = pair.loss(np.empty((0, len(pair.inputs))) if state is None else state[None])
    return pair.result(
        state,
        agreement=_agreement(sweeper.shares) if violations else 1.0,
        confusion=(sweeper.shares.T if pair.swapped else sweeper.shares).tolist(),
        regions=tuple(pair.region(each, each.share) for each in violations if not each.flat),
        worst_loss=max(loss, sweeper.worst_loss) if violations and loss is not None else loss,
    )


def _sampled_regions(pair: _Pair, wrong: np.ndarray, samples: int) -> list[Disagreement]:
    """The cells of some of the `wrong` states, ranked by how many of those they hold."""
    regions, left = [], np.ones(len(wrong), bool)
    for place in range(min(len(wrong), _CANDIDATES)):
        if left[place] and (violation := pair.search.around(wrong[place])):
            region = pair.region(violation, 0.0)
            inside = np.all([left, *(each.holds(wrong) for each in region.conditions)], axis=0)
            left &= ~inside
            regions.append(dataclasses.replace(region, share=float(inside.sum() / samples)))
    return sorted(regions, key=lambda region: -region.share)[:_REGIONS]


def _estimate(agrees: np.ndarray) -> dict[str, Any]:
    from scipy.stats import binomtest  # slow to import

    interval = tuple(map(float, binomtest(int(agrees.sum()), len(agrees)).proportion_ci()))
    return {"agreement": float(agrees.mean()), "interval": interval, "samples": len(agrees)}


def _estimated(pair: _Pair, states: np.ndarray, violations: list[Violation] | None) -> Equivalence:
    """`violations` are those of a sweep that was cut short, or None if there has been no sweep."""
    mine, theirs, count = pair.a.predict(states), pair.b.predict(states), len(pair.a.actions)
    wrong = states[mine != theirs]
    if violations is None and not len(wrong) and pair.identical:
        return pair.result(None, agreement=1.0, worst_loss=None)
    if violations is None and not len(wrong):
        violations = list(itertools.islice(pair.search.in_box(), 1))
    regions = _sampled_regions(pair, wrong, len(states))
    regions = regions or [pair.region(x, x.share) for x in violations or () if not x.flat]
    known = np.vstack([*(x.state for x in regions), *(x.state for x in violations or ()), wrong])
    if not len(known) and (state := pair.off_the_sweep()) is not None:
        known = state[None]
    if not len(known) and not pair.search.doubt:
        return pair.result(None, agreement=1.0, worst_loss=pair.loss(wrong))
    counts = np.bincount(mine * count + theirs, minlength=count**2).reshape(count, count)
    return pair.result(
        known[0] if len(known) else None,
        **_estimate(mine == theirs),
        confusion=(counts / len(states)).tolist(),
        regions=tuple(regions),
        worst_loss=pair.loss(known),
    )


def _by_gaps(pair: _Pair, states: np.ndarray, max_gap: float) -> Equivalence:
    models, meter = (pair.follower, pair.reference), pair.search.meter
    searches = [GapSearch(models, i, pair.inputs, meter) for i in range(len(pair.a.actions))]
    for search in searches:
        search.guess(states, np.random.default_rng(pair.seed))
    gaps = largest_gaps(searches, max_gap, pair.swapped)
    bounds = [(math.inf if x.at_most is None else x.at_most) - x.precision for x in gaps]
    if max(bounds) > max_gap:
        pair.search.doubt = meter.excuse if meter.spent else "the gap hangs on rounding errors"
    figures: dict[str, Any] = {"agreement": 1.0}
    if max(bounds) > 0:
        figures = _estimate(pair.reference.decision.agrees(*(x.decide(states) for x in models)))
    widest = max(gaps, key=lambda each: each.gap - each.precision / 2)
    state = np.array(widest.state) if widest.gap - widest.precision / 2 > max_gap else None
    return pair.result(state, worst_loss=None, gaps=gaps, **figures)


def certify_equivalent(
    a: Model,
    b: Model,
    *,
    effort: Effort = Effort(),  # noqa: B008
    seed: int = 0,
    progress: Progress | None = None,
    max_gap: float | None = None,
) -> Equivalence:
    """Prove that two models decide alike in every state of their box, or show where they differ.

    Volumes are exact where at most five inputs are free to vary and the effort suffices. Otherwise
    they are estimated. For continuous actions it finds the largest gap in each output.

    Args:
        a: Rules, or a piecewise-linear network.
        b: Another, with the same inputs and actions.
        effort: The limits on the proof.
        seed: For the states that give estimates.
        progress: Called with the share of the box that is done, and the cells so far.
        max_gap: For continuous actions, the gap that every output may have, in its own units. By
            default only rounding is allowed.

    Returns:
        The verdict, and how far they agree.

    Examples:
        >>> from agents import load_run
        >>> from extraction import certify_equivalent
        >>> run = load_run("paddock")
        >>> certify_equivalent(run.rules("ecdt", "drive"), run.drive).holds
        True
    """
    pair = _Pair(a, b, Meter(effort, progress), seed)
    if max_gap is not None and not a.continuous:
        raise InputError("--max-gap is for continuous actions, and these are choices. Drop it.")
    if max_gap is not None and not 0 <= max_gap < math.inf:
        raise InputError(f"--max-gap is a finite number from 0, not {max_gap}.")
    count = min(_SAMPLES, math.ceil(_SAMPLED_NUMBERS / len(pair.inputs)))
    states = pair.inputs.sample(count, np.random.default_rng([seed, EVALUATION_STREAM]))
    if a.continuous:
        return _by_gaps(pair, states[:_GAP_SAMPLES], max_gap or 0.0)
    if not pair.search.sweeper.can_measure:
        return _estimated(pair, states, None)
    violations = _largest_violations(pair.search)
    if pair.search.sweeper.finished and (
        violations or not (pair.search.doubt or pair.differ(states[:_SECOND_OPINION]).any())
    ):
        return _measured(pair, violations)
    return _estimated(pair, states, violations)


def exact_agreement(a: Model, b: Model) -> float | None:
    """The share of the box's volume in which two models agree, or None unless that is cheap."""
    if any(isinstance(model, Rules) and len(model) > _CHEAP.cells for model in (a, b)):
        return None
    try:
        search = _Pair(a, b, Meter(_CHEAP)).search
    except InputError:
        return None
    sweeper = search.sweeper
    if a.continuous or not sweeper.can_measure:  # a tanh is within 5% in no polytope
        return None
    for _ in sweeper.violations(search.deciders, search.fine, search.meter, measures=True):
        sweeper.report_only_above(np.inf)
    return _agreement(sweeper.shares) if sweeper.finished else None
