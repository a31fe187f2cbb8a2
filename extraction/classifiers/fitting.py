"""Fitting a classifier to a table, in the table's own words and units."""

import dataclasses
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.classifiers.pool import Pool
from extraction.classifiers.recipes import (
    POOL_SIZE,
    Schedule,
    TrainingTask,
    best_ensemble,
    best_network,
    plain_network,
)
from extraction.errors import InputError
from extraction.models.ensemble import Ensemble
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.tables.raw_table import Progress
from extraction.tables.reader import read_table
from extraction.tables.report import some
from extraction.tables.split import row_keys
from extraction.tables.table import Table

ACTIVATIONS = ("relu", "sigmoid", "tanh")
MAX_LAYERS, MAX_UNITS = 6, 256
_SCALING_ROWS = 20_000
_FURTHEST = 100  # standard deviations: a wilder value would swamp the gradients


@dataclasses.dataclass(frozen=True)
class Fit:
    """A classifier from `fit`, with its accuracy. An accuracy is None where there are no rows.

    Attributes:
        network: The classifier, which knows the table's columns and classes.
        table: The table as it was read.
        accuracy: On the held-out rows.
        training_accuracy: On the rows that it learnt from.
        baseline_accuracy: On the held-out rows, of always choosing the most common training class.
        class_accuracy: On the held-out rows of each class.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from extraction import fit
        >>> result = fit(load_iris(as_frame=True).frame, "target")
        >>> result.accuracy > result.baseline_accuracy, list(result.class_accuracy)
        (True, ['0', '1', '2'])
    """

    network: Network
    table: Table
    accuracy: float | None
    training_accuracy: float
    baseline_accuracy: float | None
    class_accuracy: dict[str, float | None]

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd fit --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        table = self.table
        return {
            "rows": len(table),
            "features": len(table.inputs.attributes),
            "inputs": len(table.inputs),
            "classes": len(table.classes),
            "accuracy": self.accuracy,
            "held_out_rows": int(table.held_out.sum()),
            "training_accuracy": self.training_accuracy,
            "baseline_accuracy": self.baseline_accuracy,
            "class_accuracy": self.class_accuracy,
            "network": self.network.shape,
            "table": table.report.to_dict(),
        }


def checked_shape(
    hidden: Sequence[int] | None, activation: str | None, ensemble: int | None
) -> tuple[tuple[int, ...], str]:
    """The hidden layers and their activation, with the defaults filled in."""
    activation = activation or ("sigmoid" if ensemble else "relu")
    if activation not in ACTIVATIONS:
        raise InputError(f"Unknown activation {activation!r}. Choose from {some(ACTIVATIONS)}.")
    hidden = tuple(((5, 5) if activation == "relu" else (5,)) if hidden is None else hidden)
    widths = all(isinstance(x, numbers.Integral) and 1 <= x <= MAX_UNITS for x in hidden)
    if not widths or not 1 <= len(hidden) <= MAX_LAYERS:
        raise InputError(f"Give 1 to {MAX_LAYERS} hidden layers of 1 to {MAX_UNITS} units each.")
    if ensemble is not None and ensemble not in range(2, POOL_SIZE + 1):
        raise InputError(f"An ensemble has 2 to {POOL_SIZE} members, not {ensemble}.")
    return hidden, activation


