"""Controllers side by side, on the same starts and the same noise."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from agents.control.controller import Controller, ControllerLike, steering_of
from agents.control.sensing import checked_noise
from agents.evaluation.fidelity import Reference, measure_controller
from agents.evaluation.statistics import (
    Difference,
    mean_difference,
    share_difference,
    share_interval,
)
from agents.rollout.playing import Outcomes, play
from agents.rollout.progress import counter
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from extraction import InputError, Measurement
from shepherd_env import Scenario, load_scenario
from shepherd_env.scenario import ScenarioLike

_FIGURES = (
    "rules", "conditions_per_rule", "tuned", "fidelity", "fidelity_visited", "fidelity_exact",
)  # fmt: skip


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """One controller's figures. Intervals are at 95%, and what does not apply is None."""

    success: np.ndarray = dataclasses.field(repr=False)  # for each episode
    steps: np.ndarray = dataclasses.field(repr=False)
    success_rate: float
    success_interval: tuple[float, float]
    mean_steps: float | None  # over successes
    median_steps: float | None
    success_difference: Difference | None = None  # this controller less the reference
    steps_difference: Difference | None = None  # over episodes that both finish
    rules: int | None = None  # of all its rule policies together
    conditions_per_rule: float | None = None
    fidelity: float | None = None  # on uniform states
    fidelity_visited: float | None = None  # on states that the reference visits
    tuned: bool = False  # its rules were tuned in closed loop, so they are no copy of a network
    fidelity_exact: float | None = None  # the share of the box's volume
    measurement: Measurement = dataclasses.field(default=Measurement(), repr=False)


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison(Mapping[str, Result]):
    """A `Result` for each controller's name."""

    scenario: Scenario = dataclasses.field(repr=False)
    seeds: np.ndarray = dataclasses.field(repr=False)  # of the episodes
    reference: str | None
    controllers: dict[str, Result]
    reference_outcomes: Outcomes | None = dataclasses.field(repr=False)
    noise: float = 0.0  # metres of error in the positions that the dog sees

    def __getitem__(self, name: str) -> Result:
        return self.controllers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.controllers)

    def __len__(self) -> int:
        return len(self.controllers)

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        figures = {name: dataclasses.asdict(result) for name, result in self.items()}
        for entry in figures.values():
            del entry["success"], entry["steps"], entry["measurement"]
        return {
            "scenario": dataclasses.asdict(self.scenario),
            "noise": self.noise,
            "episodes": len(self.seeds),
            "first_seed": int(self.seeds[0]),
            "reference": self.reference,
            "controllers": figures,
        }


def compare(
    controllers: Mapping[str, ControllerLike],
    scenario: ScenarioLike = "paddock",
    episodes: int = 500,
    *,
    seed: int = 0,
    noise: float = 0.0,
    reference: str | ControllerLike | None = None,
    exact: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Play the same episodes with each controller.

    Differences and fidelity are measured against `reference`: one of the names, or a controller
    that is left out of the table. The default is the one named "network", if there is one.
    `noise` is the error, in metres, in each position that the dog sees.
    With `exact`, fidelity is also worked out by volume, where that is cheap.
    `progress(done, total)` counts episodes.
    """
    scenario, seeds = load_scenario(scenario), episode_seeds(seed, episodes)
    noise, (players, name) = checked_noise(noise), line_up(controllers, reference)
    advance = counter(progress, len(players) * len(seeds))
    outcomes = {
        key: play(player, scenario, seeds, WATCHED_EPISODES * (key == name), advance, noise)
        for key, player in players.items()
    }
    judge = None
    if name is not None and isinstance(baseline := players[name], Controller):
        judge = Reference(baseline, outcomes[name].visited, seed)
    measured = {key: measure_controller(each, judge, exact) for key, each in controllers.items()}
    return tabulate(scenario, seeds, noise, outcomes, name, measured)


def line_up(
    controllers: Mapping[str, ControllerLike], reference: str | ControllerLike | None
) -> tuple[dict[str, ControllerLike], str | None]:
    """The controllers and the reference together, checked, and the reference's name."""
    if not isinstance(controllers, Mapping) or not controllers:
        raise InputError('Give the controllers by name, as in compare({"mine": controller}).')
    players = dict(controllers)
    if reference is None or isinstance(reference, str):
        name = "network" if reference is None and "network" in players else reference
        if name is not None and name not in players:
            raise InputError(f"The reference {name!r} is none of {', '.join(players)}. Add it.")
    else:
        name = "network" if "network" not in players else "the reference"
        players[name] = reference
    for controller in players.values():
        steering_of(controller)  # refuse a bad one before any is played
    return players, name


def tabulate(
    scenario: Scenario,
    seeds: np.ndarray,
    noise: float,
    outcomes: Mapping[str, Outcomes],
    reference: str | None,
    measured: Mapping[str, Measurement],
) -> Comparison:
    """A row for each name in `measured`."""
    theirs = None if reference is None else outcomes[reference]
    results = {
        name: _result(outcomes[name], None if name == reference else theirs, measurement)
        for name, measurement in measured.items()
    }
    return Comparison(scenario, seeds, reference, results, theirs, noise)


def _result(mine: Outcomes, rival: Outcomes | None, measurement: Measurement) -> Result:
    figures = measurement.figures(*_FIGURES)
    if rival is not None:
        figures["success_difference"] = share_difference(mine.success, rival.success)
        both = mine.success & rival.success
        figures["steps_difference"] = mean_difference((mine.steps - rival.steps)[both])
    finished = mine.steps[mine.success]
    return Result(
        success=mine.success,
        steps=mine.steps,
        success_rate=float(mine.success.mean()),
        success_interval=share_interval(mine.success),
        mean_steps=float(finished.mean()) if len(finished) else None,
        median_steps=float(np.median(finished)) if len(finished) else None,
        measurement=measurement,
        **figures,
    )
