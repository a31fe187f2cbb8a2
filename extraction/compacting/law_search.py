"""The search for a short list of laws: as for actions, but each rule's law is fitted as it goes."""

from typing import Any

import numpy as np

from extraction.compacting.examples import Examples
from extraction.compacting.law_fitter import FittedLaw, LawFitter
from extraction.compacting.list_search import Listed, ListSearch
from extraction.compacting.rule_fitter import FittedRule
from extraction.compacting.style import Style


class LawSearch(ListSearch):
    def __init__(self, examples: Examples, style: Style, rng: np.random.Generator) -> None:
        super().__init__(examples, style, rng)
        self._laws = LawFitter(examples, style.term_price, rng)

    def _cost(self, action: FittedLaw) -> np.ndarray:
        return action.costs

    def _price(self, rule: FittedRule) -> float:
        return rule.price + rule.action.price

    def _lost(self, rules: Listed, fired: np.ndarray) -> np.ndarray:
        lost = rules[-1].action.costs
        for rule in reversed(rules[:-1]):
            lost = np.where(rule.matches, rule.action.costs, lost)
        return lost

    def _action_from(self, stored: Any) -> FittedLaw:
        return self._laws.fitted(self._columns) if stored is None else self._laws.law(stored)

    def _stored(self, action: FittedLaw) -> np.ndarray:
        return action.weights

    def _best_action(self, example: int) -> FittedLaw:
        return self._laws.around(example)

    def _best_actions(self, examples: np.ndarray) -> set:
        return set()

    def _retaught(self, rule: FittedRule, asked: np.ndarray) -> FittedRule:
        rows = np.flatnonzero(rule.matches & asked)
        return rule._replace(action=self._laws.fitted(rows, rule.action))

    def _swept(self, rules: Listed, only: Listed | None = None) -> Listed:
        *rules, default = super()._swept(rules, only)
        return [*rules, self._retaught(default, self._outcome([*rules, default])[0] == len(rules))]
