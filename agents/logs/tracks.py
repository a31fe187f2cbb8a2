"""A log as a position for every animal at every step, with a report of what that took."""

import collections
import re
from typing import Any, NamedTuple

import numpy as np

from agents.logs.clock import Clock, read_clock
from agents.logs.rows import Rows, read_rows
from extraction import InputError
from extraction.tables.cells import folded
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import Progress
from extraction.tables.report import Report, counted, shown, some
from shepherd_env.scenario.parameters import MAX_DOGS, MAX_SHEEP

_LEAST_PRESENT = 0.25  # of the usual animal's rows; below that, filling would invent a track
_FROZEN_STEPS = 50
_LEAP = 10  # times a fast step


class Tracks(NamedTuple):
    sheep: np.ndarray  # (steps + 1, N, 2)
    dogs: np.ndarray  # (steps + 1, D, 2)
    logged: np.ndarray  # (steps, D): false where a dog's move was filled in


def _is_dog(name: str) -> bool:
    return folded(name).startswith("dog")


def _by_number(name: str) -> list:
    """So that sheep2 comes before sheep10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _check_names(names: list[str], report: Report) -> None:
    spellings: dict[tuple, str] = {}
    for name in names:
        key = tuple(_by_number(re.sub(r"[\s_-]|\.0$", "", folded(name))))
        if (other := spellings.setdefault(key, name)) != name:
            raise InputError(
                f"the ids {shown(other)} and {shown(name)} may be one animal or two. Spell them "
                f"alike, or tell them apart."
            )
    sheep = [name for name in names if not _is_dog(name)]
    if len(sheep) == len(names):
        raise InputError(f"it has no dog among {some(names)}. Begin the dog's id with dog.")
    if not sheep:
        raise InputError("it has no sheep, since every id begins with dog. Add the flock.")
    for kind, count, most in (
        ("sheep", len(sheep), MAX_SHEEP),
        ("dogs", len(names) - len(sheep), MAX_DOGS),
    ):
        if count > most:
            raise InputError(f"it has {count:,} {kind}, over the limit of {most:,}. Check the ids.")
    stems = {name: re.sub(r"\d", "", name) for name in sheep}
    usual, count = collections.Counter(stems.values()).most_common(1)[0]
    if len(sheep) / 2 < count < len(sheep) and count > 1:
        odd = [shown(name) for name in sheep if stems[name] != usual]
        report.warn(f"every id that does not begin with dog is read as a sheep: {some(odd)} too.")


def _in_order(rows: Rows, report: Report) -> tuple[list[str], np.ndarray, Rows]:
    """The animals' names, each row's animal, and the rows: by animal and time, without repeats."""
    ids = rows.ids.tolist()
    names = sorted(set(ids), key=lambda name: (_is_dog(name), _by_number(name), name))
    _check_names(names, report)
    animals = np.fromiter(map({name: i for i, name in enumerate(names)}.get, ids), int, len(ids))
    order = np.lexsort((rows.times, animals))
    rows, animals = rows.where(order), animals[order]
    again = np.append(False, (np.diff(animals) == 0) & (np.diff(rows.times) == 0))
    for row in np.flatnonzero(again & np.append(False, np.diff(rows.places, axis=0).any(axis=1))):
        raise InputError(
            f"lines {rows.lines[row - 1]} and {rows.lines[row]} put {shown(rows.ids[row])} in two "
            f"places at one time. Remove one, log finer times, or give each trial its own file."
        )
    report.drop("repeating another row", np.sort(rows.lines[again]))
    return names, animals[~again], rows.where(~again)


def _seldom_logged(names: list[str], animals: np.ndarray) -> np.ndarray:
    counts, dogs = np.bincount(animals), np.array([*map(_is_dog, names)])
    usual = np.where(dogs, counts[dogs].max(), np.quantile(counts[~dogs], 0.75))
    return np.asarray(counts < _LEAST_PRESENT * usual)


def _laid_out(clock: Clock, animals: np.ndarray, rows: Rows) -> tuple[np.ndarray, ...]:
    """Positions (steps + 1, animals, 2); which were logged; and which lie between logged ones."""
    steps, tracks = np.arange(int(clock.steps.max() + 1e-6) + 1), []
    starts = np.flatnonzero(np.diff(animals)) + 1
    slack = 0 if clock.shared else 1
    for at, places in zip(
        np.split(clock.steps, starts), np.split(rows.places, starts), strict=True
    ):
        track = np.column_stack([np.interp(steps, at, axis) for axis in places.T])
        after = np.searchsorted(at, steps).clip(0, len(at) - 1)
        nearest = np.minimum(abs(at[after] - steps), abs(at[(after - 1).clip(0)] - steps))
        tracks.append(
            (track, nearest <= slack, (steps >= at[0] - slack) & (steps <= at[-1] + slack))
        )
    return tuple(np.stack(part, axis=1) for part in zip(*tracks, strict=True))


def _carry_along(sheep: np.ndarray, within: np.ndarray) -> None:
    """Before its first row and after its last, a sheep moves as the others do on average."""
    moving = (within[1:] & within[:-1])[..., None]
    mean = (np.diff(sheep, axis=0) * moving).sum(axis=1) / np.maximum(moving.sum(axis=1), 1)
    drift = np.vstack([[0, 0], mean.cumsum(axis=0)])
    for each in np.flatnonzero(~within.all(axis=0) & within.any(axis=0)):
        first, last = np.flatnonzero(within[:, each])[[0, -1]]
        sheep[:, each] += drift - drift[np.arange(len(drift)).clip(first, last)]


def _report_filling(
    names: list[str], logged: np.ndarray, within: np.ndarray, report: Report
) -> None:
    empty = logged.sum(axis=1) == 0
    if empty.any():
        report.warn(
            f"filled {counted(int(empty.sum()), 'step')} at which nothing is logged, from step "
            f"{empty.argmax():,} on, along straight lines."
        )
    for missing, how in (
        (~logged & within & ~empty[:, None], "along straight lines"),
        (
            ~within,
            "before the first row or after the last: a sheep follows the flock, a dog stands",
        ),
    ):
        counts = zip(names, missing.sum(axis=0).tolist(), strict=True)
        if whose := [f"{name} for {counted(count, 'step')}" for name, count in counts if count]:
            report.warn(f"filled in {some(whose)}, {how}.")


def _report_leaps(names: list[str], places: np.ndarray, report: Report) -> None:
    lengths = np.linalg.norm(np.diff(places, axis=0), axis=2)
    if lengths.any() and lengths.max() > _LEAP * (fast := np.quantile(lengths[lengths > 0], 0.9)):
        step, animal = np.unravel_index(lengths.argmax(), lengths.shape)
        report.warn(
            f"{names[animal]} leaps {lengths.max():.4g} at step {step:,}, where a fast step is "
            f"{fast:.2g}. Check that two ids are not swapped there. For a mark that means no "
            f"signal, give --missing."
        )


def _report_frozen(names: list[str], places: np.ndarray, report: Report) -> None:
    """A tracker that loses a tag often repeats its last position."""
    moves = np.asarray(np.diff(places, axis=0).any(axis=2))
    for name, own in zip(names, moves.T, strict=True):
        marks = np.flatnonzero(np.concatenate([[True], own, [True]]))
        first, stop = marks[np.diff(marks).argmax() + np.arange(2)]
        if stop - first > max(len(own) / 3, _FROZEN_STEPS) and moves[first:stop].mean() > 0.5:
            report.warn(
                f"{name} has the very same position from step {first:,} to {stop - 1:,}, while the "
                f"others move. If its tag was dead, remove those rows."
            )
            return


def _report_jitter(places: np.ndarray, report: Report) -> None:
    """With noise alone, one step and the next have a correlation of -0.5."""
    steps = np.diff(places, axis=0)
    following, own = (steps[1:] * steps[:-1]).sum(axis=(0, 2)), (steps**2).sum(axis=(0, 2))
    if len(steps) > _FROZEN_STEPS and np.quantile(following / np.maximum(own, 1e-300), 0.9) < -0.2:
        report.warn(
            "its positions jitter about as far as the animals move in a step, which lowers any "
            "agreement. To take longer steps, give --every 10 or so."
        )


def _logged_moves(logged: np.ndarray) -> np.ndarray:
    """A dog that is logged less often than the sheep moves from one of its rows to the next."""
    at, moves = np.flatnonzero(logged), np.zeros(len(logged) - 1, bool)
    if len(gaps := np.diff(at)):
        moves[at[0] : at[-1]] = np.repeat(gaps <= np.median(gaps), gaps)
    return moves


def read_tracks(
    source: Any, options: TableOptions, every: int, report: Report, progress: Progress | None
) -> Tracks:
    names, animals, rows = _in_order(read_rows(source, options, report, progress), report)
    if (seldom := _seldom_logged(names, animals)).any():
        gone = [name for name, left_out in zip(names, seldom, strict=True) if left_out]
        report.warn(f"left out {some(gone)}, logged under a quarter as often as the others.")
        report.drop(
            "being of an animal that is seldom logged", np.sort(rows.lines[seldom[animals]])
        )
        names = [name for name, left_out in zip(names, seldom, strict=True) if not left_out]
        rows, animals = rows.where(~seldom[animals]), animals[~seldom[animals]]
    clock = read_clock(rows.times, animals, rows.lines, report)
    if len(names) * clock.steps.max() > 10 * len(animals):
        raise InputError(
            "over nine tenths of its positions would have to be filled in. Give each animal one "
            "id throughout, and save each trial in a file of its own."
        )
    places, logged, within = _laid_out(clock, animals, rows)
    sheep = sum(not _is_dog(name) for name in names)
    _carry_along(places[:, :sheep], within[:, :sheep])
    _report_filling(names, logged, within, report)
    _report_leaps(names, places, report)
    _report_frozen(names, places, report)
    if len(places) <= every:
        raise InputError(f"it has only {counted(len(places) - 1, 'step')}. Give a lower --every.")
    places, logged = places[::every], logged[::every]
    _report_jitter(places, report)
    report.rows = len(animals)
    report.notes.append(
        f"It has {sheep:,} sheep and {counted(len(names) - sheep, 'dog')}, for "
        f"{counted(len(places) - 1, 'step')}. The time from one to the next is "
        f"{clock.interval * every:.4g}."
    )
    moves = np.column_stack([*map(_logged_moves, logged[:, sheep:].T)])
    return Tracks(places[:, :sheep], places[:, sheep:], moves)
