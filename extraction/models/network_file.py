"""`.npz` networks: W0, b0, W1, ... (out by in), `low` and `high`, and optional metadata.

With no metadata the hidden layers are ReLU unless the caller says otherwise, and the highest
output wins; a single output is compared with 0. An ensemble's arrays are member0_W0 and so on.
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, check_format, read_arrays
from extraction.models.activations import hidden_activations, refuse_activation
from extraction.models.decision import Decision
from extraction.models.ensemble import Ensemble
from extraction.models.inputs import Inputs
from extraction.models.network import FORMAT, VERSION, Layer, Network

_KEYS = ("format", "version", "activations", "decision", "inputs", "actions", "members")


def read_npz(path: Path, activation: str | None) -> Network:
    arrays, header = read_arrays(path, MAX_NETWORK_BYTES)
    if "tests" in arrays:
        raise InputError("these are rules, not a network. Give the network that they came from.")
    if header:
        refuse_activation(activation)
        check_format(header, FORMAT, VERSION)
    known = r"(member\d+_)?([Wb]\d+|centre)|low|high"
    unread = [name for name in arrays if not re.fullmatch(known, name)]
    if (unread := unread + [key for key in header if key not in _KEYS]) and (
        "W0" in arrays or header
    ):
        warnings.warn(
            f"{path}: a network has no {', '.join(unread[:6])}, so that is not read. "
            f"If it changes the outputs, fold it into the layers.",
            stacklevel=2,
        )
    if "members" not in header:
        return _network(arrays, header, activation)
    return Ensemble(
        [
            _network({k.removeprefix(f"member{i}_"): v for k, v in arrays.items()}, header | own)
            for i, own in enumerate(header["members"])
        ]
    )


def _network(
    arrays: dict[str, Any], header: dict[str, Any], activation: str | None = None
) -> Network:
    depth = sum(bool(re.fullmatch(r"W\d+", name)) for name in arrays)
    if "W0" not in arrays:
        found = ", ".join(list(arrays)[:6]) or "nothing"
        raise InputError(f"it holds {found}. Name the arrays W0, b0, W1, ..., low and high.")
    expected = [f"{kind}{number}" for number in range(depth) for kind in "Wb"]
    for name in [*expected, *(x for x in arrays if re.fullmatch(r"b\d+|low|high|centre", x))]:
        if name.startswith("b") and name not in expected:
            name = f"W{name[1:]}"
        if name not in arrays:
            raise InputError(f"it has no {name!r}. Give each layer both, from W0 and b0 on.")
        if arrays[name].dtype.kind not in "biuf" or (name[0] == "W" and arrays[name].ndim != 2):
            raise InputError(f"{name} is not {'a matrix of ' * (name[0] == 'W')}real numbers.")
    usual = hidden_activations(activation or "relu", depth - 1)
    activations = [*header.get("activations", usual), "identity"]
    layers = [
        Layer(arrays[f"W{number}"], arrays[f"b{number}"], name)
        for number, name in zip(range(depth), activations, strict=True)
    ]
    unbounded = np.full(layers[0].weights.shape[-1], np.inf)
    low, high = arrays.get("low", -unbounded), arrays.get("high", unbounded)
    plain = {"kind": "threshold" if len(layers[-1].bias) == 1 else "highest"}
    inputs = Inputs(low, high, **header.get("inputs", {}))
    decision = Decision(**header.get("decision", plain))
    return Network(layers, inputs, header.get("actions"), decision, arrays.get("centre"))
