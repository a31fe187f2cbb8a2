"""The scenarios that have names. A new one is a line in `SCENARIOS`."""

from typing import Any

from shepherd_env.scenario.parameters import Scenario

_TREES = (
    (26, 45), (115, 88), (27, 69), (75, 35), (107, 29), (64, 80), (107, 135), (51, 96),
    (102, 52), (15, 137), (52, 54), (74, 112), (19, 103), (62, 26), (100, 118), (125, 28),
    (121, 64), (124, 49), (85, 65), (92, 40), (38, 108), (136, 93), (91, 136), (42, 122),
    (42, 83), (89, 99), (99, 80), (17, 81), (64, 63), (133, 120), (66, 98), (57, 40),
    (140, 33), (82, 125), (16, 23), (15, 58), (83, 85), (25, 123), (125, 135), (32, 29),
)  # fmt: skip


def _field(radius: float, *polylines: list[tuple[int, int]], **keys: Any) -> Scenario:
    keys["obstacle"] = [{"points": points, "radius": radius} for points in polylines]
    return Scenario(dog_start=(0, 0, 50, 50), **keys)


SCENARIOS = {
    "paddock": Scenario(),
    "open": Scenario(fence=False, turn_start=True),
    "scattered": Scenario(fence=False, turn_start=True, sheep=30, neighbours=6),
    "gate": _field(1, [(0, 60), (65, 60)], [(85, 60), (150, 60)]),
    "pen": _field(1, [(45, 20), (20, 20), (20, 45), (45, 45)], target_x=30, target_y=32),
    "orchard": _field(3, *([tree] for tree in _TREES)),
    "team": Scenario(fence=False, turn_start=True, sheep=30, neighbours=6, dogs=3),
}
