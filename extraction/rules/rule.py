"""One rule, for reading: where all its conditions hold, its action is taken."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from extraction.geometry.polytope import Polytope


@dataclasses.dataclass(frozen=True)
class Condition:
    """`weights · x <= bound`, or `> bound`."""

    weights: tuple[float, ...]
    op: Literal["<=", ">"]
    bound: float

    def holds(self, states: np.ndarray) -> np.ndarray:
        """It sums in the inputs' order, as rules do, so that a tie rounds the same way."""
        states = np.asarray(states)
        terms = (weight * states[..., i] for i, weight in enumerate(self.weights) if weight)
        return (sum(terms, np.zeros(states.shape[:-1])) > self.bound) == (self.op == ">")

    def part_of(self, cell: Polytope) -> Polytope | None:
        """The part of `cell` where this holds."""
        return cell.cut(np.array(self.weights), self.bound)[self.op == ">"]


Law = tuple[tuple[float, ...], ...]  # for each output: a weight for each input, then a constant


@dataclasses.dataclass(frozen=True)
class Rule:
    number: int  # from 1; 0 for a rule that is not listed
    conditions: tuple[Condition, ...]
    action: int  # 0 for a law
    law: Law | None = None


def as_law(rows: ArrayLike) -> Law:
    return tuple(map(tuple, np.array(rows, np.float64, ndmin=2).tolist()))


def restrict(cell: Polytope, conditions: Sequence[Condition]) -> Polytope | None:
    """The part of `cell` where all the conditions hold, if there is one."""
    for condition in conditions:
        part = condition.part_of(cell)
        if part is None:
            return None
        cell = part
    return cell
