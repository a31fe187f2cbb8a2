"""What each key of a study file may hold."""

import functools
import math
import re
from collections.abc import Callable, Collection
from typing import Any

from agents.rollout.seeds import MAX_EPISODES
from agents.training.recipe import MAX_TRAINING_STEPS
from extraction import InputError
from extraction.classifiers.recipes import POOL_SIZE
from extraction.methods.extracting import MAX_SAMPLES
from extraction.tables.limits import MAX_ROWS
from shepherd_env.errors import unknown, whole_number
from shepherd_env.frames import FRAMES

Check = Callable[[str, Any], Any]
MAX_REPEATS, MAX_NAME = 1_000, 80
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def _whole(low: int, high: int) -> Check:
    return functools.partial(whole_number, low=low, high=high)


def _number(low: float = -math.inf, high: float = math.inf) -> Check:
    def check(key: str, value: Any) -> float:
        if type(value) not in (int, float) or not (low <= value <= high and abs(value) < 1e300):
            limits = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
            raise InputError(f"{key} must be a number{limits}, not {value!r}.")
        return float(value)

    return check


def text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or _CONTROL.search(value):
        raise InputError(f"{key} must be one line of text in quotes, not {value!r}.")
    return value


def name(key: str, value: Any) -> str:
    if len(text(key, value)) > MAX_NAME:
        raise InputError(f"{key} is over {MAX_NAME} characters long. Shorten it.")
    return value


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}.")
    return value


def _choice(known: Collection[str]) -> Check:
    def check(key: str, value: Any) -> str:
        if text(key, value) not in known:
            raise unknown(f"value of {key},", value, known)
        return value

    return check


def _column(key: str, value: Any) -> str | int:
    return value if type(value) is int else text(key, value)


def _listed(each: Check, *, distinct: bool = True, empty: bool = False) -> Check:
    """A list. One value alone stands for a list of it."""

    def check(key: str, value: Any) -> tuple:
        values = [each(key, x) for x in (value if isinstance(value, list) else [value])]
        if not values and not empty:
            raise InputError(f"{key} is an empty list. Give at least one value.")
        return tuple(dict.fromkeys(values) if distinct else values)

    return check


names = _listed(text)
PROBLEM_KEYS: dict[str, Check] = {
    "name": name,
    "seed": _whole(0, 2**32 - 1),
    "methods": _listed(name, empty=True),
    "data": text,
    "file": text,
    "run": text,
    "scenario": text,
    "frame": _choice(FRAMES),
    "rows": _whole(20, MAX_ROWS),
    "samples": _whole(10, MAX_SAMPLES),
    "splits": _whole(1, MAX_REPEATS),
    "networks": _whole(1, MAX_REPEATS),
    "ensembles": _whole(1, MAX_REPEATS),
    "extractions": _whole(1, MAX_REPEATS),
    "explanations": _whole(0, MAX_REPEATS),
    "members": _whole(2, POOL_SIZE),
    "hidden": _listed(_whole(1, 1_024), distinct=False),
    "epochs": _whole(1, 1_000_000),
    "learning_rate": _number(1e-9, 1),
    "batch": _whole(1, 1_000_000),
    "thresholds": _listed(_number(0, 1), empty=True),
    "steps": _whole(1, MAX_TRAINING_STEPS),
    "episodes": _whole(1, MAX_EPISODES),
    "low": _listed(_number(), distinct=False),
    "high": _listed(_number(), distinct=False),
    "vary": _choice(("units", "samples", "inputs")),
    "values": _listed(_whole(1, MAX_SAMPLES)),
    "units": _whole(2, 2_048),
    "inputs": _whole(1, 1_000),
}
READING_KEYS: dict[str, Check] = {
    "label": _column,
    "drop": _listed(_column, empty=True),
    "categorical": _listed(_column, empty=True),
    "missing": _listed(_column, empty=True),
    "separator": lambda key, value: str(value),
    "decimal": text,
    "header": _column,
    "encoding": text,
    "sheet": _column,
}
METHOD_KEYS: dict[str, Check] = {
    "use": text,
    "rule_set": _flag,
    "bins": _whole(2, 100),
    "precision": _number(0.5, 0.995),
    "threshold": _number(0, 1),
    "min_fidelity": _number(0, 1),
}


def checked(given: dict[str, Any], checks: dict[str, Check]) -> dict[str, Any]:
    for key in given:
        if key not in checks:
            raise unknown("key", key, checks)
    return {key: checks[key](key, value) for key, value in given.items()}
