"""Hands each unfinished job to a backend once what it needs is stored, and stores its result.

Results go straight to disk, and only running jobs have their inputs in memory.
"""

import collections
import contextlib
import dataclasses
import heapq
import queue
from collections.abc import Callable, Iterable
from typing import Protocol

import loky

from experiments.runner.cluster import cluster_backend
from experiments.runner.execution import JobCall, JobOutcome
from experiments.runner.job import Job, in_order
from experiments.runner.local import LocalBackend
from experiments.runner.store import JobStore
from extraction.errors import InputError

ATTEMPTS = 3  # for a job whose process ends, which may be no fault of the job's
_SECONDS_BETWEEN_CHECKS = 0.5

Progress = Callable[[int, int, str], None]


class Backend(Protocol):
    def capacity(self) -> int:
        """How many jobs may run at once. Raises `InputError` if no more can be done."""

    def submit(self, call: JobCall, deliver: Callable[[JobOutcome], None]) -> None:
        """Start the job. Some thread calls `deliver` when it ends, however it ends."""


@dataclasses.dataclass(frozen=True)
class JobFailure:
    """`reason` is one line. `trace` is the traceback, if the job raised an error."""

    job: Job
    reason: str
    trace: str = ""


@dataclasses.dataclass(frozen=True)
class JobsSummary:
    """Each distinct job counts once: it ran, it was stored already, or it failed."""

    run: int
    reused: int
    failures: tuple[JobFailure, ...]


class _JobQueue:
    """The unfinished jobs. Of those that are ready, the earliest in the list goes first."""

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs
        self.failures: dict[int, JobFailure] = {}
        self.places = {job.key: place for place, job in enumerate(jobs)}
        self._dependants = collections.defaultdict(list)
        self._awaited = [0] * len(jobs)
        for place, job in enumerate(jobs):
            for needed in {needed.key for needed in job.needs.values()} & self.places.keys():
                self._dependants[needed].append(place)
                self._awaited[place] += 1
        self.ready = [place for place, count in enumerate(self._awaited) if not count]

    def take(self) -> Job:
        return self.jobs[heapq.heappop(self.ready)]

    def put_back(self, job: Job) -> None:
        heapq.heappush(self.ready, self.places[job.key])

    def finish(self, job: Job) -> None:
        for place in self._dependants.pop(job.key, ()):
            self._awaited[place] -= 1
            if not self._awaited[place]:
                heapq.heappush(self.ready, place)

    def fail(self, job: Job, reason: str, trace: str = "") -> None:
        self.failures.setdefault(self.places[job.key], JobFailure(job, reason, trace))
        for place in self._dependants.pop(job.key, ()):
            self.fail(self.jobs[place], f"It needs {job}, which failed.")


def _call(job: Job, store: JobStore) -> JobCall:
    needs = {name: (need.key, store.path(need).read_bytes()) for name, need in job.needs.items()}
    data = {name: blob.read() for name, blob in job.data.items()}
    return JobCall(job.key, job.import_path, job.settings, needs, data)


def _work_through(
    pending: _JobQueue, backend: Backend, store: JobStore, report: Callable[[int, str], None]
) -> None:
    outcomes: queue.SimpleQueue[JobOutcome] = queue.SimpleQueue()
    running: dict[str, Job] = {}
    crashes: collections.Counter[str] = collections.Counter()
    finished = 0
    while pending.ready or running:
        capacity = backend.capacity()
        while pending.ready and len(running) < capacity:
            job = pending.take()
            try:
                call = _call(job, store)
            except (InputError, OSError) as error:
                pending.fail(job, str(error))
            else:
                running[job.key] = job
                backend.submit(call, outcomes.put)
        note = str(next(iter(running.values()), "")) if capacity else "waiting for a worker"
        report(finished + len(pending.failures), note)
        try:
            outcome = outcomes.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except queue.Empty:
            continue
        job = running.pop(outcome.key)
        if outcome.packed is not None:
            store.save(job, outcome.packed)
            pending.finish(job)
            finished += 1
        elif outcome.crashed and crashes[job.key] + 1 < ATTEMPTS:
            crashes[job.key] += 1
            pending.put_back(job)
        else:
            pending.fail(job, outcome.reason, outcome.trace)
    report(len(pending.jobs), "")


def _backend(
    workers: int | None, scheduler: str | None, jobs: int
) -> contextlib.AbstractContextManager[Backend]:
    if scheduler is None:
        return contextlib.closing(LocalBackend(min(workers or loky.cpu_count(), jobs)))
    return cluster_backend(scheduler)


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("With --scheduler, its workers set the number of jobs. Leave out --jobs.")
    if workers is not None and workers < 1:
        raise InputError(f"--jobs is {workers}. Give 1 or more.")


def run_jobs(
    jobs: Iterable[Job],
    store: JobStore,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> JobsSummary:
    """Bring the result of each job, and of each job that it needs, into `store`.

    Jobs run in `workers` local processes (by default, one for each core), or on the Dask
    scheduler at the address `scheduler`. `progress(done, total, note)` counts the jobs to run.
    """
    check_workers(workers, scheduler)
    jobs = in_order(jobs)
    with store.locked():
        pending = _JobQueue([job for job in jobs if not store.has(job)])
        total = len(pending.jobs)

        def report(done: int, note: str) -> None:
            if progress:
                progress(done, total, note)

        if total:
            with _backend(workers, scheduler, total) as backend:
                _work_through(pending, backend, store, report)
    failures = tuple(pending.failures[place] for place in sorted(pending.failures))
    return JobsSummary(total - len(failures), len(jobs) - total, failures)
