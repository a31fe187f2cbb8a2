"""Worker processes on this machine."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from experiments.runner.messages import Order, Reply
from experiments.runner.worker import Worker


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalBackend:
    """Each thread of a pool minds one worker."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._own = threading.local()
        self._pool = ThreadPoolExecutor(count)
        self._workers = [Worker() for _ in range(count)]
        self._unclaimed = list(self._workers)

    def capacity(self) -> int:
        return self._count

    def submit(self, order: Order, deliver: Callable[[Reply], None]) -> None:
        self._pool.submit(lambda: deliver(self._do(order)))

    def _do(self, order: Order) -> Reply:
        if not hasattr(self._own, "worker"):
            self._own.worker = self._unclaimed.pop()
        try:
            return self._own.worker.do(order)
        except Exception as error:  # with no reply, the coordinator would wait for ever
            return Reply(order.key, reason=f"No worker could take it ({error!r}).")

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._pool.shutdown(cancel_futures=True)
