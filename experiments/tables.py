"""Figures as text, for the terminal and the report page."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agents import Comparison
    from agents.statistics import Difference


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def percent(share: float | None, digits: int = 1) -> str:
    """Never rounded up to 100%, which here means exact."""
    if share is None:
        return "-"
    return "100%" if share == 1 else f"{min(share, 1 - 10 ** -(digits + 2)):.{digits}%}"


def figure(value: float | None, digits: int = 0) -> str:
    return "-" if value is None else f"{value:,.{digits}f}"


def difference(paired: "Difference | None", scale: float, digits: int) -> str:
    if paired is None:
        return "-"
    ends = [f"{scale * end:+.{digits}f}" for end in paired.interval or ()]
    return f"{scale * paired.mean:+.{digits}f}" + (f" [{', '.join(ends)}]" if ends else "")


def herding_table(comparison: "Comparison") -> Table:
    header, rows = ["controller", "success", "mean\nsteps", "median\nsteps"], []
    header += [f"minus {comparison.reference}:\n{what}" for what in ("success, points", "steps")]
    for name, result in comparison.items():
        low, high = (percent(end).rstrip("%") for end in result.success_interval)
        steps = figure(result.mean_steps), figure(result.median_steps)
        paired = (
            difference(result.success_difference, 100, 1),
            difference(result.steps_difference, 1, 0),
        )
        rows.append([name, f"{percent(result.success_rate)} [{low}, {high}]", *steps, *paired])
    columns = len(header) if comparison.reference else 4
    return Table(header[:columns], [row[:columns] for row in rows])


def size_table(comparison: "Comparison") -> Table:
    header = [
        "controller",
        "rules",
        "conditions\na rule",
        "fidelity,\nuniform",
        "fidelity,\nvisited",
    ]
    rows = [
        [
            name,
            figure(x.rules),
            figure(x.conditions_per_rule, 1),
            percent(x.fidelity, 2),
            percent(x.fidelity_visited, 2),
        ]
        for name, x in comparison.items()
        if x.rules is not None
    ]
    return Table(header, rows)
