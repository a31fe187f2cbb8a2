"""Networks from files. A new reader is a function of a path, and a line in `READERS`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.files import PathLike, reading
from extraction.inputs import Inputs
from extraction.network import Network
from extraction.readers.npz import read_npz

READERS: dict[str, Callable[[Path], Network]] = {".npz": read_npz}


def load_network(
    source: PathLike, *, low: ArrayLike | None = None, high: ArrayLike | None = None
) -> Network:
    """Read a network. `low` and `high` replace the file's box."""
    path = Path(source)
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path}: a network is read from {', '.join(READERS)}. Convert it first.")
    with reading(path, "a network"):
        network = READERS[path.suffix.lower()](path)
        old = network.inputs
        box = {"low": old.low if low is None else low, "high": old.high if high is None else high}
        for name, bounds in box.items():
            if np.size(bounds) != len(old):
                raise InputError(
                    f"{name} has {np.size(bounds)} numbers. Give {len(old)}, one an input."
                )
        inputs = Inputs(box["low"], box["high"], old.names, old.units)
        return Network(network.layers, inputs, network.actions, network.decision)
