"""Worker processes on this machine, from loky. A Dask worker runs its jobs in them too."""

import pickle
import queue
import re
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky

from experiments.runner.execution import JobCall, JobOutcome, execute
from extraction.evaluation.processes import process_pool


def _execute_to_file(call: JobCall, path: Path) -> None:
    """loky would wait for ever for the rest of a long result whose process was killed."""
    path.write_bytes(pickle.dumps(execute(call)))


def _crash_reason(error: loky.BrokenProcessPool) -> str:
    if not (code := re.search(r"\((-?\d+)\)\}", str(error))):  # only its message has the status
        return "Its process ended."
    if (status := int(code[1])) >= 0:
        return f"Its process ended (exit status {status})."
    return f"Its process ended (signal {-status}, {signal.strsignal(-status)})."


class Worker:
    """A pool of one process, since a crash fails every job in a pool.

    The thread that calls `run` must outlive the process. Any thread may call `close`.
    """

    def __init__(self) -> None:
        self._pool: loky.ProcessPoolExecutor | None = None
        self._closed, self._changing = False, threading.Lock()
        # A job that is stopped cannot remove its own temporary files.
        self._scratch = tempfile.TemporaryDirectory(prefix="shepherd-", ignore_cleanup_errors=True)

    def run(self, call: JobCall) -> JobOutcome:
        path = Path(self._scratch.name, "outcome")
        try:
            with self._changing:
                if self._closed:
                    return JobOutcome(call.key, reason="The study was stopped.")
                self._pool = self._pool or process_pool(1, TMPDIR=self._scratch.name)
                future = self._pool.submit(_execute_to_file, call, path)
            future.result()
            return pickle.loads(path.read_bytes())
        except loky.BrokenProcessPool as error:
            with self._changing:
                self._pool = None
            return JobOutcome(call.key, reason=_crash_reason(error), crashed=True)
        except Exception as error:  # with no outcome, the coordinator would wait for ever
            return JobOutcome(call.key, reason=f"No worker could take it ({error!r}).")

    def close(self) -> None:
        with self._changing:
            self._closed = True
            if self._pool:
                self._pool.shutdown(kill_workers=True)
        self._scratch.cleanup()


class LocalBackend:
    """Threads wait on the workers, so that Ctrl-C never interrupts the start of a process."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._workers = [Worker() for _ in range(count)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def capacity(self) -> int:
        return len(self._workers)

    def submit(self, call: JobCall, deliver: Callable[[JobOutcome], None]) -> None:
        self._threads.submit(self._run, call, deliver)

    def _run(self, call: JobCall, deliver: Callable[[JobOutcome], None]) -> None:
        outcome = (worker := self._idle.get()).run(call)
        self._idle.put(worker)
        deliver(outcome)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._threads.shutdown(cancel_futures=True)
