"""`extract`: checking what was asked, and handing it to the method."""

from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.geometry.builder import Budget, Progress
from extraction.methods import check_settings, find_method
from extraction.methods.request import Request
from extraction.methods.settings import MethodSettings
from extraction.models.network import Network
from extraction.rules.tree import Rules

MAX_SAMPLES = 5_000_000


def check_samples(samples: int | None) -> None:
    if samples is not None and not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"Rules learn from 1 to {MAX_SAMPLES:,} samples, not {samples:,}.")


def make_request(
    network: Network,
    method: str,
    data: ArrayLike | None,
    samples: int | None,
    seed: int,
    budget: Budget,
    progress: Progress | None,
    settings: MethodSettings,
) -> Request:
    if not isinstance(network, Network):
        raise InputError(
            f"extract takes a Network, not {type(network).__name__}. Use load_network."
        )
    if seed < 0:
        raise InputError(f"seed must not be negative, but it is {seed}.")
    states = None if data is None else network.inputs.batch(data)
    check_samples(samples if states is None else len(states))
    check_settings(settings, [method])
    find_method(method).takes.check(network)
    return Request(network, method, states, samples, seed, budget, progress, settings)


def extract(
    network: Network,
    method: str = "ecdt",
    *,
    data: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    budget: Budget = Budget(),  # noqa: B008
    progress: Progress | None = None,
    rule_set: bool = False,
    bins: int | None = None,
    precision: float | None = None,
    threshold: float | None = None,
    min_fidelity: float | None = None,
) -> Rules:
    """Turn a network into rules over its box.

    The approximate methods learn from the states in `data`, or else from `samples` uniform ones.
    `progress(done, likely_total)` is called during long work. The last five settings are for
    `c5` and `cnet`; the lists; `anchor`; and `significance` (two).
    """
    settings = MethodSettings(
        rule_set=rule_set, bins=bins, precision=precision, threshold=threshold,
        min_fidelity=min_fidelity,
    )  # fmt: skip
    request = make_request(network, method, data, samples, seed, budget, progress, settings)
    return find_method(method).extract(request)
