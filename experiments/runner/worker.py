"""A child process that does jobs one after another, on one thread.

Every backend runs jobs in these. Thread counts must be set before a library loads, so only a new
process can promise them, and a job that crashes takes nothing else with it.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading

from experiments.runner.messages import Order, Reply

# Torch reads the first two. The project's own pools follow numba.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS",
)  # fmt: skip


def _start(scratch: str) -> subprocess.Popen[bytes]:
    settings = dict.fromkeys(_THREAD_COUNTS, "1")
    settings |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0", "TMPDIR": scratch}
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", "experiments.runner.serving"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | settings,
        # Ctrl-C is for the parent, which closes its workers. A new session would escape `nice`.
        process_group=0,
    )


def _end(process: subprocess.Popen[bytes]) -> str:
    """Release a process whose pipe has closed, and say how it ended."""
    process.kill()
    with contextlib.suppress(OSError), process:
        pass
    status = process.wait()
    return (
        f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
    )


class Worker:
    """One thread calls `do`, and must outlive the process. Any thread may call `close`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        # A job that is stopped cannot remove its own temporary files.
        self._scratch = tempfile.TemporaryDirectory(prefix="shepherd-", ignore_cleanup_errors=True)
        self._changing, self._busy = threading.Lock(), threading.Lock()

    def do(self, order: Order) -> Reply:
        with self._busy:
            with self._changing:
                if self._closed:
                    return Reply(order.key, reason="The study was stopped.")
                process = self._process = self._process or _start(self._scratch.name)
            assert process.stdin and process.stdout
            try:
                pickle.dump(order, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (EOFError, OSError, MemoryError, pickle.UnpicklingError):
                self._process = None
                reason = f"Its process ended ({_end(process)})."
                return Reply(order.key, reason=reason, crashed=True)

    def close(self) -> None:
        with self._changing:
            self._closed, process = True, self._process
        if process:
            process.kill()
            with self._busy:
                _end(process)
        self._scratch.cleanup()
