"""The search for a counterfactual that suits the model, over real categories only."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from extraction.explanations import nearest
from extraction.explanations.nearest import Counterfactual, NearestSearch
from extraction.explanations.ranges import Range
from extraction.explanations.regions import ListRegions, NetworkRegions, Regions, TreeRegions
from extraction.geometry.flats import tolerance_of
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.thresholds import likely_ties, thresholds_of

_MOST_SEARCHES = 200  # each with other categories; for one-hot inputs alone, a hundred times more
_AS_NEAR = 1e-7  # a state may be nudged this far into its region


def _recategorised(inputs: Inputs, state: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """The state with each choice of categories, and its distance, the nearest first."""
    for changes in range(len(inputs.categories) + 1):
        for groups in itertools.combinations(inputs.categories, changes):
            for chosen in itertools.product(*([i for i in g if not state[i]] for g in groups)):
                point = state.copy()
                point[[i for group in groups for i in group]], point[list(chosen)] = 0, 1
                yield math.sqrt(2 * changes), point


def _move_numbers(search: NearestSearch, regions: Regions | None) -> None:
    if isinstance(regions, NetworkRegions):
        regions = regions.whole or regions
    if isinstance(regions, ListRegions):
        nearest.search_list(search, regions)
    elif isinstance(regions, TreeRegions):
        nearest.search_tree(search, regions)
    elif isinstance(regions, NetworkRegions):
        nearest.search_network(search, regions)
    else:
        nearest.search_blindly(search)
    if isinstance(regions, TreeRegions) and search.unsure < search.distance:
        # Rounding took every state tried on a nearer tie, but may spare one that a user would type.
        box = search.inputs
        states = likely_ties(box, thresholds_of(box, ()), np.random.default_rng(0))
        search.offer(states[search.distances(states).argsort()])


def counterfactual(
    model: Model, regions: Regions | None, state: np.ndarray, ranges: Sequence[Range] = ()
) -> tuple[Counterfactual | None, bool]:
    """The nearest one found, and whether no nearer one can have been missed.

    `regions` is None for a model that is not piecewise linear.
    """
    inputs, action = model.inputs, int(model.decide(state[None])[0])
    best, unsure, free = None, math.inf, inputs.numeric & (inputs.low < inputs.high)
    for count, (away, point) in enumerate(_recategorised(inputs, state)):
        if best and best.distance <= away:
            break
        if count == _MOST_SEARCHES * (100 if inputs.discrete else 1):
            unsure = min(unsure, away)
            break
        reach = math.sqrt(best.distance**2 - away**2) if best else math.inf
        box = inputs if free.all() else Inputs(*np.where(free, [inputs.low, inputs.high], point))
        search = NearestSearch(model, box, point, action, reach)
        if away:
            search.offer(point[None])
        else:
            search.offer_ends(ranges)
        if search.distance > 0 and free.any():
            _move_numbers(search, regions)
        unsure = min(unsure, math.hypot(away, search.unsure))
        if search.best:
            distance = math.hypot(away, search.distance)
            best = Counterfactual(search.best.at, search.best.action, distance, False)
    if best is None:
        return None, unsure == math.inf
    gap = best.distance - unsure
    certain = gap <= _AS_NEAR or gap <= tolerance_of(inputs)
    return Counterfactual(best.at, best.action, best.distance, certain), certain
