"""Tables, networks, rules and scenarios in the forms in which jobs receive them."""

import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from extraction import Inputs, Network, Rules, load_network, load_rules
from extraction.tables.report import Report
from extraction.tables.table import Table

NETWORK, RULES = "network.npz", "rules.npz"
Loaded = TypeVar("Loaded")


def packed(model: Network | Rules) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        return path.read_bytes()


def _unpacked(content: bytes, load: Callable[[Path], Loaded]) -> Loaded:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.npz")).write_bytes(content)
        return load(path)


def network_from(content: bytes) -> Network:
    return _unpacked(content, load_network)


def rules_from(content: bytes) -> Rules:
    return _unpacked(content, load_rules)


def packed_table(table: Table) -> bytes:
    """Equal tables give equal bytes, whichever file they were read from."""
    assert table.labels is not None
    inputs, buffer = table.inputs, io.BytesIO()
    header = json.dumps({"inputs": inputs.labels(), "classes": table.classes}, sort_keys=True)
    for array in (np.array(header), inputs.low, inputs.high, table.states, table.labels):
        np.save(buffer, np.asarray(array, order="C"))
    return buffer.getvalue()


def table_from(content: bytes, split_seed: int) -> Table:
    """The table, with a random fifth of its rows held out."""
    buffer = io.BytesIO(content)
    text, low, high, states, labels = (np.load(buffer) for _ in range(5))
    header = json.loads(str(text))
    held_out = np.random.default_rng(split_seed).permutation(len(states)) < max(len(states) // 5, 1)
    inputs, classes = Inputs(low, high, **header["inputs"]), tuple(header["classes"])
    return Table(states, labels, held_out, inputs, classes, Report("the table"))
