"""States whose values bear names: DataFrames, Series, dictionaries, records and named tuples."""

import itertools
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.errors import InputError
from extraction.models.attributes import Attribute


class Labelled(NamedTuple):
    labels: list[str]
    column: Callable[[int], Any]  # by position, since labels may repeat
    single: bool  # one state, and not a batch
    ordered: bool = True  # a dictionary's order says nothing


def _key(text: str) -> str | float:
    """What spellings of one name or category share."""
    try:
        return float(text)
    except ValueError:
        return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().rstrip(".")


def _from_mapping(states: Mapping[Any, Any], names: Sequence[str]) -> Labelled:
    """An array under `key`, as in a Dict observation, holds the inputs key[0], key[1] and so on."""
    known, columns, single = set(map(_key, names)), {}, False
    for key, value in states.items():
        array, label = np.asarray(value, object), str(key)
        count = next(i for i in itertools.count() if _key(f"{label}[{i}]") not in known)
        if not count or _key(label) in known:
            columns[label] = value
            single |= _key(label) in known and not array.ndim
            continue
        one = array.size == count and (array.ndim < 2 or len(array) > 1)
        if not one and np.prod(array.shape[1:]) != count:
            raise InputError(f"{label!r} has {count} inputs, but got shape {array.shape}.")
        columns |= {f"{label}[{i}]": x for i, x in enumerate(array.reshape(-1, count).T)}
        single |= one
    return Labelled(list(columns), list(columns.values()).__getitem__, single, ordered=False)


def is_plain(states: Any) -> bool:
    """A quick look for the usual case: an array with no fields, or a list of numbers or lists."""
    if type(states) is np.ndarray:
        return not states.dtype.names
    return type(states) is list and len(states) > 0 and type(states[0]) in (float, int, list)


def labelled(states: Any, names: Sequence[str], attributes: Sequence[Attribute]) -> Labelled | None:
    """None for plain numbers. No library is imported to tell."""
    kind = type(states)
    if isinstance(states, Mapping):
        return _from_mapping(states, [*names, *(each.name for each in attributes)])
    if hasattr(kind, "columns") and hasattr(kind, "iloc"):
        return Labelled([*map(str, states.columns)], lambda i: states.iloc[:, i], False)
    if hasattr(kind, "columns"):  # of Arrow or Polars
        labels = list(states.column_names if hasattr(kind, "column_names") else states.columns)
        return Labelled(labels, lambda i: states[labels[i]], False)
    if hasattr(kind, "iloc") and len(states) and isinstance(states.index[0], str):
        return Labelled([*map(str, states.index)], states.tolist().__getitem__, True)
    if hasattr(kind, "_fields"):
        return Labelled(list(states._fields), states.__getitem__, True)
    if fields := getattr(getattr(states, "dtype", None), "names", None):
        return Labelled(list(fields), lambda i: states[fields[i]], not states.ndim)
    return None


def _find(names: Sequence[str], labels: Sequence[str]) -> dict[str, int]:
    """Where each name is among the labels, as written or else in another case or spacing."""
    wanted, places, found = set(names), dict[str | float, list[int]](), {}
    alike = dict[str | float, list[int]]()
    for place, label in enumerate(labels):
        index, key = (places, label) if label in wanted else (alike, _key(label))
        index.setdefault(key, []).append(place)
    for name in names:
        matches = places.get(name) or alike.pop(_key(name), [])
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are called {name!r}. Keep one.")
        if matches:
            found[name] = matches[0]
    return found


def rest_in_order(found: Sequence[int | None], places: Iterable[int]) -> list[int]:
    """Inputs that have found their column keep it, and the others take the rest of `places`."""
    taken = set(found)
    rest = (place for place in places if place not in taken)
    return [next(rest) if place is None else place for place in found]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:8])) + ", ..." * (len(names) > 8)


