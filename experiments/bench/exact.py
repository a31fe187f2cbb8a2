"""EC-DT against affinitree. Ours builds the whole tree with its rules; the peer, regions only."""

import contextlib
import importlib.util
import itertools
import os
from collections.abc import Iterator

import numpy as np

from experiments.bench.timing import Row, Settings, best_of, timed
from extraction import Budget, InputError, Inputs, Layer, Network, extract, load_network
from extraction.errors import missing_extra
from extraction.methods.measured import warm_up
from extraction.models.activations import RELU

_GOALS = {"4-16-16-4": 50, "4-32-32-4": 150, "8-16-16-4": 5, "12-8-8-3": 5, "28-10-10-2": 5}
ROOMY = Budget(rules=20_000_000, megabytes=4_000)
_PEER_REGIONS = 70_000  # the box shrinks until the peer needs minutes, and not hours
_PEER_SECONDS = 5  # the peer is repeated only while it has used less


def random_network(shape: str, seed: int) -> Network:
    """ReLU layers as torch initialises them, on the box from -1 to 1."""
    rng, widths = np.random.default_rng(seed), [int(width) for width in shape.split("-")]
    parts = [
        (rng.uniform(-1, 1, (after, before)) / before**0.5, rng.uniform(-1, 1, after) / before**0.5)
        for before, after in itertools.pairwise(widths)
    ]
    layers = [*(Layer(*part, "relu") for part in parts[:-1]), Layer(*parts[-1])]
    return Network(layers, Inputs([-1] * widths[0], [1] * widths[0]))


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """The peer's Rust code writes straight to the process's standard output."""
    kept, sink = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        os.close(sink)


def _affinitree_regions(network: Network) -> int | None:
    """None if the peer crashes."""
    from affinitree import AffFunc, AffTree, Architecture, Polytope, builder

    inputs = network.inputs
    layers = Architecture(len(inputs))
    for layer in network.layers:
        layers.linear(AffFunc.from_mats(layer.weights, layer.bias))
        if layer.activation == RELU:
            layers.relu()
    box = Polytope.hyperrectangle(len(inputs), list(zip(inputs.low, inputs.high, strict=True)))
    start = AffTree.from_poly(box, AffFunc.identity(len(inputs)), None)
    with _silenced():
        try:
            return int(builder.from_layers(layers, start, None).num_terminals())
        except BaseException as error:  # a Rust panic, as when its solver meets a singular matrix
            if type(error).__name__ != "PanicException":
                raise
            return None


def _against_affinitree(name: str, network: Network) -> Row:
    warm_up("ecdt")
    regions, goal = extract(network).n_regions, _GOALS.get(network.shape)
    (ours,) = best_of(7, lambda: timed(lambda: extract(network)))
    if not importlib.util.find_spec("affinitree"):
        return Row(name, ours, "affinitree", None, goal, note=missing_extra("The peer", "bench"))
    if regions > 3 * _PEER_REGIONS:
        note = f"{regions:,} regions, too many to wait for the peer"
        return Row(name, ours, "affinitree", None, goal, note=note)
    counts: list[int | None] = []
    times: list[float] = []
    while sum(times) < _PEER_SECONDS and len(times) < 7:
        times.append(timed(lambda: counts.append(_affinitree_regions(network))))
    ending = f"counts {counts[0]:,}" if counts[0] else "crashed then, so the ratio is a lower bound"
    note = f"{regions:,} regions; affinitree {ending}"
    return Row(name, ours, "affinitree", min(times), goal, note=note)


def ecdt_speed(settings: Settings) -> Iterator[Row]:
    """4-16-16-4, or the user's folder of networks."""
    if settings.networks is None:
        yield _against_affinitree("EC-DT on 4-16-16-4", random_network("4-16-16-4", settings.seed))
        return
    networks = {path.name: load_network(path) for path in sorted(settings.networks.glob("*.npz"))}
    if not networks or any(x.activation != RELU for n in networks.values() for x in n.hidden):
        raise InputError(f"{settings.networks} must hold .npz networks, all of ReLU layers.")
    for name, network in networks.items():
        yield _against_affinitree(f"EC-DT on {name}", network)


def ecdt_large(settings: Settings) -> Iterator[Row]:
    """Shapes that take the peer minutes, and one that is beyond it."""
    for shape in list(_GOALS)[1:]:
        network = random_network(shape, settings.seed)
        while extract(network).n_regions > _PEER_REGIONS:
            network = load_network(
                network, low=0.9 * network.inputs.low, high=0.9 * network.inputs.high
            )
        yield _against_affinitree(f"EC-DT on {shape}, in ±{network.inputs.high[0]:.2g}", network)

    def per_region(shape: str) -> float:
        network, counts = random_network(shape, settings.seed), []
        return timed(lambda: counts.append(extract(network, budget=ROOMY).n_regions)) / counts[0]

    large, small = best_of(2, lambda: per_region("4-64-64-4"), lambda: per_region("4-32-32-4"))
    yield Row("A region of 4-64-64-4", large, "a region of 4-32-32-4", small, at_most=3)
