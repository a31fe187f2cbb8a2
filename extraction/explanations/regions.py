"""The convex region around a state in which rules, or a network, keep their action or law."""

import functools
from typing import NamedTuple

import numpy as np

from extraction.errors import BudgetError, UnsuitedError
from extraction.explanations.local_planes import local_planes
from extraction.geometry.flats import are_met, flipped, heights, sizes_of
from extraction.methods.extracting import extract
from extraction.models.circuit import make_circuit
from extraction.models.network import Network, smooth_activation
from extraction.rules.rule import Condition, Law, Rule, as_law
from extraction.rules.tree import Rules

_SMALL_UNITS, _SMALL_RULES = 64, 1_000  # a network within both is searched whole; inputs are units


class Region(NamedTuple):
    """The states below all the `planes` (see `cutting`), or on one that is not strict."""

    number: int  # of the rule; 0 if it has none
    action: int
    planes: np.ndarray
    strict: np.ndarray
    law: Law | None = None

    def rule(self, rows: np.ndarray) -> Rule:
        conditions = [
            Condition(tuple([-weight for weight in plane[:-2]]), ">", plane[-2])
            if strict
            else Condition(tuple(plane[:-2]), "<=", -plane[-2])
            for plane, strict in zip(
                self.planes[rows].tolist(), self.strict[rows].tolist(), strict=True
            )
        ]
        return Rule(self.number, tuple(conditions), self.action, self.law)


class TreeRegions:
    def __init__(self, rules: Rules) -> None:
        self.model, self._largest = rules, np.append(sizes_of(rules.inputs), 1)
        self.of_leaf = functools.lru_cache(maxsize=50_000)(self._of_leaf)

    def _of_leaf(self, leaf: int, action: int) -> Region:
        rule = self.model.leaf_rule(leaf, action)
        strict = np.array([condition.op == ">" for condition in rule.conditions], bool)
        rows = np.reshape(
            [(*c.weights, -c.bound) for c in rule.conditions], (-1, len(self._largest))
        )
        planes = np.column_stack(
            [np.where(strict[:, None], -rows, rows), abs(rows) @ self._largest]
        )
        return Region(rule.number, action, planes, strict, rule.law)

    def at(self, state: np.ndarray) -> Region:
        return self.of_leaf(*self.model.locate(state[None])[:, 0].tolist())


class ListRegions(TreeRegions):
    """`of_leaf` is a rule alone. `at` also keeps out the earlier rules that do otherwise."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        own = [self.of_leaf(leaf, rule.action) for leaf, rule in enumerate(rules.listed)]
        self._planes = np.vstack([each.planes for each in own])
        self._strict = np.concatenate([each.strict for each in own])
        self._owners = np.repeat(np.arange(len(own)), [len(each.strict) for each in own])
        outcomes = rules.tree.scores if rules.continuous else rules.tree.winners
        self._outcomes = np.unique(outcomes, axis=0, return_inverse=True)[1].ravel()
        widths = rules.inputs.high - rules.inputs.low
        sizes = np.linalg.norm(self._planes[:, :-2] * widths, axis=1)
        self._sizes = np.where(sizes > 0, sizes, self._planes[:, -1] * 1e-100 + 1e-300)

    def at(self, state: np.ndarray) -> Region:
        own = super().at(state)
        others = self._outcomes[self._owners] != self._outcomes[own.number - 1]
        rows = np.flatnonzero((self._owners < own.number - 1) & others)
        rows = rows[~are_met(self._planes[rows], self._strict[rows], state)]
        # Each is kept out by the condition that the state breaks most.
        excess = heights(self._planes[rows], state) / self._sizes[rows]
        rows = rows[np.lexsort((-excess, self._owners[rows]))]
        rows = rows[np.unique(self._owners[rows], return_index=True)[1]]
        planes = np.vstack([own.planes, flipped(self._planes[rows])])
        return own._replace(planes=planes, strict=np.append(own.strict, ~self._strict[rows]))


class NetworkRegions:
    """A region's last planes are the winner's leads over its rivals, in the actions' order."""

    def __init__(self, network: Network) -> None:
        if smooth := smooth_activation(network.hidden):
            advice = "Explain it with --method anchor or lime, or explain its c5 rules."
            if network.continuous:
                advice = "Use explain for its gradient, or explain its compact laws."
            raise UnsuitedError(f"A {smooth} network has no exact local rule. {advice}")
        self.model, self._sizes = network, sizes_of(network.inputs)
        self._circuit = make_circuit([*network.hidden, network.scoring])
        self._maps = np.eye(len(self._circuit.biases), len(network.inputs) + 2)

    def at(self, state: np.ndarray) -> Region:
        units, width = self._maps.shape
        planes, strict = np.empty((2 * units, width)), np.empty(2 * units, bool)
        given, filled = (self._circuit, state, self._sizes), (self._maps, planes, strict)
        action, count, close = local_planes(*given, -1, *filled)
        if self.model.continuous:  # no output leads the others
            outputs = len(self.model.actions)
            count, law = count - (outputs - 1), as_law(self._maps[-outputs:, :-1] + 0.0)
            return Region(0, 0, planes[:count], strict[:count], law)
        if close:
            action, count, _ = local_planes(*given, int(self.model.decide(state[None])[0]), *filled)
        return Region(0, action, planes[:count], strict[:count])

    @functools.cached_property
    def whole(self) -> TreeRegions | None:
        """All of its regions, if it is so small that they are quicker to search than to sample."""
        if len(self._maps) > _SMALL_UNITS:
            return None
        try:
            return TreeRegions(extract(self.model, max_rules=_SMALL_RULES))
        except BudgetError:
            return None


Regions = TreeRegions | NetworkRegions
