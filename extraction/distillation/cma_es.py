"""CMA-ES (Hansen and Ostermeier, 2001) on the numbers of lists whose shape is held."""

from collections.abc import Callable, Sequence

import numpy as np
from cmaes import CMA

from extraction.compacting.boundaries import pivots, spreads
from extraction.evaluation.trials import Drafts, States
from extraction.rules.draft import Draft

POPULATION = 24
_LEAST_TERM = 0.1  # smaller than this beside the largest, a term is within the search's own noise


class _Parameters:
    """A list's free numbers, on one scale: tilts about each pivot, and shifts along the normal."""

    def __init__(self, draft: Draft, states: np.ndarray, widen: bool) -> None:
        self.draft, self.spread, self.pivots = draft, spreads(states), pivots(draft, states)
        weights = draft.tests[:, :-1] * self.spread
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        self.start = np.column_stack([weights, np.zeros(len(weights))])
        self.free = np.column_stack([(weights != 0) | widen, np.ones(len(weights), bool)])
        # A test means the same at any scale, so one weight is held.
        self.free[np.arange(len(weights)), abs(weights).argmax(axis=1)] = False

    def changed(self, changes: np.ndarray, least: float) -> Draft:
        """Terms below `least` of their condition's largest are dropped."""
        numbers = self.start.copy()
        numbers[self.free] += changes
        sizes = abs(numbers[:, :-1])
        weights = (
            numbers[:, :-1] * (sizes >= least * sizes.max(axis=1, keepdims=True)) / self.spread
        )
        bounds = numbers[:, -1] + (weights * self.pivots).sum(axis=1)
        return Draft(np.column_stack([weights, bounds]), self.draft.owners, self.draft.actions)


def tune_numbers(
    costs: Callable[[Sequence[Drafts]], np.ndarray],
    drafts: Drafts,
    states: States,
    generations: int,
    step: float,
    widen: bool,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Drafts:
    """`costs` plays a generation's samples on the same episodes, so luck ranks them less.

    With `widen`, a condition may take in inputs that it lacks. Terms that end up tiny are dropped.
    """
    parameters = {name: _Parameters(draft, states[name], widen) for name, draft in drafts.items()}
    ends = np.cumsum([each.free.sum() for each in parameters.values()])

    def changed(changes: np.ndarray, least: float = 0) -> Drafts:
        parts = zip(parameters.items(), np.split(changes, ends), strict=False)
        return {name: each.changed(part, least) for (name, each), part in parts}

    size = max(ends[-1], 2)  # the library needs two
    search = CMA(np.zeros(size), step, seed=int(rng.integers(2**31)), population_size=POPULATION)
    means = []
    for _ in range(generations):
        samples = [search.ask() for _ in range(POPULATION)]
        measured = costs([changed(sample) for sample in samples])
        search.tell(list(zip(samples, measured.tolist(), strict=True)))
        means.append(search.mean.copy())
        tick()
    return changed(
        np.mean(means[-(generations // 4 + 1) :], axis=0), _LEAST_TERM
    )  # the mean wanders with noise
