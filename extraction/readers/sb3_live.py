"""A live Stable-Baselines3 model or policy. Its modules are traced, and `predict` checks them."""

import copy
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import IDENTITY, parse_activation
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse
from extraction.readers.checking import Runnable, check_against
from extraction.readers.sb3_layers import average_quantiles, refuse_other_layers
from extraction.readers.sb3_spaces import (
    Part,
    action_bounds,
    count_actions,
    inputs_of,
    observations_of,
    parts_of,
    refuse_images,
    space_of,
    split,
)
from extraction.readers.sb3_traces import Traces, true_bounds, warn_of_masks, warn_of_statistics
from extraction.readers.torch_module import from_module

_WHAT = "its own predict()"
_HEADS = ("action_net", "quantile_net", "mu")
_KEEP_VALUES = ("FlattenObservation", "DtypeObservation", "FilterObservation")


def is_sb3(model: Any) -> bool:
    """Whether this is a live algorithm, its policy, its actor or its Q-network, compiled or not."""
    return hasattr(model, "get_vec_normalize_env") or hasattr(model, "obs_to_tensor")


def _uncompiled(module: Any) -> Any:
    return getattr(module, "_orig_mod", module)


def _is_stock(thing: Any) -> bool:
    return type(thing).__module__.startswith(("stable_baselines3.", "sb3_contrib."))


def _owner(policy: Any) -> Any:
    """The part of a policy that holds its features extractor and its layers."""
    inner = (
        _uncompiled(getattr(policy, name, None)) for name in ("q_net", "quantile_net", "actor")
    )
    return next((each for each in inner if hasattr(each, "obs_to_tensor")), policy)


def _bounded(outputs: Any, owner: Any, bounds: np.ndarray) -> Any:
    """What the distribution's mode and then predict() do to a continuous action."""
    import torch

    outputs, (low, high) = outputs.double(), torch.from_numpy(bounds)
    if not owner.squash_output:
        return outputs.clamp(low, high)
    # An actor without a distribution has its tanh among its layers.
    squashed = outputs.tanh() if hasattr(owner, "action_dist") else outputs
    return (low + high) / 2 + (high - low) / 2 * squashed


def _scorer(owner: Any, parts: Sequence[Part], bounds: np.ndarray | None) -> Any:
    """From flat states to scores or an action, without the checks that cannot be traced."""
    import torch

    class Scorer(torch.nn.Module):
        extractor: Any
        body: Any
        head: Any

        def forward(self, states: Any) -> Any:
            features = states if flattens else self.extractor(split(parts, states))
            if hasattr(owner, "mlp_extractor"):
                features = self.body.forward_actor(features)
            elif hasattr(owner, "latent_pi"):
                features = self.body(features)
            outputs = self.head(features)
            return outputs if bounds is None else _bounded(outputs, owner, bounds)

    scorer = Scorer()
    extractor = _uncompiled(getattr(owner, "pi_features_extractor", owner.features_extractor))
    flattens = extractor is None or (_is_stock(extractor) and not [*extractor.parameters()])
    if not flattens:
        scorer.extractor = extractor
    for name in ("latent_pi", "mlp_extractor"):
        if hasattr(owner, name):
            scorer.body = _uncompiled(getattr(owner, name))
    if head := [getattr(owner, x) for x in _HEADS if hasattr(owner, x)]:
        scorer.head = _uncompiled(head[0])
    elif _is_stock(owner):
        scorer.head = _uncompiled(owner.q_net)
    else:  # a Q-network with a forward() of its own
        scorer.head = copy.copy(owner)
        scorer.head.extract_features = lambda features, *_: features
    return scorer


def _wrappers(env: Any, inner: str) -> Iterator[Any]:
    """From the outermost to the environment itself."""
    while env is not None:
        yield env
        env = vars(env).get(inner)


