"""A model's inputs: their box, names and units."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.models.attributes import Attribute, find_attributes
from extraction.models.columns import arranged, is_plain, labelled
from extraction.models.schema import Schema

UNBOUNDED = 1e38  # Gymnasium writes float32's largest number for "no bound"


def checked_names(names: Sequence[str], count: int, kind: str) -> tuple[str, ...]:
    if isinstance(names, str) or len(names) != count or not all(isinstance(n, str) for n in names):
        raise InputError(f"Expected {count} {kind}, as a list of text, but got {names!r}.")
    return tuple(str(name) for name in names)


@dataclasses.dataclass(frozen=True, eq=False, init=False)
class Inputs:
    """A model's inputs: their names, their units, and the box that rules are made for.

    Attributes:
        low: Each input's lowest value. An infinite bound is a missing one.
        high: Each input's highest value.
        names: `x0`, `x1` and so on by default.
        units: A text for each input, such as "m". None by default.
        categories: The positions of each one-hot group, in which exactly one input is 1. Such
            inputs are named like "colour is red".
        schema: The columns of the table that the inputs came from, if any.

    Examples:
        >>> from extraction import Inputs
        >>> inputs = Inputs([0, 0], [30, 100], names=["speed", "gap"], units=["m/s", "m"])
        >>> len(inputs), inputs.index("gap")
        (2, 1)
    """

    low: np.ndarray
    high: np.ndarray
    names: tuple[str, ...]
    units: tuple[str, ...]
    categories: tuple[tuple[int, ...], ...]
    schema: Schema | None

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        names: Sequence[str] | None = None,
        units: Sequence[str] | None = None,
        categories: Sequence[Sequence[int]] = (),
        schema: Schema | Mapping[str, Any] | None = None,
    ) -> None:
        low, high = np.array(low, np.float64).ravel(), np.array(high, np.float64).ravel()
        count = len(low)
        if len(high) != count or not count:
            raise InputError(f"low has {count} numbers and high {len(high)}. Give one an input.")
        if np.isnan(low).any() or np.isnan(high).any():
            raise InputError("The box holds NaN. Give a number for each of low and high.")
        for i in np.flatnonzero(low > high):
            raise InputError(f"Input {i} has low {low[i]:g} above high {high[i]:g}. Swap them.")
        low[np.abs(low) >= UNBOUNDED], high[np.abs(high) >= UNBOUNDED] = -np.inf, np.inf
        names = [f"x{i}" for i in range(count)] if names is None else names
        vars(self).update(
            low=low,
            high=high,
            names=checked_names(names, count, "input names"),
            units=checked_names([""] * count if units is None else units, count, "units"),
            categories=tuple(tuple(map(operator.index, group)) for group in categories),
            schema=schema if isinstance(schema, Schema | None) else Schema.from_dict(schema),
        )
        if self.schema and sum(len(x.levels) or 1 for x in self.schema.features) != count:
            raise InputError(f"The table's columns do not make {count} inputs. Fit it again.")
        members = [i for group in self.categories for i in group]
        if not all(self.categories) or sorted(members) != sorted({*members} & {*range(count)}):
            raise InputError("categories must list separate groups of the inputs' positions.")
        if len(set(self.names)) < count:
            raise InputError(f"Two inputs share a name in {list(self.names)}. Rename one.")

    def __len__(self) -> int:
        return len(self.low)

    @property
    def named(self) -> bool:
        """Whether the names are more than x0, x1 and so on."""
        return self.names != tuple(f"x{i}" for i in range(len(self)))

    @functools.cached_property
    def discrete(self) -> bool:
        """Whether every input belongs to a one-hot group."""
        return sum(map(len, self.categories)) == len(self)

    @functools.cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """The inputs in order, with each one-hot group as one."""
        return find_attributes(self.names, self.categories, self.schema)

    def attribute_of(self, position: int) -> Attribute:
        """The number or the one-hot group that an input belongs to.

        Args:
            position: The input's position.

        Returns:
            One of `attributes`.
        """
        return next(each for each in self.attributes if position in each.positions)

    @functools.cached_property
    def numeric(self) -> np.ndarray:
        """Which inputs are numbers, and not part of a one-hot group."""
        return ~np.isin(np.arange(len(self)), [i for group in self.categories for i in group])

    def index(self, name: str | int) -> int:
        """Find an input.

        Args:
            name: Its name or its position.

        Returns:
            Its position.
        """
        if name in self.names:
            return self.names.index(str(name))
        if str(name).isdecimal() and int(name) < len(self):
            return int(name)
        raise InputError(f"There is no input {name!r}. Choose from {', '.join(self.names)}.")

    def require_box(self) -> None:
        """Raise `InputError` if a bound is missing."""
        missing = [str(i) for i in np.flatnonzero(np.isinf(self.high - self.low))]
        if missing:
            listed = f"inputs {', '.join(missing[:-1])} and {missing[-1]} have"
            raise InputError(
                f"{listed if missing[1:] else f'input {missing[0]} has'} no bounds. "
                f"Pass --low and --high, or take the box from --env or --data."
            )

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw states uniformly in the box, with a real category in each one-hot group.

        Args:
            count: How many.
            rng: The source of random numbers.

        Returns:
            An array (count, inputs).
        """
        self.require_box()
        states = self.low + rng.random((count, len(self))) * (self.high - self.low)
        for group in self.categories:
            states[:, group] = rng.integers(len(group), size=(count, 1)) == np.arange(len(group))
        return states

    def _are_indices(self, states: ArrayLike) -> bool:
        array, groups = np.asarray(states), len(self.categories)
        return array.dtype.kind in "iu" and (
            array.shape[-1:] == (groups,) or (groups == 1 >= array.ndim)
        )

    def is_single(self, states: ArrayLike) -> bool:
        """Tell one state from a batch.

        Args:
            states: One state or many.

        Returns:
            True for one state.
        """
        if not is_plain(states):
            if given := labelled(states, self.names, self.attributes):
                return given.single
            if self._are_labelled_rows(states):
                return False
        if self.discrete and self._are_indices(states):
            return np.ndim(states) < min(len(self.categories), 2)
        shape = np.shape(states)
        return len(shape) < 2 or self._is_one_grid(shape)

    def _is_one_grid(self, shape: tuple[int, ...]) -> bool:
        """Whether this is one observation with rows of its own, such as stacked frames."""
        return shape[0] > 1 and math.prod(shape) == len(self) and not self.schema

    def _are_labelled_rows(self, states: Any) -> bool:
        listed = type(states) in (list, tuple) and len(states) > 0
        return listed and labelled(states[0], self.names, self.attributes) is not None

    def _one_hot(self, indices: np.ndarray) -> np.ndarray:
        states = np.zeros((len(indices), len(self)))
        for chosen, group in zip(indices.T, self.categories, strict=True):
            if ((chosen < 0) | (chosen >= len(group))).any():
                raise InputError(f"A discrete observation must be from 0 to {len(group) - 1}.")
            states[:, group] = chosen[:, None] == np.arange(len(group))
        return states

    def batch(self, states: ArrayLike) -> np.ndarray:
        """Check states, and make them a batch.

        Args:
            states: One state or many. Discrete inputs may also come as an environment gives them:
                one integer for each group. In a DataFrame, Series, dictionary or structured array,
                columns that bear the inputs' names are matched by name, and a category may be given
                by its own. Other columns go by position, with a warning if the inputs are named.

        Returns:
            A float64 array (states, inputs).
        """
        if not is_plain(states):
            if given := labelled(states, self.names, self.attributes):
                states = arranged(given, self.names, self.attributes, self.named, bool(self.schema))
            elif self._are_labelled_rows(states):
                return np.vstack([self.batch(row) for row in states])  # type: ignore[union-attr]
        if self.discrete and self._are_indices(states):
            return self._one_hot(np.reshape(states, (-1, len(self.categories))))
        try:
            array = np.ascontiguousarray(states, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"A state is {len(self)} numbers: {', '.join(self.names)}.") from None
        single = array.ndim == 1 or self._is_one_grid(array.shape)
        width = array.size if single else math.prod(array.shape[1:])
        if width != len(self):
            raise InputError(
                f"A state has {len(self)} inputs ({', '.join(self.names[:8])}), "
                f"but got shape {array.shape}."
            )
        if not np.isfinite(array).all():
            raise InputError("A state holds NaN or infinity. Give finite numbers.")
        return array.reshape(-1, width)

    @functools.cached_property
    def limits(self) -> np.ndarray:
        """`low` and `high`, widened by float32's rounding."""
        return np.array([self.low - 2e-7 * abs(self.low), self.high + 2e-7 * abs(self.high)])

    def outside(self, states: np.ndarray) -> np.ndarray:
        """Find the states that lie outside the box.

        Args:
            states: An array from `batch`.

        Returns:
            A boolean for each state.
        """
        beyond = (states < self.limits[0]) | (states > self.limits[1])
        return beyond.any(axis=1) if beyond.any() else np.zeros(len(states), bool)

    def labels(self) -> dict[str, Any]:
        """Describe the inputs as files store them.

        Returns:
            Everything but the box, ready for JSON.
        """
        groups = [list(group) for group in self.categories]
        labels = {"names": list(self.names), "units": list(self.units), "categories": groups}
        return labels | ({"schema": self.schema.to_dict()} if self.schema else {})
