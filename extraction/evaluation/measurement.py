"""The one measurement of a rule model: its size, and its agreement on each kind of state."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from extraction.models.model import Model, check_order
from extraction.models.streams import JUDGING_STREAM
from extraction.rules.tree import Rules

FIDELITY_STATES = 100_000
STATE_KINDS = ("uniform", "visited", "held_out", "in_sample", "all_rows")
_SHARES = ("fidelity", "accuracy", "coverage", "outside_box")


class Sample(NamedTuple):
    """States to measure on."""

    states: np.ndarray
    reference: np.ndarray | None = None  # the network's action in each
    labels: np.ndarray | None = None  # a table's true class of each

    @classmethod
    def of(
        cls, network: Model | None, states: np.ndarray, labels: np.ndarray | None = None
    ) -> "Sample":
        return cls(states, None if network is None else network.predict(states), labels)


@dataclasses.dataclass(frozen=True)
class Agreement:
    """Shares of one set of states. What does not apply is None."""

    states: int = 0
    fidelity: float | None = None  # get the network's action
    accuracy: float | None = None  # get a table's label
    coverage: float | None = None  # are decided by a list's rules, and not by its default
    outside_box: float | None = None  # lie outside the rules' box


@dataclasses.dataclass(frozen=True)
class Measurement:
    """A model's size, and an `Agreement` for each kind of state."""

    rules: int | None = None
    conditions_per_rule: float | None = None
    tuned: bool = False
    uniform: Agreement = Agreement()  # fresh states, uniform in the box
    visited: Agreement = Agreement()  # states that the network meets in play
    held_out: Agreement = Agreement()  # a table's rows that nothing learnt from
    in_sample: Agreement = Agreement()  # the states that the rules learnt from
    all_rows: Agreement = Agreement()  # the whole of a table
    exact: float | None = None  # fidelity as a share of the box's volume

    def figures(self, *names: str) -> dict[str, Any]:
        """Some figures, under the flat names that results, JSON and CSV give them."""
        flat = {
            "rules": self.rules,
            "conditions_per_rule": self.conditions_per_rule,
            "tuned": self.tuned,
            "fidelity": self.uniform.fidelity,
            "fidelity_visited": self.visited.fidelity,
            "fidelity_held_out": self.held_out.fidelity,
            "fidelity_in_sample": self.in_sample.fidelity,
            "fidelity_all": self.all_rows.fidelity,
            "fidelity_exact": self.exact,
            "accuracy": self.held_out.accuracy,
            "accuracy_in_sample": self.in_sample.accuracy,
            "accuracy_all": self.all_rows.accuracy,
            "coverage": self.judged.coverage,
            "coverage_all": self.all_rows.coverage,
        }
        return {name: flat[name] for name in names}

    @property
    def judged(self) -> Agreement:
        """The fairest that was measured: on held-out rows, else visited states, else uniform."""
        return next((x for x in (self.held_out, self.visited) if x.states), self.uniform)


def judging_states(model: Model, count: int, seed: int) -> np.ndarray:
    """Uniform states in the model's box, from a stream that no method learns from."""
    return model.inputs.sample(count, np.random.default_rng([seed, JUDGING_STREAM]))


def uniform_sample(rules: Model, network: Model, seed: int) -> Sample:
    return Sample.of(network, judging_states(rules, FIDELITY_STATES, seed))


def fidelity_on(actions: np.ndarray, expected: np.ndarray) -> float:
    return float(np.mean(actions == expected))


def _agreement(model: object, decide: Callable[[np.ndarray], Any], sample: Sample) -> Agreement:
    states, reference, labels = sample
    if not len(states):
        return Agreement()
    actions, rules = decide(states), model if isinstance(model, Rules) else None
    return Agreement(
        len(states),
        None if reference is None else fidelity_on(actions, reference),
        None if labels is None else fidelity_on(actions, labels),
        float(np.mean(rules.fired(states) < len(rules))) if rules and rules.listed else None,
        float(rules.inputs.outside(states).mean()) if rules else None,
    )


def measure(
    model: Any,
    samples: Mapping[str, Sample],
    exact: float | None = None,
    decide: Callable[[np.ndarray], Any] | None = None,
) -> Measurement:
    """Measure any policy on a sample of each of some `STATE_KINDS`. Only rules have a size."""
    figures: dict[str, Any] = {
        kind: _agreement(model, decide or model.predict, sample) for kind, sample in samples.items()
    }
    if not isinstance(model, Rules):
        return Measurement(exact=exact, **figures)
    return Measurement(len(model), model.conditions_per_rule, model.tuned, exact=exact, **figures)


def _pooled_agreement(parts: Sequence[Agreement]) -> Agreement:
    parts = [part for part in parts if part.states]
    total, shares = sum(part.states for part in parts), {}
    for name in _SHARES:
        if parts and all(getattr(part, name) is not None for part in parts):
            shares[name] = sum(round(getattr(part, name) * part.states) for part in parts) / total
    return Agreement(total, **shares)


def pooled(parts: Sequence[Measurement]) -> Measurement:
    """Policies that work together, as one: their rules add up, and each state counts once."""
    rules = sum(part.rules or 0 for part in parts)
    conditions = sum((part.rules or 0) * (part.conditions_per_rule or 0) for part in parts)
    exact = [part.exact for part in parts if part.exact is not None]
    return Measurement(
        rules or None,
        conditions / rules if rules else None,
        any(part.tuned for part in parts),
        exact=float(np.mean(exact)) if len(exact) == len(parts) else None,
        **{kind: _pooled_agreement([getattr(x, kind) for x in parts]) for kind in STATE_KINDS},
    )


def fidelity(
    rules: Model, network: Model, states: ArrayLike | None = None, *, seed: int = 0
) -> float:
    """The share of `states` in which the two agree. The default is 100,000 fresh uniform ones."""
    if isinstance(rules, Model) and isinstance(network, Model):
        check_order(rules, network)
    if states is None:
        states = judging_states(rules, FIDELITY_STATES, seed)
    return fidelity_on(rules.predict(states), network.predict(states))
