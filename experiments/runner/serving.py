"""A worker process's own code: orders come on standard input, and replies leave on its output."""

import contextlib
import ctypes
import dataclasses
import functools
import importlib.metadata
import os
import pickle
import pkgutil
import platform
import queue
import signal
import sys
import threading
import time
import traceback
from typing import BinaryIO

from experiments.runner.job import Given
from experiments.runner.messages import Order, Reply
from experiments.runner.result import pack, unpack
from extraction.errors import InputError

_RECORDED = ("shepherd-rules", "numpy", "scipy", "numba", "scikit-learn", "c50py", "torch")
_PR_SET_PDEATHSIG = 1


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _RECORDED:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions


def _carry_out(order: Order) -> Reply:
    try:
        function = pkgutil.resolve_name(order.function)
        needs = {name: unpack(*order.needs[name]) for name in sorted(order.needs)}
        given = Given(order.settings, needs, dict(sorted(order.data.items())))
        started, cpu_started = time.perf_counter(), time.process_time()
        result = dataclasses.replace(
            function(given),
            seconds=time.perf_counter() - started,
            cpu_seconds=time.process_time() - cpu_started,
            versions=_versions(),
        )
        return Reply(order.key, pack(order.key, result))
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        reason = " ".join(f"{kind}{error}".split())
        return Reply(order.key, reason=reason, trace=traceback.format_exc())


def _listen(orders: BinaryIO, inbox: queue.SimpleQueue[Order]) -> None:
    """The pipe closes when the parent ends, however it ends, and then so does this process."""
    try:
        while True:
            inbox.put(pickle.load(orders))
    finally:
        os._exit(1)


def serve() -> None:
    if sys.platform == "linux":  # `_listen` must wait while compiled code holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a job can neither read nor write the pipes
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Order] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders, inbox), daemon=True).start()
    while True:
        pickle.dump(_carry_out(inbox.get()), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
