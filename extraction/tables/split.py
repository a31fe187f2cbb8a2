"""Which rows are held out: about a fifth, chosen by a hash of their values.

A row is thus on the same side for every command, however the file was saved or sorted, and
whichever other rows it holds. Copies of a row are numbered, so that they spread over both sides
as they would in a random split.
"""

from collections.abc import Sequence

import numpy as np

from extraction.models.schema import Schema

_PARTS = 5
_TRIALS = 200
_ENOUGH_ROWS = 5_000  # past this many, any split is even enough


def _mixed(values: np.ndarray) -> np.ndarray:
    """The finaliser of Steele, Lea and Flood's SplitMix64."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def _bits(column: np.ndarray) -> np.ndarray:
    """The first nine digits or so, which a spreadsheet keeps. The sum turns -0.0 into 0.0."""
    return ((column + 0.0).view(np.uint64) + np.uint64(2**21)) >> np.uint64(22)


def input_order(states: np.ndarray, labels: np.ndarray) -> tuple[int, ...]:
    """An order of the inputs that depends on what they hold, and not on where the file has them."""
    salts = _mixed(labels.astype(np.uint64))
    sums = np.array([_mixed(_bits(column) ^ salts).sum() for column in states.T])
    return tuple(np.argsort(sums, kind="stable").tolist())


def row_keys(states: np.ndarray, order: Sequence[int] = ()) -> np.ndarray:
    """A unique key for each row, from its values and from which copy of them it is."""
    keys = np.zeros(len(states), np.uint64)
    for position in order or range(states.shape[1]):
        keys = _mixed(keys ^ _bits(states[:, position]))
    rows = np.argsort(keys, kind="stable")
    ordered, places = keys[rows], np.arange(len(keys))
    firsts = np.maximum.accumulate(places * np.r_[True, ordered[1:] != ordered[:-1]])
    keys[rows] = _mixed(ordered + (places - firsts).astype(np.uint64))
    return keys


def _held(keys: np.ndarray, split: int) -> np.ndarray:
    return _mixed(keys ^ np.uint64(split)) % np.uint64(_PARTS) == 0


def held_out(states: np.ndarray, schema: Schema | None) -> np.ndarray:
    """Never all of the rows. A fitted network remembers its split, and all others share one."""
    order, split = (schema.order, schema.split) if schema else ((), 0)
    held = _held(row_keys(states, order), split)
    return ~held if held.all() else held


def choose_split(keys: np.ndarray, labels: np.ndarray, seed: int) -> int:
    """Of some random splits, the one that is nearest to holding out a fifth of every class."""
    rare = np.bincount(labels)[labels] < _ENOUGH_ROWS
    keys, labels = keys[rare], labels[rare]
    sizes = np.bincount(labels)

    def unevenness(split: int) -> tuple[int, float]:
        held = np.bincount(labels[_held(keys, split)], minlength=len(sizes))
        depleted = (2 * held >= sizes) & (held > 0)
        return int(depleted.sum()), float(((held - sizes / _PARTS) ** 2 / (sizes + 1)).sum())

    return min(np.random.default_rng(seed).integers(2**32, size=_TRIALS).tolist(), key=unevenness)
