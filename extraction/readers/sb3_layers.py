"""The layers that decide, among the tensors of a Stable-Baselines3 or sb3-contrib policy."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from extraction.errors import InputError
from extraction.readers.chain import Chain, refuse

Tensors = Mapping[str, np.ndarray]
# By a policy's last module: all of its modules that decide, in order, and its usual activation.
_ACTORS = {
    "q_net.q_net.": (("q_net.q_net.",), "relu"),
    "quantile_net.quantile_net.": (("quantile_net.quantile_net.",), "relu"),
    "actor.mu.": (("actor.latent_pi.", "actor.mu."), "relu"),
    "action_net.": (
        ("mlp_extractor.shared_net.", "mlp_extractor.policy_net.", "action_net."),
        "tanh",
    ),
}
# Critics and noise only train, and so do target networks, which lag behind the policy.
_UNUSED = re.compile(
    r"(mlp_extractor\.)?value_net\.|vf_features_extractor\.|\w+_target\.|critic\."
    r"|(actor\.)?(log_std|sde_features_extractor)\b"
)


class Actor(NamedTuple):
    layers: list[tuple[np.ndarray, np.ndarray | None]]  # weights and bias
    activation: str  # the library's default
    kind: str  # "quantiles", "squashed", "gSDE" (squashed after a clip), "ARS" or "plain"
    oddities: list[str]  # what the library's own policies would not have


def refuse_other_layers(shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        if not _UNUSED.match(name) and (len(shape) > 2 or re.search("weight_[ih]h", name)):
            refuse(f"cnn, {name}" if len(shape) > 2 else f"rnn, {name}")


def find_actor(tensors: Tensors) -> Actor:
    tensors = {name.replace("_orig_mod.", ""): x for name, x in tensors.items()}  # torch.compile's
    refuse_other_layers({name: x.shape for name, x in tensors.items()})
    last = next((x for x in _ACTORS if any(name.startswith(x) for name in tensors)), None)
    modules, usual = _ACTORS[last] if last else ((), "")
    others = [name for name in tensors if not name.startswith(modules) and not _UNUSED.match(name)]
    unseen = [name for name in others if not last or "features_extractor." in name]
    if not last or unseen:
        raise InputError(
            f"only its code shows how it uses {', '.join(unseen[:2]) or 'its layers'}. "
            f"Pass the live model to load_network in Python."
        )
    layers, oddities = [], [f"it also holds {others[0]}"] if others else []
    for module in modules:
        own = [name for name in tensors if name.startswith(module)]
        for name in own:
            if not name.endswith(".bias") and not (
                name.endswith(".weight") and tensors[name].ndim == 2
            ):
                refuse(f"{name}, which is not a dense layer's")
        stems = [name.removesuffix("weight") for name in own if name.endswith("weight")]
        if stems != [module] and stems != [f"{module}{2 * i}." for i in range(len(stems))]:
            oddities.append(f"the layers of {module.rstrip('.')} are not laid out as usual")
        layers += [(tensors[f"{stem}weight"], tensors.get(f"{stem}bias")) for stem in stems]
    has_critic = any(name.startswith("value_net.") for name in tensors)  # ARS has none, and ReLU
    kind = "quantiles" if last.startswith("quantile") else "plain"
    if last == "actor.mu.":  # only a clipped mean makes a Sequential of a Gaussian actor's mu
        kind = "gSDE" if {"actor.log_std", "actor.mu.0.weight"} <= tensors.keys() else "squashed"
    elif last == "action_net." and not has_critic:
        kind = "ARS"
    return Actor(layers, usual if has_critic else "relu", kind, oddities)


def average_quantiles(chain: Chain, actions: int) -> None:
    """QR-DQN's outputs come quantile after quantile. An action's value is the mean of its own."""
    quantiles = chain.width // actions
    chain.affine(np.tile(np.eye(actions), quantiles) / quantiles)
