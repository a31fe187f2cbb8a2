"""`shepherd compare NETWORK RULES... --data TABLE`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import table_options
from experiments.cli.compare_out import write_tables
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import score_table

if TYPE_CHECKING:
    from extraction import Network, Rules


def compare_table(
    output: Output,
    models: dict[str, "Network | Rules"],
    data: Path,
    given: dict[str, Any],
    seed: int,
    paths: list[Path],
) -> None:
    from extraction.evaluation.table_scores import compare_on_table, held_out_by_all
    from extraction.tables.report import counted

    name, first = next(iter(models.items()))
    table = table_options.read(data, first, given)
    with progress_bar("Comparing"):
        scores = compare_on_table(models, table, seed=seed)
    held = int(held_out_by_all(models, table).sum())
    output.say(f"{table.report}\n")
    output.table(*score_table(scores))
    output.say(
        f"\nFidelity is to {name}. Held out: {counted(held, 'row')}, which fit and extract never "
        f"learn from.\nAll rows are a fair test only of a table that no file has learnt from."
    )
    if table.labels is None:
        output.say("The table has no label, and so no accuracy. --label names its column.")
    elif first.inputs.schema is None:
        output.say(f"{name} is not from fit, so it may have been trained on any of the rows.")
    write_tables(
        output, scores, paths, f"{data.name}: {counted(len(table), 'row')}, {held:,} held out"
    )
    figures = {name: score.to_dict() for name, score in scores.items()}
    sizes = {"rows": len(table), "held_out_rows": held}
    output.result(sizes | {"table": table.report.to_dict(), "controllers": figures})
