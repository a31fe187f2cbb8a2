"""The nearest state with another action, by Euclidean distance in the box scaled to a unit cube."""

import dataclasses
import functools
import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np

from extraction.explanations.projection import Projection
from extraction.explanations.ranges import Range, around, nudge_of
from extraction.explanations.regions import ListRegions, NetworkRegions, TreeRegions
from extraction.geometry.flats import are_met, flipped, heights
from extraction.models.compiling import kernel
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.proofs.counterexamples import close_calls

_RANDOM_STATES, _STARTS, _ROUNDS = 4_000, 6, 40
_MOST_BRANCHES = 3_000
_ROOM = 1e-7  # for rounding, and for states that are nudged out of their region
_STEP_SHARES = 0.5 ** np.arange(8)


@dataclasses.dataclass(frozen=True)
class Counterfactual:
    at: tuple[float, ...]
    action: int
    distance: float
    nearest: bool  # whether no state can be nearer; if not, it is the nearest found


@kernel
def _least_distance(planes: np.ndarray, state: np.ndarray, widths: np.ndarray) -> float:
    """No state of a region is nearer than the furthest of the planes that `state` breaks."""
    least = 0.0
    for row in range(len(planes)):
        value, square = planes[row, len(state)], 0.0
        for i in range(len(state)):
            value += planes[row, i] * state[i]
            square += (planes[row, i] * widths[i]) ** 2
        if square > 0:
            least = max(least, value / math.sqrt(square))
    return least


