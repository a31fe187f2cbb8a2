"""One comparison for each setting of the flock, the team and the robot's limits."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.control.controller import Controller
from agents.control.steering import ControllerLike
from agents.evaluation.comparison import Comparison, line_up, tabulate
from agents.evaluation.fidelity import Reference, has_rules, measure_controller
from agents.rollout.playing import play, with_noise
from agents.rollout.progress import counter
from agents.rollout.seeds import episode_seeds
from extraction import InputError
from shepherd_env import Scenario, load_scenario
from shepherd_env.scenario import MAX_SHEEP, ScenarioLike, scenario_settings

MAX_POINTS = 2_500
MAX_SWEPT_EPISODES = 5_000_000  # a controller, over all the points


class Point(NamedTuple):
    sheep: int
    neighbours: int | None  # None for all
    noise: float


class TeamPoint(NamedTuple):
    """A point of a sweep that was given `dogs`. Others keep three values, which programs unpack."""

    sheep: int
    neighbours: int | None
    noise: float
    dogs: int


class RobotPoint(NamedTuple):
    """A point of a sweep that was given `delay` or `max_turn`."""

    sheep: int
    neighbours: int | None
    noise: float
    dogs: int
    delay: int
    max_turn: float  # 180 for no limit


AnyPoint = Point | TeamPoint | RobotPoint
_NO_TURN_LIMIT = 180.0


@dataclasses.dataclass(frozen=True, eq=False)
class Sweep:
    """The result of `compare_across`.

    Attributes:
        scenario: The scenario that the points vary.
        seeds: The episodes' seeds, the same at every point.
        points: A `Comparison` for each (sheep, neighbours, noise), in rising order. None means all
            neighbours. If `dogs` was given, the keys are (sheep, neighbours, noise, dogs). If
            `delay` or `max_turn` was, those two follow `dogs`.
        skipped: The points with more neighbours than sheep.

    Examples:
        >>> from agents import Heuristic, compare_across
        >>> sweep = compare_across({"dog": Heuristic()}, episodes=2, sheep=[10, 20], neighbours=15)
        >>> sweep.values("sheep"), sweep.skipped
        ([20], (Point(sheep=10, neighbours=15, noise=0.0),))
    """

    scenario: Scenario = dataclasses.field(repr=False)
    seeds: np.ndarray = dataclasses.field(repr=False)
    points: dict[AnyPoint, Comparison]
    skipped: tuple[AnyPoint, ...]

    @property
    def first(self) -> Comparison:
        """The first point's comparison. Sizes and fidelity are the same at every point."""
        return next(iter(self.points.values()))

    def values(self, name: str) -> list[Any]:
        """List the values that were played.

        Args:
            name: "sheep", "neighbours", "noise", "dogs", "delay" or "max_turn".

        Returns:
            Its values, in rising order.
        """
        fixed = getattr(self.scenario, name)
        return _rising(getattr(point, name, fixed) for point in self.points)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd compare --json` prints them for a sweep.

        Returns:
            A dictionary, ready for JSON.
        """
        return {
            "scenario": scenario_settings(self.scenario),
            "episodes": len(self.seeds),
            "first_seed": int(self.seeds[0]),
            "reference": self.first.reference,
            "points": [
                point._asdict() | {"controllers": comparison.to_dict()["controllers"]}
                for point, comparison in self.points.items()
            ],
            "skipped": [point._asdict() for point in self.skipped],
        }


def _rising(values: Iterable[Any]) -> list[Any]:
    return sorted(set(values), key=lambda value: math.inf if value is None else value)


def _listed(name: str, given: Any, default: Any) -> list[Any]:
    if given is None:
        return [_checked(name, default)]
    many = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(itertools.islice(given, MAX_POINTS + 1)) if many else [given]
    if not 1 <= len(values) <= MAX_POINTS:
        raise InputError(f"Give from 1 to {MAX_POINTS:,} values of {name}.")
    return _rising(_checked(name, value) for value in values)


def _checked(name: str, value: Any) -> Any:
    if name == "noise":
        return with_noise(Scenario(), value).noise
    found = getattr(Scenario(**{"sheep": MAX_SHEEP, name: value}), name)
    return _NO_TURN_LIMIT if (name, found) == ("max_turn", None) else found


def _points(
    scenario: Scenario, given: Mapping[str, Any], episodes: int
) -> tuple[list[AnyPoint], list[AnyPoint]]:
    """Those to play, and those that have more neighbours than sheep."""
    asked = {name for name, values in given.items() if values is not None}
    kind: Any = next(x for x in (Point, TeamPoint, RobotPoint) if asked <= set(x._fields))
    axes = [_listed(name, given[name], getattr(scenario, name)) for name in kind._fields]
    count = math.prod(map(len, axes))
    if count > MAX_POINTS or count * episodes > MAX_SWEPT_EPISODES:
        raise InputError(
            f"{count:,} points of {episodes:,} episodes are over a sweep's limit of {MAX_POINTS:,} "
            f"points and {MAX_SWEPT_EPISODES:,} episodes in all. Give fewer values or episodes."
        )
    points = [kind(*values) for values in itertools.product(*axes)]
    possible = [point for point in points if (point.neighbours or 0) <= point.sheep]
    if not possible:
        raise InputError("Every point has more neighbours than sheep. Give fewer neighbours.")
    return possible, [point for point in points if (point.neighbours or 0) > point.sheep]


def _scenario_at(point: AnyPoint, scenario: Scenario) -> Scenario:
    """Without its noise, which a comparison holds beside its scenario."""
    settings: dict[str, Any] = point._asdict() | {"noise": 0.0}
    if settings.get("max_turn") == _NO_TURN_LIMIT:
        settings["max_turn"] = None
    return load_scenario(dataclasses.replace(scenario, **settings))


def compare_across(
    controllers: Mapping[str, ControllerLike],
    scenario: ScenarioLike = "paddock",
    episodes: int = 100,
    *,
    sheep: Iterable[int] | int | None = None,
    neighbours: Iterable[int | str | None] | int | str | None = None,
    noise: Iterable[float] | float | None = None,
    dogs: Iterable[int] | int | None = None,
    delay: Iterable[int] | int | None = None,
    max_turn: Iterable[float] | float | None = None,
    seed: int = 0,
    reference: str | ControllerLike | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """Play `compare`'s episodes at every combination of the settings that are given.

    Args:
        controllers: By name, as in `compare`.
        scenario: The scenario to vary.
        episodes: How many each controller plays at each point.
        sheep: One flock size or several. The default is the scenario's.
        neighbours: Likewise. "all" is every neighbour.
        noise: One error or several, in metres.
        dogs: One team size or several. If it is given, each point has it as a fourth value.
        delay: One delay or several, in steps.
        max_turn: One turn limit or several, in degrees. 180 is no limit.
        seed: As in `compare`.
        reference: As in `compare`. Fidelity to it is measured once, in `scenario` as it is.
            Differences are given only if it is one of the controllers.
        progress: Called with the episodes done and the total.

    Returns:
        A `Comparison` for each point.

    Examples:
        >>> from agents import Heuristic, compare_across
        >>> sweep = compare_across({"dog": Heuristic()}, episodes=5, sheep=[20, 40], noise=[0, 1])
        >>> sweep.points[40, None, 1]["dog"].success_rate
        1.0
    """
    scenario, seeds = load_scenario(scenario), episode_seeds(seed, episodes)
    given = {"sheep": sheep, "neighbours": neighbours, "noise": noise, "dogs": dogs}
    given |= {"delay": delay, "max_turn": max_turn}
    points, skipped = _points(scenario, given, len(seeds))
    worlds = [_scenario_at(point, scenario) for point in points]  # any is refused before play
    players, name = line_up(controllers, reference)
    fidelity_reference, any_rules = None, any(map(has_rules, controllers.values()))
    if any_rules and name is not None and isinstance(baseline := players[name], Controller):
        fidelity_reference = Reference.watched(baseline, scenario, seeds, seed)
    measured = {
        key: measure_controller(each, fidelity_reference) for key, each in controllers.items()
    }
    advance = counter(progress, len(points) * len(controllers) * len(seeds))
    rival, comparisons = name if name in controllers else None, {}
    for point, world in zip(points, worlds, strict=True):
        outcomes = {
            key: play(controller, with_noise(world, point.noise), seeds, 0, advance, diagnosed=True)
            for key, controller in controllers.items()
        }
        comparisons[point] = tabulate(world, seeds, point.noise, outcomes, rival, measured)
    return Sweep(scenario, seeds, comparisons, tuple(skipped))