def _codes(values: np.ndarray, group: Attribute, by_number: bool) -> np.ndarray:
    exact = {level: code for code, level in enumerate(group.levels)}
    alike: dict[str | float, int] = {code: code for code in exact.values()} if by_number else {}
    alike |= {_key(level): code for level, code in reversed(exact.items())}
    texts, rows = np.unique(values.astype(str), return_inverse=True)
    codes = [exact.get(text, alike.get(_key(text), -1)) for text in texts.tolist()]
    if -1 in codes:
        raise InputError(
            f"{group.name} has no category {str(texts[codes.index(-1)])!r}. "
            f"Choose from {_listed(group.levels)}."
        )
    return np.array(codes, int)[rows]


def _values(column: Any, target: Attribute, fitted: bool) -> np.ndarray:
    """An array (states, the target's inputs)."""
    values = np.atleast_1d(column)
    if values.size != len(values):
        raise InputError(f"{target.name} is one value a state, but got shape {values.shape}.")
    if target.levels:  # an environment numbers its categories, and a table names them
        return _codes(values.ravel(), target, not fitted)[:, None] == np.arange(len(target.levels))
    try:
        if values.dtype.kind in "mMc":  # NumPy would make numbers of these
            raise TypeError
        return values.astype(np.float64).reshape(-1, 1)
    except (TypeError, ValueError):
        raise InputError(f"{target.name} holds a value that is not a number. Fix it.") from None


def _targets(
    names: Sequence[str], attributes: Sequence[Attribute], found: Mapping[str, int], whole: bool
) -> list[Attribute]:
    """What each column fills. A group is one column or one for each input, as its names show."""
    targets = []
    for each in attributes:
        members = [Attribute(names[i], (i,)) for i in each.positions]
        seen = [member.name in found for member in members]
        as_one = not all(seen) and (each.name in found or (whole and not any(seen)))
        targets += [each] if as_one else members
    return sorted(targets, key=lambda each: each.positions[0])


def arranged(
    given: Labelled,
    names: Sequence[str],
    attributes: Sequence[Attribute],
    named: bool,
    fitted: bool,
) -> np.ndarray:
    """An array (states, inputs). Columns with an input's name go there, and the rest in order."""
    labels = given.labels
    numbered = labels == [str(place) for place in range(len(labels))]
    headings = [f"x{x}" if fitted and x.isdecimal() else x for x in labels]  # as `fit` names them
    found = _find([*dict.fromkeys([*names, *(each.name for each in attributes)])], headings)
    targets = _targets(names, attributes, found, whole=False)
    if any(each.name not in found for each in targets):
        if numbered or not named:  # x1, x2, x3 are not three of x0, x1, x2
            found = {}
        targets = _targets(names, attributes, found, whole=False)
        if len(targets) != len(labels):
            targets = _targets(names, attributes, found, whole=True)
    lacking = [each.name for each in targets if each.name not in found]
    if lacking and (len(targets) != len(labels) or not given.ordered):
        raise InputError(
            f"A state has {len(attributes)} inputs, and there is no {_listed(lacking)} among "
            f"{_listed(labels) or 'these'}. Give a column for each input."
        )
    places = rest_in_order([found.get(each.name) for each in targets], range(len(labels)))
    if lacking and named and not numbered:
        used = [labels[i] for i, x in zip(places, targets, strict=True) if x.name not in found]
        warnings.warn(
            f"No input is called {_listed(used)}, so those columns are taken in order as "
            f"{_listed(lacking)}. Rename them, or give a plain array.",
            stacklevel=5,
        )
    columns = [_values(given.column(i), x, fitted) for i, x in zip(places, targets, strict=True)]
    if len(lengths := sorted(set(map(len, columns)))) > 1:
        raise InputError(f"The columns have from {lengths[0]} to {lengths[-1]} values. Even them.")
    states = np.empty((lengths[0], len(names)))
    for target, values in zip(targets, columns, strict=True):
        states[:, target.positions] = values
    return states
