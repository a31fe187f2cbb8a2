"""A live torch module, traced with torch.fx, and then checked against the module itself."""

import copy
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import clip, leaky_relu
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse
from extraction.readers.state_dict import tensors_of

_UNCHANGED = ("flatten", "view", "reshape", "identity", "dropout", "float", "squeeze", "unsqueeze")
_NAMED = ("relu", "relu6", "tanh", "sigmoid")


def _apply(chain: Chain, kind: str, operands: list[Any], settings: dict[str, Any]) -> None:
    """Add a layer or a function. `operands` and `settings` are its other arguments or fields."""

    def setting(place: int, default: Any, *names: str) -> Any:
        named = [settings[name] for name in names if name in settings]
        value = next(iter(named or operands[place:]), None)
        return default if value is None else value

    name = kind.lower().replace("_", "")
    if name == "linear":
        chain.affine(setting(0, None, "weight"), setting(1, None, "bias"))
    elif name in _NAMED:
        chain.activate(name)
    elif name == "leakyrelu":
        chain.activate(leaky_relu(setting(0, 0.01, "negative_slope")))
    elif name == "hardtanh":
        chain.activate(clip(setting(0, -1, "min_val"), setting(1, 1, "max_val")))
    elif name in ("clamp", "clip"):
        chain.activate(clip(setting(0, -np.inf, "min"), setting(1, np.inf, "max")))
    elif name == "batchnorm1d" and "running_var" in settings:
        gain = settings.get("weight", 1) / np.sqrt(settings["running_var"] + settings["eps"])
        chain.scale(gain, settings.get("bias", 0) - gain * settings["running_mean"])
    elif name in ("add", "sub"):
        chain.scale(1, operands[0] if name == "add" else -operands[0])
    elif name in ("mul", "truediv"):
        chain.scale(operands[0] if name == "mul" else 1 / operands[0])
    elif name in ("softmax", "logsoftmax", "argmax"):
        chain.pick_highest()
    elif name not in _UNCHANGED:
        refuse(kind)


def _steps(module: Any) -> list[tuple[str, list[Any], dict[str, Any]]]:
    """What the module does to its input, in order."""
    import torch

    try:
        traced = torch.fx.symbolic_trace(torch.nn.Sequential(module))
    except Exception as error:  # the user's forward() can raise anything on a symbolic value
        raise InputError(f"torch.fx cannot trace it ({error}). Give its nn.Sequential.") from None
    stored = tensors_of(dict(traced.named_parameters()) | dict(traced.named_buffers()))

    def constant(value: Any) -> bool:
        return isinstance(value, torch.fx.Node) and value.op == "get_attr"

    steps, node = [], list(traced.graph.nodes)[-1].all_input_nodes[0]
    while node.op != "placeholder":
        kind, settings = getattr(node.target, "__name__", node.target), dict(node.kwargs)
        if node.op == "call_module":
            layer = traced.get_submodule(node.target)
            kind, settings = type(layer).__name__, vars(layer) | tensors_of(layer.state_dict())
        varying = [source for source in node.all_input_nodes if not constant(source)]
        if not varying or (len(varying) > 1 and kind not in _UNCHANGED):
            refuse(f"{kind} on several branches")
        operands = [
            stored[x.target] if constant(x) else x for x in node.args if x is not varying[0]
        ]
        if kind != "getitem":  # it only unpacks; a real slice fails the check below
            steps.append((kind, operands, settings))
        node = varying[0]
    return steps[::-1]


def from_module(module: Any) -> Network:
    import torch

    module = copy.deepcopy(module).cpu().float().eval()
    steps = _steps(module)
    weights = (settings["weight"] for kind, _, settings in steps if kind == "Linear")
    chain = Chain(next(weights, np.empty((1, 1))).shape[1])
    for step in steps:
        _apply(chain, *step)
    network = chain.network()
    states = (
        np.random.default_rng(0).normal(size=(256, chain.inputs)) * np.logspace(-1, 2, 256)[:, None]
    )
    with torch.no_grad():
        result = module(torch.tensor(states, dtype=torch.float32))
    theirs = (result[0] if isinstance(result, tuple) else result).numpy().reshape(len(states), -1)
    if not _agree(network, states, theirs):
        raise InputError("its traced layers do not decide as it does. Give its nn.Sequential.")
    return network


def _agree(network: Network, states: np.ndarray, theirs: np.ndarray) -> bool:
    """The module may end in a softmax, sigmoid or argmax, so only the order is compared."""
    if theirs.dtype.kind == "i":
        return bool(np.mean(theirs[:, 0] == network.predict(states)) > 0.98)
    ours = network.outputs(states)
    if theirs.shape != ours.shape:
        return False
    if ours.shape[1] == 1:
        ranked = theirs[ours[:, 0].argsort(), 0]
        return bool((np.diff(ranked) >= -1e-4 * np.abs(ranked).max()).all())
    return bool(
        np.mean(theirs[np.arange(len(ours)), ours.argmax(axis=1)] == theirs.max(axis=1)) > 0.98
    )
