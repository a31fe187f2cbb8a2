"""A comparison or a sweep as files: a table, each episode, JSON and a chart."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agents import Comparison, Result
from agents.evaluation.sweep import Sweep
from experiments.figures import comparison_figure, save_figure, sweep_figure
from experiments.figures.resizing import Size
from extraction.files.writing import PathLike, write_text

FORMAT, VERSION = "shepherd-comparison", 1
FILES = ("comparison.csv", "episodes.csv", "comparison.json", "comparison.png")
SWEEP_FORMAT, SWEEP_VERSION = "shepherd-sweep", 1
SWEEP_FILES = ("sweep.csv", "sweep-episodes.csv", "sweep.json", "sweep.png")
_EPISODE_COLUMNS = ("controller", "seed", "success", "steps", "failure")


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    write_text(path, text.getvalue())


def _columns(result: Result) -> dict[str, Any]:
    columns: dict[str, Any] = {"success_rate": result.success_rate}
    columns["success_low"], columns["success_high"] = result.success_interval
    columns |= {"mean_steps": result.mean_steps, "median_steps": result.median_steps}
    for name in ("success_difference", "steps_difference"):
        difference = getattr(result, name)
        columns[name] = difference and difference.mean
        low, high = (difference and difference.interval) or (None, None)
        columns |= {f"{name}_low": low, f"{name}_high": high}
    sizes = ("rules", "conditions_per_rule", "fidelity", "fidelity_visited")
    columns |= {name: getattr(result, name) for name in sizes}
    columns |= {"tuned": int(result.tuned), "fidelity_exact": result.fidelity_exact}
    return columns | {"mean_turn": result.mean_turn} | result.failures


def _summaries(comparison: Comparison) -> list[dict[str, Any]]:
    return [{"controller": as_text(name)} | _columns(x) for name, x in comparison.items()]


def _episodes(comparison: Comparison) -> Iterator[tuple]:
    for name, result in comparison.items():
        ends = result.success.astype(int), result.steps, result.failure_kinds
        for row in zip(comparison.seeds, *ends, strict=True):
            yield as_text(name), *row


def save_comparison(
    comparison: Comparison, folder: PathLike, size: Size | None = None
) -> list[Path]:
    """Write a comparison as a table, a row for each episode, JSON and a chart.

    Args:
        comparison: From `compare`.
        folder: Where. Files of the same names there are replaced.
        size: The chart's width and height, in inches.

    Returns:
        The files' paths.

    Examples:
        >>> from agents import Heuristic, compare
        >>> from experiments.results import save_comparison
        >>> comparison = compare({"heuristic": Heuristic()}, "open", 10)
        >>> [path.name for path in save_comparison(comparison, "out")]
        ['comparison.csv', 'episodes.csv', 'comparison.json', 'comparison.png']
    """
    table, episodes, summary, chart = paths = [Path(folder, name) for name in FILES]
    rows = _summaries(comparison)
    write_csv(table, rows[0], (row.values() for row in rows))
    write_csv(episodes, _EPISODE_COLUMNS, _episodes(comparison))
    content = {"format": FORMAT, "version": VERSION} | comparison.to_dict()
    write_text(summary, json.dumps(content, indent=2) + "\n")
    save_figure(comparison_figure(comparison), chart, size)
    return paths


def save_sweep(sweep: Sweep, folder: PathLike, size: Size | None = None) -> list[Path]:
    """Write a sweep as a table, a row for each episode, JSON and a chart.

    Args:
        sweep: From `compare_across`.
        folder: Where. Files of the same names there are replaced.
        size: The chart's width and height, in inches.

    Returns:
        The files' paths.

    Examples:
        >>> from agents import Heuristic, compare_across
        >>> from experiments.results import save_sweep
        >>> swept = compare_across({"heuristic": Heuristic()}, "open", 5, sheep=[10, 20])
        >>> [path.name for path in save_sweep(swept, "out")]
        ['sweep.csv', 'sweep-episodes.csv', 'sweep.json', 'sweep.png']
    """
    table, episodes, summary, chart = paths = [Path(folder, name) for name in SWEEP_FILES]
    points = [
        (point._asdict() | {"neighbours": point.neighbours or "all"}, comparison)
        for point, comparison in sweep.points.items()
    ]
    rows = [point | row for point, comparison in points for row in _summaries(comparison)]
    write_csv(table, rows[0], (row.values() for row in rows))
    played = ((*point.values(), *row) for point, each in points for row in _episodes(each))
    write_csv(episodes, (*points[0][0], *_EPISODE_COLUMNS), played)
    content = {"format": SWEEP_FORMAT, "version": SWEEP_VERSION} | sweep.to_dict()
    write_text(summary, json.dumps(content, indent=2) + "\n")
    save_figure(sweep_figure(sweep), chart, size)
    return paths
