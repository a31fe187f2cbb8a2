"""One rule, for reading: where all its conditions hold, its action is taken."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np

from extraction.geometry.polytope import Polytope
from extraction.inputs import Inputs


@dataclasses.dataclass(frozen=True)
class Condition:
    """`weights · x <= bound`, or `> bound`."""

    weights: tuple[float, ...]
    op: Literal["<=", ">"]
    bound: float

    def holds(self, states: np.ndarray) -> np.ndarray:
        return (np.asarray(states) @ self.weights > self.bound) == (self.op == ">")

    def parts(self, cell: Polytope) -> tuple[Polytope | None, Polytope | None]:
        """The parts of `cell` where this holds, and where it does not."""
        below, above = cell.cut(np.array(self.weights), self.bound)
        return (above, below) if self.op == ">" else (below, above)


@dataclasses.dataclass(frozen=True)
class Rule:
    number: int  # from 1
    conditions: tuple[Condition, ...]
    action: int


def restrict(cell: Polytope, conditions: Sequence[Condition]) -> Polytope | None:
    """The part of `cell` where all the conditions hold, if there is one."""
    for condition in conditions:
        part = condition.parts(cell)[0]
        if part is None:
            return None
        cell = part
    return cell


def without_redundant(rule: Rule, inputs: Inputs) -> Rule:
    """The same rule, less the conditions that the box and the others imply."""
    kept: list[Condition] = []
    cell: Polytope | None = Polytope.box(inputs.low, inputs.high)
    for place, condition in enumerate(rule.conditions):
        others = cell and restrict(cell, rule.conditions[place + 1 :])
        if others is None or condition.parts(others)[1] is not None:
            kept.append(condition)
            cell = cell and condition.parts(cell)[0]
    return dataclasses.replace(rule, conditions=tuple(kept))
