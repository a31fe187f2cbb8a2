"""Reading arrays and JSON within limits, and without running anything from the file."""

import contextlib
import json
import math
import pickle
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from extraction.errors import InputError

MAX_UNPACKED_BYTES = 2**32
MAX_NETWORK_BYTES = 2**29
MAX_JSON_BYTES = 2**30
# What a parser raises on a file that is cut short or has the wrong shape.
_DAMAGE = (
    ValueError, TypeError, KeyError, IndexError, AttributeError, EOFError, OverflowError,
    StopIteration, OSError, RuntimeError, SyntaxError, pickle.UnpicklingError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


@contextlib.contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong while `path` is parsed into one line that names the file."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise type(error)(f"{path}: {error}") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        cause = " ".join(cause.split())[:120]
        raise InputError(
            f"{path} is damaged, or is not {kind} ({cause}). Restore it or make it again."
        ) from None


def check_format(header: Mapping[str, Any], name: str, newest: int) -> None:
    """Refuse a file of another kind, or from a later release."""
    if header.get("format") != name:
        raise ValueError(f"its format is {header.get('format')!r}, not {name!r}")
    version = header["version"]
    if type(version) is not int or version < 1:
        raise ValueError(f"its version is {version!r}")
    if version > newest:
        raise InputError(
            f"format version {version} is newer than this release reads ({newest}). "
            f"Upgrade shepherd-rules."
        )


def open_archive(path: Path | IO[bytes], limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """Open a zip file, unless it would unpack to more than `limit` bytes."""
    archive = zipfile.ZipFile(path)
    size = sum(member.file_size for member in archive.infolist())
    if size > limit:
        archive.close()
        raise InputError(
            f"it unpacks to {size / 2**20:,.0f} MB, over the limit of {limit / 2**20:,.0f} MB. "
            f"Check that it is the right file."
        )
    return archive


def read_arrays(path: Path, limit: int = MAX_UNPACKED_BYTES) -> tuple[dict[str, Any], dict]:
    """An `.npz` file's arrays, and the JSON header in its `metadata` entry, if it has one."""
    arrays = {}
    with open_archive(path, limit) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                old = np.lib.format.read_magic(file) == (1, 0)
                read = getattr(np.lib.format, f"read_array_header_{1 if old else 2}_0")
                shape, _, dtype = read(file)
                if dtype.hasobject:
                    raise InputError(f"{member.filename} is pickled. Save plain numeric arrays.")
                if math.prod(shape) * dtype.itemsize > member.file_size:
                    raise ValueError(f"{member.filename} is cut short")
                file.seek(0)
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(file)
    return arrays, json.loads(str(arrays.pop("metadata", "{}")))


def read_json(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"it is over the limit of {MAX_JSON_BYTES // 2**20:,} MB for JSON.")
    content = json.loads(path.read_bytes())  # bytes: the parser detects UTF-16 and byte-order marks
    if not isinstance(content, dict):
        raise ValueError("it holds no JSON object")
    return content
