"""Proving a property by exhaustion, or refuting it with a state."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.geometry.flats import TOLERANCE
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.counterexamples import first_refuting
from extraction.proofs.deciders import ALWAYS, conditions_decider, model_decider
from extraction.proofs.output_bounds import bounds_judge
from extraction.proofs.properties import Property
from extraction.proofs.search import SEVERITY, CounterexampleSearch, Verdict
from extraction.proofs.sweeper import Effort, Meter, Progress
from extraction.proofs.thresholds import with_box
from extraction.rules.rule import Condition

_SAMPLES = 4_000


@dataclasses.dataclass(frozen=True)
class Proof:
    """The result of `certify_property`. It is about single decisions, in the model's box.

    Attributes:
        name: The property's name.
        verdict: "holds", "fails", "undecided", or "empty" if no state meets its conditions.
        reason: Why it is undecided.
        counterexample: If it fails, a state that was checked on the model.
        action: The model's action there: an index, or a continuous action's values.
        cells: How many convex cells were visited.
        tolerance: The width of a region that may be missed, as a share of each input's range.

    Examples:
        >>> from extraction import Inputs, Layer, Network, Property, certify_property
        >>> tilt = Network([Layer([[-1], [1]], [0, 0])], Inputs([-1], [1], ["tilt"]))
        >>> proof = certify_property(tilt, Property(when="tilt > -0.5", always=1))
        >>> proof.verdict, -0.5 < proof.counterexample[0] <= 0
        ('fails', True)
    """

    name: str
    verdict: Verdict
    reason: str | None = None
    counterexample: tuple[float, ...] | None = None
    action: int | tuple[float, ...] | None = None
    cells: int = 0
    tolerance: float = TOLERANCE

    @property
    def holds(self) -> bool:
        """Whether the property was proved."""
        return self.verdict == "holds"

    def to_dict(self) -> dict[str, Any]:
        """The result, as `shepherd certify --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        return {"holds": self.holds} | dataclasses.asdict(self)


def _narrowed(inputs: Inputs, conditions: Sequence[Condition]) -> Inputs | None:
    """The box, within the conditions on one input each. The tolerance shrinks with it."""
    low, high = inputs.low.copy(), inputs.high.copy()
    for condition in conditions:
        used = np.flatnonzero(condition.weights)
        if len(used) == 1 and inputs.numeric[i := used[0]]:
            weight, strict = condition.weights[i], condition.op == ">"
            limit = condition.bound / weight
            if strict == (weight > 0):
                low[i] = max(low[i], limit)
            else:
                high[i] = min(high[i], limit)
    return None if (low > high).any() else with_box(inputs, low + 0.0, high + 0.0)


class _Case(NamedTuple):
    """A discrete model that must take `allowed` actions, and a test of the real one's actions."""

    judge: Model
    allowed: np.ndarray
    accepts: Callable[[np.ndarray], np.ndarray]


def _within(bounds: Sequence[Condition], wanted: bool, actions: np.ndarray) -> np.ndarray:
    return np.all([each.holds(actions) for each in bounds], axis=0) == wanted


def _cases(model: Model, claim: Property) -> Iterator[_Case]:
    if not model.continuous:
        allowed = claim.allowed(model)
        yield _Case(model, allowed, allowed.take)
        return
    model_decider(model)  # so that a refusal's advice is for a continuous action
    always = claim.never is None
    for bounds in claim.bounds(model):
        judge, inside = bounds_judge(model, bounds)
        yield _Case(judge, inside == always, functools.partial(_within, bounds, always))


def _prove(model: Model, claim: Property, case: _Case, meter: Meter, seed: int) -> Proof:
    conditions = claim.conditions(model)
    deciders = conditions_decider(conditions), ALWAYS, model_decider(case.judge)
    inputs = _narrowed(model.inputs, conditions)
    if inputs is None:
        return Proof(claim.name, "empty")

    def refutes(states: np.ndarray) -> np.ndarray:
        wrong = ~case.accepts(model.predict(states))
        return np.all([wrong, *(each.holds(states) for each in conditions)], axis=0)

    search = CounterexampleSearch(inputs, deciders, case.allowed[None], refutes, meter)
    state = first_refuting(refutes, inputs.sample(_SAMPLES, np.random.default_rng(seed)))
    if violation := search.first() if state is None else search.around(state):
        state = violation.state
    elif state is None:
        state = search.by_rounding([case.judge], seed)
    cells = meter.cells
    proof = Proof(
        claim.name, "holds" if cells else "empty", cells=cells, tolerance=search.sweeper.tolerance
    )
    if state is not None:
        wrong, action = tuple(state.tolist()), model.predict(state).tolist()
        action = tuple(action) if model.continuous else action
        return dataclasses.replace(proof, verdict="fails", counterexample=wrong, action=action)
    if search.doubt:
        return dataclasses.replace(proof, verdict="undecided", reason=search.doubt)
    return proof


def certify_property(
    model: Model,
    claim: Property,
    *,
    effort: Effort = Effort(),  # noqa: B008
    seed: int = 0,
    progress: Progress | None = None,
) -> Proof:
    """Prove a property for every state of the box, or find a counterexample.

    Args:
        model: Rules, or a piecewise-linear network.
        claim: The property.
        effort: The limits on the proof.
        seed: For the random states that are tried first.
        progress: Called with the share of the box that is done, and the cells so far.

    Returns:
        The verdict, with any counterexample.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Property, certify_property
        >>> claim = Property(when="behind_flock < 0 m", never="forward")
        >>> certify_property(load_run("open").rules("small", "drive"), claim).verdict
        'holds'
    """
    meter, proofs = Meter(effort, progress), []
    for case in _cases(model, claim):
        proofs.append(_prove(model, claim, case, meter, seed))
        if proofs[-1].verdict == "fails":
            break
    return max(reversed(proofs), key=lambda proof: SEVERITY.index(proof.verdict))
