"""Zips of any version of Stable-Baselines3 and sb3-contrib.

The zip's `data` has each object twice: pickled, and printed for people. Spaces and observations
come from the pickles, of which no code is run. Classes are known by their printed names.
"""

import base64
import contextlib
import io
import json
import re
import warnings
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, open_archive, reading
from extraction.models.activations import Activation, clip, leaky_relu, parse_activation
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse
from extraction.readers.heads import bounded
from extraction.readers.sb3_layers import Actor, average_quantiles, find_actor
from extraction.readers.sb3_live import from_sb3, is_sb3
from extraction.readers.sb3_pickles import unpickle
from extraction.readers.sb3_spaces import (
    Space,
    action_bounds,
    count_actions,
    inputs_of,
    parts_of,
    refuse_images,
    space_of,
)
from extraction.readers.sb3_traces import (
    StatisticsWarning,
    Traces,
    true_bounds,
    warn_of_masks,
    warn_of_statistics,
)
from extraction.readers.state_dict import load_tensors
from extraction.readers.vecnormalize import saved_nearby

__all__ = ["StatisticsWarning", "from_sb3", "is_sb3", "read_sb3"]

_PLAIN = {
    "ReLU": "relu",
    "ReLU6": "relu6",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "Identity": "identity",
}
_ACTIVATION = re.compile(
    r"(?:functools\.partial\()?<class 'torch\.nn\.[\w.]*\.(\w+)'>(?:, (.*))?\)?"
)
_STOCK_EXTRACTOR = re.compile(r"<class 'stable_baselines3\.[\w.]*\.(Flatten|Combined)Extractor'>")
_CLIP_MEAN = 2.0  # the library's default
_GO_LIVE = "Pass the live model to load_network in Python"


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
    found = re.fullmatch(r"<class '(?:[\w.<>]*\.)?(\w+)'>", str(text))
    return found[1] if found else str(text)


def _stored(field: Any) -> Any:
    """A field's pickled value, or None if it has none that is plain data."""
    with contextlib.suppress(InputError), reading("data", "a pickle"):
        return unpickle(io.BytesIO(base64.b64decode(field[":serialized:"])))
    return None


def _numbers(text: object) -> np.ndarray:
    """From NumPy's printed form of an array."""
    return np.array(re.sub(r"[\[\](),]", " ", str(text)).split(), np.float64)


def _space(field: dict[str, Any], whose: str = "", remedy: str = "--low and --high") -> Space:
    """From the pickle. If that asks for other code, the printed fields are the next best."""
    if (space := _stored(field)) is not None:
        return space_of(space)
    kind = _class_name(field[":type:"])
    if kind == "Dict":
        refuse("a Dict observation whose spaces are not all Gymnasium's")
    if kind != "Box":
        return kind, {
            name: _numbers(field[name]) for name in ("n", "nvec", "start") if name in field
        }
    shape = field.get("_shape") or field["shape"]
    warnings.warn(
        f"This policy's {whose}bounds can only be read as they were printed, which may be rounded "
        f"or cut short. Pass {remedy}.",
        stacklevel=2,
    )
    if "..." in field["low"]:
        return kind, {"low": np.full(shape, -np.inf), "high": np.full(shape, np.inf)}
    with np.errstate(over="ignore"):
        ends = {
            x: _numbers(field[x]).astype(field["dtype"]).reshape(shape) for x in ("low", "high")
        }
    return kind, ends


def _named_activation(text: str) -> Activation | None:
    """From the printed form of a torch class, or of a partial of one. None for other code."""
    if not (found := _ACTIVATION.fullmatch(text)):
        return None
    name, given = found[1], [x.rpartition("=") for x in re.findall(r"[^,()\s]+", found[2] or "")]

    def setting(place: int, key: str, default: float) -> float:
        named = [value for word, _, value in given if word == key]
        return float([*named, *[value for word, _, value in given if not word][place:], default][0])

    if name not in (*_PLAIN, "LeakyReLU", "Hardtanh"):
        refuse(f"the activation {name}")
    try:
        if name == "LeakyReLU":
            return leaky_relu(setting(0, "negative_slope", 0.01))
        if name == "Hardtanh":
            return clip(setting(0, "min_val", -1), setting(1, "max_val", 1))
    except ValueError:  # an argument that is no plain number
        return None
    return parse_activation(_PLAIN[name])


