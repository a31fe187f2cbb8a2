"""A short rule list as arrays, while it is still being fitted and tuned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.models.decision import Decision
from extraction.models.model import Model
from extraction.rules.lists import Entry, Outcome
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules


@dataclass(frozen=True, eq=False)
class Draft:
    """Condition c is `tests[c, :-1] · x > tests[c, -1]`, and belongs to rule `owners[c]`.

    The first rule whose conditions all hold decides. The last has none.
    """

    tests: np.ndarray  # (conditions, inputs + 1)
    owners: np.ndarray  # (conditions,), ascending
    actions: np.ndarray  # (rules,); or laws, (rules, outputs, inputs + 1)
    decision: Decision = Decision()  # for laws, their bounds  # noqa: RUF009

    @classmethod
    def constant(cls, inputs: int, action: int) -> "Draft":
        return cls(np.empty((0, inputs + 1)), np.empty(0, int), np.array([action]))

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def terms(self) -> int:
        """How many times an input is named."""
        in_laws = np.count_nonzero(self.actions[..., :-1]) if self.decision.continuous else 0
        return int(np.count_nonzero(self.tests[:, :-1]) + in_laws)

    def holds(self, states: np.ndarray) -> np.ndarray:
        """(conditions, states)"""
        return self.tests[:, :-1] @ states.T > self.tests[:, -1:]

    def matches(self, states: np.ndarray) -> np.ndarray:
        """(rules, states): where each rule's own conditions hold."""
        holds = self.holds(states)
        return np.array([holds[self.owners == rule].all(axis=0) for rule in range(len(self))])

    def fired(self, states: np.ndarray) -> np.ndarray:
        """The place of the rule that decides each state."""
        return self.matches(states).argmax(axis=0)

    def decide(self, states: np.ndarray) -> np.ndarray:
        chosen = self.actions[self.fired(states)]
        if not self.decision.continuous:
            return chosen
        outputs = np.einsum("soi,si->so", chosen[..., :-1], states) + chosen[..., -1]
        return self.decision.actions(outputs)

    def with_test(self, condition: int, test: np.ndarray) -> "Draft":
        tests = self.tests.copy()
        tests[condition] = test
        return replace(self, tests=tests)

    def with_action(self, rule: int, action: ArrayLike) -> "Draft":
        actions = self.actions.copy()
        actions[rule] = action
        return replace(self, actions=actions)

    def with_condition(self, rule: int, test: np.ndarray) -> "Draft":
        at = np.searchsorted(self.owners, rule, "right")
        tests, owners = np.insert(self.tests, at, test, 0), np.insert(self.owners, at, rule)
        return replace(self, tests=tests, owners=owners)

    def with_rule(self, place: int, test: np.ndarray, action: ArrayLike) -> "Draft":
        owners = self.owners + (self.owners >= place)
        longer = replace(self, owners=owners, actions=np.insert(self.actions, place, action, 0))
        return longer.with_condition(place, test)

    def without_condition(self, condition: int) -> "Draft":
        """A rule that is left with no condition ends the list."""
        tests, owners = np.delete(self.tests, condition, 0), np.delete(self.owners, condition)
        rule = self.owners[condition]
        if rule in owners:
            return replace(self, tests=tests, owners=owners)
        kept = owners < rule
        return Draft(tests[kept], owners[kept], self.actions[: rule + 1], self.decision)

    def without_rule(self, rule: int) -> "Draft":
        """Without the last, the one before it loses its conditions."""
        kept = self.owners != min(rule, len(self) - 2)
        owners, actions = self.owners[kept], np.delete(self.actions, rule, 0)
        return Draft(self.tests[kept], owners - (owners > rule), actions, self.decision)

    def entries(self) -> tuple[list[Entry], Outcome]:
        """Each rule's conditions and action, and the default."""
        conditions = [Condition(tuple(row[:-1]), ">", row[-1]) for row in self.tests.tolist()]
        *actions, default = self.actions.tolist()
        listed: list[Entry] = [
            ([conditions[c] for c in np.flatnonzero(self.owners == rule)], action)
            for rule, action in enumerate(actions)
        ]
        return listed, default

    def rules(self, like: Model, origin: Mapping[str, Any]) -> Rules:
        """As `Rules` with the inputs and actions of `like`."""
        return Rules.from_list(*self.entries(), like.inputs, like.actions, origin, self.decision)
