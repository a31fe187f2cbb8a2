"""A network's exact local rule against an explanation from the `lime` package, at its defaults."""

from collections.abc import Iterator

import numpy as np

from agents import load_run
from experiments.bench.lime_speed import package_timer
from experiments.bench.timing import Row, Settings, best_of, timed
from extraction import Explainer
from extraction.errors import missing_extra

_GOAL = 100


def local_rule_speed(settings: Settings) -> Iterator[Row]:
    network, name = load_run("paddock").drive, "The local rule of a 4-5-5-4 network"
    states = network.inputs.sample(1_000, np.random.default_rng(settings.seed))
    explainer = Explainer(network)  # each side is set up once, outside the timing
    explainer.rule(states[0])

    def ours() -> float:
        return timed(lambda: [explainer.rule(state) for state in states]) / len(states)

    if not (peer := package_timer(network, states, settings.seed)):
        yield Row(name, ours(), "lime", None, _GOAL, note=missing_extra("The peer", "bench"))
        return
    mine, theirs = best_of(7, ours, peer)
    yield Row(name, mine, "an explanation from lime", theirs, at_least=_GOAL)
