"""A table's rows as the states of a network or of rules that exist already."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.columns import rest_in_order
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.models.schema import Column, Schema
from extraction.tables import limits
from extraction.tables.categories import UNKNOWN, encode, find_levels
from extraction.tables.cells import is_missing
from extraction.tables.numbers import sample_cells
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import Progress, RawTable, read_raw_table
from extraction.tables.report import Report, counted, shown, some
from extraction.tables.rows import complete_rows, to_states
from extraction.tables.split import held_out
from extraction.tables.table import Table


def _by_name(raw: RawTable, names: list[str]) -> list[int] | None:
    found = [raw.matches(name) for name in names]
    places = [each[0] for each in found if each]
    return places if raw.named and len(set(places)) == len(names) else None


def _in_order(raw: RawTable, count: int, left_out: set[int], what: str) -> list[int]:
    kept = [place for place in range(len(raw.columns)) if place not in left_out]
    if len(kept) == count + 1 and raw.has_row_names and kept[0] == 0:
        return kept[1:]
    if len(kept) != count:
        raise InputError(
            f"it has {counted(len(kept), 'column')}, and the network has {counted(count, what)}. "
            f"Keep one column for each, in order; --label and --drop leave others out."
        )
    return kept


def _partly_by_name(raw: RawTable, inputs: Inputs, kept: list[int], report: Report) -> list[int]:
    if not (raw.named and inputs.named):
        return kept
    free, found = set(kept), list[int | None]()
    for name in inputs.names:
        found.append(place := next((x for x in raw.matches(name) if x in free), None))
        free -= {place}
    lacking = [name for name, place in zip(inputs.names, found, strict=True) if place is None]
    report.warn(
        f"it does not name the network's inputs {some(lacking)}, so the columns "
        f"{some([raw.names[place] for place in sorted(free)])} are taken in order."
    )
    return rest_in_order(found, kept)


def _warn_of_twins(raw: RawTable, places: list[int], left_out: set[int], report: Report) -> None:
    known = {*places, *left_out}
    for place in places if raw.named else ():
        heading = raw.header[place]
        if heading and raw.header.count(heading) > 1 and not known.issuperset(raw.matches(heading)):
            report.warn(f"several columns are called {heading!r}. Column {place} is read.")


def _fitted_places(
    raw: RawTable, schema: Schema, left_out: set[int]
) -> tuple[list[int], int | None]:
    """Where the columns are that a network was fitted on, and where its label is, if anywhere."""
    names = [column.name for column in schema.features]
    if schema.named and raw.named:
        if places := _by_name(raw, names):
            return places, next(iter(raw.matches(schema.label.name)), None)
        lacking = [repr(name) for name in names if not raw.matches(name)]
        raise InputError(
            f"it has no column {some(lacking)}, which the network reads. Rename the columns, or "
            f"give --header none to take them by position."
        )
    shift = len(raw.columns) - schema.width
    places = [column.position + shift for column in schema.features]
    if shift in (0, raw.has_row_names) and left_out.isdisjoint(places):
        return places, schema.label.position + shift
    return _in_order(raw, len(names), left_out, "feature"), None


def _label(raw: RawTable, place: int, model: Model, marks: Sequence[str], report: Report) -> Column:
    """An imported network may have its actions given by name, by number, or just in order."""
    name, cells, schema = raw.names[place], raw.columns[place], model.inputs.schema
    if model.continuous:
        raise InputError(
            f"a label is a class, and this model's action is continuous. Leave {name!r} out "
            f"with --drop."
        )
    numbers = tuple(map(str, range(len(model.actions))))
    for classes in [schema.label.levels] if schema else [model.actions, numbers]:
        codes = encode(cells, classes, marks)
        if (codes >= 0).any() and (schema or (codes != UNKNOWN).all()):
            return Column(name, place, classes)
    classes = find_levels(cells, name, marks, False, report)
    if model.actions != tuple(f"action {i}" for i in range(len(classes))):
        raise InputError(
            f"the label {name!r} holds {some([*map(shown, classes)])}, but the network chooses "
            f"among {some(model.actions)}. Check --label."
        )
    report.warn(f"the network's actions have no names, and are taken to be {some(classes)}.")
    return Column(name, place, classes)


def _by_attribute(raw: RawTable, inputs: Inputs) -> list[Column] | None:
    """The columns of a model that names its categories but was not fitted, such as a text."""
    in_order = [i for each in inputs.attributes for i in each.positions] == [*range(len(inputs))]
    if inputs.schema or not (inputs.categories and in_order):
        return None
    places = _by_name(raw, [each.name for each in inputs.attributes]) or ()
    pairs = zip(inputs.attributes, places, strict=False)
    return [Column(each.name, place, each.levels) for each, place in pairs]


def _columns(
    raw: RawTable, model: Model, options: TableOptions, report: Report
) -> tuple[list[Column], Column | None]:
    inputs, schema = model.inputs, model.inputs.schema
    places = None if schema else _by_name(raw, list(inputs.names))
    grouped = None if places else _by_attribute(raw, inputs)
    places = [column.position for column in grouped] if grouped else places
    label = None if options.label is None else raw.position(options.label, "--label", report)
    dropped = set() if places else raw.positions(options.drop, "--drop", report)
    left_out = dropped if label is None else dropped | {label}
    if schema:
        places, own_label = _fitted_places(raw, schema, left_out)
        label = own_label if label is None else label
        pairs = zip(schema.features, places, strict=True)
        features = [dataclasses.replace(column, position=place) for column, place in pairs]
    else:
        if not places:
            kept = _in_order(raw, len(inputs), left_out, "input")
            places = _partly_by_name(raw, inputs, kept, report)
        features = grouped or [Column(raw.names[place], place) for place in places]
    _warn_of_twins(raw, places, left_out if label is None else left_out | {label}, report)
    for place in left_out.intersection(places):
        raise InputError(
            f"the network reads column {raw.names[place]!r}. Take it out of --label and --drop."
        )
    if label is None or label in dropped or all(map(is_missing, sample_cells(raw.columns[label]))):
        return features, None
    return features, _label(raw, label, model, options.marks, report)


def _array_head(array: np.ndarray, report: Report) -> tuple[RawTable, np.ndarray]:
    """An array's first rows as text, in which to find its columns, and the whole array."""
    array = array.reshape(len(array), -1)
    limits.check_limit(array.size, limits.MAX_VALUES, "values")
    report.read_as.append("an array")
    head = [column.astype(np.dtypes.StringDType()) for column in np.array(array[:1_000]).T]
    return RawTable([], [], head, np.arange(len(head[0])), np.zeros(len(head[0]), bool), ""), array