def _under_wrappers(env: Any, parts: list[Part], statistics: Any) -> list[Part]:
    """The parts with their true bounds. It warns of wrappers whose work is not read."""
    wrappers = list(_wrappers(env, "venv"))
    outside = wrappers[: wrappers.index(statistics)] if statistics in wrappers else []
    for wrapper in wrappers:
        stack = vars(wrapper).get("stacked_obs")
        for place, part in enumerate(parts if hasattr(stack, "n_stack") else ()):
            own = getattr(stack, "sub_stacked_observations", {}).get(part.key, stack)
            if (
                wrapper in outside
                and own.repeat_axis == 0
                and part.low.ndim > 1
                and statistics.norm_obs
            ):
                refuse("frames stacked on their first axis after VecNormalize")
            parts[place] = part.restacked(own.n_stack, own.repeat_axis)
    unread = [x for x in wrappers if vars(x).get("norm_obs") and x is not statistics]
    unread += [x for x in outside if not _is_stock(x) and statistics.norm_obs]
    singles = vars(wrappers[-1]).get("envs")
    for wrapper in _wrappers(singles[0] if isinstance(singles, list) else None, "env"):
        changes = hasattr(type(wrapper), "observation") and "env" in vars(wrapper)
        if changes and wrapper.observation_space.shape == wrapper.env.observation_space.shape:
            unread += [] if type(wrapper).__name__ in _KEEP_VALUES else [wrapper]
    if unread:
        warnings.warn(
            f"This policy sees its observations through {type(unread[0]).__name__}, which is not "
            f"read. Give it states, and an env, that are wrapped in the same way.",
            stacklevel=2,
        )
    return parts


def _parts(model: Any, parts: list[Part]) -> list[Part]:
    fields = vars(model)
    traces = Traces(
        fields.get("_last_obs"), fields.get("_last_original_obs"), "buffer_size" in fields
    )
    statistics = fields.get("_vec_normalize_env")
    if fields.get("env") is None:
        parts = [true_bounds(part, traces) for part in parts]
    else:
        parts = _under_wrappers(model.env, parts, statistics)
    if statistics is None:
        warn_of_statistics(parts, traces)
    return parts


def from_sb3(model: Any, activation: str | None) -> Runnable:
    policy = _uncompiled(model.policy if hasattr(model, "get_vec_normalize_env") else model)
    action_space = space_of(policy.action_space)
    actions, bounds = count_actions(action_space), action_bounds(action_space)
    refuse_other_layers({name: tuple(x.shape) for name, x in policy.named_parameters()})
    parts = parts_of(space_of(policy.observation_space))
    refuse_images(parts)
    owner = _owner(policy)
    traced = from_module(_scorer(owner, parts, bounds), continuous=bounds is not None).network
    layers = traced.layers
    clips_mean = isinstance(getattr(owner, "mu", None), Iterable) and hasattr(owner, "latent_pi")
    used = {layer.activation for layer in layers[: -2 if clips_mean else -1]} - {IDENTITY}
    if activation is not None and used - {parse_activation(activation)}:
        raise InputError("it has other activations of its own. Leave out --activation.")
    inputs = inputs_of(_parts(model, parts))
    chain = Chain(len(inputs))
    chain.extend(layers)
    if hasattr(owner, "n_quantiles"):
        average_quantiles(chain, actions)
    if chain.width != actions:
        refuse(f"{chain.width} outputs for {actions} actions")
    for kind in type(policy).__mro__:
        if kind.__module__.startswith("sb3_contrib"):
            warn_of_masks(kind.__module__)
            break

    def network(box: Inputs) -> Network:
        if bounds is None:
            return chain.network(box)
        return Network(chain.layers(), box, None, traced.decision)

    def predict(states: np.ndarray) -> np.ndarray:
        modes = {module: module.training for module in policy.modules()}
        try:
            return model.predict(observations_of(parts, states), deterministic=True)[0]
        finally:  # predict() leaves training mode
            for module, mode in modes.items():
                module.training = mode

    if (
        vars(model).get("_vec_normalize_env") is not None
    ):  # its layers see other values than the box's
        unbounded = [
            x if x.sizes else x._replace(low=x.low - np.inf, high=x.high + np.inf) for x in parts
        ]
        check_against(network(inputs_of(unbounded)), predict, _WHAT)
    return Runnable(network(inputs), predict, _WHAT)