@kernel
def _follow(
    tests: np.ndarray, children: np.ndarray, node: int, state: np.ndarray, widths: np.ndarray,
    reach: float, turns: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Go down to a leaf on the state's side of each test. Returns it, and a count of `turns`.

    Each is a test within `reach`: its distance, its number, and 1 if the state is above it.
    """
    count = 0
    while node >= 0:
        value, square = 0.0, 0.0
        for i in range(len(state)):  # in the rules' own order, since the last bit may count
            value += tests[node, i] * state[i]
            square += (tests[node, i] * widths[i]) ** 2
        value -= tests[node, -1]
        away = abs(value) / math.sqrt(square) if square > 0 else math.inf
        if away < reach:
            turns[count, 0], turns[count, 1], turns[count, 2] = away, node, 1.0 * (value > 0)
            count += 1
        node = children[node, np.uint64(value > 0)]
    return -1 - node, count


class NearestSearch:
    """The best state so far that does not get `action`. Each is checked on the model."""

    def __init__(
        self, model: Model, inputs: Inputs, state: np.ndarray, action: int, reach: float
    ) -> None:
        self.model, self.inputs, self.state, self.action = model, inputs, state, action
        self.widths = inputs.high - inputs.low
        self._per_width = 1 / np.where(self.widths > 0, self.widths, np.inf)
        self.best: Counterfactual | None = None
        self.distance = reach
        self.unsure = math.inf  # from this far on, a state with another action may have been missed

    @functools.cached_property
    def projection(self) -> Projection:
        return Projection(self.inputs, self.state)

    def distances(self, points: np.ndarray) -> np.ndarray:
        moves = (points - self.state) * self._per_width
        return np.sqrt((moves * moves).sum(axis=-1))

    def offer(self, points: np.ndarray) -> bool:
        """Take the first that has another action, if it is the nearest yet. False if none has."""
        if len(points) > 1:  # only a filter, since a network rounds a batch differently
            likely = self.model.decide(points) != self.action
            likely[close_calls(self.model, points)] = True
            points = points[likely]
        for point in points:
            if (action := int(self.model.decide(point[None])[0])) != self.action:
                if (distance := float(self.distances(point))) < self.distance:
                    self.best = Counterfactual(tuple(point.tolist()), action, distance, False)
                    self.distance = distance
                return True
        return False

    def offer_ends(self, ranges: Sequence[Range]) -> None:
        for each in ranges:
            ends = zip(
                (each.low, each.high), (each.below, each.above), each.ties, (-1, 1), strict=True
            )
            for end, beyond, tie, sign in ends:
                i, gap = each.input, abs(end - self.state[each.input])
                if beyond is not None and gap * self._per_width[i] < self.distance:
                    past = [] if tie else [end + sign * nudge_of(self.inputs, i)]
                    points = self.state[None].repeat(len(past) + 3, 0)
                    points[:, i] = [*past, *around(end)]
                    self.offer(points.clip(self.inputs.low, self.inputs.high))

    def enter(
        self, planes: np.ndarray, strict: np.ndarray, shared: bool = False
    ) -> np.ndarray | None:
        """Offer a region's nearest state. If others have `shared` the region, and that state has
        the explained action, it is returned.
        """
        if _least_distance(planes, self.state, self.widths) > self.distance + _ROOM:
            return None
        nearest = None
        for points in self.projection.into(planes, strict):
            if nearest is None:
                nearest = float(self.distances(points[0])) if len(points) else 0.0
            if nearest >= self.distance or self.offer(points):
                return None
            if shared and len(inside := points[are_met(planes, strict, points).all(axis=1)]):
                return inside[0]
        if (
            nearest is not None
        ):  # it holds states in exact arithmetic, but none was found in float64
            self.unsure = min(self.unsure, nearest)
        return None

    def others(self, points: np.ndarray) -> np.ndarray:
        """Of `points`, moved into the box, those with another action, the nearest first."""
        points = np.clip(points, self.inputs.low, self.inputs.high)
        points = points[self.model.decide(points) != self.action]
        return points[self.distances(points).argsort()]

    def scattered(self, rng: np.random.Generator) -> np.ndarray:
        """Random states: some at every distance, and some anywhere in the box."""
        reaches = np.geomspace(1e-3, 1, _RANDOM_STATES)[:, None] * self.widths
        near = self.state + reaches * rng.normal(size=reaches.shape)
        return np.vstack([near, self.inputs.sample(_RANDOM_STATES, rng)])


def search_tree(search: NearestSearch, regions: TreeRegions) -> None:
    """Branch and bound, nearest subtree first."""
    tree, order = regions.model.tree, itertools.count()
    heap: list[tuple] = [(0.0, 0, 0 if len(tree.tests) else -1, ())]
    turns = np.empty((len(tree.tests), 3))
    while heap and heap[0][0] < search.distance:
        bound, _, node, crossed = heapq.heappop(heap)
        if len(crossed) > 1:  # one plane's distance is exact, but several may be further together
            point = search.projection.onto(np.array(crossed), depth=-1)
            if point is None or (bound := float(search.distances(point))) >= search.distance:
                continue
        given = tree.tests, tree.children, node, search.state, search.widths, search.distance
        leaf, count = _follow(*given, turns)
        for away, test, above in turns[:count].tolist():
            plane = tree.tests[int(test)] * (1 if above else -1)
            plane[-1] *= -1
            other = tree.children.item(int(test), int(not above))
            heapq.heappush(heap, (max(bound, away), next(order) + 1, other, (*crossed, plane)))
        for action in regions.model.leaves.taken(leaf).nonzero()[0].tolist():
            if action != search.action:
                search.enter(*regions.of_leaf(leaf, action)[2:4])


def search_list(search: NearestSearch, regions: ListRegions) -> None:
    """Branch and bound, from each rule with another action. Where an earlier rule claims the
    nearest state, each of its conditions is broken in turn.
    """
    heap: list[tuple] = []
    order = itertools.count()

    def branch(planes: np.ndarray, strict: np.ndarray, least: float) -> None:
        sizes = np.linalg.norm(planes[:, :-2] * search.widths, axis=1)
        away = (heights(planes, search.state)[sizes > 0] / sizes[sizes > 0]).max(initial=least)
        heapq.heappush(heap, (away, next(order), planes, strict, None))

    for leaf, rule in enumerate(regions.model.listed):
        if rule.action != search.action:
            branch(*regions.of_leaf(leaf, rule.action)[2:4], 0.0)
    for _ in range(_MOST_BRANCHES):
        if not heap or heap[0][0] >= search.distance:
            return
        least, _, planes, strict, point = heapq.heappop(heap)
        if point is None:
            if (point := search.enter(planes, strict, shared=True)) is not None:
                heapq.heappush(heap, (search.distances(point), next(order), planes, strict, point))
            continue
        own = regions.of_leaf(*regions.model.locate(point[None])[:, 0].tolist())
        for count in range(1, len(own.strict) + 1):  # the others hold, so that no branches overlap
            broken = np.arange(count) == count - 1
            more = flipped(own.planes[:count], broken), own.strict[:count] ^ broken
            branch(np.vstack([planes, more[0]]), np.append(strict, more[1]), least)
    search.unsure = min(search.unsure, heap[0][0] if heap else math.inf)


def _descend(search: NearestSearch, regions: NetworkRegions, point: np.ndarray) -> None:
    """From a state with another action, slide along the boundary toward the explained one."""
    rivals = len(search.model.actions) - 1
    for _ in range(_ROUNDS):
        region = regions.at(point)
        nearer = search.projection.onto(region.planes)
        if nearer is not None and regions.at(nearer).action != search.action:
            point = nearer
        search.offer(point[None])
        # Where the boundary would be nearest if this region's scores held everywhere.
        lead = region.planes[
            len(region.planes) - rivals + search.action - (search.action > region.action)
        ]
        if (goal := search.projection.onto(lead[None])) is None:
            return
        trials = point + _STEP_SHARES[:, None] * (goal - point)
        trials = np.vstack(
            [search.state + (trials - search.state) * s for s in (1, 1.002, 1.02, 1.1)]
        )
        trials = search.others(trials)
        if not len(trials) or search.distances(trials[0]) >= search.distances(point) * (1 - 1e-7):
            return
        point = trials[0]


def search_network(search: NearestSearch, regions: NetworkRegions) -> None:
    """Descend from the best so far, from the local boundaries, and from random states."""
    own, search.unsure = regions.at(search.state), 0.0
    leads = np.arange(len(own.strict))[1 - len(search.model.actions) :]
    onto = (search.projection.onto(flipped(own.planes[[lead]])) for lead in leads)
    local = [point for point in onto if point is not None]
    known = [search.best.at] if search.best else []
    points = np.vstack([search.scattered(np.random.default_rng(0)), *local, *known])
    for point in search.others(points)[:_STARTS]:
        _descend(search, regions, point)
    for lead in () if search.best else leads:  # another action may still tie on the region's edge
        broken = np.arange(len(own.strict)) == lead
        search.enter(flipped(own.planes, broken), broken & ~own.strict)


def search_blindly(search: NearestSearch) -> None:
    """For a model with no regions: an evolution strategy, on its decisions alone."""
    rng, search.unsure = np.random.default_rng(0), 0.0
    points = search.others(search.scattered(rng))[:32]
    for spread in np.geomspace(0.5, 2e-3, _ROUNDS) if len(points) else ():
        moves = np.repeat(points - search.state, 16, axis=0)
        noise = rng.normal(size=moves.shape) * search.widths * search.distances(points[0])
        shrinking = 1 - spread * rng.random((len(moves), 1))
        trials = search.state + (moves + spread * noise / math.sqrt(moves.shape[1])) * shrinking
        points = search.others(np.vstack([points, trials]))[:32]
    search.offer(points[:1])
