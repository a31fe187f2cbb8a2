"""Ordered lists of few, short rules.

Rules in a list may overlap, and may spill over all that earlier rules have taken. So each is
widened as far as it stays right, and then those that the others cover are dropped, as the EXPAND
and IRREDUNDANT steps of the Espresso logic minimiser do.
"""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from extraction.proofs.deciders import conditions_decider, graph_decider
from extraction.proofs.layout import Decider
from extraction.rules import lists
from extraction.rules.lists import Entry
from extraction.rules.rule import Condition
from extraction.simplification.edit_proofs import EditProver

_MOST_ORDERS, _LEAVES_IN_ALL_ORDERS = 24, 2_000


def action_orders(leaves: Sequence[Entry]) -> list[tuple[int, ...]]:
    """The orders to try, more for a smaller tree. The first has the most common as default."""
    counts = collections.Counter(cast(int, action) for _, action in leaves)
    orders = itertools.permutations(sorted(counts, key=lambda action: counts[action]))
    return list(
        itertools.islice(orders, np.clip(_LEAVES_IN_ALL_ORDERS // len(leaves), 1, _MOST_ORDERS))
    )


def widened(
    leaves: Sequence[Entry], order: Sequence[int], truth: Decider, prover: EditProver
) -> Iterator[Entry]:
    """A tree's leaves, action by action but for the last, less the conditions they can spare."""
    for place, action in enumerate(order[:-1], 1):
        for conditions in (list(each) for each, taken in leaves if taken == action):
            for condition in list(conditions):
                others = [each for each in conditions if each is not condition]
                if prover.only(_beyond(condition, others), truth, order[:place]):
                    conditions = others
            yield conditions, action


def _beyond(condition: Condition, others: Sequence[Condition]) -> Decider:
    """The states that a rule gains when it loses a condition."""
    opposite = Condition(condition.weights, "<=" if condition.op == ">" else ">", condition.bound)
    return conditions_decider([opposite, *others])


class ListShortener:
    """A list whose tests can be bypassed. An edit stays only if it still decides as `truth`."""

    def __init__(
        self,
        entries: Sequence[Entry],
        default: int,
        inputs: int,
        truth: Decider,
        prover: EditProver,
    ) -> None:
        self._entries, self._truth, self._prover = entries, truth, prover
        tree = lists.chain(lists.numbered(entries, default), inputs, prover.actions)
        self._list = graph_decider(tree.tests, tree.children, tree.winners.argmax(axis=1))
        starts = np.cumsum([0, *(len(conditions) or 1 for conditions, _ in entries)]).tolist()
        self._starts, self._failures = starts, [*starts[1:-1], -1 - len(entries)]
        self._kept = {
            rule: dict(enumerate(conditions, starts[rule]))
            for rule, (conditions, _) in enumerate(entries)
        }

    def _bypass(self, test: int, target: int, region: Decider) -> bool:
        before = self._list.children[test].copy()
        self._list.children[test] = target
        if self._prover.alike(region, self._list, self._truth):
            return True
        self._list.children[test] = before
        return False

    def drop_rules(self) -> None:
        """The longest first, since they tend to be the narrowest."""
        for rule in sorted(self._kept, key=lambda rule: -len(self._kept[rule])):
            region = conditions_decider(list(self._kept[rule].values()))
            if self._bypass(self._starts[rule], self._failures[rule], region):
                del self._kept[rule]

    def drop_conditions(self) -> None:
        for conditions in self._kept.values():
            for test, condition in list(conditions.items()):
                passed = self._list.children[test, int(condition.op == ">")]
                others = [each for number, each in conditions.items() if number != test]
                if self._bypass(test, passed, _beyond(condition, others)):
                    del conditions[test]

    def entries(self) -> list[Entry]:
        return [(list(kept.values()), self._entries[rule][1]) for rule, kept in self._kept.items()]
