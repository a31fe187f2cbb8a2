"""Networks from files and live objects. A new reader is a function, and a line in `READERS`."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, reading
from extraction.files.writing import PathLike
from extraction.models.activations import refuse_activation
from extraction.models.model import Decision
from extraction.models.network import Network
from extraction.models.network_file import read_npz
from extraction.readers.checking import Runnable, check_against
from extraction.readers.nnet import read_nnet
from extraction.readers.onnx_graph import read_onnx
from extraction.readers.sb3 import StatisticsWarning, from_sb3, is_sb3, read_sb3
from extraction.readers.sklearn_mlp import from_sklearn
from extraction.readers.state_dict import from_tensors, read_state_dict, tensors_of
from extraction.readers.torch_module import from_module
from extraction.readers.vecnormalize import with_statistics
from extraction.rules.storage import holds_rules
from extraction.rules.tree import Rules, load_rules

READERS: dict[str, Callable[[Path, str | None], Network]] = {
    ".zip": read_sb3,
    ".npz": read_npz,
    ".onnx": read_onnx,
    ".nnet": read_nnet,
    ".pt": read_state_dict,
    ".pth": read_state_dict,
}


def _from_file(path: Path, activation: str | None) -> Network:
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"a network's file ends in {', '.join(READERS)}. Pickles are never opened: "
            f"pass the live model to load_network in Python."
        )
    if path.stat().st_size > MAX_NETWORK_BYTES:
        raise InputError(f"it is over the limit of {MAX_NETWORK_BYTES // 2**20} MB for a network.")
    return READERS[path.suffix.lower()](path, activation)


def _from_object(model: Any, activation: str | None) -> Network | Runnable:
    if isinstance(model, Mapping):
        return from_tensors(tensors_of(model), activation)
    if is_sb3(model):
        return from_sb3(model, activation)
    refuse_activation(activation)
    if isinstance(model, Network):
        return model
    if hasattr(model, "named_modules"):
        return from_module(model)
    if hasattr(model, "get_params"):
        return from_sklearn(model)
    raise InputError(
        "this is no network. Give a file, or a torch, Stable-Baselines3 or scikit-learn model."
    )


def _bounds(given: ArrayLike | None, old: np.ndarray, name: str) -> np.ndarray:
    if given is None:
        return old
    values = np.ravel(np.array(given, object))
    if len(values) != len(old):
        raise InputError(f"{name} has {len(values)} numbers. Give {len(old)}, one an input.")
    return np.array(
        [kept if new is None else new for new, kept in zip(values, old, strict=True)], float
    )


def load_network(
    source: PathLike | Any,
    *,
    low: ArrayLike | Sequence[float | None] | None = None,
    high: ArrayLike | Sequence[float | None] | None = None,
    names: Sequence[str] | None = None,
    units: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    activation: str | None = None,
    decision: Decision | None = None,
    vecnormalize: PathLike | Any = None,
) -> Network:
    """Read a network. No code in a file is ever run. The options replace what the source says.

    Args:
        source: A `.zip`, `.onnx`, `.nnet`, `.npz`, `.pt` or `.pth` file, a torch module or state
            dict, or a live Stable-Baselines3 or scikit-learn model.
        low: Each input's lowest value. A None in it keeps that bound.
        high: Each input's highest value, likewise.
        names: The inputs' names.
        units: The inputs' units.
        actions: The actions' names.
        activation: The hidden layers' activation, for a source that names none.
        decision: How outputs become an action.
        vecnormalize: The file of a policy's `VecNormalize` statistics. A live model brings its own.

    Returns:
        The network, which reads states in the user's own units.

    Examples:
        >>> from agents import load_run
        >>> from extraction import load_network
        >>> load_network(load_run("paddock").path / "drive" / "dqn.zip", names=[*"abcd"])
        <Network 4-5-5-4>
    """
    is_file = isinstance(source, str | os.PathLike)
    if vecnormalize is None and hasattr(source, "get_vec_normalize_env"):
        vecnormalize = source.get_vec_normalize_env()
    label = Path(source) if is_file else type(source).__name__
    with reading(label, "a network"), warnings.catch_warnings():
        if vecnormalize is not None:
            warnings.simplefilter("ignore", StatisticsWarning)
        read = _from_file(Path(source), activation) if is_file else _from_object(source, activation)
        network = read.network if isinstance(read, Runnable) else read
        old = network.inputs
        inputs = dataclasses.replace(
            old,
            low=_bounds(low, old.low, "low"),  # type: ignore[arg-type]
            high=_bounds(high, old.high, "high"),  # type: ignore[arg-type]
            names=old.names if names is None else names,  # type: ignore[arg-type]
            units=old.units if units is None else units,  # type: ignore[arg-type]
        )
        actions = network.actions if actions is None else actions
        if isinstance(read, Runnable):
            check_against(network.relabelled(inputs, actions), *read[1:])
        network = network.relabelled(inputs, actions, decision)
    return network if vecnormalize is None else with_statistics(network, vecnormalize)


def load_model(path: PathLike, **options: Any) -> Network | Rules:
    """Read rules or a network, whichever the file holds.

    Args:
        path: A file that `load_rules` or `load_network` reads.
        **options: Those of `load_network`. They apply if the file holds a network.

    Returns:
        The rules or the network.

    Examples:
        >>> from agents import load_run
        >>> from extraction import load_model
        >>> folder = load_run("open").path / "drive"
        >>> load_model(folder / "small.json"), load_model(folder / "network.npz")
        (<Rules: 3 by distill>, <Network 4-5-5-4>)
    """
    return load_rules(path) if holds_rules(Path(path)) else load_network(path, **options)
