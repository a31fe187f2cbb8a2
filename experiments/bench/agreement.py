"""A short list's exact agreement with its network, against EC-DT of the same box."""

from collections.abc import Iterator

import numpy as np

from agents import extract_network
from experiments.bench.compact import policies
from experiments.bench.exact import ROOMY, random_network
from experiments.bench.timing import Row, Settings, best_of, timed
from extraction import InputError, Layer, Network, Rules, certify_equivalent, extract, load_network
from extraction.geometry.cutting import MOST_VERTEX_INPUTS
from extraction.models.network import smooth_activation

_RULES, _SHAPE = 4, "4-64-64-2"


def _centred_network(shape: str, seed: int) -> Network:
    """A random network takes one action nearly everywhere, unless its outputs are centred."""
    network = random_network(shape, seed)
    *hidden, last = network.layers
    means = network.outputs(network.inputs.sample(1_000, np.random.default_rng(seed))).mean(axis=0)
    return Network([*hidden, Layer(last.weights, last.bias - means)], network.inputs)


def _against_ecdt(name: str, rules: Rules, network: Network) -> Row:
    network = load_network(network, low=rules.inputs.low, high=rules.inputs.high)
    found, regions = certify_equivalent(rules, network), extract(network, budget=ROOMY).n_regions
    ours, peer = best_of(
        2,
        lambda: timed(lambda: certify_equivalent(rules, network)),
        lambda: timed(lambda: extract(network, budget=ROOMY)),
    )
    name, peer_name = f"Exact agreement of {len(rules)} rules with {name}", "EC-DT of that box"
    if found.interval:
        return Row(name, ours, peer_name, None, at_most=5, note="The proof passed its limits.")
    note = f"{found.agreement:.3%} in {found.cells:,} cells; {regions:,} regions"
    return Row(name, ours, peer_name, peer, at_most=5, note=note)


def _has_exact_agreement(network: Network) -> bool:
    few = len(network.inputs) <= MOST_VERTEX_INPUTS
    return few and not network.continuous and not smooth_activation(network.hidden)


def agreement_speed(settings: Settings) -> Iterator[Row]:
    """A random network, or the user's policies in the boxes that their environments give."""
    cases: list[tuple[str, Network, str | None]]
    if settings.networks is None:
        cases = [(_SHAPE, _centred_network(_SHAPE, settings.seed), None)]
    else:
        cases = [
            (path.stem, load_network(path), path.stem.partition("_")[2])
            for path in policies(settings)
        ]
    if not (cases := [case for case in cases if _has_exact_agreement(case[1])]):
        raise InputError(
            f"{settings.networks} must hold a policy such as dqn_CartPole-v1.zip, with discrete "
            f"actions, piecewise-linear layers and at most {MOST_VERTEX_INPUTS} inputs."
        )
    for name, network, env in cases:
        made = extract_network(network, "compact", env=env, max_rules=_RULES, seed=settings.seed)
        yield _against_ecdt(name, made.rules, network)
