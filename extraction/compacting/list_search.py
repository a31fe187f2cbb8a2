"""The search for a short list: grow it past its size, prune it back, and repeat.

After every change each rule is fitted again with the others held, as Carreira-Perpiñán and
Tavallali (2018) do for trees, and moves to its best place. The loss includes the rules' price.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from extraction.compacting.examples import Examples
from extraction.compacting.rule_fitter import FittedRule, RuleFitter, weighted_draw
from extraction.compacting.style import Style
from extraction.models.decision import Decision
from extraction.rules.draft import Draft

MOST_RULES = 100
_SPARE_RULES = 5  # how far past its size a list grows
_SKETCHES, _FINISHED = 6, 2  # new rules tried for each that is added
_REMOVALS = 3  # tried, with the others refitted, for each rule that is dropped
_PATIENCE = 3

Listed = list[FittedRule]  # the last is the default


class ListSearch:
    def __init__(self, examples: Examples, style: Style, rng: np.random.Generator) -> None:
        self._fitter, self._rng = RuleFitter(examples, style, rng), rng
        self._decision = examples.aim.decision if examples.aim else Decision()
        self._costs = np.ascontiguousarray(examples.costs.T)
        self._columns, self._width = np.arange(len(examples.states)), examples.states.shape[1] + 1

    def improved(self, start: Draft | None, max_rules: int) -> Iterator[Draft]:
        """After each cycle, the list with the least loss so far, within `max_rules`."""
        best = self._swept(self._listed(start))
        while True:
            rules, dropped = best, int(self._rng.integers(4))
            for _ in range(min(dropped, len(rules) - 1)):  # to get out of a local optimum
                rules = self._without_any(rules)
            rules = self._grown(rules, max_rules + _SPARE_RULES)
            while True:
                if len(rules) <= max_rules:
                    best = min(best, rules, key=self._loss)
                if len(rules) <= max(1, min(max_rules, len(best) - 2)):
                    break
                rules = self._shorter(rules)
            yield self._draft(best)

    def _grown(self, rules: Listed, most: int) -> Listed:
        failures = 0
        while len(rules) < most and failures < _PATIENCE:
            longer = self._longer(rules)
            failures, rules = (failures + 1) * (longer is rules), self._swept(longer)
        return rules

    def _listed(self, draft: Draft | None) -> Listed:
        if draft is None:
            return [self._fitter.rule(self._action_from(None))]
        return [
            self._fitter.rule(action, [*map(self._fitter.standard, draft.tests[draft.owners == n])])
            for n, action in enumerate(map(self._action_from, draft.actions))
        ]

    def _draft(self, rules: Listed) -> Draft:
        tests = [self._fitter.in_units(test) for rule in rules for test in rule.tests]
        owners = np.repeat(np.arange(len(rules)), [len(rule.tests) for rule in rules])
        actions = np.array([self._stored(rule.action) for rule in rules])
        return Draft(np.reshape(tests, (-1, self._width)), owners, actions, self._decision)

    def _outcome(self, rules: Listed) -> tuple[np.ndarray, np.ndarray]:
        """In each example, the place of the rule that fires, and its cost."""
        fired, undecided = np.zeros(len(self._columns), np.uint8), rules[-1].matches
        for rule in rules[:-1]:
            undecided = undecided > rule.matches
            fired += undecided.view(np.uint8)
        return fired, self._lost(rules, fired)

    def _loss(self, rules: Listed) -> float:
        return float(self._outcome(rules)[1].sum() + sum(map(self._price, rules)))

    def _placed(
        self, rule: FittedRule, fired: np.ndarray, lost: np.ndarray, places: int
    ) -> tuple[int, float]:
        """Where a rule gains the most over the others' outcome, and that gain less its price."""
        rows = np.flatnonzero(rule.matches)
        taken = np.bincount(fired[rows], lost[rows] - self._cost(rule.action)[rows], places)
        gains = taken[::-1].cumsum()[::-1]
        best = np.flatnonzero(gains >= gains.max() - 1e-12)
        return int(best[self._rng.integers(len(best))]), gains.max() - self._price(rule)

    def _swept(self, rules: Listed, only: Listed | None = None) -> Listed:
        """Every rule placed and fitted again; or, more quickly, `only` these."""
        for rule in rules[:-1] if only is None else only:
            others = [other for other in rules if other is not rule]
            fired, lost = self._outcome(others)
            place, _ = self._placed(rule, fired, lost, len(others))
            gains = (lost - self._cost(rule.action)) * (fired >= place)
            rule = self._fitter.refitted(rule, gains, reshape=only is None)
            others.insert(place, self._retaught(rule, fired >= place))
            rules = others
        return rules

    def _longer(self, rules: Listed) -> Listed:
        """With a new rule for some of its mistakes, if one is found that pays."""
        fired, lost = self._outcome(rules)
        sketches = []
        for _ in range(_SKETCHES if lost.any() else 0):
            mistake, chances = weighted_draw(lost, self._rng), self._rng.random(2) < 0.3
            action, culprit = self._best_action(mistake), int(fired[mistake])
            place = self._rng.integers(culprit + 1) if chances[0] else culprit
            gains = (lost - self._cost(action)) * (fired >= place)
            if not (gains > 0).any():  # a new law can be worse than the old one everywhere
                continue
            start = [x for x in rules[culprit].tests if chances[1] and self._rng.random() < 0.8]
            if (rule := self._fitter.sketched(action, gains, start)).tests:
                sketches.append((rule, *self._placed(rule, fired, lost, len(rules))))
        best, most = rules, 0.0
        for rule, place, _ in sorted(sketches, key=lambda sketch: -sketch[2])[:_FINISHED]:
            for _ in range(2):
                rule = self._retaught(rule, fired >= place)
                gains = (lost - self._cost(rule.action)) * (fired >= place)
                rule = self._fitter.refitted(rule, gains, True)
            place, gain = self._placed(rule, fired, lost, len(rules))
            if gain > most:
                best, most = [*rules[:place], rule, *rules[place:]], gain
        return best

    def _removals(self, rules: Listed) -> list[Listed]:
        """The list less each rule. An action's last rule may also take the default's place."""
        shorter = [rules[:place] + rules[place + 1 :] for place in range(len(rules) - 1)]
        last = {rule.action: place for place, rule in enumerate(rules)}
        del last[rules[-1].action]
        return shorter + [
            [*shorter[place][:-1], self._fitter.rule(action)] for action, place in last.items()
        ]

    def _without_any(self, rules: Listed) -> Listed:
        removals = self._removals(rules)
        return removals[self._rng.integers(len(removals))]

    def _shorter(self, rules: Listed) -> Listed:
        """Less the rule that the others can best make up for."""
        before, mended = self._outcome(rules)[1], []
        for rest in sorted(self._removals(rules), key=self._loss)[:_REMOVALS]:
            worse = self._outcome(rest)[1] > before
            wanted = self._best_actions(worse)
            near = [x for x in rest[:-1] if x.action in wanted or (x.matches & worse).any()]
            mended.append(self._swept(rest, near))
        return self._swept(min(mended, key=self._loss))

    # What a rule does. `LawSearch` replaces these.

    def _cost(self, action: Any) -> np.ndarray:
        return self._costs[action]

    def _price(self, rule: FittedRule) -> float:
        return rule.price

    def _lost(self, rules: Listed, fired: np.ndarray) -> np.ndarray:
        rows = np.array([rule.action * len(fired) for rule in rules])
        return self._costs.take(rows.take(fired) + self._columns)

    def _action_from(self, stored: Any) -> Any:
        """From a draft's; or from None, the best for all the examples."""
        return int(self._costs.sum(axis=1).argmin() if stored is None else stored)

    def _stored(self, action: Any) -> Any:
        return action

    def _best_action(self, example: int) -> Any:
        return int(self._costs[:, example].argmin())

    def _best_actions(self, examples: np.ndarray) -> set:
        return set(self._costs[:, examples].argmin(axis=0).tolist())

    def _retaught(self, rule: FittedRule, asked: np.ndarray) -> FittedRule:
        """With what it does fitted again, among the examples that reach it."""
        return rule