def _activation(data: dict[str, Any], actor: Actor, given: str | None, stock: bool) -> Any:
    printed = (data.get("policy_kwargs") or {}).get("activation_fn")
    if printed is None:
        named = parse_activation(actor.activation) if stock else None
    else:
        named = _named_activation(str(printed))
    if given is not None and named not in (None, parse_activation(given)) and stock:
        message = (
            "--activation differs from the one that this policy was trained with, and is used."
        )
        warnings.warn(f"{message} Leave it out to read the policy as it is.", stacklevel=2)
    if given is None and named is None and len(actor.layers) > 1:
        cause = (
            f"policy class is from {_module(data)}"
            if printed is None
            else "activation is its own code"
        )
        raise InputError(f"its {cause}. {_GO_LIVE}, or give --activation if it is dense.")
    return given or named


def _module(data: dict[str, Any]) -> str:
    return data["policy_class"].get("__module__", "")


def _squashes(data: dict[str, Any], actor: Actor) -> bool:
    """Whether a continuous action goes through tanh. If not, predict() clips it."""
    if actor.kind in ("squashed", "gSDE"):
        return True
    linear = "ARSLinearPolicy" in str(data["policy_class"].get("__init__"))
    given = (data.get("policy_kwargs") or {}).get("squash_output")
    squash = actor.kind == "ARS" and not linear if given is None else str(given) in ("True", "1")
    if squash and actor.kind == "plain" and not data.get("use_sde"):
        raise InputError(
            "it has squash_output without use_sde, which Stable-Baselines3 no longer runs. "
            "Export it to ONNX with the version that trained it."
        )
    return squash


def read_sb3(source: Path, activation: str | None) -> Network:
    data, weights = _members(source)
    action_space = _space(data["action_space"], "action ", "the live model")
    actions, bounds = count_actions(action_space), action_bounds(action_space)
    parts, tensors = parts_of(_space(data["observation_space"])), load_tensors(weights)
    settings = data.get("policy_kwargs") or {}
    if "torch.nn" in str(settings.get("activation_fn")):  # refused by name, before its tensors are
        _named_activation(settings["activation_fn"])
    actor = find_actor(tensors)
    refuse_images(parts)
    extractor = settings.get("features_extractor_class")
    if extractor is not None and not _STOCK_EXTRACTOR.fullmatch(extractor):
        raise InputError(
            f"it uses the features extractor {_class_name(extractor)}, whose code a zip does not "
            f"show. {_GO_LIVE}."
        )
    stock = _module(data).startswith(("stable_baselines3.", "sb3_contrib."))
    between = _activation(data, actor, activation, stock)
    chain = Chain(sum(part.low.size for part in parts))
    if actor.layers[0][0].shape[1] != chain.inputs:
        raise InputError(f"its own code turns its observation into other features. {_GO_LIVE}.")
    for number, layer in enumerate(actor.layers):
        if number:
            chain.activate(between)
        chain.affine(*layer)
    if actor.kind == "quantiles":
        average_quantiles(chain, actions)
    if actor.kind == "gSDE":
        limit = float(settings.get("clip_mean", _CLIP_MEAN))
        chain.activate(clip(-limit, limit))
    if chain.width != actions:
        refuse(f"{chain.width} outputs for {actions} actions")
    for doubt in ([] if stock else [f"its class is from {_module(data)}"]) + actor.oddities:
        warnings.warn(
            f"This is a custom policy: {doubt}. A zip does not show its code, so it is taken as "
            f"dense layers with one --activation between each two. {_GO_LIVE} to check that.",
            stacklevel=2,
        )
        break
    warn_of_masks(_module(data))
    seen = (_stored(data.get(name)) for name in ("_last_obs", "_last_original_obs"))
    traces = Traces(*seen, off_policy="buffer_size" in data)  # type: ignore[misc]
    parts = [true_bounds(part, traces) for part in parts]
    inputs = inputs_of(parts)
    warn_of_statistics(parts, traces, lambda: saved_nearby(source, inputs))
    if bounds is None:
        return chain.network(inputs)
    layers, decision = bounded(chain.layers(), bounds[0], bounds[1], _squashes(data, actor))
    return Network(layers, inputs, None, decision)
