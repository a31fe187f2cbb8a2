"""`load_episode`: a saved episode, or a logged trial."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.logs.clock import MAX_STEPS
from agents.logs.placing import checked_scale, placed
from agents.logs.tracks import read_tracks
from agents.rollout.episode import Episode
from agents.rollout.episode_file import numbered, read_episode
from agents.rollout.recording import episode_of, joined
from extraction import InputError
from extraction.files.reading import reading
from extraction.tables.options import TableOptions
from extraction.tables.report import Report
from shepherd_env import load_scenario
from shepherd_env.errors import whole_number
from shepherd_env.scenario import ScenarioLike
from shepherd_env.state import checked_points

LOG_OPTIONS = ("missing", "separator", "decimal", "header", "encoding", "sheet")


def is_saved_episode(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npz"


def load_episode(
    source: Any,
    scenario: ScenarioLike | None = None,
    *,
    target: ArrayLike | None = None,
    scale: float | None = None,
    every: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Episode:
    """Open a saved episode, or read a logged trial.

    A log has the columns `time,id,x,y`, in any order of rows. Ids that begin with `dog` are dogs,
    and one logged interval is one step. What is filled or dropped is in `Episode.notes`.

    Args:
        source: An `.npz` from `Episode.save`, which needs no other argument; or a log, as any file
            or DataFrame that `read_table` takes.
        scenario: Says when the log's flock is gathered and home. The default is "open". The log
            sets the numbers of sheep, dogs and steps.
        target: (x, y), in the log's units. The default is the scenario's.
        scale: Multiplies the log's positions and `target`.
        every: Take so many logged intervals as one step, for a fast or noisy tracker.
        progress: Called with the rows that are read, and their total.
        **options: `missing`, `separator`, `decimal`, `header`, `encoding` and `sheet`, as in
            `read_table`.

    Returns:
        The episode. A log's has no controller until `shadow` gives it one.

    Raises:
        InputError: The file is damaged, over a limit, or can be read in two ways.

    Examples:
        >>> from agents import Heuristic, load_episode, record
        >>> episode = record(Heuristic(), "open", seed=1)
        >>> episode.save("trial.csv")
        >>> load_episode("trial.csv").steps == episode.steps
        True
    """
    for name in options.keys() - set(LOG_OPTIONS):
        raise TypeError(f"load_episode() got an unexpected keyword argument {name!r}")
    if is_saved_episode(source):
        given = options | {"scenario": scenario, "target": target, "scale": scale, "every": every}
        for name in (name for name, value in given.items() if value is not None):
            raise InputError(
                f"{source} holds its own scenario. Leave out {name}, which is for logs."
            )
        return joined([Episode(**fields) for fields in read_episode(Path(source))])
    world = load_scenario("open" if scenario is None else scenario)
    goal = None if target is None else checked_points("target", target, (2,))
    factor, settings = checked_scale(1 if scale is None else scale), TableOptions(**options)
    stride = whole_number("every", 1 if every is None else every, 1, MAX_STEPS)
    report = Report(str(source) if isinstance(source, str | os.PathLike) else type(source).__name__)
    with reading(report.source, "a log"):
        tracks = read_tracks(source, settings, stride, report, progress)
        states = numbered(placed(tracks, world, goal, factor, report), 0)
    warned = [f"Warning: {text}" for text in report.warnings]
    notes = (*str(report).splitlines(), *warned)
    return episode_of(None, states, np.diff(states.dogs, axis=0), tracks.logged, notes)
