"""The papers' data sets, as tables: the synthetic P2, and UCI's from their files."""

import dataclasses
import gzip
import itertools
import tempfile
import tomllib
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from extraction import InputError
from extraction.files.reading import reading
from extraction.tables.options import TableOptions
from extraction.tables.raw_table import read_raw_table
from extraction.tables.reader import read_table
from extraction.tables.report import Report
from extraction.tables.table import Table

SYNTHETIC, SYNTHETIC_ROWS = "P2", 5_000
PAPER_SCALE = "0..1"  # what the first paper's authors do with most sets


@dataclasses.dataclass(frozen=True)
class DataSet:
    """One entry of assets/data_sets.toml, which explains the fields."""

    name: str
    files: Sequence[str]
    shape: Sequence[int]
    label: Sequence[int]
    classes: int
    credit: str
    folder: str | None = None
    archive: str | None = None
    drop: Sequence[int] = ()
    names: Sequence[str] = ()
    long: int | None = None
    paper_drop: Sequence[int] = ()
    paper_scale: str = PAPER_SCALE

    def as_in_paper(self) -> "DataSet":
        """With the columns that the first paper's authors keep, under the same names."""
        inputs = [x for x in range(self.shape[1]) if x not in (self.label[0], *self.drop)]
        names = self.names or [f"x{number}" for number in range(1, len(inputs) + 1)]
        kept = [name for x, name in zip(inputs, names, strict=True) if x not in self.paper_drop]
        return dataclasses.replace(self, drop=(*self.drop, *self.paper_drop), names=kept)

    def rows_read(self, limit: int | None) -> int:
        return min(limit or self.long, self.shape[0]) if self.long else self.shape[0]


_CATALOGUE = tomllib.loads((Path(__file__).parent / "assets/data_sets.toml").read_text("utf-8"))
DATA_SETS = {name: DataSet(name, **entry) for name, entry in _CATALOGUE.items()}


def p2_table(rows: int, seed: int) -> Table:
    """Uniform points with 4 <= x1² + x2² <= 6. The class is whether that sum reaches 5."""
    rng = np.random.default_rng(seed)
    squares, angles = rng.uniform(4, 6, rows), rng.uniform(0, np.pi / 2, rows)
    # Rounded, so that a machine whose sine differs in its last bit gets the same table.
    x1, x2 = (np.sqrt(squares) * [np.cos(angles), np.sin(angles)]).round(6)
    classes = np.where(x1**2 + x2**2 >= 5, "outside", "inside")
    return read_table(pd.DataFrame({"x1": x1, "x2": x2, "class": classes}), label="class")


def find_files(data_set: DataSet, folder: Path) -> list[Path] | None:
    """Its files, gzipped or not, in `folder` or one folder down. None if any is absent."""
    found = []
    for name in data_set.files:
        patterns = (f"{down}{name}{suffix}" for down in ("", "*/") for suffix in ("", ".gz"))
        matches = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
        found += matches[:1]
    return found if len(found) == len(data_set.files) else None


def _cells(path: Path, most_rows: int | None) -> list[np.ndarray]:
    with reading(path, "a table"), tempfile.TemporaryDirectory() as scratch:
        source = path
        if most_rows:
            source = Path(scratch, "first-rows.csv")
            whole = gzip.open(path) if path.suffix == ".gz" else path.open("rb")  # noqa: SIM115
            with whole, source.open("wb") as first:
                first.writelines(itertools.islice(whole, most_rows))
        return read_raw_table(
            source, TableOptions(), (), Report(str(path), strict=False), None
        ).columns


def read_data_set(data_set: DataSet, files: Sequence[Path], limit: int | None) -> Table:
    """The same table from UCI's originals and from copies with other headers or separators."""
    rows, width = data_set.rows_read(limit), data_set.shape[1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the checks below are stricter than the reader's guesses
        parts = [_cells(path, data_set.long and rows) for path in files]
        widths, found = {len(part) for part in parts}, sum(len(part[0]) for part in parts)
        if widths != {width} or found != rows:
            raise InputError(
                f"{' and '.join(map(str, files))}: expected {rows:,} rows of {width} columns, but "
                f"found {found:,} of {min(widths)}. Get the data again."
            )
        columns = [np.concatenate(cells).astype(object) for cells in zip(*parts, strict=True)]
        label = next((x for x in data_set.label if len(set(columns[x])) == data_set.classes), None)
        if label is None:
            raise InputError(f"{files[0]} has no column of {data_set.classes} classes. Replace it.")
        kept = [x for place, x in enumerate(columns) if place not in (label, *data_set.drop)]
        names = data_set.names or [f"x{number}" for number in range(1, len(kept) + 1)]
        frame = pd.DataFrame(dict(zip(names, kept, strict=True)) | {"class": columns[label]})
        return read_table(frame, label="class")
