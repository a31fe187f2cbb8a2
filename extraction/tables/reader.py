"""Reading a table: first its cells as text, then its columns, then states."""

import os
from typing import Any

from extraction.files.reading import reading
from extraction.models.model import Model
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import Progress
from extraction.tables.report import Report
from extraction.tables.states import read_states
from extraction.tables.table import Table, read_new_table


def read_table(
    source: Any,
    model: Model | None = None,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """Read delimited text, gzipped or not, an xlsx workbook or a pandas DataFrame.

    Args:
        source: A file or a DataFrame. With a `model`, an `.npy` array will do too.
        model: A network or rules, whose states the rows become. Without one, the table is for
            `fit`, and needs a `label`.
        seed: Picks the held-out rows of a table for `fit`.
        progress: Called with the rows that are read, and their total.
        **options: `label`, `drop`, `categorical`, `missing`, `separator`, `decimal`, `header`,
            `encoding` and `sheet`, as on the command line.

    Returns:
        The complete rows, and a report of how they were read.

    Raises:
        InputError: The table is unreadable, or ambiguous without an option that the message names.

    Examples:
        >>> from pathlib import Path
        >>> from extraction import read_table
        >>> _ = Path("car.csv").write_text("gap;move\\n" + "2,5;brake\\n31,0;go\\n8,0;brake\\n" * 5)
        >>> read_table("car.csv", label="move").states[:2].tolist()
        [[2.5], [31.0]]
    """
    settings = TableOptions(**options)
    name = str(source) if isinstance(source, str | os.PathLike) else type(source).__name__
    # The network itself settles most of what is ambiguous in a log of its states.
    report = Report(name, strict=model is None or model.inputs.schema is not None)
    with reading(name, "a table"):
        if model is None:
            return read_new_table(source, settings, seed, report, progress)
        return read_states(source, model, settings, report, progress)
