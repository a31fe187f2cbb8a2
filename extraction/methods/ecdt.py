"""EC-DT: the network, exactly, as a tree with one leaf for each activation region.

From Nguyen, Kasmarik and Abbass, "Towards Interpretable ANNs: An Exact Transformation to
Multi-Class Multivariate Decision Trees". The paper builds all 2^H leaves and then drops the empty
ones; here only cells that exist are split, and a unit that does not cut a cell adds no test. A
unit is active where its sum is above 0, which the paper's Algorithms 2 and 3 print the other way.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from extraction.errors import BudgetError, UnsuitedError
from extraction.geometry.builder import PreorderTree
from extraction.geometry.walk import LAW, NO_ACTION, TEST, Graft
from extraction.methods.method import Method, Takes
from extraction.methods.request import Request
from extraction.models.network import Network, smooth_activation
from extraction.rules.tree import Rules


def _category_tests(groups: Sequence[Sequence[int]]) -> Iterator[int | None]:
    """A tree with a leaf (None) for each choice of categories, in preorder. A test is an input."""
    if not groups:
        yield None
        return
    yield from reversed(groups[0][1:])
    for _ in groups[0]:
        yield from _category_tests(groups[1:])


def _state_by_state(request: Request) -> Rules:
    """One-hot inputs take only the box's corners, so each real state gets a leaf of its own."""
    network, groups = request.network, request.network.inputs.categories
    count, width = math.prod(map(len, groups)), len(network.inputs) + 1
    size = 8 * count * width * (len(network.actions) + 2)
    if count > request.budget.rules or size > request.budget.megabytes * 2**20:
        raise BudgetError(
            f"A leaf for each of {count:,} discrete states is over the budget. "
            f"Use --method c5, or raise --max-rules and --max-megabytes."
        )
    states = network.inputs.batch(list(itertools.product(*(range(len(g)) for g in groups))))
    scores = np.zeros((count, len(network.actions), width))
    scores[:, :, -1] = network.scores(states)
    winners = scores[:, :, -1].argmax(axis=1)[:, None] == np.arange(len(network.actions))
    winners = np.ones((count, 1), bool) if network.continuous else winners
    asked = list(_category_tests(groups))
    tests = np.eye(width)[[position for position in asked if position is not None]]
    tests[:, -1] = 0.5
    nodes = np.array([NO_ACTION if position is None else TEST for position in asked], np.int32)
    return request.rules_from(PreorderTree(nodes, tests, scores, winners))


def _check(network: Network) -> None:
    if not network.inputs.discrete and (smooth := smooth_activation(network.hidden)):
        raise UnsuitedError(
            f"ecdt needs piecewise-linear activations, and this network uses {smooth}. "
            f"Use --method {'compact' if network.continuous else 'c5'}."
        )


def ecdt(request: Request) -> Rules:
    network = request.network
    if network.inputs.discrete:
        return _state_by_state(request)
    leaf = Graft.leaf(LAW if network.continuous else NO_ACTION)
    return request.rules([*network.hidden, network.scoring], leaf)


METHOD = Method(
    name="ecdt",
    title="EC-DT",
    help="The network exactly: one leaf for each activation region, with affine outputs",
    extract=ecdt,
    takes=Takes("piecewise-linear layers", ensembles=False, continuous=True, check=_check),
    exact=True,
    by_default=True,
    counts="regions",
    seconds=lambda work: 0,
)
