"""What `shepherd extract` prints."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from experiments.cli.output import Output
from experiments.formatting.tables import (
    ERRORS,
    counted,
    error_text,
    errors,
    figure,
    percent,
    tuned_label,
)

if TYPE_CHECKING:
    from agents import Frontier
    from extraction import Rules
    from extraction.methods.measured import Extraction


class Picture(NamedTuple):
    path: Path
    inches: tuple[float, float] | None


def _fidelity_columns(result: "Extraction") -> dict[str, str]:
    found = result.measurement
    if not (found.held_out.states or (found.in_sample.states and result.rules.inputs.schema)):
        return {
            "fidelity,\nuniform": percent(found.uniform.fidelity, 2),
            "fidelity,\nvisited": percent(found.visited.fidelity, 2),
        } | (dict(zip(ERRORS, errors(found), strict=True)) if result.rules.continuous else {})
    shares = {
        "fidelity,\nheld out": found.held_out.fidelity,
        "fidelity,\nin sample": found.in_sample.fidelity,
        "fidelity,\nuniform": found.uniform.fidelity,
        "accuracy,\nheld out": found.held_out.accuracy,
        "accuracy,\nin sample": found.in_sample.accuracy,
    }
    error = {"rms error,\nheld out": error_text(found.held_out.rmse)}
    cells = {title: percent(share) for title, share in shares.items() if share is not None}
    return cells | (error if result.rules.continuous else {})


def _notes(result: "Extraction") -> list[str]:
    from extraction.methods.compact import is_saturated

    rules, origin, notes = result.rules, result.rules.origin, []
    if result.regions:
        notes.append(counted(result.regions, "region"))
    if "simplified_from" in origin:
        before = counted(origin["simplified_from"], "rule")
        notes.append(f"simplified from {before}, and certified the same")
    if "hidden_rules" in origin:
        notes.append(f"{counted(origin['hidden_rules'], 'rule')} on the hidden layer")
    if is_saturated(rules):
        notes.append(f"more rules stop helping at {len(rules)}")
    if rules.continuous:
        notes.append("fidelity counts states in which every output is within 5% of its range")
    if "threshold" in origin:
        notes.append(f"threshold {origin['threshold']:g}")
    if "antecedents" in origin:
        notes.append(
            f"{origin['antecedents']:,} antecedents, which is a comprehensibility of "
            f"{origin['comprehensibility']:.2%} (lower is simpler)"
        )
    coverage = result.measurement.out_of_sample.coverage
    if coverage is not None and rules.method != "compact":  # its default is fitted like any rule
        default = rules.actions[rules.listed[-1].action]
        notes.append(f"covers {percent(coverage)}, and the rest get {default!r}")
    return notes


def print_results(
    output: Output,
    results: dict[tuple[str, str], "Extraction"],
    subject: str,
) -> None:
    rows, notes = [], []
    for (method, name), result in results.items():
        rules = result.rules
        size = {
            "rules": figure(len(rules)),
            "conditions\na rule": figure(rules.conditions_per_rule, 1),
        }
        shares, time = _fidelity_columns(result), {"seconds": figure(result.seconds, 3)}
        rows.append({"method": method, subject: name} | size | shares | time)
        own = _notes(result)
        if subject == "behaviour" and not result.measurement.visited.states:
            own.append("the networks never reach this behaviour in play")
        notes += [f"{method}, {name}: {'; '.join(own)}."] if own else []
    if rows:
        output.table(list(rows[0]), [list(row.values()) for row in rows], words=2)
    for note in notes:
        output.say(note)


def print_sweep(output: Output, result: "Extraction", picture: Picture) -> None:
    from experiments.figures import save_figure
    from experiments.figures.thresholds import sweep_rows, threshold_figure

    rows = [
        {
            "threshold": f"{step.rules.origin['threshold']:g}",
            "rules": figure(len(step.rules)),
            "antecedents": figure(step.rules.origin["antecedents"]),
            "comprehen-\nsibility": f"{step.rules.origin['comprehensibility']:.2%}",
        }
        | _fidelity_columns(step)
        for step in result.sweep
    ]
    output.table(list(rows[0]), [list(row.values()) for row in rows], words=0)
    title = f"Significance rules of {result.rules.origin['network']}"
    save_figure(threshold_figure({title: sweep_rows(result.sweep)}), *picture)
    output.say(f"Saved {picture.path}.\n")


def print_sizes(output: Output, frontier: "Frontier", picture: Picture) -> None:
    from experiments.figures import frontier_figure, save_figure
    from extraction.methods.compact import SIZES

    points = {f"compact, --max-rules {size}": x for size, x in frontier.sizes.items()}
    rows = [
        {
            "model": tuned_label(name, x.measurement.tuned),
            "rules": figure(x.measurement.rules),
            "conditions\na rule": figure(x.measurement.conditions_per_rule, 1),
            "fidelity,\nvisited": percent(x.measurement.visited.fidelity),
            "fidelity,\nheld out": percent(x.measurement.held_out.fidelity),
            "fidelity,\nuniform": percent(x.measurement.uniform.fidelity),
            "accuracy,\nheld out": percent(x.measurement.held_out.accuracy),
            "success": percent(x.success_rate),
            "mean\nsteps": figure(x.mean_steps),
            "mean\nreturn": figure(x.mean_return, 1),
        }
        for name, x in (points | frontier.others).items()
    ]
    header = [title for title in rows[0] if any(row[title] != "-" for row in rows)]
    output.table(header, [[row[title] for title in header] for row in rows])
    if (last := max(frontier.sizes)) < SIZES[-1]:
        output.say(f"More rules stop helping short of --max-rules {last}, so the sweep ends there.")
    save_figure(frontier_figure(frontier), *picture)
    output.say(f"Recommended: --max-rules {frontier.recommended}. Saved {picture.path}.\n")


def print_box(output: Output, rules: "Rules") -> None:
    from extraction.methods import is_exact
    from extraction.rules.text import box_ranges

    ranges, claim = list(box_ranges(rules.inputs)), "exact" if is_exact(rules) else "made"
    output.say(f"The rules are {claim} for this box, and may differ outside it:")
    output.say("\n".join(f"  {line}" for line in ranges[:8] + ["..."] * (len(ranges) > 8)))
