"""torch state dicts, loaded with `weights_only`, which runs no code.

A state dict holds neither activations nor the order of calls. Its dense layers are taken in the
order in which they were stored, which is the order in which the module made them.
"""

import pickle
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, open_archive
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse

Tensors = dict[str, np.ndarray]
_WRAPPERS = ("state_dict", "model_state_dict", "model", "policy")
_ACTOR = ("mlp_extractor.shared_net.", "mlp_extractor.policy_net.", "action_net.")


def load_tensors(file: IO[bytes]) -> Tensors:
    import torch

    if file.read(2) == b"PK":
        open_archive(file, MAX_NETWORK_BYTES).close()
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError) as error:
        if "GLOBAL" not in str(error) and "TorchScript" not in str(error):
            raise ValueError("torch cannot read it") from None
        raise InputError(
            "it holds pickled code, which is never run. Save model.state_dict() instead."
        ) from None
    inner = [content[key] for key in _WRAPPERS if isinstance(content.get(key), Mapping)]
    return tensors_of(inner[0] if inner else content)


def tensors_of(state: Mapping[str, Any]) -> Tensors:
    tensors = {str(name): value for name, value in state.items() if hasattr(value, "detach")}
    return {name: value.detach().cpu().double().numpy() for name, value in tensors.items()}


def sb3_policy(tensors: Tensors) -> tuple[Tensors, str] | None:
    """The part of a Stable-Baselines3 policy that decides, and its default activation."""
    for name in tensors:
        if name == "log_std" or name.startswith("actor."):
            refuse("continuous actions")
        if "quantile_net" in name:
            refuse("QR-DQN's quantiles")
        if re.search("lstm|gru|features_extractor", name) and not name.startswith("vf_"):
            refuse(name if tensors[name].ndim < 3 else f"cnn, {name}")
    # Never q_net_target, which lags behind the policy.
    if q_net := {name: x for name, x in tensors.items() if name.startswith("q_net.q_net.")}:
        return q_net, "relu"
    if "action_net.weight" in tensors:
        actor = {name: x for part in _ACTOR for name, x in tensors.items() if name.startswith(part)}
        return actor, "tanh"
    return None


def _stems(tensors: Tensors) -> list[str]:
    return [name.removesuffix("weight") for name in tensors if name.endswith("weight")]


def dense_chain(tensors: Tensors, activation: Any) -> Chain:
    for name, tensor in tensors.items():
        if tensor.ndim > 2 or re.search("weight_[ih]h", name):
            refuse(f"{'conv' if tensor.ndim > 2 else 'rnn'}, {name}")
        if not name.endswith("bias") and not (name.endswith("weight") and tensor.ndim == 2):
            refuse(f"{name}, which is not a dense layer's")
    if not (stems := _stems(tensors)):
        raise InputError("it holds no dense layer. Save the policy's state_dict().")
    chain = Chain(tensors[f"{stems[0]}weight"].shape[1])
    for stem in stems:
        chain.affine(tensors[f"{stem}weight"], tensors.get(f"{stem}bias"))
        if stem != stems[-1]:
            chain.activate(activation)
    return chain


def from_tensors(tensors: Tensors, activation: str | None) -> Network:
    policy = sb3_policy(tensors)
    tensors, usual = policy or (tensors, "relu")
    chain, stems = dense_chain(tensors, activation or usual), _stems(tensors)
    if activation is None and len(stems) > 1:
        message = f"A state dict names no activation, so {usual} is assumed. Pass --activation."
        warnings.warn(message, stacklevel=2)
    if policy is None and len(stems) > 1 and not _numbered_in_order(stems):
        message = (
            f"A state dict names no order of layers, so {' → '.join(s.rstrip('.') for s in stems)} "
            f"is assumed. If forward() differs, load the module in Python or export it to ONNX."
        )
        warnings.warn(message, stacklevel=2)
    return chain.network()


def _numbered_in_order(stems: list[str]) -> bool:
    """As in a Sequential, or fc1, fc2, fc3."""
    parts = [re.fullmatch(r"(.*?)(\d+)\.", stem) for stem in stems]
    keys = [(part[1], int(part[2])) for part in parts if part]
    return len(keys) == len(stems) and keys == sorted(keys) and keys[0][0] == keys[-1][0]


def read_state_dict(path: Path, activation: str | None) -> Network:
    with path.open("rb") as file:
        return from_tensors(load_tensors(file), activation)
