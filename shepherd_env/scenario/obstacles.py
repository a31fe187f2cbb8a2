"""Obstacles and start areas, as a scenario's keys hold them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic_core import core_schema

from shepherd_env.errors import SettingError
from shepherd_env.scenario.schemas import checked, described, number

MAX_LENGTH = 100_000
MAX_SEGMENTS = 2_000
Area = tuple[float, float, float, float]


@dataclasses.dataclass(frozen=True)
class Obstacle:
    """All within `radius` of a polyline. One point is a tree or a pond."""

    points: tuple[tuple[float, float], ...]
    radius: float


def _row(schema: core_schema.CoreSchema, **length: Any) -> core_schema.CoreSchema:
    def listed(value: object) -> object:
        """Pydantic would also take a set, which has no order."""
        return list(value) if isinstance(value, list | tuple | np.ndarray) else None

    items = core_schema.tuple_schema([schema], variadic_item_index=0, **length)
    return core_schema.no_info_before_validator_function(listed, items)


_PLACE = number(-MAX_LENGTH, MAX_LENGTH)
_KEYS = {
    "points": described(
        _row(_row(_PLACE, min_length=2, max_length=2), min_length=1),
        f"a list of [x, y] within {MAX_LENGTH:,} m, such as [[0, 60], [65, 60]]",
    ),
    "radius": number(0.001, MAX_LENGTH),
}


def _ordered(area: Area) -> Area:
    if area[0] > area[2] or area[1] > area[3]:
        raise ValueError
    return area


AREA = described(
    core_schema.nullable_schema(
        core_schema.no_info_after_validator_function(
            _ordered, _row(_PLACE, min_length=4, max_length=4)
        )
    ),
    "a rectangle [x0, y0, x1, y1], with its lower left corner first",
)


def _obstacle(place: int, given: object) -> Obstacle:
    if isinstance(given, Obstacle):  # only this module makes them
        return given
    try:
        if not isinstance(given, Mapping):
            raise SettingError(f"it must be a table of points and radius, not {given!r}.")
        for key in (x for x in given if x not in _KEYS and _KEYS.keys() <= given.keys()):
            raise SettingError(
                f"it takes points and radius, not {key!r}. In a file, put the scenario's keys "
                f"above the first [[obstacle]]."
            )
        keys = checked(given, _KEYS)
        for key in sorted(_KEYS.keys() - keys.keys()):
            raise SettingError(f"it has no {key}. Give points = [[x, y], ...] and radius = metres.")
    except SettingError as error:
        raise SettingError(f"number {place}: {error}") from None
    return Obstacle(**keys)


def _obstacles(given: object) -> tuple[Obstacle, ...]:
    if not isinstance(given, list | tuple):
        raise SettingError("it must be a list. In a file, begin each one with [[obstacle]].")
    found = tuple(_obstacle(*each) for each in enumerate(given[: MAX_SEGMENTS + 1], 1))
    if sum(max(len(each.points) - 1, 1) for each in found) > MAX_SEGMENTS:
        raise SettingError(f"over {MAX_SEGMENTS:,} trees and straight pieces. Give fewer.")
    return found


OBSTACLES = core_schema.no_info_plain_validator_function(_obstacles)
