"""What a command prints: results on standard output, progress on standard error."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

_SECONDS_BETWEEN_LINES = 5


class Output:
    """With `--json`, only `result` reaches standard output, whatever a user's code prints."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._stdout = as_json, sys.stdout
        self._redirect = contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)
        self._console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)

    def __enter__(self) -> "Output":
        self._redirect.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._redirect.__exit__(*error)

    def say(self, text: str = "") -> None:
        if not self._as_json:
            print(text, file=self._stdout, flush=True)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
        """The first `words` columns are text, and the rest figures. Nothing is cut to fit."""
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
        for column, title in enumerate(header):
            table.add_column(title, justify="left" if column < words else "right", no_wrap=True)
        for row in rows:
            table.add_row(*row)
        if not self._as_json:
            self._console.width = 10_000
            self._console.print(table)

    def result(self, content: dict[str, Any]) -> None:
        if self._as_json:
            print(json.dumps(content, allow_nan=False, default=str), file=self._stdout, flush=True)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total, note="")`: a bar on a terminal, and occasional lines in a log."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(24), TaskProgressColumn()
    notes = TimeElapsedColumn(), TextColumn("{task.fields[note]}", markup=False)
    live = console.is_terminal
    bar = Progress(*columns, *notes, console=console, transient=True, disable=not live)
    task, last_line = bar.add_task(label, total=None, note=""), time.monotonic()

    def update(done: float, total: float, note: str = "") -> None:
        nonlocal last_line
        bar.update(task, completed=done, total=total, note=note)
        if not live and done < total and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print(f"{label}: {done / total:.0%} {note}".rstrip(), file=sys.stderr, flush=True)

    with bar if live else contextlib.nullcontext():
        yield update
