"""Changing a folder: one writer at a time, and wholly or not at all.

Inside `changing`, each file that is written or removed first goes into an undo folder. A failure
puts those files back. So does the next command, if the process was killed.
"""

import contextlib
import contextvars
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from extraction.errors import InputError

OURS = ".shepherd-"  # begins each name that is no part of the folder's content
_LOCK, _UNDO, _DONE = (OURS + name for name in ("lock", "undo", "done"))


class BusyError(InputError):
    """Another process or thread is writing to the folder."""


def _placed(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _files(folder: Path) -> list[Path]:
    return [x.relative_to(folder) for x in folder.rglob("*") if x.is_symlink() or x.is_file()]


def _remove_empty(folders: list[Path]) -> None:
    with contextlib.suppress(OSError):
        for folder in folders:
            folder.rmdir()


class Change:
    """The undo folder holds the `old` files, and an empty one for each `new` file."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / _UNDO

    def make_way(self, path: Path) -> None:
        """Call this just before `path` is replaced or removed."""
        name = _placed(path).relative_to(self.folder)
        old, new = self.scratch / "old" / name, self.scratch / "new" / name
        if os.path.lexists(old) or new.exists() or path.is_dir():
            return
        (old if os.path.lexists(path) else new).parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            path.replace(old)
        else:
            new.touch()

    def keep(self) -> None:
        """Make final what was written so far."""
        shutil.rmtree(self.folder / _DONE, ignore_errors=True)
        if self.scratch.exists():
            self.scratch.replace(self.folder / _DONE)
            shutil.rmtree(self.folder / _DONE, ignore_errors=True)

    def undo(self) -> None:
        """It may be cut short and run again."""
        for name in _files(self.scratch / "old"):
            (self.scratch / "old" / name).replace(self.folder / name)
        for name in _files(self.scratch / "new"):
            (self.folder / name).unlink(missing_ok=True)
            _remove_empty([self.folder / parent for parent in name.parents[:-1]])
        shutil.rmtree(self.scratch, ignore_errors=True)


_HELD = contextvars.ContextVar[tuple[Path, ...]]("locked folders", default=())
_OPEN = contextvars.ContextVar[tuple[Change, ...]]("changes", default=())


def change_of(path: Path) -> Change | None:
    """The open change that a file belongs to."""
    return next((x for x in _OPEN.get()[::-1] if _placed(path).is_relative_to(x.folder)), None)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. Blocks may nest, and a process that dies lets go.

    A new folder that stays empty is removed.
    """
    if (place := folder.resolve()) in _HELD.get():
        yield
        return
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    made = list(itertools.takewhile(lambda x: not x.exists(), [place, *place.parents]))
    with contextlib.ExitStack() as stack:
        stack.callback(_remove_empty, made)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(filelock.FileLock(place / _LOCK, timeout=0))
        except filelock.Timeout:
            raise BusyError(
                f"Another command is writing to {folder}. Wait for it, or choose another --out."
            ) from None
        stack.callback(_HELD.reset, _HELD.set((*_HELD.get(), place)))
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows removes it on release
                (place / _LOCK).unlink()


@contextlib.contextmanager
def changing(folder: Path) -> Iterator[Change]:
    """All that the block writes in `folder` stays, or none does. An inner block joins the outer."""
    change = Change(folder.resolve())
    if outer := next((x for x in _OPEN.get() if x.folder == change.folder), None):
        yield outer
        return
    with locked(folder):
        change.undo()
        token = _OPEN.set((*_OPEN.get(), change))
        try:
            yield change
            change.keep()
        except BaseException:
            with contextlib.suppress(OSError):  # the next command then undoes it
                change.undo()
            raise
        finally:
            _OPEN.reset(token)


def remove(path: Path) -> None:
    """Remove a file, as part of the change that it is in."""
    if change := change_of(path):
        change.make_way(path)
    path.unlink(missing_ok=True)


def recover(folder: Path) -> None:
    """Before reading a folder: undo what a killed command left half done."""
    if (folder / _UNDO).exists():
        with contextlib.suppress(BusyError), changing(folder):
            pass
