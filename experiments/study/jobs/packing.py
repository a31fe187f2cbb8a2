"""Tables, networks, rules and scenarios in the forms in which jobs receive them."""

import dataclasses
import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from extraction import Inputs, Network, Rules, load_network, load_rules
from extraction.tables.report import Report
from extraction.tables.table import Table
from shepherd_env import Scenario

NETWORK, RULES = "network.npz", "rules.npz"
Loaded = TypeVar("Loaded")
# Stored keys hash these whatever their values. Never add to them.
_FIRST_SCENARIO_FIELDS = (
    "sheep", "neighbours", "max_steps", "fence", "turn_start", "field_side",
    "target_x", "target_y", "target_radius", "sensing_range", "repulsion_range", "stop_factor",
    "repulsion_weight", "cohesion_weight", "dog_weight", "inertia_weight", "noise_weight",
    "sheep_speed", "dog_speed", "graze_probability",
)  # fmt: skip


def scenario_settings(scenario: Scenario) -> dict[str, Any]:
    """Arguments for `Scenario`. A later field is left out at its default, so it changes no key."""
    defaults = dataclasses.asdict(type(scenario)())
    return {
        name: value
        for name, value in dataclasses.asdict(scenario).items()
        if name in _FIRST_SCENARIO_FIELDS or value != defaults[name]
    }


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
