"""The graph that routes follow: a grid of nodes, and one more in each narrow gap.

Only *walls* cut its edges: polylines, ponds, and trees that touch something. An animal slides round
a lone tree by itself. Points here are complex numbers.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from shepherd_env.errors import SettingError
from shepherd_env.scenario.capsules import (
    are_clear,
    as_complex,
    capsules_of,
    clearances,
    gaps_to,
    nearest_on,
)
from shepherd_env.scenario.obstacles import Obstacle
from shepherd_env.scenario.parameters import Scenario

NEAREST_NODES = 8  # a point joins the roadmap at the first of these that it can see
_NODES_ACROSS, _MOST_GAPS = 50, 1_000
_LONGEST_EDGE = 2.3  # grid steps: sixteen directions
# In repulsion ranges, which are 2 m by default.
_LARGEST_TREE, _WIDE_BERTH = 2.5, 6.0
# What a metre beside a wall costs beyond its length, and how far out that fades. The second is
# for gaps that would split a flock or wedge a dog.
_TOLLS = (_WIDE_BERTH, 6.0), (2.0, 200.0)
_SAMPLES_ACROSS, _LEAST_ROOM = 32, 0.02


class Layout(NamedTuple):
    """All of a scenario that its routes depend on."""

    obstacles: tuple[Obstacle, ...]
    fence: bool
    side: float
    target: complex
    repulsion_range: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Layout":
        place = scenario.fence, scenario.field_side, complex(scenario.target_x, scenario.target_y)
        return cls(scenario.obstacle, *place, scenario.repulsion_range)


class Roadmap(NamedTuple):
    capsules: np.ndarray
    walls: np.ndarray  # which of the capsules
    corner: complex  # the lower left of the square that it covers
    side: float
    nodes: np.ndarray  # those from which the target can be reached. It is the first
    hubs: np.ndarray  # the nodes that routes may end at, as indices. The target is the first
    costs: Any  # a sparse matrix of the edges

    def nearest_nodes(self, points: np.ndarray) -> np.ndarray:
        _, found = _tree(self.nodes).query(_pairs(points), NEAREST_NODES)
        return np.where(found < len(self.nodes), found, found[:, :1])

    def reaches(self, points: np.ndarray) -> np.ndarray:
        """Whether the target can be reached from each point."""
        nodes = self.nodes[self.nearest_nodes(points)].ravel()
        seen = are_clear(self.capsules[self.walls], points.repeat(NEAREST_NODES), nodes)
        return np.asarray(seen.reshape(-1, NEAREST_NODES).any(axis=1))


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def _tree(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree  # slow to import, and only obstacles need it

    return KDTree(_pairs(points))


def _walls(layout: Layout, capsules: np.ndarray) -> np.ndarray:
    starts, radii = as_complex(capsules), capsules[:, 4]
    touching = sum(gaps_to(capsule, starts) <= radii for capsule in capsules) > np.ones_like(radii)
    to_fence = np.minimum(capsules[:, :2], layout.side - capsules[:, :2]).min(axis=1)
    large = (starts != as_complex(capsules[:, 2:])) | (
        radii > _LARGEST_TREE * layout.repulsion_range
    )
    return large | touching | (layout.fence & (to_fence <= radii))


def _square(layout: Layout, capsules: np.ndarray) -> tuple[complex, float]:
    if layout.fence:
        return 0j, layout.side
    tips, radii = capsules[:, :4].reshape(-1, 2), capsules[:, 4:].repeat(2, axis=0)
    points = np.vstack([tips - radii, tips + radii, [layout.target.real, layout.target.imag]])
    low, high = points.min(axis=0), points.max(axis=0)
    side = max(1.1 * max(high - low) + 2 * _WIDE_BERTH * layout.repulsion_range, layout.side)
    return complex(*(low + high - side) / 2), float(side)


def _gaps(layout: Layout, walls: np.ndarray, widest: float) -> np.ndarray:
    """The middle of each gap, from the tip of a wall to another wall or the fence."""
    tips, radii = as_complex(walls[:, :4].reshape(-1, 2)), walls[:, 4].repeat(2)
    corners = layout.side * np.array([0, 1, 1 + 1j, 1j])
    fence = np.column_stack([_pairs(corners), _pairs(np.roll(corners, 1)), np.zeros(4)])
    middles = [np.empty(0, complex)]
    for other in np.vstack([walls, fence[: 4 * layout.fence]]):
        start, end = as_complex(other[:4].reshape(2, 2))
        across = nearest_on(start, end, tips) - tips
        gap = abs(across) - radii - other[4]
        near = (gap > 0) & (gap < widest)
        middles.append(tips[near] + (radii + gap / 2)[near] * across[near] / abs(across[near]))
    found = np.unique(np.concatenate(middles))
    found = found[clearances(walls, found) > 0]
    inside = (_pairs(found) >= 0).all(axis=1) & (_pairs(found) <= layout.side).all(axis=1)
    found = found[inside | (not layout.fence)]
    return found[:: len(found) // _MOST_GAPS + 1]


@functools.lru_cache(maxsize=64)
def roadmap_of(layout: Layout) -> Roadmap:
    from scipy.sparse import csgraph, csr_array

    capsules = capsules_of(layout.obstacles)
    is_wall, (corner, side) = _walls(layout, capsules), _square(layout, capsules)
    walls, step = capsules[is_wall], side / _NODES_ACROSS
    if clearances(walls, np.array(layout.target)) <= 0:
        raise SettingError(
            f"The target at ({layout.target.real:g}, {layout.target.imag:g}) is inside an "
            f"obstacle, so it cannot be reached. Move target_x and target_y, or the obstacle."
        )
    columns, rows = np.indices((_NODES_ACROSS, _NODES_ACROSS)).reshape(2, -1)
    extra = np.append(layout.target, _gaps(layout, walls, 2 * step))
    nodes = np.append(extra, corner + step * (columns + 0.5 + 1j * (rows + 0.5)))
    is_hub = np.append(np.ones(len(extra), bool), (columns % 2 == 0) & (rows % 2 == 0))
    room = clearances(walls, nodes)

    first, second = _tree(nodes).query_pairs(_LONGEST_EDGE * step, output_type="ndarray").T
    lengths = abs(nodes[first] - nodes[second])
    clear = np.minimum(room[first], room[second]) > 0
    unsure = clear & (room[first] + room[second] <= lengths)
    clear[unsure] = are_clear(walls, nodes[first[unsure]], nodes[second[unsure]])
    ranges = room / layout.repulsion_range
    toll = np.sum([most * (1 - ranges / within).clip(0, 1) ** 2 for within, most in _TOLLS], axis=0)
    prices = (lengths + 1e-9 * step) * (1 + (toll[first] + toll[second]) / 2)
    costs = csr_array((prices[clear], (first[clear], second[clear])), (len(nodes), len(nodes)))
    costs = costs + costs.T

    _, parts = csgraph.connected_components(costs)
    kept = np.flatnonzero(parts == parts[0])
    hubs = np.flatnonzero(is_hub[kept])
    return Roadmap(capsules, is_wall, corner, side, nodes[kept], hubs, costs[kept][:, kept])


@functools.lru_cache(maxsize=256)
def _check_start(layout: Layout, key: str, area: tuple[float, ...]) -> None:
    roadmap = roadmap_of(layout)
    east, north = (np.indices((_SAMPLES_ACROSS, _SAMPLES_ACROSS)) + 0.5) / _SAMPLES_ACROSS
    left, bottom, right, top = area
    points = (left + (right - left) * east + 1j * (bottom + (top - bottom) * north)).ravel()
    free = clearances(roadmap.capsules, points) > 0
    named = f"{key} = [{', '.join(f'{x:g}' for x in area)}]"
    if free.mean() < _LEAST_ROOM:
        raise SettingError(f"{named} has no room: obstacles cover it. Move or widen {key}.")
    if (free & roadmap.reaches(points)).mean() < _LEAST_ROOM:
        raise SettingError(
            f"The target cannot be reached from {named}: obstacles close the way. "
            f"Leave a gate, or move the target or {key}."
        )


def check_field(scenario: Scenario) -> None:
    """Refuse a target that cannot be reached, and a start area with no room."""
    if scenario.obstacle:
        for key, area in scenario.start_areas.items():
            _check_start(Layout.of(scenario), key, area)
