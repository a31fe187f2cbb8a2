"""A field's obstacles and routes as tables, made once so that a step only looks things up.

A raster covers the roadmap's square, in two layers: every obstacle, and the walls alone.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from shepherd_env.scenario import Scenario
from shepherd_env.scenario.capsules import gaps_to
from shepherd_env.scenario.roadmap import Layout, Roadmap, roadmap_of

CELLS_ACROSS = 128
CELLS = CELLS_ACROSS**2
SOLIDS, WALLS = 0, CELLS  # where each layer's cells begin
STRIDE = 1.5  # cell widths: how far from its cell an obstacle is still listed
_HUBS_AT_ONCE = 128


class Terrain(NamedTuple):
    capsules: np.ndarray  # (obstacles' pieces, 5)
    room: np.ndarray  # for each cell of both layers, no obstacle is nearer than this
    listed: np.ndarray  # cell c lists the capsules at listed[listed[c] : listed[c + 1]]
    nodes: np.ndarray  # (nodes, 2)
    nearest: np.ndarray  # (CELLS, NEAREST_NODES)
    # Row 1 + h has each node's next on the way to hub h, or -1. Row 0 has each node's hub's row.
    onward: np.ndarray


# None in a field with no obstacles. Numba then leaves out all that `if terrain is not None` guards.
MaybeTerrain = Any


def _raster(roadmap: Roadmap, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width = roadmap.side / CELLS_ACROSS
    room, cells = np.full((2, CELLS), roadmap.side), []
    for capsule, is_wall in zip(roadmap.capsules, roadmap.walls, strict=True):
        gaps = gaps_to(capsule, centres) - 0.71 * width  # a little over half a cell's diagonal
        layers = room[: 1 + is_wall]
        np.minimum(layers, gaps, out=layers)
        near = np.flatnonzero(gaps < 1.001 * STRIDE * width).astype(np.int32)
        cells.append(np.append(near, near + WALLS) if is_wall else near)
    owners = np.repeat(np.arange(len(cells), dtype=np.int32), [len(each) for each in cells])
    flat = np.concatenate(cells)
    firsts = np.append(0, np.bincount(flat, minlength=2 * CELLS).cumsum()) + 2 * CELLS + 1
    listed = np.append(firsts.astype(np.int32), owners[np.argsort(flat, kind="stable")])
    return room.ravel().astype(np.float32), listed


def _onward(roadmap: Roadmap) -> np.ndarray:
    from scipy.sparse.csgraph import dijkstra

    hubs = roadmap.hubs if roadmap.walls.any() else roadmap.hubs[:1]
    options = {"csgraph": roadmap.costs, "return_predecessors": True}
    rows = [1 + np.searchsorted(hubs, dijkstra(indices=hubs, min_only=True, **options)[2])]
    for first in range(0, len(hubs), _HUBS_AT_ONCE):
        rows.append(dijkstra(indices=hubs[first : first + _HUBS_AT_ONCE], **options)[1])
    return np.vstack(rows).clip(-1).astype(np.int16)


@functools.lru_cache(maxsize=128)
def _terrain_of(layout: Layout) -> Terrain:
    roadmap = roadmap_of(layout)
    rows, columns = np.indices((CELLS_ACROSS, CELLS_ACROSS)).reshape(2, -1) + 0.5
    centres = roadmap.corner + roadmap.side / CELLS_ACROSS * (columns + 1j * rows)
    nodes = np.column_stack([roadmap.nodes.real, roadmap.nodes.imag])
    nearest = roadmap.nearest_nodes(centres).astype(np.int16)
    return Terrain(roadmap.capsules, *_raster(roadmap, centres), nodes, nearest, _onward(roadmap))


def make_terrain(scenario: Scenario) -> MaybeTerrain:
    """Callers share it, and never write to it."""
    return _terrain_of(Layout.of(scenario)) if scenario.obstacle else None
