"""Worker processes on this machine, from loky. A Dask worker runs its jobs in them too."""

import ctypes
import multiprocessing
import os
import pickle
import queue
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky

from experiments.runner.execution import JobCall, JobOutcome, execute

# Torch reads the first two. The project's own thread pools follow numba.
_THREADED_LIBRARIES = ("OMP", "MKL", "OPENBLAS", "BLIS", "NUMEXPR", "NUMBA")
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # loky would take the loading of torch for a leak
}
_PR_SET_PDEATHSIG = 1
# After `kill -9`, loky's tracker would list on the terminal the semaphores that it removes.
sys.warnoptions.append("ignore:resource_tracker")


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _initialise(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends its workers
    os.dup2(2, 1)  # standard output is for the command's result
    # loky's workers would outlive a parent that is killed.
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    if sys.platform == "linux":  # that thread must wait while compiled code holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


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

    def _new_pool(self) -> loky.ProcessPoolExecutor:
        multiprocessing.current_process().daemon = False  # or a Dask worker could have no children
        environment = _ENVIRONMENT | {"TMPDIR": self._scratch.name}
        return loky.ProcessPoolExecutor(
            1, initializer=_initialise, initargs=(os.getpid(),), env=environment
        )

    def run(self, call: JobCall) -> JobOutcome:
        path = Path(self._scratch.name, "outcome")
        try:
            with self._changing:
                if self._closed:
                    return JobOutcome(call.key, reason="The study was stopped.")
                self._pool = self._pool or self._new_pool()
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
