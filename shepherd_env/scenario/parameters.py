"""The `Scenario` dataclass. A new parameter is one field, annotated with its schema."""

import dataclasses
import math
from collections.abc import Callable
from typing import Annotated, Any

from pydantic_core import core_schema

from shepherd_env.errors import SettingError
from shepherd_env.scenario.obstacles import AREA, MAX_LENGTH, OBSTACLES, Area, Obstacle
from shepherd_env.scenario.schemas import FLAG, checked, described, number, schemas_of, whole

MAX_SHEEP = 10_000
MAX_STEPS = 1_000_000
MAX_DOGS = 16
MAX_DELAY = 200

Length = Annotated[float, number(0.001, MAX_LENGTH)]
Coordinate = Annotated[float, number(0, MAX_LENGTH)]
Weight = Annotated[float, number(0, 1_000)]
_NEIGHBOURS = described(
    core_schema.nullable_schema(whole(1, MAX_SHEEP)),
    f'"all" or a whole number from 1 to {MAX_SHEEP:,}',
)
_RADIUS = core_schema.nullable_schema(number(0.001, MAX_LENGTH))
_TURN = core_schema.nullable_schema(number(0.01, 180))
_FORCE = described(
    core_schema.nullable_schema(core_schema.callable_schema()), "a Python function of a State"
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scenario:
    """A frozen, validated set of the world's parameters, in metres and steps.

    The defaults are `paddock`, with the values of Strömbom et al. (2014). Lengths and speeds are
    from 0.001 to 100,000, and weights from 0 to 1,000.

    Args:
        sheep: The size of the flock, up to 10,000.
        neighbours: How many nearest sheep attract each one, at most `sheep`. None or `"all"`: all.
        max_steps: The longest episode, up to 1,000,000.
        fence: Whether the sheep and the dog are kept inside the field.
        turn_start: Whether each start is turned about the target by a random angle. It needs
            `fence=False`.
        field_side: The side of the square field, whose lower left corner is the origin.
        target_x: How far east the target is, within the field.
        target_y: How far north it is.
        target_radius: The flock has arrived when its centre is this close to the target.
        sensing_range: Sheep react to a dog within this distance.
        repulsion_range: Sheep repel each other within this distance.
        stop_factor: The dog stands still while a sheep is within this many repulsion ranges.
        repulsion_weight: The weight, in a sheep's heading, of repulsion from other sheep.
        cohesion_weight: That of attraction to its neighbours.
        dog_weight: That of repulsion from the dog.
        inertia_weight: That of its previous heading.
        noise_weight: That of a random direction.
        sheep_speed: How far a sheep moves in a step.
        dog_speed: How far the dog moves in a step.
        graze_probability: The chance that a sheep out of the dog's range moves in a step.
        obstacle: A list of `{"points": [[x, y], ...], "radius": r}`: all within `r` of the
            polyline. One point is a tree or a pond. Up to 2,000 trees and straight pieces.
        sheep_start: Where the sheep start, as `[x0, y0, x1, y1]`. None: the upper right quarter.
        dog_start: The same for the dogs. None: the lower left quarter.
        dogs: The size of the team, up to 16.
        gather_radius: Sets `gathering_radius`. None: Strömbom's formula.
        alignment_weight: The weight, in a sheep's heading, of its neighbours' headings.
        speed_spread: From 0 to 1. Each sheep's speed is within this share of `sheep_speed`.
        force: `force(state)` gives a vector for each sheep, of shape (B, N, 2), which joins the
            weighted sum that is its heading. Files store only its name.
        delay: The dogs see the state of so many steps ago, up to 200.
        max_turn: The most degrees between one of a dog's moves and its next. None: no limit.
        noise: The standard deviation of the error in each coordinate that the dogs see.

    Raises:
        SettingError: A value has the wrong type, is out of range, or contradicts another.

    Examples:
        >>> from shepherd_env import Scenario
        >>> scenario = Scenario(sheep=27, dog_speed=2)
        >>> scenario.dog_speed, round(scenario.gathering_radius)
        (2.0, 18)
    """

    sheep: Annotated[int, whole(1, MAX_SHEEP)] = 20
    neighbours: Annotated[int | None, _NEIGHBOURS] = None
    max_steps: Annotated[int, whole(1, MAX_STEPS)] = 8_000
    fence: Annotated[bool, FLAG] = True
    turn_start: Annotated[bool, FLAG] = False
    field_side: Length = 150.0
    target_x: Coordinate = 0.0
    target_y: Coordinate = 0.0
    target_radius: Length = 10.0
    sensing_range: Length = 65.0
    repulsion_range: Length = 2.0
    stop_factor: Weight = 3.0
    repulsion_weight: Weight = 2.0
    cohesion_weight: Weight = 1.05
    dog_weight: Weight = 1.0
    inertia_weight: Weight = 0.5
    noise_weight: Weight = 0.3
    sheep_speed: Length = 1.0
    dog_speed: Length = 1.5
    graze_probability: Annotated[float, number(0, 1)] = 0.05
    obstacle: Annotated[tuple[Obstacle, ...], OBSTACLES] = ()
    sheep_start: Annotated[Area | None, AREA] = None
    dog_start: Annotated[Area | None, AREA] = None
    dogs: Annotated[int, whole(1, MAX_DOGS)] = 1
    gather_radius: Annotated[float | None, _RADIUS] = None
    alignment_weight: Weight = 0.0
    speed_spread: Annotated[float, number(0, 1)] = 0.0
    force: Annotated[Callable[[Any], Any] | None, _FORCE] = None
    delay: Annotated[int, whole(0, MAX_DELAY)] = 0
    max_turn: Annotated[float | None, _TURN] = None
    noise: Coordinate = 0.0

    def __post_init__(self) -> None:
        given = {name: getattr(self, name) for name in PARAMETERS}
        if str(self.neighbours) == "all":
            given["neighbours"] = None
        vars(self).update(checked(given, _SCHEMAS))
        if (self.neighbours or 0) > self.sheep:
            raise SettingError(
                f"{self.neighbours} neighbours is more than the {self.sheep} sheep. "
                f'Set neighbours to "all" or a smaller number, or add sheep.'
            )
        if max(self.target_x, self.target_y) > self.field_side:
            raise SettingError(
                f"The target is outside the field. Keep target_x and target_y within "
                f"field_side ({self.field_side:g})."
            )
        if self.fence and self.turn_start:
            raise SettingError(
                "turn_start would put sheep outside the fence. Set one of the two to false."
            )
        for key, area in self.start_areas.items():
            if self.fence and not 0 <= min(area) <= max(area) <= self.field_side:
                raise SettingError(
                    f"{key} reaches outside the fence. Keep it from 0 to field_side "
                    f"({self.field_side:g}), or set fence to false."
                )
        for place, each in enumerate(self.obstacle if self.fence else (), 1):
            for values in zip(*each.points, strict=True):
                if min(values) - each.radius > self.field_side or max(values) + each.radius < 0:
                    raise SettingError(
                        f"obstacle number {place} is wholly outside the fence, which runs from 0 "
                        f"to field_side ({self.field_side:g}). Move it, or leave it out."
                    )

    def scaled(self, factor: float) -> "Scenario":
        """Make a copy at another size.

        Args:
            factor: Multiplies every length and speed, the obstacles and the start areas included.

        Returns:
            The copy, whose episodes take the same steps.
        """
        factor = checked({"scale": factor}, {"scale": number(1e-6, 1e6)})["scale"]

        def times(value: Any) -> Any:
            if isinstance(value, tuple):
                return [*map(times, value)]
            return value and float(f"{value * factor:.15g}")  # 6, and not 6.000000000000001

        changes = {name: times(getattr(self, name)) for name in LENGTHS}
        obstacles = [{"points": times(x.points), "radius": times(x.radius)} for x in self.obstacle]
        return dataclasses.replace(self, **changes, obstacle=obstacles)  # type: ignore[arg-type]

    @property
    def start_areas(self) -> dict[str, Area]:
        """`sheep_start` and `dog_start` by name, with their defaults filled in."""
        side, half = self.field_side, self.field_side / 2
        return {
            "sheep_start": self.sheep_start or (half, half, side, side),
            "dog_start": self.dog_start or (0.0, 0.0, half, half),
        }

    @property
    def gathering_radius(self) -> float:
        """The flock is gathered when every sheep is this close to its centre."""
        return self.gather_radius or float(self.repulsion_range * self.sheep ** (2 / 3))

    @property
    def diagonal(self) -> float:
        """The field's diagonal, to which observed distances are clipped."""
        return self.field_side * math.sqrt(2)


_SCHEMAS = schemas_of(Scenario)
PARAMETERS = tuple(field.name for field in dataclasses.fields(Scenario))
LENGTHS = (
    "field_side", "target_x", "target_y", "target_radius", "sensing_range", "repulsion_range",
    "sheep_speed", "dog_speed", "sheep_start", "dog_start", "gather_radius", "noise",
)  # fmt: skip
# Stored keys hash these whatever their values. Never add to them.
FIRST_PARAMETERS = PARAMETERS[: PARAMETERS.index("graze_probability") + 1]


def scenario_settings(scenario: Scenario) -> dict[str, Any]:
    """The scenario as plain data. A later parameter is left out at its default.

    These are arguments for `Scenario`, but for a force, of which there is only the name.
    """
    settings = {
        field.name: value
        for field in dataclasses.fields(scenario)
        if (value := getattr(scenario, field.name)) != field.default
        or field.name in FIRST_PARAMETERS
    }
    if scenario.obstacle:
        settings["obstacle"] = [dataclasses.asdict(each) for each in scenario.obstacle]
    if scenario.force:
        settings["force"] = getattr(scenario.force, "__name__", type(scenario.force).__name__)
    return settings
