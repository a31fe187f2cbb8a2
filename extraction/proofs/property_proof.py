"""Proving a property by exhaustion, or refuting it with a state."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.deciders import ALWAYS, conditions_decider, model_decider
from extraction.proofs.properties import Property
from extraction.proofs.search import CounterexampleSearch, Verdict
from extraction.proofs.sweeper import TOLERANCE, Effort, Meter, Progress
from extraction.proofs.ties import with_box
from extraction.rules.rule import Condition

_SAMPLES = 4_000


@dataclasses.dataclass(frozen=True)
class Proof:
    """The result of `certify_property`. It is about single decisions, in the model's box.

    Attributes:
        name: The property's name.
        verdict: "holds", "fails", "undecided", or "empty" if its conditions leave no volume.
        reason: Why it is undecided.
        counterexample: If it fails, a state that was checked on the model.
        action: The model's action there.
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
    action: int | None = None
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
                low[i] = max(low[i], np.nextafter(limit, np.inf) if strict else limit)
            else:
                high[i] = min(high[i], np.nextafter(limit, -np.inf) if strict else limit)
    return None if (low > high).any() else with_box(inputs, low + 0.0, high + 0.0)


def _on_faces(
    inputs: Inputs, conditions: Sequence[Condition], states: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Move some inputs to their bounds. A tie there has no volume, but is easy to meet."""
    closed = [
        Condition(tuple(-np.array(each.weights)), "<=", -each.bound) if each.op == ">" else each
        for each in conditions
    ]
    box = _narrowed(inputs, closed) or inputs
    moved = (rng.random(states.shape) < rng.random((len(states), 1))) & inputs.numeric
    return np.where(moved, np.where(rng.random(states.shape) < 0.5, box.low, box.high), states)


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
    conditions, allowed = claim.conditions(model), claim.allowed(model)
    deciders = conditions_decider(conditions), ALWAYS, model_decider(model)
    inputs = _narrowed(model.inputs, conditions)
    if inputs is None:
        return Proof(claim.name, "empty")

    def refutes(states: np.ndarray) -> np.ndarray:
        wrong = ~allowed[model.predict(states)]
        return np.all([wrong, *(each.holds(states) for each in conditions)], axis=0)

    search = CounterexampleSearch(inputs, deciders, allowed[None], refutes, Meter(effort, progress))
    rng = np.random.default_rng(seed)
    states = inputs.sample(_SAMPLES, rng)
    wrong = states[refutes(states)]
    violation = search.around(wrong[0]) if len(wrong) else search.first()
    if violation or not len(wrong):
        states = (
            violation.state[None] if violation else _on_faces(model.inputs, conditions, states, rng)
        )
        wrong = states[refutes(states)]
    cells = search.meter.cells
    proof = Proof(
        claim.name, "holds" if cells else "empty", cells=cells, tolerance=search.sweeper.tolerance
    )
    if len(wrong):
        state, action = tuple(wrong[0].tolist()), int(model.predict(wrong[0]))
        return dataclasses.replace(proof, verdict="fails", counterexample=state, action=action)
    if search.doubt:
        return dataclasses.replace(proof, verdict="undecided", reason=search.doubt)
    return proof
