"""The arrays that kernels share.

world    one WORLD record: the scenario's numbers
terrain  its obstacles and routes, from `make_terrain`
sheep    float64 (4, N): rows X, Y, HEADING_X, HEADING_Y
status   one STATUS record: a dog, its task, the episode's seed and step, and the flock's survey
team     a status for each dog
work     float64 scratch rows, and
index    int32 scratch rows: one pair for each thread, from `make_scratch`
"""

import functools
import math
from typing import Any

import numpy as np

from shepherd_env.kernel.terrain import CELLS_ACROSS
from shepherd_env.scenario import PARAMETERS, Scenario
from shepherd_env.scenario.roadmap import Layout, roadmap_of

Record = Any
X, Y, HEADING_X, HEADING_Y = range(4)
COLLECT, DRIVE, WHOLE = range(3)

# Rows of `work`. The last three hold four lanes a sheep.
(
    NOISE_X, NOISE_Y, GRAZE, REPEL_X, REPEL_Y, COHERE_X, COHERE_Y, SORTED_X, SORTED_Y,
    FLEE_X, FLEE_Y, DOGS_SENSED, ALIGN_X, ALIGN_Y, FORCE_X, FORCE_Y,
    LANES_X, LANES_Y, LANES_SQUARED,
) = range(19)  # fmt: skip
CELL_OF, ORDER, CELL_START = range(3)  # rows of `index`

# In repulsion ranges, which are 2 m by default: how far along its route a waypoint is, and how far
# apart two sheep are that get a dog each.
REACHES = {"flock_ahead": 7.5, "dog_ahead": 3.0, "strays_apart": 10.0}
_WHOLE_NUMBERS = ("sheep", "neighbours", "max_steps", "fence", "turn_start", "dogs", "delay")
_AREAS = ("sheep_start", "dog_start")
_OTHERS = ("obstacle", "force", *_AREAS)
_NUMBERS = [x for x in (*PARAMETERS, "gathering_radius", "diagonal") if x not in _OTHERS]
WORLD = np.dtype(
    [(name, "i8" if name in _WHOLE_NUMBERS else "f8") for name in _NUMBERS]
    + [(name, "i8") for name in ("force", "walls")]
    + [(name, "f8", 4) for name in _AREAS]
    + [(name, "f8") for name in (*REACHES, "raster_x", "raster_y", "cells_a_metre")]
    + [(name, "f8") for name in ("turn_cos", "turn_sin")]
)
# A dog's stray is the furthest sheep, unless a team shares several out. `way` is the flock's
# waypoint and `stray_way` the stray's. `fan` is the tangent by which a driver's line is turned.
# `facing` is its last move's direction, kept only under a turn limit, and zero before the first.
_POINTS = ("dog", "facing", "centre", "furthest", "stray", "way", "stray_way")
STATUS = np.dtype(
    [("seed", "u8"), ("step", "i8")]
    + [(f"{point}_{axis}", "f8") for point in _POINTS for axis in "xy"]
    + [(name, "f8") for name in ("radius", "stray_distance", "fan")]
    + [(name, "?") for name in ("gathered", "arrived", "drives")],
    align=True,
)


@functools.lru_cache(maxsize=256)
def make_world(scenario: Scenario) -> np.ndarray:
    """The scenario as an array of one WORLD record. Callers share it, and never write to it."""
    values = {name: getattr(scenario, name) or 0 for name in _NUMBERS} | scenario.start_areas
    values["force"] = scenario.force is not None
    values |= {name: ranges * scenario.repulsion_range for name, ranges in REACHES.items()}
    turn = math.radians(scenario.max_turn or 0)
    values |= {"turn_cos": math.cos(turn), "turn_sin": math.sin(turn)}
    values["neighbours"] = min(scenario.neighbours or scenario.sheep, scenario.sheep - 1)
    if scenario.obstacle:
        roadmap = roadmap_of(Layout.of(scenario))
        values |= {"raster_x": roadmap.corner.real, "raster_y": roadmap.corner.imag}
        values |= {"cells_a_metre": CELLS_ACROSS / roadmap.side, "walls": roadmap.walls.any()}
    world = np.zeros(1, WORLD)
    for name, value in values.items():
        world[name] = value
    return world


def make_scratch(scenario: Scenario, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """`work` and `index` for each of `threads`."""
    room = 4 * scenario.sheep + 24
    # One spare row keeps two threads' cache lines apart.
    work = np.zeros((threads, LANES_SQUARED + 2, room))
    return work, np.zeros((threads, CELL_START + 2, 2 * room), np.int32)
