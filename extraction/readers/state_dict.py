"""torch state dicts, alone or in checkpoints.

A state dict holds neither activations nor the order of calls. Its dense layers are taken in the
order in which they were stored, which is the order in which the module made them.
"""

import itertools
import re
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import IDENTITY, hidden_activations, listed_activations
from extraction.models.network import Network
from extraction.readers.chain import (
    MEAN,
    NOISE,
    Chain,
    DecisionWarning,
    refuse,
    show_continuous,
    warn_if_unbounded,
)
from extraction.readers.parts import COPY, Tensors, policy_parts, shared_path, tensors_in
from extraction.readers.torch_file import load_saved

_ACTOR = ("mlp_extractor.shared_net.", "mlp_extractor.policy_net.", "action_net.")
_OF_SB3 = (*_ACTOR, "mlp_extractor.value_net.", "value_net.", "q_net.q_net.", "q_net_target.q_net.")
_OF_BATCH_NORM = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")
_BATCH_NORM_EPS = 1e-5
_GO_LIVE = "pass the module to load_network, or export it to ONNX"


def load_tensors(file: IO[bytes]) -> Tensors:
    return tensors_in(load_saved(file))


def sb3_policy(tensors: Tensors) -> tuple[Tensors, str] | None:
    """The part of a stock Stable-Baselines3 policy that decides, and its default activation."""
    path = shared_path(tensors).removesuffix("q_net.q_net.")
    own = {name.removeprefix(path): x for name, x in tensors.items()}
    if not all(name.startswith(_OF_SB3) for name in own):
        return None
    # Never q_net_target, which lags behind the policy.
    if q_net := {name: x for name, x in own.items() if name.startswith("q_net.q_net.")}:
        return q_net, "relu"
    actor = {name: x for part in _ACTOR for name, x in own.items() if name.startswith(part)}
    return (actor, "tanh") if "action_net.weight" in actor else None


def _with_plain_weights(tensors: Tensors) -> Tensors:
    """Undo weight_norm, spectral_norm and pruning, in torch's older and newer forms."""
    newer = {"original0": "g", "original1": "v", "original": "orig", "0._u": "u", "0._v": "v"}
    left = {
        re.sub(
            r"parametrizations\.weight\.(.*)", lambda x: f"weight_{newer.get(x[1], x[1])}", name
        ): x
        for name, x in tensors.items()
    }
    plain = {}
    for name in list(left):
        stem, _, form = name.rpartition("_")
        if name not in left:
            continue
        if form == "g" and f"{stem}_v" in left:
            gain, direction = left.pop(name), left.pop(f"{stem}_v")
            axes = tuple(i for i in range(direction.ndim) if gain.shape[i : i + 1] in ((), (1,)))
            plain[stem] = gain * direction / np.sqrt((direction**2).sum(axes, keepdims=True))
        elif form == "orig" and f"{stem}_mask" in left:
            plain[stem] = left.pop(name) * left.pop(f"{stem}_mask")
        elif form == "orig" and {f"{stem}_u", f"{stem}_v"} <= left.keys() and left[name].ndim == 2:
            weights = left.pop(name)
            plain[stem] = weights / (left.pop(f"{stem}_u") @ weights @ left.pop(f"{stem}_v"))
        else:
            plain[name] = left.pop(name)
    return plain


def _layers(tensors: Tensors) -> dict[str, Tensors]:
    """By each layer's path, its tensors. It is a dense layer, or has running statistics."""
    layers = dict[str, Tensors]()
    for name, tensor in tensors.items():
        if tensor.ndim > 2 or re.search("weight_[ih]h", name):
            refuse(f"{'conv' if tensor.ndim > 2 else 'rnn'}, {name}")
        if re.search("atoms|support|quantile", name):
            refuse(f"a distribution of returns, as in C51 or QR-DQN ({name})")
    for name, tensor in tensors.items():
        stem, _, own = name.rpartition(".")
        layers.setdefault(stem, {})[own] = tensor
    for stem, layer in layers.items():
        is_norm = {"running_mean", "running_var"} <= layer.keys()
        is_dense = np.ndim(layer.get("weight", 0)) == 2
        for own in layer:
            if own not in (_OF_BATCH_NORM if is_norm else ("weight", "bias") if is_dense else ()):
                raise InputError(
                    f"it holds {f'{stem}.{own}'.lstrip('.')}, which is not a dense layer's, and "
                    f"only its code shows how that is used. Instead, {_GO_LIVE}."
                )
    if not any(np.ndim(layer.get("weight", 0)) == 2 for layer in layers.values()):
        raise InputError("it holds no dense layer. Save the policy's state_dict().")
    return layers


def _dense_stems(layers: dict[str, Tensors]) -> list[str]:
    return [stem for stem, layer in layers.items() if "running_mean" not in layer]


def _step(before: str, after: str) -> int | None:
    """How far apart two layers are in one nn.Sequential, if they are in one."""
    (parent, _, first), (other, _, second) = before.rpartition("."), after.rpartition(".")
    in_one = parent == other and first.isdecimal() and second.isdecimal()
    return int(second) - int(first) if in_one else None


def _chain(layers: dict[str, Tensors], activations: list[Any]) -> Chain:
    first = next(iter(layers.values()))
    chain = Chain(
        len(first["running_mean"]) if "running_mean" in first else first["weight"].shape[1]
    )
    waiting, due, before = iter(activations), IDENTITY, ""
    for stem, layer in layers.items():
        is_norm = "running_mean" in layer
        if not is_norm or (_step(before, stem) or 1) > 1:
            chain.activate(due)
            due = IDENTITY
        if is_norm:
            gain = layer.get("weight", 1) / np.sqrt(layer["running_var"] + _BATCH_NORM_EPS)
            chain.scale(gain, layer.get("bias", 0) - gain * layer["running_mean"])
        else:
            chain.affine(layer["weight"], layer.get("bias"))
            due = next(waiting, IDENTITY)
        before = stem
    return chain


