"""The decision that a user states, and how it meets the one that was read."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import Smooth
from extraction.models.decision import Decision
from extraction.models.network import Network
from extraction.readers.chain import Chain
from extraction.readers.values import Values


def parse_decision(given: Any) -> Decision | None:
    """From a kind, a threshold, or `continuous:` or `squashed:` and pairs of bounds."""
    if isinstance(given, Decision | None):
        return given
    kind, colon, bounds = str(given).partition(":")
    if kind == "squashed" or (kind == "continuous" and colon):
        try:
            ends = [float(end) if end.strip() else None for end in bounds.split(",")]
        except ValueError:
            ends = []
        if not ends or len(ends) % 2:
            raise InputError(
                f"The decision {given!r} needs a low and a high, for all outputs or for each in "
                f"turn: {kind}:-2,2 or {kind}:-1,1,0,5."
            )
        low, high = np.array(ends, object).reshape(-1, 2).T
        return Decision("continuous", low=low, high=high, squash=kind == "squashed")
    try:
        threshold = float(given)
    except (TypeError, ValueError):
        return Decision(given)
    return Decision("threshold", threshold)


def _head_as_layers(network: Network, actions: Sequence[str], decision: Decision) -> Network:
    """So that `decision` takes the action that the network gave, and not what came before it."""
    own, values = network.decision, Values.inputs(len(network.decision.low))
    low, high = np.array(own.low), np.array(own.high)
    if own.squash:
        values = values.activated(Smooth("tanh")).times((high - low) / 2).plus((low + high) / 2)
    else:
        values = values.clipped(low, high)
    chain = Chain(len(network.inputs))
    chain.extend([*network.layers, *values.chain().layers()])
    return Network(chain.layers(), network.inputs, actions, decision, network.centre)


def decided(network: Network, decision: Decision | None) -> Network:
    """Stated bounds replace those of their own kind. Any other decision follows the head."""
    own = network.decision
    if decision is None or (own.continuous and decision == Decision("continuous")):
        return network
    outputs = 1 if own.kind == "threshold" else len(network.actions)
    decision, actions = decision.sized(outputs), network.actions
    if outputs == 1 and own.continuous != decision.continuous:  # a threshold makes two actions
        actions = ("action 0",) if decision.continuous else ("action 0", "action 1")
    if own.squash and decision.continuous and not decision.squash:
        raise InputError(
            "its action is squashed by tanh, and not clipped. Give its bounds as squashed:LOW,HIGH."
        )
    alike = len({*zip(own.low, own.high, strict=True)}) == 1
    keeps_order = own.squash and alike and decision.kind in ("highest", "lowest")
    replaces = decision.continuous and decision.squash == own.squash
    if keeps_order or replaces or not any(map(math.isfinite, [*own.low, *own.high])):
        return network.relabelled(network.inputs, actions, decision)
    return _head_as_layers(network, actions, decision)
