"""Arrays whose entries are not numbers, but functions of a network's inputs.

Each entry is an affine function of some units, and each unit an activation of such an entry. A
reader does to them what its source does to numbers, and `chain` then gives the layers.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.models.activations import IDENTITY, Activation, Smooth, clip
from extraction.models.inputs import UNBOUNDED
from extraction.readers.chain import Chain, check_width, refuse


@dataclasses.dataclass(frozen=True, eq=False)
class Units:
    """`activation(sums)`, or with no sums the inputs themselves."""

    sums: Values | None = None
    activation: Activation = IDENTITY
    depth: int = 0


def _picking(places: np.ndarray, width: int, factors: ArrayLike = 1.0) -> Any:
    """The sparse matrix whose row i takes `factors[i]` of entry `places[i]`."""
    from scipy.sparse import csr_array  # slow to import

    rows = places.size
    entries = np.full(places.shape, factors, np.float64).ravel()
    return csr_array((entries, places.ravel(), np.arange(rows + 1)), (rows, width))


def _dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


@dataclasses.dataclass(frozen=True, eq=False)
class Values:
    """The sum of `matrix @ units` over the terms, plus `bias`, and in the shape of `bias`.

    A matrix stays sparse until a dense layer acts on it.
    """

    terms: dict[Units, Any]
    bias: np.ndarray

    @staticmethod
    def inputs(*shape: int) -> Values:
        check_width(width := math.prod(shape))
        return Values({Units(): _picking(np.arange(width), width)}, np.zeros(shape))

    @staticmethod
    def of(operand: Values | ArrayLike) -> Values:
        return operand if isinstance(operand, Values) else Values({}, np.array(operand, np.float64))

    @staticmethod
    def joined(parts: Sequence[Values]) -> Values:
        """All their entries, in one row."""
        total, start = Values.of(np.zeros(sum(part.size for part in parts))), 0
        for part in parts:
            placing = _picking(start + np.arange(part.size), total.size).T
            total, start = total.plus(part.mapped(placing)), start + part.size
        return total

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bias.shape

    @property
    def size(self) -> int:
        return self.bias.size

    @property
    def places(self) -> np.ndarray:
        return np.arange(self.size).reshape(self.shape)

    @property
    def is_bare(self) -> bool:
        """Whether each entry is one unit, at most scaled and shifted."""
        if any(isinstance(matrix, np.ndarray) for matrix in self.terms.values()):
            return False
        return bool(np.all(sum((x != 0).sum(axis=1) for x in self.terms.values()) <= 1))

    def same_as(self, other: Values) -> bool:
        return (
            self.terms.keys() == other.terms.keys()
            and np.array_equal(self.bias.ravel(), other.bias.ravel())
            and not any((x != other.terms[units]).sum() for units, x in self.terms.items())
        )

    def mapped(self, matrix: Any, shape: Sequence[int] = (-1,)) -> Values:
        terms = {units: matrix @ term for units, term in self.terms.items()}
        return Values(terms, (matrix @ self.bias.ravel()).reshape(shape))

    def taken(self, places: np.ndarray) -> Values:
        """The entries at `places`, without the terms that they do not use."""
        part = self.mapped(_picking(places, self.size), places.shape)
        used = {units: term for units, term in part.terms.items() if (term != 0).sum()}
        return Values(used or part.terms, part.bias)

    def times(self, factors: ArrayLike) -> Values:
        places, factors = np.broadcast_arrays(self.places, factors)
        return self.mapped(_picking(places, self.size, factors), places.shape)

    def plus(self, other: Values | ArrayLike) -> Values:
        other = Values.of(other)
        bias, terms = np.asarray(self.bias + other.bias), dict[Units, Any]()
        for part in (self, other):
            whole = part if part.size == bias.size else part.times(np.ones(bias.shape))
            for units, term in whole.terms.items():
                terms[units] = terms[units] + term if units in terms else term
        return Values(terms, bias)

    def activated(self, activation: Activation) -> Values:
        if activation == IDENTITY or not self.terms:
            return Values(self.terms, np.asarray(activation(self.bias)))
        units = Units(self, activation, 1 + max(each.depth for each in self.terms))
        return Values({units: _picking(self.places, self.size)}, np.zeros(self.shape))

    def clipped(self, low: ArrayLike, high: ArrayLike) -> Values:
        """Each entry between its own bounds, which may be infinite."""
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        if low.min() == low.max() < high.min() == high.max():
            return self.activated(clip(low.min(), high.min()))
        return self._at_least(low).times(-1)._at_least(-high).times(-1)

    def _at_least(self, low: np.ndarray) -> Values:
        """One activation serves all entries, so each is moved until its bound lies at -1.

        A negative bound is met by scaling alone. A shift by a far bound would round the entry away.
        """
        if (low <= -UNBOUNDED).all():
            return self
        scale = np.where(low == 0, 1, np.abs(low).clip(max=UNBOUNDED))
        shift = np.where(low < 0, 0, low + scale)
        moved = self.plus(-shift).times(1 / scale)
        return moved.activated(clip(-1, math.inf)).times(scale).plus(shift)

    def _all_tanh(self) -> Values:
        """A sigmoid is a scaled tanh, so a throttle's can share a layer with the steering's."""
        total = Values.of(self.bias)
        for units, term in self.terms.items():
            if units.sums and units.activation == Smooth("sigmoid"):
                halved = units.sums.times(0.5).activated(Smooth("tanh")).plus(1).times(0.5)
                total = total.plus(halved.mapped(term, self.shape))
            else:
                total = total.plus(Values({units: term}, np.zeros(self.shape)))
        return total

    def chain(self) -> Chain:
        """Branches that run side by side, as a dueling network's do, become one wider layer."""
        if not self.terms:
            refuse("outputs that do not depend on its input")
        if {units.activation for units in self.terms} == {Smooth("tanh"), Smooth("sigmoid")}:
            return self._all_tanh().chain()
        if len({(units.depth, units.activation) for units in self.terms}) > 1:
            refuse("branches that differ in depth or activation, such as a skip connection")
        weights = np.hstack([_dense(term) for term in self.terms.values()])
        if not (before := [units.sums for units in self.terms if units.sums]):
            chain = Chain(weights.shape[1])
            chain.affine(weights, self.bias)
            return chain
        sums, columns = Values.joined(before), np.abs(weights).argmax(axis=1)
        chain = (sums.taken(columns) if self.is_bare else sums).chain()
        chain.activate(next(iter(self.terms)).activation)
        if self.is_bare:
            chain.scale(weights[np.arange(self.size), columns], self.bias)
        else:
            chain.affine(weights, self.bias)
        return chain

    def logit(self) -> tuple[Values, np.ndarray] | None:
        """If the entries are `factors * sigmoid(z) + bias` for a single z: z and the factors."""
        for units, term in self.terms.items():
            sigmoid = getattr(units.activation, "name", None) == "sigmoid"
            if sigmoid and units.sums and self.is_bare and len(self.terms) == units.sums.size == 1:
                return units.sums, _dense(term).ravel()
        return None
