"""Lists and ranges, as they are typed in an option."""

import math
import re
from typing import Any

import typer


def names(text: str, option: str) -> list[str]:
    """A comma-separated list, without repeats. A name in double quotes may hold commas."""
    from extraction.tables.cells import typed_cells

    parts = list(dict.fromkeys(cell.strip() for cell in typed_cells(text) if cell.strip()))
    if not parts:
        raise typer.BadParameter("give at least one name", param_hint=option)
    return parts


def numbers(text: str, option: str, blanks: bool = False) -> list[Any]:
    """With `blanks`, one that is left out is None."""
    try:
        return [None if blanks and not x.strip() else float(x) for x in text.split(",")]
    except ValueError:
        message = f"{text!r} is not a list of numbers, such as -1,2.5"
        raise typer.BadParameter(message, param_hint=option) from None


def is_list(text: str | None) -> bool:
    return text is not None and ("," in text or ":" in text)


def _number(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(text)
    return int(value) if value.is_integer() else value


def _range(text: str, most: int) -> list[float]:
    """From `first:last:step`, with the last included. It stops just past `most` values."""
    first, last, step = map(
        _number, text.split(":") if text.count(":") > 1 else [*text.split(":"), "1"]
    )
    if step <= 0 or last < first:
        raise ValueError(text)
    count = int(min((last - first) / step + 1e-9, most)) + 1
    return [round(first + place * step, 12) for place in range(count)]


def swept(text: str | None, name: str) -> list[Any] | None:
    """An option's numbers, ranges and `all`."""
    from agents.evaluation.sweep import MAX_POINTS

    if text is None:
        return None
    found: list[Any] = []
    try:
        for part in map(str.strip, text.split(",")):
            if part == "all" and name == "neighbours":
                found.append(part)
            else:
                found += _range(part, MAX_POINTS) if ":" in part else [_number(part)]
    except ValueError:
        message = f"{text!r} is not a number, a list such as 5,20,50 or a range such as 10:50:10"
        raise typer.BadParameter(message, param_hint=f"--{name.replace('_', '-')}") from None
    return found


def single(text: str | None, name: str) -> Any:
    """The value of an option that holds no list."""
    return (swept(text, name) or [None])[0]


def scenarios(text: str, most: int) -> list[str]:
    """Names and files, where `random-1:29` is `random-1` to `random-29`."""
    found: list[str] = []
    for name in names(text, "--scenario"):
        if not (span := re.fullmatch(r"random-(\d{1,9}):(\d{1,9})", name)):
            found.append(name)
        elif 1 <= len(seeds := range(int(span[1]), int(span[2]) + 1)) <= most:
            found += [f"random-{seed}" for seed in seeds]
        else:
            message = f"{name!r} is not a rising range of up to {most} fields, such as random-1:29"
            raise typer.BadParameter(message, param_hint="--scenario")
    return found


def flock_pairs(text: str) -> list[tuple[int, int | str]]:
    """Sheep and neighbours, from `30/6,20/all`."""
    pairs: list[tuple[int, int | str]] = []
    for part in names(text, "--flocks"):
        sheep, _, neighbours = (each.strip() for each in part.partition("/"))
        if not sheep.isdecimal() or not (neighbours.isdecimal() or neighbours == "all"):
            message = f"{part!r} is not sheep/neighbours, such as 30/6 or 20/all"
            raise typer.BadParameter(message, param_hint="--flocks")
        pairs.append((int(sheep), neighbours if neighbours == "all" else int(neighbours)))
    return pairs
