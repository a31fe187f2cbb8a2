"""The nearest state with another action, by Euclidean distance in the box scaled to a unit cube."""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np

from extraction.explanations.ranges import NUDGE, Range
from extraction.explanations.regions import ListRegions, NetworkRegions, TreeRegions
from extraction.models.inputs import Inputs
from extraction.models.model import Model

_RANDOM_STATES, _STARTS, _ROUNDS = 4_000, 6, 40
_MOST_BRANCHES = 3_000
_STEP_SHARES = 0.5 ** np.arange(8)


@dataclasses.dataclass(frozen=True)
class Counterfactual:
    at: tuple[float, ...]
    action: int
    distance: float
    nearest: bool  # whether no state can be nearer; if not, it is the nearest found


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
        # The box, as rows · (move, 1) <= 0 for a move in the cube.
        signs = np.vstack([np.eye(len(state)), -np.eye(len(state))])
        room = np.concatenate([inputs.high - state, state - inputs.low]) * np.tile(
            self._per_width, 2
        )
        self._box = np.column_stack([signs, -np.maximum(room, 0)])

    def distances(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm((points - self.state) * self._per_width, axis=-1)

    def offer(self, point: np.ndarray | None) -> None:
        if point is not None and (distance := float(self.distances(point))) < self.distance:
            action = int(self.model.decide(point[None])[0])
            if action != self.action:
                self.best = Counterfactual(tuple(point.tolist()), action, distance, False)
                self.distance = distance

    def offer_ends(self, ranges: Sequence[Range]) -> None:
        for each in ranges:
            for end, beyond, sign in ((each.low, each.below, -1), (each.high, each.above, 1)):
                if beyond is not None:
                    point = self.state.copy()
                    point[each.input] = end + sign * NUDGE * self.widths[each.input]
                    self.offer(point)

    def others(self, points: np.ndarray) -> np.ndarray:
        """Of `points`, moved into the box, those with another action, the nearest first."""
        points = np.clip(points, self.inputs.low, self.inputs.high)
        points = points[self.model.decide(points) != self.action]
        return points[self.distances(points).argsort()]

    def scattered(self, rng: np.random.Generator) -> np.ndarray:
        """Random states: some at every distance, and some anywhere in the box."""
        reaches = np.geomspace(1e-3, 1, _RANDOM_STATES)[:, None] * self.widths
        around = self.state + reaches * rng.normal(size=reaches.shape)
        return np.vstack([around, self.inputs.sample(_RANDOM_STATES, rng)])

    def project(self, planes: np.ndarray) -> np.ndarray | None:
        """The nearest state in the box that is a nudge below all the planes, if there is one.

        This is Lawson and Hanson's least distance program, solved as non-negative least squares.
        """
        from scipy.optimize import nnls  # slow to import, and only explanations need it

        count = len(self.state)
        weights = planes[:, :count] * self.widths
        values, norms = (
            planes[:, :count] @ self.state + planes[:, count],
            np.linalg.norm(weights, axis=1),
        )
        if (values[norms == 0] > 0).any():
            return None
        rows = (
            np.column_stack([weights, values + NUDGE * norms])[norms > 0] / norms[norms > 0, None]
        )
        matrix, goal = np.vstack([rows, self._box]).T, np.eye(count + 1)[-1]
        multipliers, size = nnls(matrix, goal, maxiter=30 * matrix.shape[1])
        if size < 1e-6:
            return None
        residual = matrix @ multipliers - goal
        point = self.state + residual[:-1] / residual[-1] * self.widths
        return np.clip(point, self.inputs.low, self.inputs.high)


def search_tree(search: NearestSearch, regions: TreeRegions) -> None:
    """Branch and bound, nearest subtree first. Afterwards no state is nearer."""
    tree, order = regions.rules.tree, itertools.count()
    heap: list[tuple] = [(0.0, 0, 0 if len(tree.tests) else -1, ())]
    while heap and heap[0][0] < search.distance:
        bound, _, node, crossed = heapq.heappop(heap)
        if len(crossed) > 1:  # one plane's distance is exact, but several may be further together
            point = search.project(np.array(crossed))
            if point is None or (bound := float(search.distances(point))) >= search.distance:
                continue
        while node >= 0:
            weights, limit = tree.tests[node, :-1], tree.tests[node, -1]
            value, scaled = float(weights @ search.state - limit), weights * search.widths
            far = max(bound, abs(value) / math.sqrt(scaled @ scaled + 1e-300))
            if far < search.distance:
                plane = np.append(weights, -limit) * (1 if value > 0 else -1)
                entry = (
                    far,
                    next(order) + 1,
                    tree.children[node, int(value <= 0)],
                    (*crossed, plane),
                )
                heapq.heappush(heap, entry)
            node = tree.children[node, int(value > 0)]
        for action in np.flatnonzero(tree.winners[-1 - node]).tolist():
            if action != search.action:
                search.offer(search.project(regions.of_leaf(int(-1 - node), action).planes))


def search_list(search: NearestSearch, regions: ListRegions) -> bool:
    """Branch and bound, from each rule with another action. Where an earlier rule claims the
    nearest state, each of its conditions is broken in turn. False if it gave up.
    """
    heap: list[tuple] = []
    order = itertools.count()

    def branch(planes: np.ndarray, least: float) -> None:
        sizes = np.linalg.norm(planes[:, :-2] * search.widths, axis=1) + 1e-300
        away = ((planes[:, :-2] @ search.state + planes[:, -2]) / sizes).max(initial=least)
        heapq.heappush(heap, (away, next(order), planes, None))

    for leaf, rule in enumerate(regions.rules.listed):
        if rule.action != search.action:
            branch(regions.of_leaf(leaf, rule.action).planes, 0.0)
    for _ in range(_MOST_BRANCHES):
        if not heap or heap[0][0] >= search.distance:
            return True
        least, _, planes, point = heapq.heappop(heap)
        if point is None:
            if (point := search.project(planes)) is not None:
                search.offer(point)
                heapq.heappush(heap, (search.distances(point), next(order), planes, point))
            continue
        leaf, action = regions.rules.locate(point[None])[:, 0].tolist()
        if leaf == len(regions.rules) - 1:
            continue
        own = regions.of_leaf(leaf, action).planes
        for broken in range(len(own)):  # the ones before it hold, so that no branches overlap
            branch(np.vstack([planes, own[:broken], regions.flipped(own[broken])]), least)
    return False


def _descend(search: NearestSearch, regions: NetworkRegions, point: np.ndarray) -> None:
    """From a state with another action, slide along the boundary toward the explained one."""
    rivals = len(search.model.actions) - 1
    for _ in range(_ROUNDS):
        region = regions.at(point)
        nearer = search.project(region.planes)
        if nearer is not None and regions.at(nearer).action != search.action:
            point = nearer
        search.offer(point)
        # Where the boundary would be nearest if this region's scores held everywhere.
        lead = region.planes[
            len(region.planes) - rivals + search.action - (search.action > region.action)
        ]
        if (goal := search.project(lead[None])) is None:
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
    own = regions.at(search.state).planes
    leads = own[len(own) - len(search.model.actions) + 1 :]
    local = [point for lead in leads if (point := search.project(-lead[None])) is not None]
    known = [search.best.at] if search.best else []
    points = np.vstack([search.scattered(np.random.default_rng(0)), *local, *known])
    for point in search.others(points)[:_STARTS]:
        _descend(search, regions, point)


def search_blindly(search: NearestSearch) -> None:
    """For a model with no regions: an evolution strategy, on its decisions alone."""
    rng = np.random.default_rng(0)
    points = search.others(search.scattered(rng))[:32]
    for spread in np.geomspace(0.5, 2e-3, _ROUNDS) if len(points) else ():
        moves = np.repeat(points - search.state, 16, axis=0)
        noise = rng.normal(size=moves.shape) * search.widths * search.distances(points[0])
        shrinking = 1 - spread * rng.random((len(moves), 1))
        trials = search.state + (moves + spread * noise / math.sqrt(moves.shape[1])) * shrinking
        points = search.others(np.vstack([points, trials]))[:32]
    search.offer(points[0] if len(points) else None)
