"""A log's tracks as states of a scenario."""

import dataclasses
import numbers
from typing import Any

import numpy as np

from agents.logs.tracks import Tracks
from extraction import InputError
from extraction.tables.report import Report
from shepherd_env import Scenario, State
from shepherd_env.scenario.capsules import as_complex, capsules_of, clearances
from shepherd_env.state import checked_points

_UNLIKE = 10  # times the scenario's repulsion range, between neighbours


class _Site(Scenario):
    """The scenario of a log whose target is outside the field."""

    def __post_init__(self) -> None:
        target = {"target_x": float(self.target_x), "target_y": float(self.target_y)}
        vars(self).update(target_x=0.0, target_y=0.0)
        super().__post_init__()
        vars(self).update(target)


def scenario_anywhere(**settings: Any) -> Scenario:
    """As `Scenario`, but that with no fence or obstacles the target may lie anywhere."""
    target = checked_points("target", [settings["target_x"], settings["target_y"]], (2,))
    inside = 0 <= target.min() <= target.max() <= settings["field_side"]
    bounded = settings["fence"] or settings.get("obstacle")
    return Scenario(**settings) if inside or bounded else _Site(**settings)


def checked_scale(scale: Any) -> float:
    if isinstance(scale, bool) or not (
        isinstance(scale, numbers.Real) and 1e-6 <= float(scale) <= 1e6
    ):
        raise InputError(f"scale must be a number from 1e-6 to 1e6, not {scale!r}.")
    return float(scale)


def _fits(scenario: Scenario, animals: np.ndarray, target: np.ndarray) -> bool:
    """Whether the log may be in the coordinates of the scenario's fence and obstacles."""
    side, points = scenario.field_side, animals.reshape(-1, 2)
    if not 0 <= target.min() <= target.max() <= side:
        return False
    slack = scenario.repulsion_range
    if scenario.fence and ((points < -slack) | (points > side + slack)).any(axis=1).mean() > 0.01:
        return False
    return bool(clearances(capsules_of(scenario.obstacle), as_complex(target)) > 0)


def _warn_if_unlike(sheep: np.ndarray, scenario: Scenario, report: Report) -> None:
    if len(flock := as_complex(sheep[len(sheep) // 2, :200])) > 1:
        apart = float(np.median(np.sort(abs(flock - flock[:, None]), axis=1)[:, 1]))
        if not 1 / _UNLIKE < apart / scenario.repulsion_range < 2 * _UNLIKE:
            report.warn(
                f"its sheep are {apart:.2g} m from their neighbours, and the scenario's keep "
                f"{scenario.repulsion_range:g} m apart. Give --scale, or project degrees to metres."
            )


def placed(
    tracks: Tracks, scenario: Scenario, target: np.ndarray | None, scale: float, report: Report
) -> State:
    sheep, dogs = scale * tracks.sheep, scale * tracks.dogs
    if target is None:
        target = np.array([scenario.target_x, scenario.target_y])
        report.notes.append(
            f"The target is the scenario's, at ({target[0]:g}, {target[1]:g}). For another, give "
            f"--target=x,y."
        )
    else:
        target = scale * target
    if scale != 1:
        report.notes.append(f"Every length is multiplied by {scale:g}, here and in what follows.")
    if (far := np.hypot(*(sheep.mean(axis=1) - target).T).min()) > _UNLIKE * scenario.diagonal:
        report.warn(f"the flock is never within {far:,.0f} m of the target. Check --target.")
    settings = {x.name: getattr(scenario, x.name) for x in dataclasses.fields(scenario)}
    settings |= {"sheep": sheep.shape[1], "dogs": dogs.shape[1], "max_steps": len(sheep) - 1}
    settings |= {"target_x": target[0], "target_y": target[1], "force": None}
    settings["neighbours"] = scenario.neighbours and min(scenario.neighbours, sheep.shape[1])
    if (scenario.fence or scenario.obstacle) and not _fits(
        scenario, np.hstack([sheep, dogs]), target
    ):
        report.warn(
            "it does not fit the scenario's field, so any fence and obstacles are left out."
        )
        settings |= {"fence": False, "obstacle": ()}
    _warn_if_unlike(sheep, scenario, report)
    return State.from_positions(scenario_anywhere(**settings), sheep, dogs)
