"""`shepherd compare NETWORK RULES... --data TABLE`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import table_options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import figure, percent

if TYPE_CHECKING:
    from extraction import Network, Rules
    from extraction.evaluation.table_scores import Score


def compare_table(
    output: Output,
    models: dict[str, "Network | Rules"],
    data: Path,
    given: dict[str, Any],
    seed: int,
) -> None:
    from extraction.evaluation.table_scores import compare_on_table, held_out_by_all
    from extraction.tables.report import counted

    name, first = next(iter(models.items()))
    table = table_options.read(data, first, given)
    with progress_bar("Comparing"):
        scores = compare_on_table(models, table, seed=seed)
    held = int(held_out_by_all(models, table).sum())
    output.say(f"{table.report}\n")
    _print_scores(output, scores)
    output.say(
        f"\nFidelity is to {name}. Held out: {counted(held, 'row')}, which fit and extract never "
        f"learn from.\nAll rows are a fair test only of a table that no file has learnt from."
    )
    if table.labels is None:
        output.say("The table has no label, and so no accuracy. --label names its column.")
    elif first.inputs.schema is None:
        output.say(f"{name} is not from fit, so it may have been trained on any of the rows.")
    figures = {name: score.to_dict() for name, score in scores.items()}
    sizes = {"rows": len(table), "held_out_rows": held}
    output.result(sizes | {"table": table.report.to_dict(), "controllers": figures})


def _print_scores(output: Output, scores: dict[str, "Score"]) -> None:
    """Without the columns that apply to no file."""
    each = scores.values()
    columns = {
        "file": list(scores),
        "rules": [figure(x.rules) for x in each],
        "conditions\na rule": [figure(x.conditions_per_rule, 1) for x in each],
        "accuracy,\nheld out": [percent(x.accuracy) for x in each],
        "fidelity,\nheld out": [percent(x.fidelity_held_out) for x in each],
        "coverage,\nheld out": [percent(x.coverage) for x in each],
        "accuracy,\nall rows": [percent(x.accuracy_all) for x in each],
        "fidelity,\nall rows": [percent(x.fidelity_all) for x in each],
        "fidelity,\nuniform": [percent(x.fidelity) for x in each],
        "outside\nthe box": [percent(x.outside_box or None) for x in each],
    }
    shown = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    output.table(list(shown), list(zip(*shown.values(), strict=True)))
