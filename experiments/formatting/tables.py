"""Figures as text, for the terminal and the report page."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from agents import Comparison, Episode, Result
    from agents.evaluation.gym_comparison import EnvResult
    from agents.evaluation.statistics import Difference
    from agents.evaluation.sweep import Sweep
    from extraction import Measurement, Score
    from shepherd_env import Scenario

TUNED = "adjusted in closed loop to herd well, so they are no longer a copy of the network"
FIDELITY = (
    "Fidelity is the share of states in which the rules take the network's action: of the box's "
    "volume (exact), of states drawn uniformly from it, and of those that the network visits."
)
_HEADINGS = {"noise": "noise,\nm", "delay": "delay,\nsteps", "max_turn": "turn limit,\ndegrees"}
ERRORS = ["rms error,\nuniform", "rms error,\nvisited"]


class TextTable(NamedTuple):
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
    ends = [f"{scale * end:+z.{digits}f}" for end in paired.interval or ()]
    return f"{scale * paired.mean:+z.{digits}f}" + (f" [{', '.join(ends)}]" if ends else "")


def setting(value: float | None) -> str:
    """A number of sheep, neighbours, dogs or metres. None is all the neighbours."""
    return "all" if value is None else f"{value:,g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def seed_range(seeds: "np.ndarray") -> str:
    return f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"


def rule_count(count: int, laws: bool = False) -> str:
    return counted(count, "law" if laws else "rule")


def error_text(rmse: float | None) -> str:
    return "-" if rmse is None else f"{rmse:.3g}"


def errors(found: "Measurement") -> list[str]:
    """The cells under `ERRORS`."""
    return [error_text(found.uniform.rmse), error_text(found.visited.rmse)]


def tuned_label(name: str, tuned: bool) -> str:
    return f"{name} (tuned)" if tuned else name


def controller_label(name: str, result: "Result") -> str:
    return tuned_label(name, result.tuned)


def without_if_blank(titles: list[str], header: list[str], rows: list[list[str]]) -> TextTable:
    """The table, less each column of these titles in which no row has a figure."""
    kept = [i for i, x in enumerate(header) if x not in titles or any(r[i] != "-" for r in rows)]
    return TextTable([header[i] for i in kept], [[row[i] for i in kept] for row in rows])


def herding_table(comparison: "Comparison") -> TextTable:
    """Where some rules are tuned, fidelity stands beside success."""
    from agents.evaluation.comparison import with_reference_row

    comparison = with_reference_row(comparison)
    header, rows = (
        [
            "controller",
            "success",
            "fidelity,\nvisited",
            "mean\nsteps",
            "median\nsteps",
            "mean\nturn",
        ],
        [],
    )
    tuned = any(result.tuned for result in comparison.values())
    header += [f"minus {comparison.reference}:\n{what}" for what in ("success, points", "steps")]
    for name, result in comparison.items():
        low, high = (percent(end).rstrip("%") for end in result.success_interval)
        steps = figure(result.mean_steps), figure(result.median_steps)
        turn = "-" if result.mean_turn is None else f"{result.mean_turn:.1f}°"
        paired = (
            difference(result.success_difference, 100, 1),
            difference(result.steps_difference, 1, 0),
        )
        success = f"{percent(result.success_rate)} [{low}, {high}]"
        fidelity = percent(result.fidelity_visited if tuned else None)
        rows.append([controller_label(name, result), success, fidelity, *steps, turn, *paired])
    columns = len(header) if comparison.reference else 6
    return without_if_blank(
        ["fidelity,\nvisited"], header[:columns], [row[:columns] for row in rows]
    )


def _kinds_met(comparison: "Comparison") -> list[str]:
    counts = [result.failures for result in comparison.values()]
    return [kind for kind in counts[0] if any(each[kind] for each in counts)]


def failure_table(comparison: "Comparison") -> TextTable:
    """A row for each controller that fails, with the first seed of each kind."""
    kinds, rows = _kinds_met(comparison), []
    for name, result in comparison.items():
        seeds = [comparison.seeds[result.failure_kinds == kind] for kind in kinds]
        if any(map(len, seeds)):
            cells = [f"{len(x):,} (seed {x[0]})" if len(x) else "-" for x in seeds]
            rows.append([controller_label(name, result), *cells])
    return TextTable(["failures of", *kinds], rows)


def failure_notes(comparison: "Comparison") -> list[str]:
    from agents.rollout.failures import KINDS

    return [f"{kind}: {KINDS[kind]}." for kind in _kinds_met(comparison)]


def sweep_axes(sweep: "Sweep") -> tuple[str, ...]:
    """What its points hold."""
    return next(iter(sweep.points))._fields


def sweep_title(sweep: "Sweep") -> str:
    fixed = scenario_details(sweep.scenario, sweep_axes(sweep))
    episodes = counted(len(sweep.seeds), "episode")
    return f"{episodes} a row" + (f", with {joined(fixed)}" if fixed else "")


def sweep_fidelity_note(sweep: "Sweep") -> str:
    quiet = [] if sweep.scenario.noise else ["no noise"]
    return f"Fidelity is measured once, on {_scenario_text(sweep.scenario, *quiet)}."


def sweep_table(sweep: "Sweep") -> TextTable:
    header, rows = [_HEADINGS.get(name, name) for name in sweep_axes(sweep)], []
    for name, result in sweep.first.items():
        header += [f"{controller_label(name, result)}:\nsuccess", "steps"]
    for point, comparison in sweep.points.items():
        cells = [(percent(x.success_rate), figure(x.mean_steps)) for x in comparison.values()]
        rows.append([*map(setting, point), *(cell for pair in cells for cell in pair)])
    return TextTable(header, rows)


def size_table(comparison: "Comparison") -> TextTable:
    header = [
        "controller",
        "rules",
        "conditions\na rule",
        "fidelity,\nexact",
        "fidelity,\nuniform",
        "fidelity,\nvisited",
        *ERRORS,
    ]
    rows = [
        [
            controller_label(name, x),
            figure(x.rules),
            figure(x.conditions_per_rule, 1),
            percent(x.fidelity_exact, 2),
            percent(x.fidelity, 2),
            percent(x.fidelity_visited, 2),
            *errors(x.measurement),
        ]
        for name, x in comparison.items()
        if x.rules is not None
    ]
    return without_if_blank(["fidelity,\nexact", *ERRORS], header, rows)


def env_tables(results: Mapping[str, "EnvResult"]) -> tuple[TextTable, TextTable]:
    """Returns, and the size and fidelity of rules."""
    returns, sizes = [], []
    for file, x in results.items():
        name = tuned_label(file, x.measurement.tuned)
        interval = ", ".join(f"{end:.1f}" for end in x.return_interval or ())
        mean = f"{x.mean_return:.1f}" + (f" [{interval}]" if interval else "")
        returns.append([name, mean, difference(x.return_difference, 1, 1), percent(x.same_return)])
        if x.rules is not None:
            shares = x.fidelity_exact, x.fidelity, x.fidelity_visited, x.outside_box
            sizes.append(
                [
                    name,
                    figure(x.rules),
                    *(percent(share, 2) for share in shares),
                    *errors(x.measurement),
                ]
            )
    fidelities = [f"fidelity,\n{kind}" for kind in ("exact", "uniform", "visited")]
    header = ["file", "rules", *fidelities, "steps outside\nthe box", *ERRORS]
    return (
        TextTable(["file", "mean return", "minus the first", "episodes with\nits return"], returns),
        without_if_blank(["fidelity,\nexact", *ERRORS], header, sizes),
    )


def score_table(scores: Mapping[str, "Score"]) -> TextTable:
    """Without the columns that apply to no file."""
    each = scores.values()
    columns = {
        "file": list(scores),
        "rules": [figure(x.rules) for x in each],
        "conditions\na rule": [figure(x.conditions_per_rule, 1) for x in each],
        "accuracy,\nheld out": [percent(x.accuracy) for x in each],
        "fidelity,\nheld out": [percent(x.fidelity_held_out) for x in each],
        "rms error,\nheld out": [error_text(x.rmse_held_out) for x in each],
        "coverage,\nheld out": [percent(x.coverage) for x in each],
        "accuracy,\nall rows": [percent(x.accuracy_all) for x in each],
        "fidelity,\nall rows": [percent(x.fidelity_all) for x in each],
        "fidelity,\nuniform": [percent(x.fidelity) for x in each],
        "outside\nthe box": [percent(x.outside_box or None) for x in each],
    }
    shown = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    return TextTable(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


def size_notes(comparison: "Comparison") -> list[str]:
    """What a reader of `size_table` must know."""
    tuned = any(result.tuned for result in comparison.values())
    return [f"Rules marked tuned were {TUNED}."] if tuned else []


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def scenario_details(scenario: "Scenario", without: Collection[str] = ()) -> list[str]:
    """What sets it apart from one dog and a plain flock on an empty field, less those keys."""
    obstacles, who = len(scenario.obstacle), "the dog" if scenario.dogs == 1 else "each dog"
    details = {
        "neighbours": scenario.neighbours and counted(scenario.neighbours, "neighbour"),
        "dogs": scenario.dogs > 1 and f"{scenario.dogs} dogs",
        "obstacle": obstacles and counted(obstacles, "obstacle"),
        "delay": scenario.delay and f"a delay of {counted(scenario.delay, 'step')}",
        "max_turn": (scenario.max_turn or 180) < 180 and f"a turn limit of {scenario.max_turn:g}°",
        "noise": scenario.noise and f"{scenario.noise:g} m of noise in what {who} sees",
    }
    return [text for key, text in details.items() if text and key not in without]


def _scenario_text(scenario: "Scenario", *more: str) -> str:
    details = [*scenario_details(scenario), *more]
    return f"{scenario.sheep:,} sheep" + (f" with {joined(details)}" if details else "")


def flock_text(played: "Comparison | Episode") -> str:
    """Such as "20 sheep with 5 neighbours, 3 dogs and 2 m of noise in what the dog sees"."""
    return _scenario_text(dataclasses.replace(played.scenario, noise=played.noise))


def scenario_notes(played: "Scenario", own: "Scenario") -> list[str]:
    """How the scenario that was played differs from the run's `own`, if it does."""
    keys = [key for key, value in vars(own).items() if value != getattr(played, key)]
    return [f"This scenario differs from the run's own in {joined(keys)}."] if keys else []
