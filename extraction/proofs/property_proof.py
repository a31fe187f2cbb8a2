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
    """From `certify_property`. It is about single decisions, in the model's box."""

    name: str
    verdict: Verdict
    reason: str | None = None  # why it is undecided
    counterexample: tuple[float, ...] | None = None
    action: int | None = None  # the model's, there
    cells: int = 0
    tolerance: float = TOLERANCE  # as a share of each input's range

    @property
    def holds(self) -> bool:
        return self.verdict == "holds"

    def to_dict(self) -> dict[str, Any]:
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
    """Settle a property of rules or of a piecewise-linear network, for every state of the box.

    States drawn with `seed` are tried first. `progress(share, cells)` is called meanwhile.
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
    fault = search.around(wrong[0]) if len(wrong) else search.first()
    if fault or not len(wrong):
        states = fault.state[None] if fault else _on_faces(model.inputs, conditions, states, rng)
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
