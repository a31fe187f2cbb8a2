"""A table of states: delimited text, gzipped or not, or a `.npy` array."""

import codecs
import csv
import gzip
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from extraction.errors import InputError
from extraction.files import PathLike, reading
from extraction.inputs import Inputs

MAX_TABLE_BYTES = 2**27
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # not a spreadsheet's #DIV/0! or #N/A
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
Row = tuple[int, list[str]]  # a line's number, and its cells


def _text(path: Path) -> str:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        raw = file.read(MAX_TABLE_BYTES + 1)
    if len(raw) > MAX_TABLE_BYTES:
        raise InputError(f"it is over the limit of {MAX_TABLE_BYTES // 2**20} MB. Save it as .npy.")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16")
    if b"\0" in raw:
        raise InputError("it is not text. Save the table as CSV or .npy.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def _rows(text: str) -> list[Row]:
    lines = text.replace("\N{MINUS SIGN}", "-").rstrip("\x1a").splitlines()
    if len(lines) > 1 and not _COMMENT.match(lines[1]) and not re.search(r"\b\d", lines[0]):
        lines[0] = lines[0].removeprefix("# ")  # NumPy writes a header as a comment
    lines = ["" if _COMMENT.match(line) else line for line in lines]
    filled = [line for line in lines if re.search(r"\d", line)] or [""]
    # Commas come last, since they may be decimal marks between the other separators.
    sample = filled[-200:]
    separator = next((m for m in "\t;|," if 2 * sum(m in x for x in sample) >= len(sample)), None)
    cells = csv.reader(lines, delimiter=separator) if separator else (x.split() for x in lines)
    rows = [(number, [cell.strip() for cell in row]) for number, row in enumerate(cells, 1)]
    return [(number, row) for number, row in rows if any(row)]


def _columns(header: list[str], width: int, inputs: Inputs, drop: Sequence[str]) -> list[int]:
    if set(inputs.names) <= set(header):
        return [header.index(name) for name in inputs.names]
    for name in drop:
        if name not in header and not (name.isdecimal() and int(name) < width):
            raise InputError(
                f"it has no column {name!r} to drop. Give a name, or a position from 0."
            )
    dropped = {header.index(name) if name in header else int(name) for name in drop}
    kept = [column for column in range(width) if column not in dropped]
    if len(kept) != len(inputs):
        raise InputError(
            f"it has {len(kept)} columns, and the network has {len(inputs)} inputs. "
            f"Keep one column an input, in order; --drop leaves others out."
        )
    return kept


def _values(rows: list[Row], columns: list[int], width: int) -> np.ndarray:
    for number, row in rows:
        if len(row) < max(columns) + 1 or any(row[width:]):
            raise InputError(f"line {number} has {len(row)} cells, not {width}. Mend or remove it.")
        for cell in (row[column] for column in columns):
            if not _NUMBER.fullmatch(cell):
                raise InputError(
                    f"line {number} has {cell!r}, which is no number. Mend or remove it."
                )
    cells = [row[column] for _, row in rows for column in columns]
    commas = [cell for cell in cells if "," in cell]
    if commas and (any("." in cell for cell in cells) or all(map(_GROUPED.fullmatch, commas))):
        raise InputError(f"the comma in {commas[0]!r} may mark thousands. Save plain numbers.")
    return np.array([cell.replace(",", ".") for cell in cells], float).reshape(len(rows), -1)


def _split_header(rows: list[Row], inputs: int) -> tuple[list[str], list[Row], int]:
    """The header, if any, the rows of data below it, and their width. Titles are passed over."""
    numeric = (sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for _, row in rows)
    first = next((place for place, count in enumerate(numeric) if 2 * count >= inputs), None)
    if first is None:
        raise InputError(f"it has no row of {inputs} numbers. Give one column an input.")
    width = max(i for _, row in rows[first : first + 50] for i, cell in enumerate(row, 1) if cell)
    # pandas heads columns that have no names with 0, 1, 2. No decimal states look like that.
    top, below = [cell for cell in rows[0][1] if cell], "".join(rows[-1][1])
    if top == [str(i) for i in range(len(top))] and "." in below:
        return [], rows[1:], width
    header = rows[first - 1][1][:width] if first else []
    is_header = len(header) == width and all(header[1:])  # row names may have no heading
    return header if is_header else [], rows[first:], width


def read_states(
    path: PathLike, inputs: Inputs, drop: Sequence[str] = ()
) -> tuple[np.ndarray, list[str] | None]:
    """The states, and their columns' names if the table has a header.

    Columns are found by the inputs' names if the header has them all, and else taken in order.
    """
    path = Path(path)
    with reading(path, "a table of states"):
        if path.suffix.lower() == ".npy":
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            array = array.reshape(len(array), -1)
            return inputs.batch(array[:, _columns([], array.shape[1], inputs, drop)]), None
        header, rows, width = _split_header(_rows(_text(path)), len(inputs))
        columns = _columns(header, width, inputs, drop)
        names = [header[column] for column in columns] if header else []
        if names and inputs.named and tuple(names) != inputs.names:
            message = (
                f"{path} does not name the network's inputs, so its columns are taken in order."
            )
            warnings.warn(message, stacklevel=2)
        usable = all(names) and len(set(names)) == len(inputs)
        return inputs.batch(_values(rows, columns, width)), names if usable else None
