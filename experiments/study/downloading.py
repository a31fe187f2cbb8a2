"""Fetching a data set's files into the user's cache."""

import gzip
import http.client
import io
import itertools
import os
import urllib.error
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import IO

from experiments.study.data_sets import DataSet
from extraction import InputError
from extraction.files.reading import open_archive
from extraction.files.writing import replacing

REPOSITORY = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_TIMEOUT_SECONDS = 15
_MAX_BYTES = 2**26  # of a set that is fetched whole; the largest has 3.4 MB
_MAX_LINE_BYTES = 4_096


class UnreachableError(InputError):
    """The server does not answer, so that other sets need not be tried."""


def cache_folder(data_set: DataSet, limit: int | None) -> Path:
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    rows = f"-{data_set.rows_read(limit)}" if data_set.long else ""
    return root / "shepherd" / "data" / f"{data_set.name}{rows}"


def _whole(response: IO[bytes]) -> bytes:
    content = response.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ValueError(f"it is over {_MAX_BYTES // 2**20} MB")
    return content


def _store(data_set: DataSet, response: IO[bytes], name: str, folder: Path, rows: int) -> None:
    if data_set.long:
        with gzip.open(response) as text, replacing(folder / data_set.files[0]) as temporary:
            lines = iter(lambda: text.readline(_MAX_LINE_BYTES), b"")
            with temporary.open("wb") as file:
                file.writelines(itertools.islice(lines, rows))
        return
    contents = {name: _whole(response)}
    if data_set.archive:
        with open_archive(io.BytesIO(contents[name]), _MAX_BYTES) as archive:
            contents = {member: archive.read(member) for member in data_set.files}
    for member, content in contents.items():
        with replacing(folder / member) as temporary:
            temporary.write_bytes(content)


def download(data_set: DataSet, limit: int | None) -> list[Path]:
    """Fetch the set's files, or a long one's first rows. `SHEPHERD_DATA_URL` names a mirror."""
    root = (os.environ.get("SHEPHERD_DATA_URL") or REPOSITORY).rstrip("/")
    folder = cache_folder(data_set, limit)
    for name in [data_set.archive] if data_set.archive else data_set.files:
        address = f"{root}/{data_set.folder}/{name}{'.gz' if data_set.long else ''}"
        try:
            with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
                _store(data_set, response, name, folder, data_set.rows_read(limit))
        except urllib.error.HTTPError as error:
            error.close()
            raise InputError(f"{address} answers {error.code}. Use --data DIR.") from None
        except (urllib.error.URLError, TimeoutError) as error:
            cause = getattr(error, "reason", error)
            raise UnreachableError(f"{root} does not answer ({cause}). Use --data DIR.") from None
        except (
            OSError, EOFError, KeyError, ValueError,
            http.client.HTTPException, zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise InputError(f"{address} could not be saved ({error}). Try again.") from None
    return [folder / name for name in data_set.files]
