"""`shepherd fit`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import lists, options, table_options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import figure, percent

if TYPE_CHECKING:
    from extraction.classifiers.fitting import Fit

_FILE_OPTIONS = ("separator", "decimal", "header", "encoding", "sheet")  # the network keeps none


def fit(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV or other text, gzipped or not, or .xlsx.")
    ],
    out: Annotated[Path | None, typer.Option(help="The network: an .npz file.")] = None,
    hidden: Annotated[
        str | None,
        typer.Option(help="The hidden layers' widths.", show_default="5,5 for relu, else 5"),
    ] = None,
    activation: Annotated[
        str | None,
        typer.Option(
            help="`relu`, `sigmoid` or `tanh`.", show_default="relu, or sigmoid in an ensemble"
        ),
    ] = None,
    ensemble: Annotated[
        int | None, typer.Option(help="Let this many networks vote, chosen from a pool of 100.")
    ] = None,
    *,
    reading: table_options.Reading,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train a classifier on a table, to turn into rules."""
    from extraction import InputError
    from extraction.classifiers import fitting

    widths = None if hidden is None else lists.numbers(hidden, "--hidden")
    layers = None if widths is None else [int(x) if x.is_integer() else 0 for x in widths]
    fitting.checked_shape(layers, activation, ensemble)
    if out is not None:
        if out.suffix.lower() != ".npz":
            raise InputError(f"{out}: a network is saved as .npz. Change the suffix.")
        if out.resolve() == table.resolve():
            raise InputError(f"{out} is the table itself. Choose another --out.")
        options.check_outputs([out], force)
    with Output(as_json) as output:
        rows = table_options.read(table, None, reading | {"seed": seed})
        output.say(str(rows.report))
        with progress_bar("Training") as update:
            result = fitting.fit(
                rows, hidden=layers, activation=activation, ensemble=ensemble, seed=seed,
                progress=update,
            )  # fmt: skip
        if out is not None:
            result.network.save(out)
        _print_fit(output, result)
        output.say(_next_step(result, table, reading, out))
        output.result(result.to_dict() | {"out": out and str(out)})


def _print_fit(output: Output, result: "Fit") -> None:
    from extraction.tables.report import counted, some

    table, schema = result.table, result.table.inputs.schema
    assert schema and table.labels is not None
    numbers = [column.name for column in schema.features if not column.levels]
    categories = [f"{x.name} ({len(x.levels)})" for x in schema.features if x.levels]
    for names, kind in ((numbers, "numbers"), (categories, "categories")):
        if names:
            output.say(f"{counted(len(names), 'column')} of {kind}: {some(names, 12)}")
    rows = []
    for code, name in enumerate(table.classes):
        held = table.held_out[table.labels == code]
        accuracy = percent(result.class_accuracy[name])
        rows.append([name, figure(len(held)), figure(held.sum()), accuracy])
    output.say()
    output.table([schema.label.name, "rows", "held out", "accuracy,\nheld out"], rows)
    held_out = counted(table.held_out.sum(), "held-out row")
    output.say(f"\nThe {result.network.shape} network's accuracy:")
    if result.accuracy is not None:
        output.say(
            f"  {percent(result.accuracy)} on {held_out}, where always choosing the most common "
            f"class gives {percent(result.baseline_accuracy)}"
        )
    output.say(f"  {percent(result.training_accuracy)} on the rows that it learnt from")


def _next_step(result: "Fit", table: Path, reading: dict[str, Any], out: Path | None) -> str:
    from extraction.models.network import smooth_activation

    if out is None:
        return "Add --out to save it."
    members = result.network.members
    exact = len(members) == 1 and not smooth_activation(members[0].hidden)
    flags = [] if exact else ["--method", "significance"]
    flags += [f"--{name}={reading[name]}" for name in _FILE_OPTIONS if name in reading]
    command = [
        "shepherd",
        "extract",
        str(out),
        "--data",
        str(table),
        *flags,
        "--out",
        "rules.json",
    ]
    return f"Saved {out}. Next: {shlex.join(command)}"
