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

    With a `model`, a network or rules, the rows become its states, and an `.npy` array will do too.
    Without one the table is for `fit`: it needs a `label`, and `seed` picks the held-out rows.
    The options are `label`, `drop`, `categorical`, `missing`, `separator`, `decimal`, `header`,
    `encoding` and `sheet`, as on the command line.
    """
    settings = TableOptions(**options)
    name = str(source) if isinstance(source, str | os.PathLike) else type(source).__name__
    # The network itself settles most of what is ambiguous in a log of its states.
    report = Report(name, strict=model is None or model.inputs.schema is not None)
    with reading(name, "a table"):
        if model is None:
            return read_new_table(source, settings, seed, report, progress)
        return read_states(source, model, settings, report, progress)
