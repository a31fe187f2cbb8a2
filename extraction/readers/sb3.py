"""Stable-Baselines3 zips of any version: DQN, and PPO or A2C with discrete actions.

Nothing is unpickled. The zip's `data` has plain fields beside each pickled one, and they hold the
spaces and the activation's class name as text.
"""

import io
import json
import re
import warnings
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, open_archive
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import refuse
from extraction.readers.state_dict import dense_chain, load_tensors, sb3_policy

_ACTIVATIONS = {
    "ReLU": "relu",
    "LeakyReLU": "leaky_relu",
    "ReLU6": "relu6",
    "Hardtanh": "hardtanh",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "Identity": "identity",
}


class StatisticsWarning(UserWarning):
    """A policy seems to need `VecNormalize` statistics that were not given."""


def _members(source: Path | IO[bytes], nested: bool = False) -> tuple[dict[str, Any], IO[bytes]]:
    """The model's `data` and `policy.pth`, wherever in the zip a user has put them."""
    with open_archive(source, MAX_NETWORK_BYTES) as archive:
        names = [name for name in archive.namelist() if "__MACOSX" not in name]
        policies = [
            name for name in names if PurePosixPath(name.replace("\\", "/")).name == "policy.pth"
        ]
        inner = [] if nested else [name for name in names if name.endswith(".zip")]
        if len(policies or inner) > 1:
            raise InputError(f"it holds {len(policies or inner)} models. Unzip it and give one.")
        if policies:
            data = json.loads(archive.read(policies[0].removesuffix("policy.pth") + "data"))
            return data, io.BytesIO(archive.read(policies[0]))
        if inner:
            return _members(io.BytesIO(archive.read(inner[0])), nested=True)
    raise InputError("it holds no policy.pth. Give a zip from Stable-Baselines3's model.save().")


def _class_name(text: object) -> str:
    """Name, from "<class 'package.Name'>". Anything else is returned whole."""
    found = re.fullmatch(r"<class '(?:[\w.]*\.)?(\w+)'>", str(text))
    return found[1] if found else str(text)


def _numbers(text: object) -> np.ndarray:
    """From NumPy's printed form of an array."""
    return np.array(re.sub(r"[\[\],]", " ", str(text)).split(), np.float64)


def _inputs(space: dict[str, Any], width: int) -> Inputs | None:
    kind = _class_name(space[":type:"])
    if kind in ("Discrete", "MultiDiscrete"):
        sizes = _numbers(space["n" if kind == "Discrete" else "nvec"]).astype(int)
        if sizes.sum() != width or sizes.min() < 1 or _numbers(space.get("start", 0)).any():
            refuse("a discrete observation that does not count from 0")
        labels = ["state"] if len(sizes) == 1 else [f"x{i}" for i in range(len(sizes))]
        names = [
            f"{name} is {i}" for name, size in zip(labels, sizes, strict=True) for i in range(size)
        ]
        groups = [part.tolist() for part in np.split(np.arange(width), np.cumsum(sizes)[:-1])]
        return Inputs(np.zeros(width), np.ones(width), names, categories=groups)
    if kind == "MultiBinary":
        return Inputs(np.zeros(width), np.ones(width))
    if kind != "Box":
        refuse(f"a {kind} observation")
    if space["dtype"] == "uint8" and len(space.get("_shape") or space["shape"]) == 3:
        refuse("images")
    if "..." in space["low"]:  # NumPy shortens long arrays
        return None
    low, high = _numbers(space["low"]), _numbers(space["high"])
    if space["dtype"] == "float32":  # undo the printing, which gave the shortest digits
        with np.errstate(over="ignore"):
            low, high = low.astype(np.float32), high.astype(np.float32)
    return Inputs(low, high)


def _activation(data: dict[str, Any], usual: str) -> str:
    settings, module = data.get("policy_kwargs") or {}, data["policy_class"].get("__module__", "")
    if "activation_fn" not in settings and module.startswith(("stable_baselines3", "sb3_contrib")):
        return usual
    if "activation_fn" not in settings:
        raise InputError(f"its policy class is from {module}. Pass --activation, if it is dense.")
    name = _class_name(settings["activation_fn"])
    if name not in _ACTIVATIONS or "torch.nn" not in settings["activation_fn"]:
        refuse(f"the activation {name}")
    return _ACTIVATIONS[name]


def read_sb3(source: Path | IO[bytes], activation: str | None) -> Network:
    data, weights = _members(source)
    actions = _class_name(data["action_space"][":type:"])
    if actions != "Discrete":
        refuse("continuous actions" if actions == "Box" else f"{actions} actions")
    if _numbers(data["action_space"].get("start", 0)).any():
        refuse("actions that do not count from 0")
    tensors, usual = sb3_policy(load_tensors(weights)) or refuse("an unknown kind of policy")
    extractor = _class_name((data.get("policy_kwargs") or {}).get("features_extractor_class"))
    if extractor not in ("None", "FlattenExtractor"):
        refuse(f"the features extractor {extractor}")
    chain = dense_chain(tensors, activation or _activation(data, usual))
    if chain.width != int(data["action_space"]["n"]):
        raise ValueError("its outputs do not match its actions")
    network = chain.network(_inputs(data["observation_space"], chain.inputs))
    # Only PPO and A2C leave a trace of VecNormalize, but training tools save it close by.
    traced = usual == "tanh" and data.get("_last_original_obs") is not None
    if traced or (isinstance(source, Path) and _statistics_beside(source)):
        message = (
            "This policy seems to be trained under VecNormalize. Pass --vecnormalize FILE.pkl."
        )
        warnings.warn(message, StatisticsWarning, stacklevel=2)
    return network


def _statistics_beside(path: Path) -> bool:
    nearby = [*path.parent.glob("*.pkl"), *path.with_suffix("").glob("*.pkl")]
    return any("vecnormalize" in file.name.lower().replace("_", "") for file in nearby)


def is_sb3(model: Any) -> bool:
    """Whether this is a live algorithm, its policy or its Q-network, compiled or not."""
    return hasattr(model, "get_vec_normalize_env") or hasattr(model, "obs_to_tensor")


def from_sb3(model: Any, activation: str | None) -> Network:
    if not hasattr(model, "get_vec_normalize_env"):
        raise InputError("this is a part of a Stable-Baselines3 model. Give the whole model.")
    model.save(buffer := io.BytesIO())
    return read_sb3(buffer, activation)
