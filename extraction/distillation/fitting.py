"""The short list that loses the least: each state has a cost for each action.

Rules are added greedily. Between additions each condition is fitted again with the others held, as
Carreira-Perpiñán and Tavallali (2018) do for trees. Every term has a price, so lists stay short.
"""

from collections.abc import Iterator

import numpy as np

from extraction.distillation.conditions import best_condition
from extraction.rules.draft import Draft

MOST_CONDITIONS = 2  # in a rule
_TERM_PRICE = 0.002  # as a share of what the best constant action loses


class _ListLoss:
    def __init__(self, states: np.ndarray, costs: np.ndarray, conditions: int) -> None:
        self.states, self.costs, self.conditions = states, costs, conditions
        self.price = _TERM_PRICE * costs.sum(axis=0).min()

    def lost(self, actions: np.ndarray) -> np.ndarray:
        return self.costs[np.arange(len(actions)), actions]

    def loss(self, draft: Draft) -> float:
        return float(self.lost(draft.decide(self.states)).sum() + self.price * draft.terms)

    def best_test(self, draft: Draft, rule: int, skipped: int = -1) -> np.ndarray:
        """The best further condition for a rule, or one in place of condition `skipped`."""
        matches = draft.matches(self.states)
        others = (draft.owners == rule) & (np.arange(len(draft.owners)) != skipped)
        at_stake = ~matches[:rule].any(axis=0) & draft.holds(self.states)[others].all(axis=0)
        later = draft.actions[rule + 1 + matches[rule + 1 :].argmax(axis=0)]
        gains = self.lost(later) - self.costs[:, draft.actions[rule]]
        return best_condition(self.states, gains * at_stake, self.price)[1]

    def refined(self, draft: Draft, rules: range) -> Draft:
        """Each of these rules' conditions fitted again, and one added or dropped if that pays."""
        for rule in rules:
            for condition in np.flatnonzero(draft.owners == rule).tolist():
                test = self.best_test(draft, rule, condition)
                draft = min(draft, draft.with_test(condition, test), key=self.loss)
            own = np.flatnonzero(draft.owners == rule).tolist()
            rivals = [draft.without_condition(condition) for condition in own if len(own) > 1]
            if len(own) < self.conditions:
                rivals.append(draft.with_condition(rule, self.best_test(draft, rule)))
            draft = min([draft, *rivals], key=self.loss)
        return draft

    def longer(self, draft: Draft) -> Iterator[Draft]:
        """For each action, the list with a rule for it at the top, and with one at the bottom."""
        matches, lost = draft.matches(self.states), self.lost(draft.decide(self.states))
        for place in sorted({0, len(draft) - 1}):
            reached = ~matches[:place].any(axis=0)
            for action in range(self.costs.shape[1]):
                gains = (lost - self.costs[:, action]) * reached
                if gains.clip(0).sum() > self.price:
                    # Losses count less at first, since a second condition can shut them out.
                    hopeful = np.where(gains > 0, gains, gains / 4)
                    test = best_condition(self.states, hopeful, self.price)[1]
                    grown = draft.with_rule(place, test, action)
                    if self.conditions > 1:
                        grown = grown.with_condition(place, self.best_test(grown, place))
                    yield self.refined(grown, range(place, place + 1))


def fit_list(
    states: np.ndarray, costs: np.ndarray, max_rules: int, conditions: int = MOST_CONDITIONS
) -> Draft:
    """At most `max_rules` rules, the default included. `costs` is (states, actions), from 0."""
    fit = _ListLoss(states, costs, conditions)
    draft = Draft.constant(states.shape[1], int(costs.sum(axis=0).argmin()))
    while len(draft) < max_rules:
        longer = min(fit.longer(draft), key=fit.loss, default=draft)
        longer = fit.refined(longer, range(len(longer) - 1))
        if fit.loss(longer) >= fit.loss(draft):
            break
        draft = longer
    while len(draft) > 1:  # later rules can make an earlier one needless
        shorter = min(map(draft.without_rule, range(len(draft))), key=fit.loss)
        if fit.loss(shorter) > fit.loss(draft):
            break
        draft = shorter
    return draft
