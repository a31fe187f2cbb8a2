"""From a log's times to steps. One logged interval is one step."""

from typing import NamedTuple

import numpy as np

from extraction import InputError
from extraction.tables.limits import check_limit
from extraction.tables.report import Report, counted

MAX_STEPS = 200_000


class Clock(NamedTuple):
    steps: np.ndarray  # of each row; not whole numbers if the animals were logged apart
    interval: float
    shared: bool  # whether they are whole numbers


def _interval(gaps: np.ndarray) -> float:
    """The usual time between two rows of one animal, even if most of its rows are missing."""
    if not len(gaps):
        raise InputError("no animal is logged at two times. A log needs at least one step.")
    short = np.quantile(gaps, 0.2, method="lower")
    return float(np.median(gaps[(gaps >= short / 1.5) & (gaps <= 1.5 * short)]))


def _refuse_pause(moments: np.ndarray, interval: float, first_lines: np.ndarray) -> None:
    gaps = np.diff(moments)
    if gaps.max() > max(len(moments), 10) * interval:
        at = int(gaps.argmax())
        raise InputError(
            f"nothing is logged for {gaps[at] / interval:,.0f} steps between lines "
            f"{first_lines[at]} and {first_lines[at + 1]}, which is longer than all the rest. "
            f"Check those times, or save each trial in a file of its own."
        )


def read_clock(times: np.ndarray, animals: np.ndarray, lines: np.ndarray, report: Report) -> Clock:
    """The rows are in order of animal, and then of time."""
    same = np.diff(animals) == 0
    interval = _interval(np.diff(times)[same])
    moments, firsts, places = np.unique(times, return_index=True, return_inverse=True)
    begins = np.append(True, np.diff(moments) > interval / 2)
    starts, groups = moments[begins], (begins.cumsum() - 1)[places]
    together = (times - starts[groups]).max() < interval / 2 and np.diff(groups)[same].all()
    distinct = begins | (not together)
    _refuse_pause(moments[distinct], interval, lines[firsts[distinct]])
    check_limit(round((moments[-1] - moments[0]) / interval), MAX_STEPS, "steps for a log")
    if not together:
        report.warn(
            f"the animals are not logged at the same times, so each is interpolated at every "
            f"{interval:.4g}."
        )
        return Clock((times - moments[0]) / interval, interval, False)
    lengths = np.diff(starts) / interval
    steps = np.append(0, np.maximum(lengths.round(), 1).cumsum())
    if uneven := int((abs(lengths - np.diff(steps)) > 0.25).sum()):
        report.notes.append(f"Rounded {counted(uneven, 'uneven interval')} to whole steps.")
    if len(moments) > len(starts):
        report.notes.append("Took times within half an interval of each other for one step.")
    return Clock(steps[groups], interval, True)
