"""Reading arrays and JSON within limits, and without running anything from the file."""

import contextlib
import csv
import json
import math
import pickle
import traceback
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from errno import EINVAL
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from extraction.errors import InputError

MAX_UNPACKED_BYTES = 2**32
MAX_NETWORK_BYTES = 2**29
MAX_JSON_BYTES = 2**30
# What these libraries raise, or anything from inside them, is about the bytes that they were given.
_PARSERS = ("zipfile", "gzip", "json", "openpyxl", "numpy.lib.format", "numpy.lib._format_impl")
_PARSERS_ERRORS = (
    EOFError, UnicodeDecodeError, csv.Error, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error
)  # fmt: skip


class DamageError(ValueError):
    """A file breaks its format. Within `reading`, this becomes the line that says so."""


class _MissingError(DamageError, KeyError):
    pass


class _Entries(dict):
    """A file's entries. That one is missing is damage, unlike any other `KeyError`."""

    def __missing__(self, key: str) -> NoReturn:
        raise _MissingError(key)

    def pop(self, key: str, *default: Any) -> Any:
        return super().pop(key, *default or [self[key]])


@contextlib.contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Begin the line of an `InputError` with what it is about."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(source)):
            raise
        raise type(error)(f"{source}: {error}") from error.__cause__


def _shows_damage(error: Exception) -> bool:
    modules = [x.f_globals.get("__name__", "") for x, _ in traceback.walk_tb(error.__traceback__)]
    in_parser = any(f"{x}.".startswith(f"{parser}.") for x in modules for parser in _PARSERS)
    return in_parser or isinstance(error, (DamageError, *_PARSERS_ERRORS))


@contextlib.contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong while `path` is read into one line that names it.

    It is called damaged only if a parser or a `DamageError` says so. Any other error may as well
    be a fault in this code, so the line says that, and the error stays as its cause.
    """
    try:
        with naming(path):
            yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:
        if isinstance(error, OSError) and (error.filename or error.errno not in (None, EINVAL)):
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        cause = " ".join(cause.split())[:120]
        if _shows_damage(error):
            raise InputError(
                f"{path} is damaged, or is not {kind} ({cause}). Restore it or make it again."
            ) from None
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{path} could not be read as {kind} ({cause}). If it is as it was saved, please "
            f"report this {type(error).__name__} at {Path(place.filename).name}:{place.lineno} as "
            f"a fault in shepherd."
        ) from error


def check_format(header: Mapping[str, Any], name: str, newest: int) -> None:
    """Refuse a file of another kind, or from a later release."""
    if header.get("format") != name:
        raise DamageError(f"its format is {header.get('format')!r}, not {name!r}")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise DamageError(f"its version is {version!r}")
    if version > newest:
        raise InputError(
            f"format version {version} is newer than this release reads ({newest}). "
            f"Upgrade shepherd-rules."
        )


def open_archive(path: Path | IO[bytes], limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """Open a zip file, unless it would unpack to more than `limit` bytes."""
    archive = zipfile.ZipFile(path)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        archive.close()
        raise InputError("it has a password. Unpack it, and zip it again without one.")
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
    arrays = _Entries()
    with open_archive(path, limit) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                old = np.lib.format.read_magic(file) == (1, 0)
                read = getattr(np.lib.format, f"read_array_header_{1 if old else 2}_0")
                shape, _, dtype = read(file)
                if dtype.hasobject:
                    raise InputError(f"{member.filename} is pickled. Save plain numeric arrays.")
                if math.prod(shape) * dtype.itemsize > member.file_size:
                    raise DamageError(f"{member.filename} is cut short")
                file.seek(0)
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(file)
    return arrays, _json_object(str(arrays.pop("metadata", "{}")))


def read_json(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"it is over the limit of {MAX_JSON_BYTES // 2**20:,} MB for JSON.")
    return _json_object(path.read_bytes())  # bytes: the parser detects UTF-16 and byte-order marks


def _json_object(text: str | bytes) -> dict[str, Any]:
    if not isinstance(content := json.loads(text), dict):
        raise DamageError("it holds no JSON object")
    return _Entries(content)
