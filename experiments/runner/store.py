"""A study folder's finished jobs: one file each, in `jobs/`, named by the job's key."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from experiments.runner.job import Job
from experiments.runner.result import JobResult, unpack
from extraction.errors import InputError
from extraction.files.changing import locked
from extraction.files.reading import reading
from extraction.files.writing import PathLike, replacing


class JobStore:
    """Reading takes no lock and creates nothing."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._jobs = self.folder / "jobs"

    @contextlib.contextmanager
    def locked(self) -> Iterator["JobStore"]:
        """Keep other writers out. Blocks may nest."""
        with locked(self.folder):
            self._jobs.mkdir(exist_ok=True)
            for half_written in self._jobs.glob(f".{'[0-9a-f]' * 8}.zip"):
                half_written.unlink()
            yield self

    def path(self, job: Job) -> Path:
        return self._jobs / f"{job.key}.zip"

    def load(self, job: Job) -> JobResult:
        with reading(self.path(job), "a job's result"):
            return unpack(job.key, self.path(job).read_bytes())

    def has(self, job: Job) -> bool:
        """Whether the job's result is here, undamaged, in a format that this release reads."""
        try:
            self.load(job)
        except InputError:
            return False
        return True

    def save(self, job: Job, packed: bytes) -> None:
        with replacing(self.path(job)) as temporary, temporary.open("wb") as file:
            file.write(packed)
            file.flush()
            os.fsync(file.fileno())
