"""Choosing an ensemble's members from a pool, by a genetic algorithm."""

from collections.abc import Callable

import numpy as np

_POPULATION, _GENERATIONS, _ELITE = 50, 40, 2
_MUTATION = 0.3  # the chance that a child has one member replaced


def choose_members(
    pool: int, size: int, fitness: Callable[[np.ndarray], float], rng: np.random.Generator
) -> np.ndarray:
    """The fittest `size` different numbers below `pool` that were found.

    Parents win a tournament of two, and a child draws its members from those of both parents.
    """
    population = [np.sort(rng.choice(pool, size, replace=False)) for _ in range(_POPULATION)]
    known: dict[bytes, float] = {}

    def remembered(members: np.ndarray) -> float:
        if members.tobytes() not in known:
            known[members.tobytes()] = fitness(members)
        return known[members.tobytes()]

    for _ in range(_GENERATIONS):
        population.sort(key=remembered, reverse=True)
        children = population[:_ELITE]
        while len(children) < _POPULATION:
            mother, father = rng.integers(_POPULATION, size=(2, 2)).min(axis=1)
            genes = np.union1d(population[mother], population[father])
            child = rng.choice(genes, size, replace=False)
            if rng.random() < _MUTATION and (newcomer := rng.integers(pool)) not in child:
                child[0] = newcomer
            children.append(np.sort(child))
        population = children
    return max(population, key=remembered)
