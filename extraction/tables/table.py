"""A table, ready for training or evaluation."""

import dataclasses
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import Inputs
from extraction.models.schema import Column, Schema
from extraction.tables.columns import feature_column, label_column, warn_if_id
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import Progress, RawTable, read_raw_table
from extraction.tables.report import Report, shown, some
from extraction.tables.rows import complete_rows, to_states
from extraction.tables.split import choose_split, held_out, input_order, row_keys


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """The complete rows of a table, as a network reads them. `read_table` makes one.

    Attributes:
        states: A row of inputs for each row. A categorical column is one-hot.
        labels: Each row's index in `classes`, or -1 for a class that the network does not know.
            None if the table has no label.
        held_out: Which rows nothing may learn from.
        inputs: The inputs' names and units. Their box is the table's range.
        classes: The label's values.
        report: Prints how the file was read, and which rows were dropped.

    Examples:
        >>> import pandas as pd
        >>> from extraction import read_table
        >>> rows = pd.DataFrame({"gap": [2.5, 31, 8, 40] * 5, "move": ["brake", "go"] * 10})
        >>> table = read_table(rows, label="move")
        >>> len(table), table.inputs.names, table.classes
        (20, ('gap',), ('brake', 'go'))
    """

    states: np.ndarray
    labels: np.ndarray | None
    held_out: np.ndarray
    inputs: Inputs
    classes: tuple[str, ...]
    report: Report

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<Table: {len(self):,} rows of {self.report.source}>"


def _features(
    raw: RawTable, label: int, categorical: set[int], options: TableOptions, report: Report
) -> list[Column]:
    dropped = raw.positions(options.drop, "--drop", report)
    if label in dropped:
        raise InputError(f"column {raw.names[label]!r} is the label. Take it out of --drop.")
    if raw.has_row_names and 0 not in {label, *dropped, *categorical}:
        report.notes.append("Column 0 has no heading, and is left out as row names.")
        dropped.add(0)
    kept = [place for place in range(len(raw.columns)) if place not in {label, *dropped}]
    found = [feature_column(raw, x, options, x in categorical, report) for x in kept]
    if not any(found):
        raise InputError("it has no column to learn from. Check --drop and --separator.")
    return [column for column in found if column]


def _present(column: Column, values: np.ndarray) -> tuple[Column, np.ndarray]:
    """Without the categories that only dropped rows had."""
    if not column.levels:
        return column, values
    present = np.bincount(values, minlength=len(column.levels)) > 0
    levels = tuple(column.levels[code] for code in np.flatnonzero(present))
    return dataclasses.replace(column, levels=levels), (np.cumsum(present) - 1)[values]


def _inputs(schema: Schema, states: np.ndarray, units: list[str]) -> Inputs:
    low, high = states.min(axis=0), states.max(axis=0)
    names: list[str] = []
    groups = []
    for column in schema.features:
        if column.levels:
            groups.append(group := range(len(names), len(names) + len(column.levels)))
            low[group], high[group] = 0, 1
        names += [f"{column.name} is {level}" for level in column.levels] or [column.name]
    own = [u for x in schema.features for u in [""] * len(x.levels) or [units[x.position]]]
    return Inputs(low, high, names, own, groups, schema)


def _check_classes(label: Column, labels: np.ndarray, report: Report) -> None:
    if len(label.levels) < 2:
        raise InputError(f"the label {label.name!r} has only one class. Check --label.")
    if singletons := [
        repr(label.levels[code]) for code in np.flatnonzero(np.bincount(labels) == 1)
    ]:
        report.warn(f"only one row has the class {some(singletons)}. Check that it is not a typo.")


def read_new_table(
    source: Any, options: TableOptions, seed: int, report: Report, progress: Progress | None
) -> Table:
    """A table that no network has been fitted on, whose column types are still to be inferred."""
    raw = read_raw_table(source, options, (), report, progress)
    if len(raw.columns) == 1:
        raise InputError(
            f"it has only one column, with cells such as {shown(raw.columns[0][0])}. Give the "
            f"--separator, or split the lines into columns."
        )
    if options.label is None:
        raise InputError(f"give --label, the column of classes: one of {some(raw.names, 12)}.")
    place = raw.position(options.label, "--label", report)
    categorical = raw.positions(options.categorical, "--categorical", report)
    label = label_column(raw, place, options, place in categorical, report)
    features = _features(raw, place, categorical, options, report)
    rows = complete_rows(raw, features, label, options, report)
    (*features, label), (*values, labels) = zip(
        *map(_present, [*features, label], rows), strict=True
    )
    _check_classes(label, labels, report)
    for column, found in zip(features, values, strict=True):
        if not column.levels:
            warn_if_id(column, found, report)
    states = to_states(features, values)
    order = input_order(states, labels)
    split = choose_split(row_keys(states, order), labels, seed)
    schema = Schema(
        tuple(features), label, len(raw.columns), raw.named, options.marks, split, order
    )
    inputs = _inputs(schema, states, raw.units)
    return Table(states, labels, held_out(states, schema), inputs, label.levels, report)
