"""The world's parameters: the built-in scenarios, and TOML files that override them."""

import codecs
import dataclasses
import math
import numbers
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from shepherd_env.errors import SettingError, unknown, whole_number

MAX_SHEEP = 10_000
MAX_STEPS = 1_000_000
MAX_FILE_BYTES = 65_536

_PASTED = str.maketrans("\u00a0\u202f\u3000“”‘’−", "   \"\"''-", "\u200b\ufeff\x1a")
_THOUSANDS = re.compile(r"\s*(sheep|neighbours|max_steps)\s*=\s*[1-9]\d{0,2}\.\d{3}\b")
_LENGTH = (0.001, 100_000.0)
_WEIGHT = (0.0, 1_000.0)
_RANGES = {
    "field_side": _LENGTH,
    "target_x": (0.0, _LENGTH[1]),
    "target_y": (0.0, _LENGTH[1]),
    "target_radius": _LENGTH,
    "sensing_range": _LENGTH,
    "repulsion_range": _LENGTH,
    "stop_factor": _WEIGHT,
    "repulsion_weight": _WEIGHT,
    "cohesion_weight": _WEIGHT,
    "dog_weight": _WEIGHT,
    "inertia_weight": _WEIGHT,
    "noise_weight": _WEIGHT,
    "sheep_speed": _LENGTH,
    "dog_speed": _LENGTH,
    "graze_probability": (0.0, 1.0),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scenario:
    """A frozen, validated set of the world's parameters, in metres and steps.

    The defaults are `paddock`, with the values of Strömbom et al. (2014).
    """

    sheep: int = 20
    neighbours: int | None = None  # how many nearest sheep attract each one; None for all
    max_steps: int = 8_000
    fence: bool = True
    turn_start: bool = False  # turn each start about the target by a random angle
    field_side: float = 150.0
    target_x: float = 0.0
    target_y: float = 0.0
    target_radius: float = 10.0
    sensing_range: float = 65.0
    repulsion_range: float = 2.0
    stop_factor: float = 3.0  # the dog stands while a sheep is within this many repulsion ranges
    repulsion_weight: float = 2.0
    cohesion_weight: float = 1.05
    dog_weight: float = 1.0
    inertia_weight: float = 0.5
    noise_weight: float = 0.3
    sheep_speed: float = 1.0
    dog_speed: float = 1.5
    graze_probability: float = 0.05

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "sheep": whole_number("sheep", self.sheep, 1, MAX_SHEEP),
            "max_steps": whole_number("max_steps", self.max_steps, 1, MAX_STEPS),
        }
        checked["neighbours"] = _checked_neighbours(self.neighbours, checked["sheep"])
        checked |= {name: _checked_number(name, getattr(self, name)) for name in _RANGES}
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for name in ("fence", "turn_start"):
            if not isinstance(getattr(self, name), bool):
                raise SettingError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        if max(self.target_x, self.target_y) > self.field_side:
            raise SettingError(
                f"The target is outside the field. Keep target_x and target_y within "
                f"field_side ({self.field_side:g})."
            )
        if self.fence and self.turn_start:
            raise SettingError(
                "turn_start would put sheep outside the fence. Set one of the two to false."
            )

    @property
    def gathering_radius(self) -> float:
        """The flock is gathered when every sheep is this close to its centre."""
        return float(self.repulsion_range * self.sheep ** (2 / 3))

    @property
    def diagonal(self) -> float:
        """The field's diagonal, to which observed distances are clipped."""
        return self.field_side * math.sqrt(2)


def _checked_neighbours(neighbours: object, sheep: int) -> int | None:
    if neighbours is None or neighbours == "all":
        return None
    count = whole_number('neighbours, if not "all",', neighbours, 1, MAX_SHEEP)
    if count > sheep:
        raise SettingError(
            f"{count} neighbours is more than the {sheep} sheep. "
            f'Set neighbours to "all" or a smaller number, or add sheep.'
        )
    return count


def _checked_number(name: str, value: Any) -> float:
    low, high = _RANGES[name]
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= value <= high:  # type: ignore[operator]
        raise SettingError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


SCENARIOS = {
    "paddock": Scenario(),
    "open": Scenario(fence=False, turn_start=True),
    "scattered": Scenario(fence=False, turn_start=True, sheep=30, neighbours=6),
}
PARAMETERS = tuple(field.name for field in dataclasses.fields(Scenario))
ScenarioLike = Scenario | str | os.PathLike[str]


def load_scenario(source: ScenarioLike = "paddock", /, **overrides: Any) -> Scenario:
    """A scenario by name or from a TOML file, with any parameters overridden.

    An override of None changes nothing; `neighbours="all"` lifts a limit on neighbours.
    """
    if isinstance(source, Scenario):
        base = source
    elif not isinstance(source, str | os.PathLike):
        raise SettingError(f"A scenario is a name, a TOML file or a Scenario, not {source!r}.")
    elif str(source) in SCENARIOS:
        base = SCENARIOS[str(source)]
    elif Path(source).suffix or Path(source).is_file():
        base = _read_file(Path(source))
    else:
        raise unknown("scenario", str(source), SCENARIOS)
    return _override(base, {key: value for key, value in overrides.items() if value is not None})


def _override(base: Scenario, overrides: dict[str, Any]) -> Scenario:
    for key, value in overrides.items():
        if isinstance(value, dict):
            raise SettingError(f"A scenario has no [{key}] section. Put its keys at the top.")
        if key not in PARAMETERS:
            raise unknown("scenario key", key, PARAMETERS)
    return dataclasses.replace(base, **overrides)


def _parse(text: str) -> dict[str, Any]:
    """Text that is pasted from a page has no-break spaces, curled quotes or a code fence."""
    lines = re.split(r"\r\n?|\n", text.translate(_PASTED))
    lines = ["" if line.startswith("```") else line for line in lines]
    for line in filter(_THOUSANDS.match, lines):
        raise SettingError(f"the point in {line.strip()!r} may mark thousands. Leave it out.")
    try:
        return tomllib.loads("\n".join(lines))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = re.search(r"line (\d+)", str(error))
        line = f" in {lines[int(found[1]) - 1].strip()[:60]!r}" if found else ""
        raise SettingError(
            f'{error}{line}. Write lines such as sheep = 50, dog_speed = 1.5 or base = "open".'
        ) from None


def _read_file(path: Path) -> Scenario:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SettingError(f"{path}: {error.strerror}. Check the scenario's path.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise SettingError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Is it a scenario file?")
    # Keys and values are ASCII, so only a comment can hold a byte that fails to decode.
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    try:
        settings = _parse(text)
        if not settings:
            raise SettingError("it sets nothing. Write lines such as: sheep = 50")
        base = settings.pop("base", "paddock")
        if str(base) not in SCENARIOS:
            raise unknown("base scenario", base, SCENARIOS)
        return _override(SCENARIOS[base], settings)
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None
