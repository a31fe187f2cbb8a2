"""Networks from files and live objects. A new reader is a function, and a line in `READERS`."""

import dataclasses
import importlib.util
import inspect
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError, missing_extra
from extraction.files.reading import MAX_NETWORK_BYTES, naming, reading
from extraction.files.writing import PathLike
from extraction.models.activations import listed_activations, refuse_activation
from extraction.models.decision import Decision
from extraction.models.network import Network
from extraction.models.network_file import read_npz
from extraction.readers.chain import DecisionWarning
from extraction.readers.checking import Runnable, check_against
from extraction.readers.deciding import decided, parse_decision
from extraction.readers.nnet import read_nnet
from extraction.readers.sb3 import StatisticsWarning, from_sb3, is_sb3, read_sb3
from extraction.readers.sklearn_mlp import from_sklearn
from extraction.readers.state_dict import from_checkpoint, read_state_dict
from extraction.readers.torch_module import from_module
from extraction.readers.vecnormalize import with_statistics
from extraction.rules.storage import holds_rules
from extraction.rules.tree import Rules, load_rules


def _read_onnx(
    path: Path, activation: str | None, output: str | None = None, continuous: bool = False
) -> Runnable:
    refuse_activation(activation)
    if not importlib.util.find_spec("onnx"):
        raise InputError(missing_extra("reading ONNX", "onnx"))
    from extraction.readers.onnx_graph import from_onnx

    return from_onnx(path, output, continuous)


# Each takes a path and an activation. If its files can have several outputs, it also takes an
# `output`, and whether the user says that the action is `continuous`.
READERS: dict[str, Callable[..., Network | Runnable]] = {
    ".zip": read_sb3,
    ".npz": read_npz,
    ".onnx": _read_onnx,
    ".nnet": read_nnet,
    **dict.fromkeys((".pt", ".pth", ".ckpt", ".tar", ".bin", ".cleanrl_model"), read_state_dict),
}


_ONLY_LAYERS = (".npz", ".nnet")  # any decision can follow these


def _refuse_output(output: str | None) -> None:
    if output is not None:
        raise InputError("it has no outputs to choose from. Leave out --output, or use --out.")


def _from_file(
    path: Path, activation: str | None, output: str | None, continuous: bool
) -> Network | Runnable:
    if not (reader := READERS.get(path.suffix.lower())):
        raise InputError(
            f"a network's file ends in {', '.join(READERS)}. Export any other to ONNX, or pass "
            f"the live model to load_network in Python. Pickles are never opened."
        )
    if path.stat().st_size > MAX_NETWORK_BYTES:
        raise InputError(f"it is over the limit of {MAX_NETWORK_BYTES // 2**20} MB for a network.")
    with path.open("rb") as file:
        if file.read(64).startswith(b"version https://git-lfs"):
            raise InputError("it is only Git LFS's pointer to the file. Run: git lfs pull")
    if "output" in inspect.signature(reader).parameters:
        return reader(path, activation, output, continuous)
    _refuse_output(output)
    return reader(path, activation)


def _from_object(
    model: Any, activation: str | None, output: str | None, width: int | None, continuous: bool
) -> Network | Runnable:
    if isinstance(model, Mapping):
        return from_checkpoint(model, activation, output, continuous)
    if is_sb3(model):
        _refuse_output(output)
        return from_sb3(model, activation)
    refuse_activation(activation)
    if hasattr(model, "named_modules") and not isinstance(model, type):
        return from_module(model, output, width, continuous)
    _refuse_output(output)
    if isinstance(model, Network):
        return model
    if hasattr(model, "get_params") and not isinstance(model, type):
        return from_sklearn(model)
    raise InputError(
        "this is no network. Give a file, or a torch, Stable-Baselines3 or scikit-learn model."
    )


def _listed(given: Any, name: str) -> list[Any] | None:
    if given is not None and (isinstance(given, str) or not np.iterable(given)):
        raise InputError(f"{name} is a list of text, not {given!r}.")
    return None if given is None else list(given)


