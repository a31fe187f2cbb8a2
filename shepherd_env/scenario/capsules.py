"""Obstacles as capsules: rows of (x0, y0, x1, y1, radius), each all within radius of a segment."""

import itertools
from collections.abc import Iterable

import numpy as np

from shepherd_env.scenario.obstacles import Obstacle


def capsules_of(obstacles: Iterable[Obstacle]) -> np.ndarray:
    rows = [
        (*start, *end, each.radius)
        for each in obstacles
        for start, end in itertools.pairwise(each.points * (1 if each.points[1:] else 2))
    ]
    return np.array(rows, float).reshape(-1, 5)


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def nearest_on(start: np.ndarray, end: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest point of a segment. All three are complex, and broadcast."""
    along = end - start
    share = ((points - start) * along.conjugate()).real / np.maximum(abs(along) ** 2, 1e-300)
    return start + share.clip(0, 1) * along


def gaps_to(capsule: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each complex point is outside one capsule."""
    start, end = as_complex(capsule[:4].reshape(2, 2))
    return abs(points - nearest_on(start, end, points)) - capsule[4]


def clearances(capsules: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each complex point is outside them all."""
    least = np.full(points.shape, np.inf)
    for capsule in capsules:
        np.minimum(least, gaps_to(capsule, points), out=least)
    return least


def _left_of(start: np.ndarray, end: np.ndarray, points: np.ndarray) -> np.ndarray:
    return ((points - start) * (end - start).conjugate()).imag > 0


def are_clear(capsules: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each straight path, between complex points, stays outside them all."""
    clear, lengths = np.ones(len(starts), bool), abs(ends - starts)
    for capsule in capsules:
        near = np.flatnonzero(gaps_to(capsule, starts) < lengths + 1e-9)
        path, axis = (starts[near], ends[near]), as_complex(capsule[:4].reshape(2, 2))
        hit = _left_of(axis[0], axis[1], path[0]) != _left_of(axis[0], axis[1], path[1])
        hit &= _left_of(*path, axis[0]) != _left_of(*path, axis[1])
        for tip, end in zip(axis, path, strict=True):
            hit |= (abs(tip - nearest_on(*path, tip)) < capsule[4]) | (gaps_to(capsule, end) < 0)
        clear[near[hit]] = False
    return clear
