"""A pandas DataFrame as a raw table. Its header is known, and its columns' types are believed."""

from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.tables import limits
from extraction.tables.cells import PLAIN_NUMBER, is_missing, is_number, tidy
from extraction.tables.options import TableOptions
from extraction.tables.report import Report

# By what pandas calls a column's values. A mixed column is judged by its cells, as in a file.
_KINDS = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date", "time", "period"), "time"),
    **dict.fromkeys(("timedelta64", "timedelta"), "time"),
    **dict.fromkeys(("boolean", "string"), "text"),
    "categorical": "category",
}
_FEW_FRACTIONS = 12  # so few may be versions or codes


def is_frame(table: Any) -> bool:
    return hasattr(table, "itertuples")


def _unparsed_numbers(cells: np.ndarray, marks: tuple[str, ...]) -> bool:
    """Whether these are amounts left as text: with a ?, a $, a decimal comma, or many fractions."""
    distinct = set(cells.tolist()) - {""}
    numbers, odd = False, sum("." in cell for cell in distinct) > _FEW_FRACTIONS
    for cell in distinct:
        absent = is_missing(cell) or cell in marks
        if not absent and not is_number(cell):
            return False
        numbers |= not absent
        odd |= absent or "," in cell or not PLAIN_NUMBER.fullmatch(cell)
    return numbers and odd


def _column(series: Any, marks: tuple[str, ...]) -> tuple[np.ndarray, str | None, Any]:
    """Its cells as text, its kind if it has one, and its values if they are numbers."""
    from pandas.api.types import infer_dtype

    absent, kind = series.isna().to_numpy(), _KINDS.get(infer_dtype(series))
    present = series[~absent]
    held = infer_dtype(np.asarray(present)) if kind == "category" else infer_dtype(series)
    cells, numbers = np.full(len(series), "", np.dtypes.StringDType()), None
    cells[~absent] = [str(value).strip() for value in present.tolist()]
    if held == "boolean" or _KINDS.get(held) == "number":
        numbers = np.full(len(series), np.nan)
        numbers[~absent] = np.asarray(present, np.float64)
    if kind == "text" and _unparsed_numbers(cells, marks):
        kind = None
    return cells, kind, numbers


def frame_columns(
    frame: Any, options: TableOptions, report: Report
) -> tuple[list[str], list[np.ndarray], dict[int, str], dict[int, np.ndarray]]:
    """The header, the cells, and by position the known kinds and the stored numbers."""
    limits.check_shape(*frame.shape)
    if frame.empty:
        raise InputError("it has no rows or no columns. Check that it is the right table.")
    unused = [x for x in ("separator", "encoding", "sheet") if getattr(options, x) is not None]
    for name in unused + ["header"] * (options.header not in (None, 1, "none")):
        report.warn(f"--{name} does not apply to a DataFrame. Leave it out.")
    report.read_as.append("a DataFrame")
    cells, kinds, numbers = zip(*(_column(x, options.marks) for _, x in frame.items()), strict=True)
    if {kind for kind in kinds if kind} == {"text"} and all(x is None for x in numbers):
        report.notes.append("Every column is text, so their types are found as in a file.")
        kinds = ()
    return (
        [] if options.header == "none" else [tidy(str(name)) for name in frame.columns],
        list(cells),
        {place: kind for place, kind in enumerate(kinds) if kind},
        {place: values for place, values in enumerate(numbers) if values is not None},
    )
