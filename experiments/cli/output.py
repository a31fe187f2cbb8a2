"""What a command prints: results on standard output, progress on standard error."""

import contextlib
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

_SECONDS_TO_FIRST_LINE, _SECONDS_BETWEEN_LINES = 1, 5
_COMPILING = "compiling, on first use only"
_speaking = threading.Event()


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


def speak_up() -> None:
    """Let progress reach a log. Only a real process does, since when it speaks is up to chance."""
    _speaking.set()


@contextlib.contextmanager
def _ticking(tick: Callable[[bool], None]) -> Iterator[None]:
    """Calls `tick(compiling)` a few times a second, on a thread of its own."""
    from numba.core import event

    compiling, ended = [0], threading.Event()

    class Counter(event.Listener):
        def on_start(self, _: event.Event) -> None:
            compiling[0] += 1

        def on_end(self, _: event.Event) -> None:
            compiling[0] -= 1

    def watch() -> None:
        while not ended.wait(0.25):
            tick(compiling[0] > 0)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    try:
        with event.install_listener("numba:compile", Counter()):
            yield
    finally:
        ended.set()
        thread.join()


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total, note="")`: a bar on a terminal, and occasional lines in a log."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(24), TaskProgressColumn()
    notes = TimeElapsedColumn(), TextColumn("{task.fields[note]}", markup=False)
    live = console.is_terminal
    bar = Progress(*columns, *notes, console=console, transient=True, disable=not live)
    task, due = bar.add_task(label, total=None, note=""), time.monotonic() + _SECONDS_TO_FIRST_LINE
    share, remark = "", ""

    def update(done: float, total: float, note: str = "") -> None:
        nonlocal share, remark
        bar.update(task, completed=done, total=total, note=note)
        share, remark = f"{done / total:.0%}" if done < total else "", note

    def tick(compiling: bool) -> None:
        nonlocal due
        bar.update(task, note=(note := _COMPILING if compiling else remark))
        if not live and time.monotonic() > due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            news = f"{share} {note}".strip()
            print(f"{label}: {news}" if news else label, file=sys.stderr, flush=True)

    with contextlib.ExitStack() as stack:
        if live:
            stack.enter_context(bar)
        if _speaking.is_set():
            stack.enter_context(_ticking(tick))
        yield update