def _numbered_in_order(stems: list[str]) -> bool:
    """As in a Sequential, or fc1, fc2, fc3, which an actor's mean may follow."""
    stems = stems[:-1] if MEAN.search(f"{stems[-1]}.") else stems
    forms = {re.sub(r"\d+", "0", stem) for stem in stems}
    numbers = [[int(x) for x in re.findall(r"\d+", stem)] for stem in stems]
    return len(forms) <= 1 and numbers == sorted(numbers)


def _activations(layers: dict[str, Tensors], given: Any, usual: str) -> list[Any]:
    pairs = list(itertools.pairwise(_dense_stems(layers)))
    activations = hidden_activations(given or usual, len(pairs))
    if given is None and pairs:
        message = f"A state dict names no activation, so {usual} is assumed. Pass --activation."
        warnings.warn(message, stacklevel=2)
    if "leaky_relu" in re.split(r"[^\w:]+", str(given).lower()):
        message = "A state dict holds no slope, so 0.01 is assumed. Give it, as in leaky_relu:0.2."
        warnings.warn(message, stacklevel=2)
    if given is not None and len(listed_activations(given)) == len(pairs):
        return activations
    # In a Sequential an activation takes up a number. In a ModuleList it does not.
    adjacent = [_step(*pair) == 1 for pair in pairs]
    gaps = any((_step(*pair) or 1) > 1 for pair in pairs)
    for pair in itertools.compress(pairs, adjacent):
        warnings.warn(
            f"Layers {' and '.join(pair)} are numbered in a row, and {'no' if gaps else 'an'} "
            f"activation is assumed between them. Pass --activation with one for each of its "
            f"{len(pairs)} hidden layers, and identity for none.",
            stacklevel=2,
        )
        break
    return [IDENTITY if gaps and row else x for x, row in zip(activations, adjacent, strict=True)]


def _scalings(tensors: Tensors) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Takes out CleanRL's `action_scale` and `action_bias`, by the path of the actor they end."""
    paths = [name.removesuffix("action_scale") for name in tensors if name.endswith("action_scale")]
    return {
        x: (tensors.pop(f"{x}action_scale"), tensors.pop(f"{x}action_bias", np.zeros(1)))
        for x in paths
    }


def _sb3_scaling(tensors: Tensors) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Stable-Baselines3's off-policy actors end in tanh, and only predict() scales that."""
    names = {name.removeprefix("actor.") for name in tensors}
    if {"latent_pi.0.weight", "log_std", "mu.0.weight"} <= names:
        raise InputError("it is a gSDE actor's, and does not show its clip_mean. Give the zip.")
    if not names & {"latent_pi.0.weight", "actor_target.mu.0.weight"}:
        return {}
    warnings.warn(
        "A state dict holds no action space, so its action is squashed into -1 to 1. Give the zip, "
        "or pass --decision squashed:LOW,HIGH.",
        DecisionWarning,
        stacklevel=2,
    )
    return {"actor." * any(x.startswith("actor.") for x in tensors): (np.ones(1), np.zeros(1))}


def from_checkpoint(
    content: Any, activation: str | None, output: str | None = None, continuous: bool = False
) -> Network:
    tensors = _with_plain_weights(tensors_in(content))
    continuous = continuous or show_continuous(tensors)
    scalings = _scalings(tensors) or _sb3_scaling(tensors)
    tensors = {name: x for name, x in tensors.items() if not NOISE.search(name)}
    if output is None and (actors := tuple(x for x in scalings if not COPY.search(x))):
        tensors = {name: x for name, x in tensors.items() if name.startswith(actors)} or tensors
    stock = sb3_policy(tensors) if output is None else None
    parts = [_layers(x) for x in ([stock[0]] if stock else policy_parts(tensors, output))]
    layers = {stem: layer for part in parts for stem, layer in part.items()}
    chain = _chain(layers, _activations(layers, activation, stock[1] if stock else "relu"))
    if not stock and not all(_numbered_in_order(_dense_stems(part)) for part in parts):
        order = " → ".join(stem.removeprefix(shared_path(layers)) for stem in layers)
        warnings.warn(
            f"A state dict names no order of layers, so {order} is assumed. List its parts in "
            f"--output, in the order of their use. Or {_GO_LIVE}.",
            stacklevel=2,
        )
    if len(layers) > len(_dense_stems(layers)):
        warnings.warn(
            f"A state dict shows neither a batch norm's eps, taken as {_BATCH_NORM_EPS}, nor for "
            f"sure whether an activation comes before it. To settle both, {_GO_LIVE}.",
            stacklevel=2,
        )
    if apart := [pair for pair in itertools.pairwise(layers) if (_step(*pair) or 0) > 2]:
        warnings.warn(
            f"Several steps lie between layers {' and '.join(apart[0])}, and are taken for an "
            f"activation and dropout. If one is anything else, {_GO_LIVE}.",
            stacklevel=2,
        )
    if own := [path for path in scalings if f"{[*layers][-1]}.".startswith(path)]:
        chain.activate("tanh")
        chain.scale(*scalings[max(own, key=len)])
    network = chain.network(continuous=continuous)
    warn_if_unbounded(network)
    return network


def read_state_dict(
    path: Path, activation: str | None, output: str | None = None, continuous: bool = False
) -> Network:
    with path.open("rb") as file:
        return from_checkpoint(load_saved(file), activation, output, continuous)
