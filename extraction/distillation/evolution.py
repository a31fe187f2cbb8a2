"""Evolution strategies on the numbers of lists whose shape is held."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from cmaes import CMA

from extraction.distillation.parameters import Parameters
from extraction.evaluation.trials import Drafts, States

POPULATION = 24
_LEAST_TERM = 0.4  # in steps, beside the largest term: a smaller one is within the search's noise
_RATE = 2.0
Costs = Callable[..., np.ndarray]  # of samples, as `Trials.costs` with its `pairs`
Strategy = Callable[[Costs, int, float, np.random.Generator], Iterator[np.ndarray]]  # yields means


def cma_es(costs: Costs, size: int, step: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Hansen and Ostermeier (2001). All samples play the same episodes, so luck ranks them less."""
    search = CMA(np.zeros(size), step, seed=int(rng.integers(2**31)), population_size=POPULATION)
    while True:
        samples = [search.ask() for _ in range(POPULATION)]
        search.tell(list(zip(samples, costs(samples).tolist(), strict=True)))
        yield search.mean.copy()


def mirrored(
    costs: Costs, size: int, step: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Random search as in Mania, Guy and Recht (2018), for tasks whose episodes differ widely.

    Each pair of opposite samples has episodes of its own, so that no few starts set the direction.
    """
    mean = np.zeros(size)
    while True:
        moves = step * rng.normal(size=(POPULATION, size))
        measured = costs([mean + sign * move for move in moves for sign in (1, -1)], pairs=True)
        gains = measured[1::2] - measured[::2]
        gains = np.sign(gains) * np.sqrt(abs(gains))  # a rare failure counts, and drowns nothing
        mean = mean + _RATE * gains @ moves / (np.sqrt(POPULATION * gains @ gains) or 1)
        yield mean


def tune_numbers(
    strategy: Strategy,
    costs: Costs,
    drafts: Drafts,
    states: States,
    generations: int,
    step: float,
    widen: bool,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Drafts:
    """With `widen`, any input may be taken in. Terms that end up tiny are dropped."""
    parameters = {name: Parameters(draft, states[name], widen) for name, draft in drafts.items()}
    ends = np.cumsum([each.count for each in parameters.values()])

    def changed(changes: np.ndarray, least: float = 0) -> Drafts:
        parts = zip(parameters.items(), np.split(changes, ends), strict=False)
        return {name: each.changed(part, least) for (name, each), part in parts}

    def costs_of(samples: Sequence[np.ndarray], **how: bool) -> np.ndarray:
        return costs([changed(sample) for sample in samples], **how)

    search, means = strategy(costs_of, max(ends[-1], 2), step, rng), []  # CMA needs two numbers
    for _ in range(generations):
        means.append(next(search))
        tick()
    steady = np.mean(means[-(generations // 4 + 1) :], axis=0)  # the mean wanders with noise
    return changed(steady, min(_LEAST_TERM * step, 0.1))