def _from_array(
    array: np.ndarray, model: Model, options: TableOptions, report: Report
) -> tuple[np.ndarray, np.ndarray | None]:
    raw, array = _array_head(array, report)
    report.rows = len(array)
    if options.label is None and not options.drop and array.shape[1] == len(model.inputs):
        return model.inputs.batch(array), None
    features, label = _columns(raw, model, options, report)
    states = model.inputs.batch(array[:, [column.position for column in features]])
    if label is None:
        return states, None
    return states, encode(array[:, label.position].astype(str), label.levels, ())


def _ranged(inputs: Inputs, states: np.ndarray, names: list[str] | None) -> Inputs:
    low, high = states.min(axis=0), states.max(axis=0)
    if inputs.categories:  # a category stays possible, though no row here has it
        low, high = np.where(inputs.numeric, low, 0), np.where(inputs.numeric, high, 1)
    names = names if names and not inputs.named and not inputs.schema else list(inputs.names)
    return Inputs(low, high, names, inputs.units, inputs.categories, inputs.schema)


def read_states(
    source: Any, model: Model, options: TableOptions, report: Report, progress: Progress | None
) -> Table:
    """Columns are found by name if the header has the model's names, and else by position."""
    schema, names = model.inputs.schema, None
    is_array = str(report.source).lower().endswith(".npy")
    if is_array:
        source = np.load(source, mmap_mode="r", allow_pickle=False)
    if is_array and source.dtype.names:  # its fields are named columns
        import pandas as pd

        limits.check_shape(len(source), len(source.dtype.names))
        source, is_array = pd.DataFrame(source), False
    if is_array:
        states, labels = _from_array(source, model, options, report)
    else:
        marks = (*options.marks, *(schema.missing if schema else ()))
        options = dataclasses.replace(options, missing=marks)
        expected = [x.name for x in schema.features] if schema else model.inputs.names
        raw = read_raw_table(source, options, expected, report, progress)
        features, label = _columns(raw, model, options, report)
        values = complete_rows(raw, features, label, options, report)
        states, labels = to_states(features, values), values[-1] if label else None
        headings = {raw.header[column.position] for column in features if raw.named} - {""}
        names = [column.name for column in features] if len(headings) == len(features) else None
    if labels is not None and (new := labels < 0).any():
        labels = np.maximum(labels, -1)
        report.warn(
            f"the network does not know the class of {counted(new.sum(), 'row')}. "
            f"They count as its mistakes."
        )
    held = held_out(states, schema)
    return Table(states, labels, held, _ranged(model.inputs, states, names), model.actions, report)
