"""The error for a setting that the world cannot take, and the checks that raise it."""

import difflib
import numbers
from collections.abc import Collection


class SettingError(ValueError):
    """A bad scenario, argument or action. Its one line says what is wrong and how to fix it.

    Examples:
        >>> from shepherd_env import SettingError, load_scenario
        >>> try:
        ...     load_scenario("open", shep=50)
        ... except SettingError as error:
        ...     print(error)
        Unknown scenario key 'shep'. Did you mean 'sheep'?
    """


def unknown(kind: str, name: object, known: Collection[str]) -> SettingError:
    """The error for a mistyped name, with the closest known one."""
    close = difflib.get_close_matches(str(name).lower(), known, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(known)}."
    return SettingError(f"Unknown {kind} {name!r}. {advice}")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        value = int(value)
        if low <= value <= high:
            return value
    raise SettingError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
