"""How rules remember their network: by a digest of all that bears on its decisions."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from extraction.models.activations import describe_activation
from extraction.models.network import Network

DIGEST = "network_digest"
_BITS = 32  # a reader's sums differ in their last bits from machine to machine


def _digest(network: Network) -> str:
    """Names and the box play no part."""
    digest = hashlib.sha256()
    for member in network.members:
        for layer in (*member.hidden, member.scoring):
            fractions, powers = np.frexp(np.column_stack([layer.weights, layer.bias]))
            digest.update(np.array([np.rint(fractions * 2.0**_BITS), powers], "<i8").tobytes())
            digest.update(repr((powers.shape, describe_activation(layer.activation))).encode())
    if network.continuous:
        digest.update(repr(network.decision).encode())
    return digest.hexdigest()[:16]


def network_origin(network: Network) -> dict[str, str]:
    """What the `origin` of rules says of their network."""
    return {"network": network.shape, DIGEST: _digest(network)}


def is_of_other_network(origin: Mapping[str, Any], network: Network) -> bool:
    """Texts, and files of earlier releases, remember no network."""
    return DIGEST in origin and origin[DIGEST] != _digest(network)
