"""The rule methods. A new one is a function of a `Request`, and a line in `METHODS`."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.geometry.builder import Budget, Progress
from extraction.methods.c5 import c5
from extraction.methods.cnet import cnet
from extraction.methods.ecdt import ecdt
from extraction.methods.request import Request
from extraction.network import Network
from extraction.rules.tree import Rules

METHODS: dict[str, Callable[[Request], Rules]] = {"ecdt": ecdt, "cnet": cnet, "c5": c5}
MAX_SAMPLES = 5_000_000


def check_request(method: str, samples: int | None) -> None:
    if samples is not None and not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"Rules learn from 1 to {MAX_SAMPLES:,} samples, not {samples:,}.")
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")


def extract(
    network: Network,
    method: str = "ecdt",
    *,
    data: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    budget: Budget = Budget(),  # noqa: B008
    progress: Progress | None = None,
) -> Rules:
    """Turn a network into rules over its box.

    The approximate methods learn from the states in `data`, or else from `samples` uniform ones;
    by default 100,000, or 400,000 if the network turns out to need them.
    `progress(regions, likely_total)` is called while a large tree grows.
    """
    if not isinstance(network, Network):
        raise InputError(
            f"extract takes a Network, not {type(network).__name__}. Use load_network."
        )
    if seed < 0:
        raise InputError(f"seed must not be negative, but it is {seed}.")
    states = None if data is None else network.inputs.batch(data)
    check_request(method, samples if states is None else len(states))
    return METHODS[method](Request(network, method, states, samples, seed, budget, progress))
