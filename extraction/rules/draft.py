"""A short rule list as arrays, while it is still being fitted and tuned."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from extraction.models.model import Model
from extraction.rules.lists import Entry
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules


@dataclasses.dataclass(frozen=True, eq=False)
class Draft:
    """Condition c is `tests[c, :-1] · x > tests[c, -1]`, and belongs to rule `owners[c]`.

    The first rule whose conditions all hold decides. The last has none.
    """

    tests: np.ndarray  # (conditions, inputs + 1)
    owners: np.ndarray  # (conditions,), ascending
    actions: np.ndarray  # (rules,)

    @classmethod
    def constant(cls, inputs: int, action: int) -> "Draft":
        return cls(np.empty((0, inputs + 1)), np.empty(0, int), np.array([action]))

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def terms(self) -> int:
        """How many times an input is named."""
        return int(np.count_nonzero(self.tests[:, :-1]))

    def holds(self, states: np.ndarray) -> np.ndarray:
        """(conditions, states)"""
        return self.tests[:, :-1] @ states.T > self.tests[:, -1:]

    def matches(self, states: np.ndarray) -> np.ndarray:
        """(rules, states): where each rule's own conditions hold."""
        holds = self.holds(states)
        return np.array([holds[self.owners == rule].all(axis=0) for rule in range(len(self))])

    def decide(self, states: np.ndarray) -> np.ndarray:
        return self.actions[self.matches(states).argmax(axis=0)]

    def with_test(self, condition: int, test: np.ndarray) -> "Draft":
        tests = self.tests.copy()
        tests[condition] = test
        return Draft(tests, self.owners, self.actions)

    def with_condition(self, rule: int, test: np.ndarray) -> "Draft":
        at = np.searchsorted(self.owners, rule, "right")
        tests, owners = np.insert(self.tests, at, test, 0), np.insert(self.owners, at, rule)
        return Draft(tests, owners, self.actions)

    def with_rule(self, place: int, test: np.ndarray, action: int) -> "Draft":
        owners, actions = (
            self.owners + (self.owners >= place),
            np.insert(self.actions, place, action),
        )
        return Draft(self.tests, owners, actions).with_condition(place, test)

    def without_condition(self, condition: int) -> "Draft":
        """A rule that is left with no condition ends the list."""
        tests, owners = np.delete(self.tests, condition, 0), np.delete(self.owners, condition)
        rule = self.owners[condition]
        if rule in owners:
            return Draft(tests, owners, self.actions)
        return Draft(tests[owners < rule], owners[owners < rule], self.actions[: rule + 1])

    def without_rule(self, rule: int) -> "Draft":
        """Without the last, the one before it loses its conditions."""
        kept = self.owners != min(rule, len(self) - 2)
        owners = self.owners[kept]
        return Draft(self.tests[kept], owners - (owners > rule), np.delete(self.actions, rule))

    def entries(self) -> tuple[list[Entry], int]:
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
        return Rules.from_list(*self.entries(), like.inputs, like.actions, origin)
