"""The arrays that kernels share.

world    one WORLD record: the scenario's numbers
sheep    float64 (4, N): rows X, Y, HEADING_X, HEADING_Y
status   one STATUS record: the dog, the episode's seed and step, and the flock's survey
work     float64 scratch rows, and
index    int32 scratch rows: one pair for each thread, from `make_scratch`
"""

import functools
from typing import Any

import numpy as np

from shepherd_env.scenario import PARAMETERS, Scenario

Record = Any
X, Y, HEADING_X, HEADING_Y = range(4)
COLLECT, DRIVE, WHOLE = range(3)

# Rows of `work`. The last three hold four lanes a sheep.
(
    NOISE_X, NOISE_Y, GRAZE, REPEL_X, REPEL_Y, COHERE_X, COHERE_Y, SORTED_X, SORTED_Y,
    LANES_X, LANES_Y, LANES_SQUARED,
) = range(12)  # fmt: skip
CELL_OF, ORDER, CELL_START = range(3)  # rows of `index`

_WHOLE_NUMBERS = ("sheep", "neighbours", "max_steps", "fence", "turn_start")
_DERIVED = ("gathering_radius", "diagonal")
WORLD = np.dtype(
    [(name, "i8" if name in _WHOLE_NUMBERS else "f8") for name in PARAMETERS + _DERIVED]
)
STATUS = np.dtype(
    [("seed", "u8"), ("step", "i8")]
    + [(f"{point}_{axis}", "f8") for point in ("dog", "centre", "furthest") for axis in "xy"]
    + [("radius", "f8"), ("gathered", "?"), ("arrived", "?")],
    align=True,
)


@functools.lru_cache(maxsize=64)
def make_world(scenario: Scenario) -> np.ndarray:
    """The scenario as an array of one WORLD record. Callers share it, and never write to it."""
    world = np.zeros(1, WORLD)
    for name in PARAMETERS + _DERIVED:
        world[name] = getattr(scenario, name) or 0
    world["neighbours"] = min(scenario.neighbours or scenario.sheep, scenario.sheep - 1)
    return world


def make_scratch(scenario: Scenario, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """`work` and `index` for each of `threads`."""
    room = 4 * scenario.sheep + 24
    # One spare row keeps two threads' cache lines apart.
    work = np.zeros((threads, LANES_SQUARED + 2, room))
    return work, np.zeros((threads, CELL_START + 2, 2 * room), np.int32)