def _scaling(states: np.ndarray, numeric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input's centre, and its factor: 0 for one that never varies, which teaches nothing.

    Where a few wild values make nearly all of a column's spread, the other values set its scale.
    """
    centres, spreads = states.mean(axis=0), states.std(axis=0)
    sample = states[:_SCALING_ROWS]
    tame = sample.clip(*np.quantile(sample, [0.01, 0.99], axis=0, method="nearest"))
    wild = numeric & (np.ptp(tame, axis=0) > 0) & (spreads > 10 * tame.std(axis=0))
    centres[wild], spreads[wild] = tame.mean(axis=0)[wild], tame.std(axis=0)[wild]
    varies = np.ptp(states, axis=0) > 0
    return centres, varies / np.where(numeric & varies, spreads, 1).clip(1e-150)


def _plain_scaling(inputs: Inputs, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """The value of each input that becomes 0, and its factor, for a scale other than standard."""
    if scale == "none":
        return np.zeros(len(inputs)), np.ones(len(inputs))
    spans = inputs.high - inputs.low
    factors = (spans > 0) / spans.clip(1e-150)
    return (inputs.low, factors) if scale == "0..1" else (inputs.low + spans / 2, 2 * factors)


def _centred(inputs: Inputs, centres: np.ndarray) -> Inputs:
    assert inputs.schema
    features = tuple(
        dataclasses.replace(column, shares=tuple(centres[list(attribute.positions)].tolist()))
        if column.levels
        else dataclasses.replace(column, centre=float(centres[attribute.positions[0]]))
        for column, attribute in zip(inputs.schema.features, inputs.attributes, strict=True)
    )
    return dataclasses.replace(inputs, schema=dataclasses.replace(inputs.schema, features=features))


def _layers(pool: Pool, member: int, zeros: np.ndarray, factors: np.ndarray) -> list[Layer]:
    """One of the pool, with the scaling folded into its first layer."""
    weights = [each[member].astype(float) for each in pool.weights]
    biases = [each[member, :, 0].astype(float) for each in pool.biases]
    weights[0] *= factors
    biases[0] -= weights[0] @ zeros
    activations = [pool.activation] * (len(weights) - 1) + ["identity"]
    return list(map(Layer, weights, biases, activations))


def _measured(network: Network, table: Table, labels: np.ndarray) -> Fit:
    held, decisions = table.held_out, network.predict(table.states)
    right = decisions == labels
    if never := [repr(x) for code, x in enumerate(table.classes) if not (decisions == code).any()]:
        table.report.warn(
            f"the network never chooses the class {some(never)}. More rows of it, or a wider "
            f"--hidden, may help."
        )
    majority = np.bincount(labels[~held]).argmax()
    return Fit(
        network,
        table,
        _share(right[held]),
        float(right[~held].mean()),
        _share(labels[held] == majority),
        {name: _share(right[held & (labels == code)]) for code, name in enumerate(table.classes)},
    )


def fit(
    table: Any,
    label: str | int | None = None,
    *,
    hidden: Sequence[int] | None = None,
    activation: str | None = None,
    ensemble: int | None = None,
    schedule: Schedule | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Fit:
    """Train a classifier on four fifths of a table, and measure it on the rest.

    Args:
        table: A file, a pandas DataFrame, or a `Table` from `read_table`.
        label: The column to predict, by name or position.
        hidden: The hidden layers' widths: (5, 5) for ReLU, and otherwise (5,).
        activation: "relu", "sigmoid" or "tanh". The default is ReLU, or sigmoid for an ensemble.
        ensemble: A number of networks that vote.
        schedule: Train a single network by this fixed schedule, with no model selection.
        seed: For the split and the training.
        progress: Called with the steps done and the total.
        **options: Those of `read_table`.

    Returns:
        The network, the table and the accuracies.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from extraction import fit
        >>> fit(load_iris(as_frame=True).frame, "target", hidden=[4]).network
        <Network 4-4-3>
    """
    hidden, activation = checked_shape(hidden, activation, ensemble)
    if ensemble and schedule:
        raise InputError("A schedule is for a single network. Leave out one of the two.")
    if seed < 0:
        raise InputError(f"seed must not be negative, but it is {seed}.")
    if not isinstance(table, Table):
        table = read_table(table, label=label, seed=seed, **options)
    elif label is not None or options:
        raise InputError("This table is read already. Give its options to read_table.")
    if table.labels is None or table.inputs.schema is None or table.labels.min() < 0:
        raise InputError("This table was read for a network. Read it with a label, and no model.")
    rng, order = np.random.default_rng(seed), list(table.inputs.schema.order)
    # Rows and inputs go in an order of their own, so that the file's makes no difference.
    rows = np.argsort(row_keys(table.states, order))
    rows = rng.permutation(rows[~table.held_out[rows]])
    states = table.states[rows]
    centres, factors = _scaling(states, table.inputs.numeric)
    zeros, furthest = centres, float(_FURTHEST)
    if schedule and schedule.scale != "standard":
        (zeros, factors), furthest = _plain_scaling(table.inputs, schedule.scale), np.inf
    states -= zeros
    states *= factors
    states = states.clip(-furthest, furthest, out=states).astype(np.float32).take(order, axis=1)
    widths = [len(table.inputs), *hidden, len(table.classes)]
    task = TrainingTask(states, table.labels[rows], widths, activation, rng, progress)
    if ensemble:
        pool, chosen = best_ensemble(task, ensemble)
    else:
        pool, chosen = plain_network(task, schedule) if schedule else best_network(task)
    pool.weights[0] = pool.weights[0][:, :, np.argsort(order)]
    inputs = _centred(table.inputs, centres)
    members = [
        Network(_layers(pool, x, zeros, factors), inputs, table.classes, centre=centres)
        for x in chosen
    ]
    return _measured(Ensemble(members) if ensemble else members[0], table, table.labels)


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None
