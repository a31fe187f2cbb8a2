"""Kyle Julian's `.nnet` text format, as ACAS Xu's networks use it.

Inputs are clipped to the file's box and then scaled, hidden layers are ReLU, and outputs are
scaled back. The outputs are costs, so the lowest wins.
"""

import itertools
from pathlib import Path

import numpy as np

from extraction.models.activations import clip, refuse_activation
from extraction.models.inputs import Inputs
from extraction.models.model import Decision
from extraction.models.network import Network
from extraction.readers.chain import Chain


def read_nnet(path: Path, activation: str | None) -> Network:
    refuse_activation(activation)
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    rows = (
        np.array(x.rstrip(",").split(","), float) for x in lines if x and not x.startswith("//")
    )
    counts, widths, _, low, high, means, ranges = itertools.islice(rows, 7)
    if len(widths) != counts[0] + 1 or not len(low) == len(means) - 1 == len(ranges) - 1:
        raise ValueError("its header's sizes disagree")
    inputs, chain = Inputs(low, high), Chain(int(widths[0]))
    if np.isfinite(span := inputs.high - inputs.low).all():
        # One activation serves all inputs, so they are clipped on a common scale.
        per_span = 1 / np.where(span > 0, span, 1)
        chain.scale(per_span, -low * per_span)
        chain.activate(clip(0, 1))
        chain.scale(span, low)
    chain.scale(1 / ranges[:-1], -means[:-1] / ranges[:-1])
    for number, width in enumerate(widths[1:].astype(int), 1):
        weights, biases = (list(itertools.islice(rows, width)) for _ in range(2))
        if len(biases) < width:
            raise ValueError(f"it ends inside layer {number}")
        chain.affine(weights, biases)
        chain.activate("relu" if number < counts[0] else "identity")
    chain.scale(ranges[-1], means[-1])
    decision = Decision("lowest" if chain.width > 1 else "threshold")
    return Network(chain.layers(), inputs, decision=decision)
