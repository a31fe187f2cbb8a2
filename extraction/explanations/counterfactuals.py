"""The search for a counterfactual that suits the model, over real categories only."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from extraction.explanations import nearest
from extraction.explanations.nearest import Counterfactual, NearestSearch
from extraction.explanations.ranges import Range
from extraction.explanations.regions import ListRegions, NetworkRegions, Regions, TreeRegions
from extraction.models.inputs import Inputs
from extraction.models.model import Model

_MOST_SEARCHES = 200  # each with other categories; for one-hot inputs alone, a hundred times more


def _recategorised(inputs: Inputs, state: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """The state with each choice of categories, and its distance, the nearest first."""
    for changes in range(len(inputs.categories) + 1):
        for groups in itertools.combinations(inputs.categories, changes):
            for chosen in itertools.product(*([i for i in g if not state[i]] for g in groups)):
                point = state.copy()
                point[[i for group in groups for i in group]], point[list(chosen)] = 0, 1
                yield math.sqrt(2 * changes), point


def _move_numbers(search: NearestSearch, regions: Regions | None) -> bool:
    """NearestSearch, and say whether no state can be nearer."""
    if isinstance(regions, ListRegions):
        return nearest.search_list(search, regions)
    if isinstance(regions, TreeRegions):
        nearest.search_tree(search, regions)
        return True
    if isinstance(regions, NetworkRegions):
        nearest.search_network(search, regions)
    else:
        nearest.search_blindly(search)
    return False


def counterfactual(
    model: Model, regions: Regions | None, state: np.ndarray, ranges: Sequence[Range] = ()
) -> Counterfactual | None:
    """`regions` is None for a model that is not piecewise linear."""
    inputs, action = model.inputs, int(model.decide(state[None])[0])
    best, certain = None, True
    for count, (away, point) in enumerate(_recategorised(inputs, state)):
        if best and best.distance <= away:
            break
        if count == _MOST_SEARCHES * (100 if inputs.discrete else 1):
            certain = False
            break
        low, high = np.where(inputs.numeric, [inputs.low, inputs.high], point)
        reach = math.sqrt(best.distance**2 - away**2) if best else math.inf
        search = NearestSearch(model, Inputs(low, high), point, action, reach)
        if away:
            search.offer(point)
        else:
            search.offer_ends(ranges)
        if search.distance > 0 and search.widths.any():
            certain &= _move_numbers(search, regions)
        if search.best:
            best = dataclasses.replace(search.best, distance=math.hypot(away, search.distance))
    return best and dataclasses.replace(best, nearest=certain)
