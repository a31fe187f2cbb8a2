"""The one measurement of a rule model: its size, and its agreement on each kind of state."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from extraction.models.decision import Decision
from extraction.models.model import Model, check_order, shared_batch
from extraction.models.streams import EVALUATION_STREAM
from extraction.rules.tree import Rules

FIDELITY_STATES = 100_000
STATE_KINDS = ("uniform", "visited", "held_out", "in_sample", "all_rows")
_SHARES = ("fidelity", "accuracy", "coverage", "outside_box")


class Sample(NamedTuple):
    """States to measure on."""

    states: np.ndarray
    reference: np.ndarray | None = None  # the network's action in each
    labels: np.ndarray | None = None  # a table's true class of each
    decision: Decision = Decision()  # the network's, which says when two actions agree

    @classmethod
    def of(
        cls, network: Model | None, states: np.ndarray, labels: np.ndarray | None = None
    ) -> "Sample":
        if network is None:
            return cls(states, None, labels)
        return cls(states, network.predict(states), labels, network.decision)

    def subset(self, rows: np.ndarray) -> "Sample":
        reference, labels = (None if x is None else x[rows] for x in (self.reference, self.labels))
        return Sample(self.states[rows], reference, labels, self.decision)

    def agreeing(self, actions: np.ndarray) -> np.ndarray:
        """In which states these actions are the network's."""
        return self.decision.agrees(actions, np.asarray(self.reference))


@dataclasses.dataclass(frozen=True)
class Agreement:
    """How a model does on one set of states, as shares of them. What does not apply is None.

    Attributes:
        states: How many there are. It is 0 if this kind of state was not measured.
        fidelity: The share in which it takes the network's action. A continuous action counts if
            every output is within 5% of its range of the network's.
        accuracy: The share in which it gives a table's label.
        coverage: The share that a list's rules decide, and not its default.
        outside_box: The share that lies outside the rules' box.
        rmse: For a continuous action, the root mean square error of its outputs, in their units.

    Examples:
        >>> from agents import extract_network, load_run
        >>> extract_network(load_run("paddock").drive).measurement.uniform.fidelity
        1.0
    """

    states: int = 0
    fidelity: float | None = None
    accuracy: float | None = None
    coverage: float | None = None
    outside_box: float | None = None
    rmse: float | None = None

    def __repr__(self) -> str:
        shown = {name: x for name, x in vars(self).items() if name != "rmse" or x is not None}
        return f"Agreement({', '.join(f'{name}={x!r}' for name, x in shown.items())})"


@dataclasses.dataclass(frozen=True)
class Measurement:
    """A model's size, and its `Agreement` on each kind of state.

    Extractions, and comparisons of flocks, environments and tables, all hold one as `measurement`.

    Attributes:
        rules: How many it has, or None for a network.
        conditions_per_rule: Their mean length.
        tuned: Whether they were tuned in closed loop, and so are no copy of a network.
        uniform: On fresh states, uniform in the box.
        visited: On states that the network meets in play.
        held_out: On a table's rows that nothing learnt from.
        in_sample: On the states that the rules learnt from.
        all_rows: On the whole of a table.
        exact: Fidelity as a share of the box's volume, where that was worked out.

    Examples:
        >>> from agents import compare, load_run
        >>> run = load_run("paddock")
        >>> both = {name: run.controller(name) for name in ("network", "c5")}
        >>> found = compare(both, run.scenario, episodes=5)["c5"].measurement
        >>> found.rules, round(found.uniform.fidelity, 2), found.visited.states > 0
        (5029, 0.93, True)
    """

    rules: int | None = None
    conditions_per_rule: float | None = None
    tuned: bool = False
    uniform: Agreement = Agreement()
    visited: Agreement = Agreement()
    held_out: Agreement = Agreement()
    in_sample: Agreement = Agreement()
    all_rows: Agreement = Agreement()
    exact: float | None = None

    def figures(self, *names: str) -> dict[str, Any]:
        """Pick figures by the flat names that results, JSON and CSV give them.

        Args:
            *names: Such as "rules", "fidelity" (uniform), "fidelity_visited" or "accuracy".

        Returns:
            The figures by name.
        """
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
            "rmse": self.uniform.rmse,
            "rmse_visited": self.visited.rmse,
            "rmse_held_out": self.held_out.rmse,
            "accuracy": self.held_out.accuracy,
            "accuracy_in_sample": self.in_sample.accuracy,
            "accuracy_all": self.all_rows.accuracy,
            "coverage": self.out_of_sample.coverage,
            "coverage_all": self.all_rows.coverage,
        }
        return {name: flat[name] for name in names}

    @property
    def out_of_sample(self) -> Agreement:
        """The agreement on held-out rows if there is one, else on visited states, else uniform."""
        return next((x for x in (self.held_out, self.visited) if x.states), self.uniform)


def evaluation_states(model: Model, count: int, seed: int) -> np.ndarray:
    """Uniform states in the model's box, from a stream that no method learns from."""
    return model.inputs.sample(count, np.random.default_rng([seed, EVALUATION_STREAM]))


def uniform_sample(rules: Model, network: Model, seed: int) -> Sample:
    return Sample.of(network, evaluation_states(rules, FIDELITY_STATES, seed))


def fidelity_on(actions: np.ndarray, expected: np.ndarray) -> float:
    return float(np.mean(actions == expected))


def _agreement(model: object, decide: Callable[[np.ndarray], Any], sample: Sample) -> Agreement:
    states, reference, labels, decision = sample
    if not len(states):
        return Agreement()
    actions, rules = decide(states), model if isinstance(model, Rules) else None
    errors = actions - reference if decision.continuous and reference is not None else None
    return Agreement(
        len(states),
        None if reference is None else float(sample.agreeing(actions).mean()),
        None if labels is None else fidelity_on(actions, labels),
        float(np.mean(rules.fired(states) < len(rules))) if rules and rules.listed else None,
        float(rules.inputs.outside(states).mean()) if rules else None,
        None if errors is None else float(np.mean(errors**2) ** 0.5),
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
    if parts and all(part.rmse is not None for part in parts):
        shares["rmse"] = (sum((x.rmse or 0) ** 2 * x.states for x in parts) / total) ** 0.5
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
    """Measure how often two models take the same action.

    Args:
        rules: Rules, or any other model.
        network: The model to match.
        states: Where to compare them. The default is 100,000 fresh states, uniform in the box.
        seed: For those states.

    Returns:
        A share from 0 to 1. A continuous action counts if every output is within 5% of its range.

    Examples:
        >>> from agents import load_run
        >>> from extraction import fidelity
        >>> run = load_run("paddock")
        >>> round(fidelity(run.rules("c5", "drive"), run.drive), 2)
        0.95
    """
    if isinstance(rules, Model) and isinstance(network, Model):
        check_order(rules, network)
        states = None if states is None else shared_batch(states, rules, network)
    if states is None:
        states = evaluation_states(rules, FIDELITY_STATES, seed)
    decision = network.decision if isinstance(network, Model) else Decision()
    return float(np.mean(decision.agrees(rules.predict(states), network.predict(states))))
