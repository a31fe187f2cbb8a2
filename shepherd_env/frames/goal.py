"""The goal frame: the dog's position and moves, along and across a line.

The line runs from the stray (the furthest sheep) to the centre or, once the flock is gathered, from
the centre to the target. Among walls, it points along the route.
"""

from collections.abc import Mapping

import numpy as np

from shepherd_env.frames.feature import TARGET_DISTANCE, Feature
from shepherd_env.frames.field_map import FieldLines, FieldMap, Landmark
from shepherd_env.frames.frame import Frame
from shepherd_env.kernel.frames import GOAL_FRAME, GOAL_MOVES
from shepherd_env.scenario import Scenario
from shepherd_env.state import State


def _behind(pushed: str) -> Feature:
    return Feature(
        f"behind_{pushed}",
        unit="m",
        phrase=f"the dog's distance behind the {pushed}",
        signed=True,
        clause=f"the dog is {{}} behind the {pushed}",
        negated_clause=f"the dog is {{}} in front of the {pushed}",
    )


_BEHIND_EITHER = Feature(
    "behind",
    unit="m",
    phrase="the dog's distance behind what it pushes",
    signed=True,
    negated_clause="the dog's distance in front of what it pushes is {}",
)
_OFF_LINE = Feature(
    "off_line",
    unit="m",
    phrase="the dog's distance off the line",
    clause="the dog is {} off the line",
)
_FLOCK = (TARGET_DISTANCE, Feature("flock_radius", unit="m", phrase="the flock's radius"))
_STRAY = (
    Feature(
        "stray_gap",
        unit="m",
        phrase="the stray's distance outside the gathering circle",
        short_phrase="the stray's gap",
        clause="the stray is {} outside the gathering circle",
    ),
    Feature(
        "alignment",
        unit="",
        phrase="the line's alignment with the way to the target",
        short_phrase="the alignment",
    ),
)


def _lines(state: State) -> FieldLines:
    forward, outward = (
        GOAL.headings(state, "whole", np.full(len(state), GOAL.moves.index(move)))
        for move in ("forward", "outward")
    )
    rightward = outward[:, 0] * forward[:, 1] - outward[:, 1] * forward[:, 0]
    driving = state.driving[:, None]
    starts = np.where(driving, state.centre, state.stray)
    ends = np.where(driving, state.waypoint, state._point("stray_way"))
    routed = (ends != np.where(driving, state.target, state.centre)).any(axis=1, keepdims=True)
    names = np.where(driving, ("flock", "target"), ("stray", "flock"))
    turned = driving & (state._status["fan"][:, :1] != 0)
    return FieldLines(
        names=np.where(routed & (False, True), "waypoint", names),
        starts=starts,
        ends=np.where(turned, starts + np.hypot(*(ends - starts).T)[:, None] * forward, ends),
        forward=forward,
        sides=np.sign(rightward).astype(int),
    )


def _landmarks(
    behaviour: str, held: Mapping[str, float], scenario: Scenario
) -> tuple[Landmark, Landmark]:
    usual = GOAL.map_held[behaviour].items()  # a frame of one's own may lack some
    held = {GOAL.inputs[behaviour][i].name: value for i, value in usual} | dict(held)
    if behaviour == "drive" or (behaviour == "whole" and not held["stray_gap"]):
        target = Landmark("target", -held["target_distance"], scenario.target_radius)
        return Landmark("flock", 0, held["flock_radius"]), target
    radius = scenario.gathering_radius
    return Landmark("stray", 0, 0), Landmark("flock", -radius - held["stray_gap"], radius)


GOAL: Frame = Frame(
    name="goal",
    code=GOAL_FRAME,
    inputs={
        "collect": (_behind("stray"), _OFF_LINE, *_STRAY),
        "drive": (_behind("flock"), _OFF_LINE, *_FLOCK),
        "whole": (_BEHIND_EITHER, _OFF_LINE, *_FLOCK, *_STRAY),
    },
    moves=(
        "forward",
        "back",
        "inward",
        "outward",
        "forward-inward",
        "forward-outward",
        "back-inward",
        "back-outward",
    ),
    arrows=GOAL_MOVES,
    map_axes=(0, 1),
    map_held={
        "collect": {2: 20.0, 3: 0.0},
        "drive": {2: 100.0, 3: 6.0},
        "whole": {2: 100.0, 3: 8.0, 4: 0.0, 5: 1.0},
    },
    map_title="Its move wherever it stands",
    map_legend="The dog's move. Forward is along the line, and inward is toward it.",
    glossary=(
        "The line runs from the flock to the target or, while collecting, from the stray (the "
        "furthest sheep) to the flock. Forward is along it, and inward is toward it. The stray's "
        "gap is how far it is outside the gathering circle. The alignment is 1 if it is straight "
        "behind the flock, and -1 if it is straight in front."
    ),
    field_map=FieldMap(
        _lines,
        _landmarks,
        legend="The dog's move wherever it stands. Forward is along the dashed line.",
    ),
)