def _numbers(given: Any, name: str) -> list[float | None] | None:
    try:
        values = np.ravel(np.array(given, object))
        return None if given is None else [x if x is None else float(x) for x in values]
    except (TypeError, ValueError):
        raise InputError(f"{name} is a list of numbers, one an input, not {given!r}.") from None


def _bounds(given: list[float | None] | None, old: np.ndarray, name: str) -> np.ndarray:
    if given is None:
        return old
    if len(given) != len(old):
        raise InputError(f"{name} has {len(given)} numbers. Give {len(old)}, one an input.")
    return np.array([kept if new is None else new for new, kept in zip(given, old, strict=True)])


def load_network(
    source: PathLike | Any,
    *,
    low: ArrayLike | Sequence[float | None] | None = None,
    high: ArrayLike | Sequence[float | None] | None = None,
    names: Sequence[str] | None = None,
    units: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    activation: str | None = None,
    decision: Decision | str | float | None = None,
    vecnormalize: PathLike | Any = None,
    output: str | int | None = None,
) -> Network:
    """Read a network. No code in a file is ever run. The options replace what the source says.

    Args:
        source: A `.zip`, `.onnx`, `.nnet`, `.npz` or `torch.save` file, a torch module or state
            dict, or a live Stable-Baselines3 or scikit-learn model.
        low: Each input's lowest value. A None in it keeps that bound.
        high: Each input's highest value, likewise.
        names: The inputs' names.
        units: The inputs' units.
        actions: The actions' names.
        activation: The hidden layers' activation, for a source that names none: one for all, or
            one for each, as in "relu,tanh".
        decision: How outputs become an action: "highest", "lowest", a threshold, a `Decision`, or
            "continuous", which keeps the source's bounds. "continuous:-2,2" clips to those, and
            "squashed:-2,2" reaches them through tanh. Give one pair, or one for each output.
        vecnormalize: The file of a policy's `VecNormalize` statistics. A live model brings its own.
        output: Which of several is the policy: an output's name or position, or a part of a module
            or a state dict, such as "actor".

    Returns:
        The network, which reads states in the user's own units.

    Examples:
        >>> from agents import load_run
        >>> from extraction import load_network
        >>> load_network(load_run("paddock").path / "drive" / "dqn.zip", names=[*"abcd"])
        <Network 4-5-5-4>
    """
    lows, highs, decision = _numbers(low, "low"), _numbers(high, "high"), parse_decision(decision)
    names, units = _listed(names, "names"), _listed(units, "units")
    actions, output = _listed(actions, "actions"), None if output is None else str(output)
    if activation is not None:
        listed_activations(activation)
    if not (
        isinstance(vecnormalize, str | os.PathLike | None) or hasattr(vecnormalize, "norm_obs")
    ):
        raise InputError("vecnormalize is a VecNormalize, or the file that its save() wrote.")
    if vecnormalize is None and hasattr(source, "get_vec_normalize_env"):
        vecnormalize = source.get_vec_normalize_env()
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    continuous = decision is not None and decision.continuous
    with (
        naming(path or type(source).__name__),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
    ):
        for settled, doubt in ((vecnormalize, StatisticsWarning), (decision, DecisionWarning)):
            if settled is not None:
                warnings.simplefilter("ignore", doubt)
        if path:
            with reading(path, "a network"):
                read = _from_file(path, activation, output, continuous)
        else:
            width = len(lows or highs or names or units or ()) or None
            read = _from_object(source, activation, output, width, continuous)
        network = read.network if isinstance(read, Runnable) else read
        open_to_any = path.suffix.lower() in _ONLY_LAYERS if path else source is network
        if continuous and not (network.continuous or open_to_any):
            raise InputError("it picks among discrete actions. Leave out --decision.")
        old = network.inputs
        inputs = dataclasses.replace(
            old,
            low=_bounds(lows, old.low, "low"),
            high=_bounds(highs, old.high, "high"),
            names=old.names if names is None else names,  # type: ignore[arg-type]
            units=old.units if units is None else units,  # type: ignore[arg-type]
        )
        network = network.relabelled(inputs, network.actions)
        if isinstance(read, Runnable):
            check_against(network, *read[1:])
        network = decided(network, decision)
        network = network if actions is None else network.relabelled(inputs, actions)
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
