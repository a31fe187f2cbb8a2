"""The world frame, of Nguyen, Kasmarik and Abbass: distances, bearings and compass moves.

It looks from the dog to the centre, and from there to the furthest sheep or the target.
"""

from shepherd_env.frames.feature import TARGET_DISTANCE, Feature
from shepherd_env.frames.frame import Frame
from shepherd_env.kernel.frames import COMPASS, WORLD_FRAME

_CENTRE = (
    Feature(
        "centre_distance",
        unit="m",
        phrase="the dog's distance to the flock",
        clause="the dog is {} from the flock",
    ),
    Feature("centre_direction", unit="°", phrase="the flock's bearing from the dog"),
)
_TARGET = (
    TARGET_DISTANCE,
    Feature("target_direction", unit="°", phrase="the target's bearing from the flock"),
)
_FURTHEST = (
    Feature("furthest_distance", unit="m", phrase="the furthest sheep's distance from the flock"),
    Feature("furthest_direction", unit="°", phrase="the furthest sheep's bearing from the flock"),
)

WORLD = Frame(
    name="world",
    code=WORLD_FRAME,
    inputs={
        "collect": _CENTRE + _FURTHEST,
        "drive": _CENTRE + _TARGET,
        "whole": _CENTRE + _TARGET + _FURTHEST,
    },
    moves=(
        "north",
        "south",
        "east",
        "west",
        "north-east",
        "north-west",
        "south-east",
        "south-west",
    ),
    arrows=COMPASS,
    map_axes=(1, 3),
    map_held={
        "collect": {0: 40.0, 2: 40.0},
        "drive": {0: 50.0, 2: 100.0},
        "whole": {0: 50.0, 2: 100.0, 4: 10.0, 5: 0.0},
    },
    map_title="Its move at any bearing",
    map_legend="The dog's move. Directions: 0° is east, 90° north.",
    glossary="Bearings: 0° is east, 90° north, -90° south and ±180° west.",
    alternative="goal",
)
