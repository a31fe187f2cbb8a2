"""Writing files atomically."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from extraction.files.changing import change_of

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path with the same suffix, which becomes `path` if the block succeeds."""
    path = Path(path)
    change = change_of(path)
    temporary = (
        change.scratch if change else path.parent
    ) / f".{secrets.token_hex(4)}{path.suffix}"
    temporary.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield temporary
        if change:
            change.make_way(path)
            path.parent.mkdir(parents=True, exist_ok=True)
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def write_arrays(path: PathLike, arrays: Mapping[str, Any], header: Mapping[str, Any]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, metadata=np.array(json.dumps(header)), **arrays)


def write_text(path: PathLike, text: str) -> None:
    write_parts(path, [text])


def write_parts(path: PathLike, parts: Iterable[str]) -> None:
    """Write a text atomically, without holding all of it."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(parts)
