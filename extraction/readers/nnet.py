"""Kyle Julian's `.nnet` text format, as ACAS Xu's networks use it.

Each input is clipped to the file's box and then scaled, hidden layers are ReLU, and outputs are
scaled back. The format does not say which output wins.
"""

import re
import warnings
from pathlib import Path

import numpy as np

from extraction.errors import InputError
from extraction.files.decoding import decoded
from extraction.files.reading import DamageError
from extraction.models.activations import RELU, refuse_activation
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import DecisionWarning
from extraction.readers.values import Values


class _Lines:
    def __init__(self, text: str) -> None:
        lines = (line.partition("//")[0].strip() for line in text.split("\n"))
        self._left = [x for x in enumerate(lines, 1) if x[1].strip(", \t")][::-1]

    def take(self, place: str, *counts: int) -> np.ndarray:
        """The next line's numbers, of which there must be one of `counts`, if any are given."""
        if not self._left:
            raise DamageError(f"it ends inside {place}")
        number, line = self._left.pop()
        cells = re.split(r"\s*,\s*|\s+", line.rstrip(", \t"))
        for cell in cells:
            try:
                float(cell)
            except ValueError:
                raise DamageError(f"line {number} has {cell[:30]!r} for a number") from None
        if counts and len(cells) not in counts:
            raise DamageError(f"line {number} has {len(cells)} numbers; {place} needs {counts[0]}")
        return np.array(cells, float)

    def close(self) -> None:
        if self._left:
            raise DamageError(f"line {self._left[-1][0]} comes after its last layer")


def read_nnet(path: Path, activation: str | None) -> Network:
    refuse_activation(activation)
    lines = _Lines(decoded(path.read_bytes()))
    counts, sizes = lines.take("its header", 4, 3), lines.take("its header")
    whole = np.isfinite(sizes).all() and (sizes >= 1).all() and (sizes == sizes.round()).all()
    if not whole or len(sizes) < 2 or [*counts[:3]] != [len(sizes) - 1, sizes[0], sizes[-1]]:
        raise DamageError("its header's sizes disagree")
    width, *widths = map(int, sizes)
    values = Values.inputs(width)
    lines.take("its header", 1)  # a flag that the format no longer uses
    low, high = (lines.take("its header", width) for _ in range(2))
    inputs = Inputs(low, high)
    # The last mean and range are the outputs'. Without them, those stay as they are.
    means, ranges = (
        np.append(lines.take("its header", width + 1, width), usual) for usual in (0, 1)
    )
    if not ranges[: width + 1].all():
        raise InputError("one of its ranges is 0. Write 1 for a value that is not scaled.")
    values = values.clipped(inputs.low, inputs.high).plus(-means[:width]).times(1 / ranges[:width])
    for number, count in enumerate(widths, 1):
        weights = np.array([lines.take(f"layer {number}", values.size) for _ in range(count)])
        biases = np.ravel([lines.take(f"layer {number}", 1) for _ in range(count)])
        values = values.mapped(weights).plus(biases)
        values = values.activated(RELU) if number < len(widths) else values
    lines.close()
    network = values.times(ranges[width]).plus(means[width]).chain().network(inputs)
    if values.size == 1:
        return network
    warnings.warn(
        "A .nnet file does not say which output wins, so the lowest is assumed, as in ACAS Xu. "
        "Pass --decision lowest or --decision highest.",
        DecisionWarning,
        stacklevel=2,
    )
    return network.relabelled(inputs, network.actions, Decision("lowest"))
