"""Small changes to a list's shape, for a closed-loop search to try."""

from collections.abc import Callable, Iterator

import numpy as np

from extraction.compacting.boundaries import homes, pivots, spreads, through
from extraction.compacting.style import SPARSE
from extraction.rules.draft import Draft

_CHANGED = (0.01, 0.35)  # an edit worth trying changes the action in such a share of the states
_ATTEMPTS = 20  # for each edit that is wanted


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def simpler(draft: Draft, states: np.ndarray) -> Iterator[Draft]:
    """The list less each rule, each condition and each term."""
    if len(draft) > 1:
        yield from map(draft.without_rule, range(len(draft)))
    for condition, pivot in enumerate(pivots(draft, states)):
        if np.sum(draft.owners == draft.owners[condition]) > 1:
            yield draft.without_condition(condition)
        weights = draft.tests[condition, :-1]
        for position in np.flatnonzero(weights) if np.count_nonzero(weights) > 1 else ():
            fewer = np.where(np.arange(len(weights)) == position, 0, weights)
            yield draft.with_test(condition, through(fewer, pivot))
    if draft.decision.continuous:
        centres = homes(draft, states)[0]
        for rule, output, term in np.argwhere(draft.actions[..., :-1]).tolist():
            law = draft.actions[rule].copy()
            law[output, -1] += law[output, term] * centres[rule, term]
            law[output, term] = 0
            yield draft.with_action(rule, law)


def _changes(draft: Draft, states: np.ndarray, before: np.ndarray) -> float:
    """The share of the states in which a list departs from these actions."""
    return 1 - draft.decision.agrees(draft.decide(states), before).mean()


def pruning_path(draft: Draft, states: np.ndarray) -> Iterator[Draft]:
    """Ever simpler lists. Each step is the one that changes the fewest of the first's actions."""
    first = draft.decide(states)
    while len(draft) > 2:
        draft = min(simpler(draft, states), key=lambda x: _changes(x, states, first))
        yield draft


class Editor:
    """Draws edits on the scale of the states that the list meets."""

    def __init__(
        self,
        draft: Draft,
        states: np.ndarray,
        actions: int,
        max_rules: int,
        rng: np.random.Generator,
    ) -> None:
        self.draft, self.states, self.actions, self.rng = draft, states, actions, rng
        self.spread, self.pivots = spreads(states), pivots(draft, states)
        # Inputs that the list leans on, and actions that it lacks, are the likeliest to help.
        self.input_odds = _shares(1 + np.count_nonzero(draft.tests[:, :-1], axis=0))
        self.action_odds = _shares(np.where(np.isin(range(actions), draft.actions), 1, 4))
        self.kinds: list[Callable[[], Draft]] = []
        self.kinds += [self.new_rule] * 10 * (len(draft) < max_rules)
        if len(draft) > 1:
            self.kinds += [self.new_condition, self.tilt, self.tilt, self.shift, self.swap]
        self.kinds += [self.other_rule] * 4 * (len(draft) == max_rules > 2)

    def edits(self, count: int) -> list[Draft]:
        """Up to `count` edits that change what the list does, though not most of it."""
        before, found = self.draft.decide(self.states), []
        for _ in range(count * _ATTEMPTS if self.kinds else 0):
            edited = self.kinds[self.rng.integers(len(self.kinds))]()
            if _CHANGED[0] <= _changes(edited, self.states, before) <= _CHANGED[1]:
                found.append(edited)
            if len(found) == count:
                break
        return found

    def _test(self) -> np.ndarray:
        """A bound on one input."""
        weights = np.zeros(len(self.spread))
        weights[self.rng.choice(len(weights), p=self.input_odds)] = self.rng.choice([-1, 1])
        return through(weights, self.rng.choice(self.states) + self._step() / 2)

    def _step(self) -> np.ndarray:
        return self.spread * self.rng.normal(size=len(self.spread))

    def other_rule(self) -> Draft:
        """In a full list, a new rule in place of any."""
        return self.new_rule(self.draft.without_rule(int(self.rng.integers(len(self.draft)))))

    def new_rule(self, draft: Draft | None = None) -> Draft:
        """A rule in front of another. Some take over a part of that one."""
        draft = draft or self.draft
        place = max(0, int(self.rng.integers(-2, len(draft))))
        own = draft.tests[draft.owners == place]
        second = self.rng.choice(own) if len(own) and self.rng.random() < 0.3 else self._test()
        first = self._test()
        action = (
            self._other_law(place)
            if draft.decision.continuous
            else self.rng.choice(self.actions, p=self.action_odds)
        )
        return draft.with_rule(place, first, action).with_condition(place, second)

    def _other_law(self, rule: int) -> np.ndarray:
        """This rule's law or another's, with other levels."""
        laws = self.draft.actions
        law = laws[rule if self.rng.random() < 0.6 else self.rng.integers(len(laws))].copy()
        ranges = self.draft.decision.ranges(self.draft.decide(self.states))
        law[:, -1] += ranges * self.rng.normal(size=len(law)) * self.rng.choice([0.1, 0.4])
        return law

    def new_condition(self) -> Draft:
        """In place of one of the rule's own, if it has its fill."""
        draft, condition = self.draft, int(self.rng.integers(len(self.pivots)))
        if np.sum(draft.owners == draft.owners[condition]) < SPARSE.conditions:
            return draft.with_condition(draft.owners[condition], self._test())
        return draft.with_test(condition, self._test())

    def tilt(self) -> Draft:
        condition, position = map(int, self.rng.integers(self.pivots.shape))
        weights = self.draft.tests[condition, :-1].copy()
        size = np.linalg.norm(weights * self.spread)
        weights[position] += 0.6 * self.rng.normal() * size / self.spread[position]
        if np.count_nonzero(weights) > SPARSE.terms:
            return self.draft
        return self.draft.with_test(condition, through(weights, self.pivots[condition]))

    def shift(self) -> Draft:
        condition = int(self.rng.integers(len(self.pivots)))
        test = through(self.draft.tests[condition, :-1], self.pivots[condition] + self._step())
        return self.draft.with_test(condition, test)

    def swap(self) -> Draft:
        """One rule with another action."""
        action, rule = self.rng.integers(self.actions), int(self.rng.integers(len(self.draft)))
        continuous = self.draft.decision.continuous
        return self.draft.with_action(rule, self._other_law(rule) if continuous else action)
