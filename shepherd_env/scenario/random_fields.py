"""Paddocks with obstacles drawn from a seed, to tune on some and to judge on others."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from shepherd_env.errors import SettingError
from shepherd_env.scenario.built_in import SCENARIOS
from shepherd_env.scenario.parameters import Scenario
from shepherd_env.scenario.roadmap import check_field

_SIDE = 150
Pieces = Iterator[tuple[np.ndarray, float]]  # points, and their radius


def _wall_with_gate(rng: np.random.Generator) -> Pieces:
    level, width = rng.uniform(45, 72), rng.uniform(14, 30)
    gate, order, radius = rng.uniform(15, 135 - width), rng.choice([1, -1]), rng.uniform(0.5, 1.5)
    for start, end in ((0, gate), (gate + width, _SIDE)):
        yield np.array([(start, level), (end, level)])[:, ::order], radius


def _ponds(rng: np.random.Generator) -> Pieces:
    for _ in range(rng.integers(1, 4)):
        yield rng.uniform(30, 120, (1, 2)), rng.uniform(6, 15)


def _bend(rng: np.random.Generator) -> Pieces:
    angles = rng.uniform(0, 2 * np.pi) + np.array([0, 0, rng.uniform(1.4, 2.6)])
    arms = rng.uniform(15, 40, (3, 1)) * [[1], [0], [1]]
    yield rng.uniform(40, 110, 2) + arms * np.column_stack([np.cos(angles), np.sin(angles)]), 1


def _trees(rng: np.random.Generator) -> Pieces:
    for _ in range(rng.integers(5, 25)):
        yield rng.uniform(12, 138, (1, 2)), rng.uniform(1, 3.5)


def random_field(seed: int) -> Scenario:
    """One to three of: a wall with a gate, ponds, a bent wall, trees. The target is south-west."""
    rng, kinds = np.random.default_rng(seed), (_wall_with_gate, _ponds, _bend, _trees)
    while True:
        chosen = rng.choice(4, rng.integers(1, 4), replace=False, p=(0.35, 0.25, 0.25, 0.15))
        obstacles = [
            {"points": points.round(1), "radius": round(radius, 1)}
            for kind in chosen
            for points, radius in kinds[kind](rng)
        ]
        x, y = rng.integers(36, size=2) * rng.integers(2)
        keys: dict[str, Any] = {"obstacle": obstacles, "target_x": x, "target_y": y}
        try:
            check_field(field := dataclasses.replace(SCENARIOS["gate"], **keys))
        except SettingError:  # a pond has closed the gate, or covers the target
            continue
        return field
