"""A scenario from its name or its file."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any, get_type_hints

from shepherd_env.errors import SettingError, unknown
from shepherd_env.scenario.built_in import SCENARIOS
from shepherd_env.scenario.parameters import PARAMETERS, Scenario
from shepherd_env.scenario.random_fields import random_field
from shepherd_env.scenario.roadmap import check_field
from shepherd_env.scenario.toml_file import parse_toml, read_text

MAX_FILE_BYTES = 262_144
ScenarioLike = Scenario | str | os.PathLike[str]
_COUNTS = "|".join(x for x, kind in get_type_hints(Scenario).items() if kind in (int, int | None))
_THOUSANDS = re.compile(rf"^[^\S\n]*({_COUNTS})\s*=\s*[1-9]\d{{0,2}}\.\d{{3}}\b", re.MULTILINE)


def load_scenario(source: ScenarioLike = "paddock", /, **overrides: Any) -> Scenario:
    """A scenario by name or from a TOML file, with any parameters overridden.

    Args:
        source: `"paddock"`, `"open"`, `"scattered"`, `"gate"`, `"pen"`, `"orchard"` or `"team"`;
            `"random-7"`, for the field that seed 7 draws; a `Scenario`; or a TOML file. The file
            sets any parameters of `Scenario`, and may name a built-in `base` for the others,
            with a `scale` for that one's lengths.
        **overrides: Parameters of `Scenario`. None changes nothing, so `neighbours="all"` is the
            way to lift a limit on neighbours.

    Returns:
        The scenario.

    Raises:
        SettingError: A name or key is unknown, a value is out of range, the file is unreadable,
            the target cannot be reached, or a start area has no room.

    Examples:
        >>> from pathlib import Path
        >>> from shepherd_env import load_scenario
        >>> load_scenario("scattered", sheep=50).neighbours
        6
        >>> _ = Path("fast.toml").write_text("dog_speed = 2")
        >>> load_scenario("fast.toml").dog_speed
        2.0
    """
    if isinstance(source, Scenario):
        base = source
    elif not isinstance(source, str | os.PathLike):
        raise SettingError(f"A scenario is a name, a TOML file or a Scenario, not {source!r}.")
    elif str(source) in SCENARIOS:
        base = SCENARIOS[str(source)]
    elif drawn := re.fullmatch(r"random-(\d{1,9})", str(source)):
        base = random_field(int(drawn[1]))
    elif (path := Path(source)).suffix or path.is_file():
        try:
            base = _from_text(read_text(path, MAX_FILE_BYTES))
        except SettingError as error:
            raise SettingError(f"{path}: {error}") from None
    else:
        raise unknown("scenario", str(source), SCENARIOS)
    return _override(base, {key: value for key, value in overrides.items() if value is not None})


def _override(base: Scenario, overrides: dict[str, Any]) -> Scenario:
    for key, value in overrides.items():
        if key not in PARAMETERS and isinstance(value, dict):
            raise SettingError(f"A scenario has no [{key}] section. Put its keys at the top.")
        if key not in PARAMETERS:
            raise unknown("scenario key", key, PARAMETERS)
    scenario = dataclasses.replace(base, **overrides)
    check_field(scenario)
    return scenario


def _from_text(text: str) -> Scenario:
    if found := _THOUSANDS.search(text):
        raise SettingError(f"the point in {found[0].strip()!r} may mark thousands. Leave it out.")
    settings = parse_toml(text, 'sheep = 50, dog_speed = 1.5 or base = "open", one to a line.')
    if not settings:
        raise SettingError("it sets nothing. Write lines such as: sheep = 50")
    base = settings.pop("base", "paddock")
    if str(base) not in SCENARIOS:
        raise unknown("base scenario", base, SCENARIOS)
    return _override(SCENARIOS[base].scaled(settings.pop("scale", 1)), settings)
