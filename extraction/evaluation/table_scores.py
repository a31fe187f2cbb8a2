"""Networks and rules side by side on a table: accuracy, fidelity and size."""

import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from extraction.errors import InputError, OutsideBoxWarning
from extraction.evaluation.measurement import Measurement, Sample, measure, uniform_sample
from extraction.models.model import Model, check_order
from extraction.rules.tree import Rules
from extraction.tables.split import held_out
from extraction.tables.table import Table

_FIGURES = (
    "rules", "conditions_per_rule", "accuracy", "accuracy_all",
    "fidelity", "fidelity_held_out", "fidelity_all", "coverage_all", "rmse_held_out",
)  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Score:
    """One model's figures from `compare_on_table`. What does not apply is None.

    Those that end in `_all` count every row, which is fair if no model has learnt from the table.

    Attributes:
        accuracy: Against the label, on the held-out rows.
        accuracy_all: The same on all rows.
        fidelity_visited: Another name for `fidelity_held_out`.
        fidelity_all: To the first model, on all rows.
        fidelity: To the first model, on uniform states in the rules' box.
        rules: How many it has.
        conditions_per_rule: Their mean length.
        coverage: The share of held-out rows that do not fall to a list's default.
        coverage_all: The same of all rows.
        outside_box: The share of all rows that lie outside the rules' box.
        fidelity_held_out: To the first model, on the held-out rows.
        measurement: The same figures, by the kind of state.
        rmse_held_out: For a continuous action, the root mean square error on the held-out rows.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from extraction import compare_on_table, fit
        >>> result = fit(load_iris(as_frame=True).frame, "target")
        >>> score = compare_on_table({"network": result.network}, result.table)["network"]
        >>> score.accuracy == result.accuracy, score.rules
        (True, None)
    """

    accuracy: float | None
    accuracy_all: float | None
    fidelity_visited: float | None = None
    fidelity_all: float | None = None
    fidelity: float | None = None
    rules: int | None = None
    conditions_per_rule: float | None = None
    coverage: float | None = None
    coverage_all: float | None = None
    outside_box: float | None = None
    fidelity_held_out: float | None = None
    measurement: Measurement = dataclasses.field(default=Measurement(), repr=False)
    rmse_held_out: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd compare --data --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        return {name: value for name, value in vars(self).items() if name != "measurement"}


def held_out_by_all(models: Mapping[str, Model], table: Table) -> np.ndarray:
    """The rows that no model has learnt from, though they were fitted with different seeds."""
    schemas = {model.inputs.schema for model in models.values()} - {None, table.inputs.schema}
    others = (held_out(table.states, schema) for schema in schemas)
    return np.logical_and.reduce([table.held_out, *others])


def check_table_fit(name: str, model: Model, table: Table) -> None:
    if not isinstance(model, Model):
        raise InputError("Give networks and rules by name, from load_network and load_rules.")
    ours, theirs = model.inputs, table.inputs
    sizes = (len(ours), len(model.actions)) == (len(theirs), len(table.classes))
    names = ours.names == theirs.names or not (ours.named and theirs.named)
    classes = (
        not ours.schema
        or not theirs.schema
        or ours.schema.label.levels == theirs.schema.label.levels
    )
    if not (sizes and names and classes):
        raise InputError(
            f"{name} has other inputs or classes than the first file. Compare it on its own."
        )
    learnt = model.origin.get("data_rows") if isinstance(model, Rules) else None
    # Rules from Python may have been given every row, and older ones a random four fifths.
    if learnt in {len(table), len(table) - len(table) // 5} - {int((~table.held_out).sum())}:
        table.report.warn(
            f"{name} learnt from {learnt:,} rows. If they were this table's, they include "
            f"held-out ones: extract it again with --data."
        )


def _score(model: Model, samples: Mapping[str, Sample], first: Model | None, seed: int) -> Score:
    if first is None:
        samples = {kind: sample._replace(reference=None) for kind, sample in samples.items()}
    elif isinstance(model, Rules):
        samples = {**samples, "uniform": uniform_sample(model, first, seed)}
    found = measure(model, samples)
    return Score(
        **found.figures(*_FIGURES),
        fidelity_visited=found.held_out.fidelity,
        coverage=found.held_out.coverage,
        outside_box=found.all_rows.outside_box,
        measurement=found,
    )


def compare_on_table(
    models: Mapping[str, Model], table: Table, *, seed: int = 0
) -> dict[str, Score]:
    """Measure networks and rules side by side on a table.

    Args:
        models: By name. The first is the reference for the others.
        table: From `read_table` for the first model, or from `fit`.
        seed: For the uniform states.

    Returns:
        A `Score` for each name.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from extraction import compare_on_table, extract, fit
        >>> result = fit(load_iris(as_frame=True).frame, "target")
        >>> models = {"network": result.network, "exact": extract(result.network)}
        >>> compare_on_table(models, result.table)["exact"].fidelity_held_out
        1.0
    """
    if not models or not isinstance(table, Table):
        raise InputError("Give networks and rules by name, and a table from read_table.")
    for name, model in models.items():
        check_table_fit(name, model, table)
        check_order(model, next(iter(models.values())))
    held, (first, *_) = held_out_by_all(models, table), models
    with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):  # it is counted
        rows = Sample.of(models[first], table.states, table.labels)
        held_rows = rows.subset(held)
        samples = {"held_out": held_rows, "all_rows": rows}
        return {
            name: _score(model, samples, None if name == first else models[first], seed)
            for name, model in models.items()
        }
