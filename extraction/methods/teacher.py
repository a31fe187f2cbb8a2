"""What rules are extracted from: a network, its box, and training and evaluation states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extraction.evaluation.measurement import Measurement, Sample, measure, uniform_sample
from extraction.methods.extracting import MAX_SAMPLES
from extraction.models.network import Network
from extraction.readers import load_network
from extraction.rules.tree import Rules
from extraction.tables.table import Table

Bounds = Sequence[float | None] | None  # the user's own, where they gave one


class Teacher(NamedTuple):
    """Without `in_sample`, a method learns from uniform states."""

    network: Network
    in_sample: Sample | None = None
    visited: Sample | None = None
    held_out: Sample | None = None

    @property
    def data(self) -> np.ndarray | None:
        return None if self.in_sample is None else self.in_sample.states

    def measure(self, rules: Rules, seed: int) -> Measurement:
        samples = {kind: x for kind, x in self._asdict().items() if isinstance(x, Sample)}
        return measure(rules, samples | {"uniform": uniform_sample(rules, self.network, seed)})


def boxed(network: Network, ends: Sequence[np.ndarray], low: Bounds, high: Bounds) -> Network:
    """In the box between `ends`, except where the user has given a bound."""
    load_network(network, low=low, high=high)  # refuses bounds of the wrong length
    low, high = (
        [end if own is None or own[i] is None else own[i] for i, end in enumerate(side)]
        for side, own in zip(ends, (low, high), strict=True)
    )
    return load_network(network, low=low, high=high)


def table_teacher(
    network: Network,
    table: Table,
    low: Bounds = None,
    high: Bounds = None,
    most_rows: int = MAX_SAMPLES,
) -> Teacher:
    """The box is the table's range, and the rules learn from the rows that are not held out.

    A fitted network also keeps the range of the table that it was fitted on.
    """
    inputs, ends = network.inputs, (table.inputs.low, table.inputs.high)
    if outside := int(inputs.outside(table.states).sum()):
        share = f"{outside:,} of its {len(table):,} rows"
        table.report.warn(
            f"{share} lie outside the range that the network was fitted on, and widen the box."
            if inputs.schema
            else f"{share} lie outside the network's bounds. Check its column order."
        )
    if inputs.schema:
        ends = np.minimum(ends[0], inputs.low), np.maximum(ends[1], inputs.high)
    network = boxed(load_network(network, names=table.inputs.names), ends, low, high)

    def sample(rows: np.ndarray) -> Sample | None:
        labels = None if table.labels is None else table.labels[rows]
        return Sample.of(network, table.states[rows], labels) if len(rows) else None

    order = np.random.default_rng(0).permutation(len(table))  # a file is often sorted by class
    held = table.held_out[order]
    return Teacher(network, sample(order[~held][:most_rows]), held_out=sample(order[held]))
