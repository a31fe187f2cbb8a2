"""The workers of a Dask scheduler. Inputs and results travel with the jobs, through no disk."""

import asyncio
import contextlib
import functools
import logging
import re
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from experiments.runner import dask_worker
from experiments.runner.execution import JobCall, JobOutcome
from extraction.errors import InputError, missing_extra

SECONDS_TO_CONNECT = 5.0
SECONDS_FOR_A_FIRST_WORKER = 10.0
SECONDS_FOR_A_NEW_WORKER = 300.0  # after the last has gone, as when a batch queue replaces them
_SECONDS_TO_ANSWER = 60.0  # the first question makes each process import shepherd
_SECONDS_BETWEEN_COUNTS = 0.5
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})")
_SAME_RELEASE = "Install the same one everywhere, and start the scheduler and its workers again."


class ClusterBackend:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._study = secrets.token_hex(8)
        self._running: set[Any] = set()
        self._fault: InputError | None = None
        self._threads, self._counted = 0, 0.0
        self._deadline = time.monotonic() + SECONDS_FOR_A_FIRST_WORKER

    def check(self) -> None:
        """Wait for a worker, and refuse a cluster that would compute something else."""
        while not self.capacity():
            time.sleep(_SECONDS_BETWEEN_COUNTS)
        with self._connected() as client:
            asked = client.run(
                dask_worker.release, on_error="return", callback_timeout=_SECONDS_TO_ANSWER
            )
            answers = {f"the worker at {address}": answer for address, answer in asked.items()}
            try:
                answers["the scheduler"] = client.run_on_scheduler(dask_worker.release)
            except (ImportError, AttributeError) as error:
                answers["the scheduler"] = error
        for place, answer in answers.items():
            gone = isinstance(answer, OSError)  # a worker may leave at any time
            if answer != dask_worker.release() and not gone:
                raise _other_release(place, answer)

    def capacity(self) -> int:
        if self._fault:
            raise self._fault
        if (now := time.monotonic()) > self._counted + _SECONDS_BETWEEN_COUNTS:
            with self._connected() as client:
                self._threads = sum(client.nthreads(callback_timeout=_SECONDS_TO_ANSWER).values())
            self._counted = now
            if self._threads:
                self._deadline = now + SECONDS_FOR_A_NEW_WORKER
            elif now > self._deadline:
                raise InputError(
                    f"The scheduler at {self._address} has no workers. Start some with "
                    f"`dask worker {self._address}`, and run the study again."
                )
        return self._threads

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        """The client. Without its scheduler, it raises errors of many kinds."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield self._client
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise InputError(
                f"Lost the scheduler at {self._address}. "
                f"Finished jobs are kept: run the study again."
            ) from error

    def submit(self, call: JobCall, deliver: Callable[[JobOutcome], None]) -> None:
        with self._connected() as client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a table, sent on purpose
            future = client.submit(
                dask_worker.run_job, call, self._study, dask_worker.release(),
                key=f"shepherd-{secrets.token_hex(16)}",
            )  # fmt: skip
        self._running.add(future)
        future.add_done_callback(functools.partial(self._collect, call.key, deliver))

    def _collect(self, key: str, deliver: Callable[[JobOutcome], None], future: Any) -> None:
        try:
            answer = future.result()
        except (ImportError, AttributeError) as error:
            answer = error
        except BaseException as error:  # Dask gave up on the job's workers, or was itself lost
            answer = JobOutcome(key, reason=f"Dask lost it ({type(error).__name__}).", crashed=True)
        self._running.discard(future)
        future.release()
        if isinstance(answer, JobOutcome):
            deliver(answer)
        else:
            self._fault = _other_release("a worker that joined later", answer)

    def close(self) -> None:
        with contextlib.suppress(InputError), self._connected() as client:
            client.cancel(list(self._running))
            client.run(
                dask_worker.stop_study,
                self._study,
                on_error="ignore",
                callback_timeout=SECONDS_TO_CONNECT,
            )


def _other_release(place: str, answer: object) -> InputError:
    theirs = answer if isinstance(answer, str) else "missing, or too old"
    return InputError(
        f"shepherd is {dask_worker.release()} here, but on {place} it is {theirs}. {_SAME_RELEASE}"
    )


async def _greet(address: str) -> None:
    """Dask's client would wait for ever at a port that is open but silent, as a dashboard's is."""
    from distributed import Security, connect

    options = Security().get_connection_args("client")
    (await asyncio.wait_for(connect(address, **options), SECONDS_TO_CONNECT)).abort()


def _connect(address: str) -> Any:
    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts["port"]) < 2**16:
        raise InputError(f"{address!r} is no scheduler's address. Write it as tcp://HOST:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(missing_extra("--scheduler", "cluster")) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs what we put in one line
    try:
        with ThreadPoolExecutor(1) as pool:  # in a notebook, this thread has an event loop already
            pool.submit(asyncio.run, _greet(address)).result()
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:  # what another kind of server says can raise anything
        secure = address.startswith("tls")
        raise InputError(
            f"No Dask scheduler answers at {address}. Start `dask scheduler`, and give the address "
            f"that it prints.{' Check the certificates in your Dask settings.' * secure}"
        ) from error


@contextlib.contextmanager
def cluster_backend(address: str) -> Iterator[ClusterBackend]:
    with (
        contextlib.closing(_connect(address)) as client,
        contextlib.closing(ClusterBackend(client, address)) as backend,
    ):
        backend.check()
        yield backend
