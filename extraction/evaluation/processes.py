"""Pools of worker processes, from loky, that use one core each and end with their parent."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time

import loky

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


def process_pool(workers: int, **environment: str) -> loky.ProcessPoolExecutor:
    """The thread that first submits to it must outlive it."""
    multiprocessing.current_process().daemon = False  # or a Dask worker could have no children
    return loky.ProcessPoolExecutor(
        workers, initializer=_initialise, initargs=(os.getpid(),), env=_ENVIRONMENT | environment
    )
