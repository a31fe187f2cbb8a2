"""Controllers side by side, on the same starts and the same noise."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from agents.control.controller import Controller
from agents.control.steering import ControllerLike, Helm
from agents.evaluation.fidelity import Reference, has_rules, measure_controller
from agents.evaluation.statistics import (
    Difference,
    mean_difference,
    share_difference,
    share_interval,
)
from agents.rollout.failures import KINDS
from agents.rollout.playing import Outcomes, play, with_noise
from agents.rollout.progress import counter
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from extraction import InputError, Measurement
from extraction.evaluation.preparing import preparing_proofs
from shepherd_env import Scenario, load_scenario
from shepherd_env.scenario import ScenarioLike, scenario_settings

_FIGURES = (
    "rules", "conditions_per_rule", "tuned", "fidelity", "fidelity_visited", "fidelity_exact",
)  # fmt: skip


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """One controller's figures in a `Comparison`. What does not apply is None.

    Attributes:
        success: Whether each episode succeeded.
        steps: Each episode's length.
        success_rate: The share that succeeded.
        success_interval: Its 95% Wilson interval.
        mean_steps: Over the successes.
        median_steps: Over the successes.
        success_difference: This controller's success minus the reference's, with a 95% interval.
        steps_difference: The same for steps, over the episodes that both finish.
        rules: Of all its rule policies together.
        conditions_per_rule: Their mean length.
        fidelity: To the reference, on uniform states.
        fidelity_visited: To the reference, on the states that the reference visits.
        tuned: Whether its rules were tuned in closed loop, and so are no copy of a network.
        fidelity_exact: To the reference, as a share of the box's volume.
        measurement: Its size and fidelity, by the kind of state.
        mean_turn: The degrees between one heading of the moving dog and its next, over all steps.
        failures: How many episodes failed in each way, for every kind that `diagnose` gives.
        failure_kinds: Each episode's kind of failure, or "" for a success.

    Examples:
        >>> from agents import Heuristic, compare
        >>> result = compare({"dog": Heuristic()}, "paddock", episodes=20)["dog"]
        >>> result.success_rate, round(result.success_interval[0], 2), len(result.steps)
        (1.0, 0.84, 20)
    """

    success: np.ndarray = dataclasses.field(repr=False)
    steps: np.ndarray = dataclasses.field(repr=False)
    success_rate: float
    success_interval: tuple[float, float]
    mean_steps: float | None
    median_steps: float | None
    success_difference: Difference | None = None
    steps_difference: Difference | None = None
    rules: int | None = None
    conditions_per_rule: float | None = None
    fidelity: float | None = None
    fidelity_visited: float | None = None
    tuned: bool = False
    fidelity_exact: float | None = None
    measurement: Measurement = dataclasses.field(default=Measurement(), repr=False)
    mean_turn: float | None = None
    failures: dict[str, int] = dataclasses.field(default_factory=dict)
    failure_kinds: np.ndarray | Any = dataclasses.field(default=None, repr=False)


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison(Mapping[str, Result]):
    """The result of `compare`: a mapping from each controller's name to its `Result`.

    Attributes:
        scenario: What was played.
        seeds: Each episode's seed, which `record` takes.
        reference: The name that differences and fidelity are measured against.
        controllers: The results by name.
        reference_outcomes: The reference's success and steps in each episode.
        noise: The error in the positions that the dog saw, in metres.

    Examples:
        >>> from agents import Heuristic, compare
        >>> table = compare({"any": Heuristic(), "four": Heuristic(True)}, episodes=20)
        >>> min(table, key=lambda name: table[name].mean_steps)
        'any'
    """

    scenario: Scenario = dataclasses.field(repr=False)
    seeds: np.ndarray = dataclasses.field(repr=False)
    reference: str | None
    controllers: dict[str, Result]
    reference_outcomes: Outcomes | None = dataclasses.field(repr=False)
    noise: float = 0.0

    def __getitem__(self, name: str) -> Result:
        return self.controllers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.controllers)

    def __len__(self) -> int:
        return len(self.controllers)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd compare --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        figures = {name: dataclasses.asdict(result) for name, result in self.items()}
        for entry in figures.values():
            del entry["success"], entry["steps"], entry["measurement"], entry["failure_kinds"]
        return {
            "scenario": scenario_settings(self.scenario),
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

    Args:
        controllers: By name. Each is a `Controller`, a function from a `State` to headings, or an
            object with such a `headings` method. If that object also has `new_memory(state)`, which
            gives an array with a row for each flock, it is asked `headings(state, memory)`.
        scenario: A name, a TOML file or a `Scenario`.
        episodes: How many each plays.
        seed: Episodes start from seed 1,000,000 × `seed`. Training never uses those.
        noise: The error in each position that the dog sees, in metres. 0 is the scenario's.
        reference: What differences and fidelity are measured against: one of the names, or a
            controller that is left out of the table. The default is "network", if it is there.
        exact: Also work out fidelity by volume, where that is cheap.
        progress: Called with the episodes done and the total.

    Returns:
        A `Result` for each name.

    Examples:
        >>> from agents import compare, load_run
        >>> run = load_run("paddock")
        >>> both = {name: run.controller(name) for name in ("network", "ecdt")}
        >>> exact = compare(both, run.scenario, episodes=20)["ecdt"]
        >>> exact.fidelity_visited, exact.steps_difference.mean
        (1.0, 0.0)
    """
    scenario, seeds = load_scenario(scenario), episode_seeds(seed, episodes)
    world, (players, name) = with_noise(scenario, noise), line_up(controllers, reference)
    advance = counter(progress, len(players) * len(seeds))
    with preparing_proofs(exact and any(map(has_rules, controllers.values()))):
        outcomes = {
            key: play(
                player, world, seeds, WATCHED_EPISODES * (key == name), advance, diagnosed=True
            )
            for key, player in players.items()
        }
    fidelity_reference = None
    if name is not None and isinstance(baseline := players[name], Controller):
        fidelity_reference = Reference(baseline, outcomes[name].visited, seed)
    measured = {
        key: measure_controller(each, fidelity_reference, exact)
        for key, each in controllers.items()
    }
    return tabulate(scenario, seeds, world.noise, outcomes, name, measured)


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
        Helm(controller)  # refuse a bad one before any is played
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


def with_reference_row(comparison: Comparison) -> Comparison:
    """Differences are from the reference, so a table shows it even if it was not asked for."""
    name, outcomes = comparison.reference, comparison.reference_outcomes
    if name is None or name in comparison or outcomes is None:
        return comparison
    row = _result(outcomes, None, Measurement())
    return dataclasses.replace(comparison, controllers={**comparison, name: row})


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
        mean_turn=mine.mean_turn,
        failures={kind: int((mine.failures == kind).sum()) for kind in KINDS},
        failure_kinds=mine.failures,
        **figures,
    )
