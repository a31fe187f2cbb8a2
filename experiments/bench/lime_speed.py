"""Our LIME against the `lime` package, on the same network, data, bins and number of samples."""

import importlib.util
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax

from agents import load_run
from experiments.bench.timing import Row, Settings, best_of, timed
from extraction import Network
from extraction.errors import missing_extra
from extraction.local.lime import SAMPLES, Lime
from extraction.local.sampler import Sampler

_GOAL, _QUARTILES, _STATES = 10, 4, 20
Timer = Callable[[], float]


def package_timer(network: Network, data: np.ndarray, seed: int) -> Timer | None:
    """Times one explanation by the `lime` package at its defaults, if it is installed."""
    if not importlib.util.find_spec("lime"):
        return None
    from lime.lime_tabular import LimeTabularExplainer

    lime = LimeTabularExplainer(data, random_state=seed)

    def explain(state: np.ndarray) -> None:
        lime.explain_instance(state, lambda x: softmax(network.outputs(x), axis=1), top_labels=1)

    return lambda: timed(lambda: list(map(explain, data[:_STATES]))) / _STATES


def lime_speed(settings: Settings) -> Iterator[Row]:
    network, rng = load_run("paddock").drive, np.random.default_rng(settings.seed)
    data = network.inputs.sample(1_000, rng)
    sampler = Sampler(network.inputs, data, _QUARTILES)  # each side is set up outside the timing
    kept = Lime(network, sampler, rng)

    def ours(explainer: Callable[[], Lime]) -> Timer:
        def explain(state: np.ndarray) -> None:
            explainer().fit(sampler.bins.codes(state[None])[0], int(network.predict(state)))

        return lambda: timed(lambda: list(map(explain, data[:_STATES]))) / _STATES

    timers = {
        "drawn for each explanation": ours(lambda: Lime(network, sampler, rng)),
        "kept between explanations": ours(lambda: kept),
    }
    peer = package_timer(network, data, settings.seed)
    times = best_of(9, *timers.values(), *([peer] if peer else []))
    note = "" if peer else missing_extra("The peer", "bench")
    for how, seconds in zip(timers, times, strict=False):
        name, theirs = f"LIME with {SAMPLES:,} samples, {how}", times[-1] if peer else None
        yield Row(name, seconds, "the lime package", theirs, at_least=_GOAL, note=note)
