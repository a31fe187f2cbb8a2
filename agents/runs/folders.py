"""Where runs and their files are, and where new ones may go."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agents.control.heuristic import HEURISTICS
from extraction import InputError
from extraction.files.changing import Change, changing, recover
from extraction.files.writing import PathLike
from extraction.rules.storage import SUFFIXES, TEXT, in_a_run

SHIPPED = Path(__file__).parents[1] / "shipped"
CHECKPOINT = "checkpoint.npz"
_RULES_NAME = re.compile(r"\w[\w.-]*")
_RESERVED = (*HEURISTICS, "network")


def is_rules_name(name: str) -> bool:
    """Whether rules may have this name."""
    return bool(_RULES_NAME.fullmatch(name)) and name not in _RESERVED


def check_rules_name(name: str) -> None:
    if not is_rules_name(name):
        raise InputError(f"Rules cannot be named {name!r}. Use a new name of letters and digits.")


def is_text(path: Path) -> bool:
    return path.suffix.lower() == TEXT


def check_text_name(path: Path) -> None:
    """Refuse to put a text in a run under a name that is taken."""
    twins = [path.with_suffix(suffix) for suffix in SUFFIXES if suffix != TEXT]
    taken = not is_rules_name(path.stem) or any(twin.exists() for twin in twins)
    if taken and is_text(path) and in_a_run(path):
        raise InputError(
            f"{path}: the run cannot tell rules by the name {path.stem!r}. "
            f"Use a new name of letters and digits, such as edited.txt."
        )


def is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(SHIPPED.resolve())


def check_not_shipped(out: Path) -> None:
    if is_shipped(out):
        raise InputError(f"{out} is among the shipped runs. Choose another --out.")


def check_free(out: Path) -> None:
    """Refuse a folder in which a new run would overwrite something."""
    check_not_shipped(out)
    recover(out)
    if (out / "run.json").exists():
        raise InputError(f"{out} already holds a run. Choose another --out.")
    if (out / CHECKPOINT).exists():
        raise InputError(f"{out} holds unfinished training. Add --resume, or choose another --out.")
    if out.exists() and (not out.is_dir() or any(p.name[0] != "." for p in out.iterdir())):
        raise InputError(f"{out} is not an empty folder. Choose another --out.")


@contextlib.contextmanager
def new_run(out: Path) -> Iterator[Change]:
    """The block makes a whole run in a free folder, or leaves none."""
    check_free(out)
    with changing(out) as change:
        check_free(out)  # another command may have been quicker
        yield change


def find_run(source: PathLike) -> Path:
    """The run's folder. A folder of the user's comes before a shipped run of the same name."""
    path, shipped = Path(source), sorted(folder.name for folder in SHIPPED.iterdir())
    recover(path)
    if (path / "run.json").exists():
        return path
    if (path / CHECKPOINT).exists():
        raise InputError(f"{path} is not fully trained. Run: shepherd train --out {path} --resume")
    if str(source) in shipped:
        return SHIPPED / path
    cause = (
        "has no run.json" if path.is_dir() else "is a file" if path.exists() else "does not exist"
    )
    raise InputError(
        f"{path} {cause}. Give a folder made by shepherd train, or a shipped run: "
        f"{', '.join(shipped)}."
    )


def check_outputs(paths: Iterable[Path], force: bool, option: str = "--out") -> None:
    """Before any work: refuse to replace a result unasked, or to write where it cannot be done."""
    for path in paths:
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if is_shipped(path):
            raise InputError(f"{path} is inside a shipped run. Choose another {option}.")
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path} cannot be written as a file. Choose another {option}.")
        if path.exists() and not force:
            raise InputError(f"{path} already exists. Add --force, or choose another {option}.")
