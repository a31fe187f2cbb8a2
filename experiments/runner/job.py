"""A job, and its key: a hash of all that decides its result, and of nothing else."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from experiments.runner.result import JobResult, plain
from extraction.errors import InputError
from extraction.files.writing import PathLike


@dataclasses.dataclass(frozen=True)
class Blob:
    """Data that is known by its hash. A file's content stays on disk until a job needs it."""

    digest: str
    source: Path | bytes = dataclasses.field(repr=False, compare=False)

    @classmethod
    def of(cls, source: PathLike | bytes) -> "Blob":
        if isinstance(source, bytes):
            return cls(hashlib.sha256(source).hexdigest(), source)
        path = Path(source).resolve()
        with path.open("rb") as file:
            return cls(hashlib.file_digest(file, "sha256").hexdigest(), path)

    def read(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        content = self.source.read_bytes()
        if Blob.of(content) != self:
            raise InputError(f"{self.source} changed while the study ran. Run the study again.")
        return content


@dataclasses.dataclass(frozen=True)
class JobInputs:
    """All that a job's function may depend on, under the names that its `Job` uses."""

    settings: Mapping[str, Any]
    needs: Mapping[str, JobResult]
    data: Mapping[str, bytes]


JobFunction = Callable[[JobInputs], JobResult]


def job_kind(name: str, *, version: int) -> Callable[[JobFunction], JobFunction]:
    """Mark a job's function with what stands for it in keys, wherever the function lives.

    `name` is unique, and never changes. Raise `version` when the function's results change, and
    its jobs run again.
    """

    def mark(function: JobFunction) -> JobFunction:
        vars(function)["job_kind"] = {"function": name, "version": version}
        return function

    return mark


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Job:
    """One call of `function`. `label` names the job to people, and is no part of its key."""

    function: JobFunction
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    needs: Mapping[str, "Job"] = dataclasses.field(default_factory=dict, repr=False)
    data: Mapping[str, Blob] = dataclasses.field(default_factory=dict)
    label: str = ""
    key: str = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        top_level = self.function.__qualname__.isidentifier()
        if not top_level or self.function.__module__ == "__main__":
            raise InputError(
                f"Workers cannot import {self.import_path}. Put it at the top of a module."
            )
        if "job_kind" not in vars(self.function):
            raise InputError(f"{self.import_path} has no version. Mark it with @job_kind.")
        # The function sees what the key sees: lists for tuples, and names in sorted order.
        settings = json.loads(json.dumps(dict(self.settings), sort_keys=True, default=plain))
        computed = {
            **vars(self.function)["job_kind"],
            "settings": settings,
            "needs": {name: job.key for name, job in self.needs.items()},
            "data": {name: blob.digest for name, blob in self.data.items()},
        }
        key = hashlib.sha256(json.dumps(computed, sort_keys=True).encode()).hexdigest()[:32]
        object.__setattr__(self, "settings", settings)
        object.__setattr__(self, "key", key)

    @property
    def import_path(self) -> str:
        return f"{self.function.__module__}:{self.function.__qualname__}"

    def __str__(self) -> str:
        return self.label or f"{self.function.__name__} {self.key[:8]}"


def in_order(jobs: Iterable[Job]) -> list[Job]:
    """The jobs and all that they need, once for each key, each after what it needs."""
    ordered: dict[str, Job] = {}

    def visit(job: Job) -> None:
        if job.key not in ordered:
            for needed in job.needs.values():
                visit(needed)
            ordered[job.key] = job

    for job in jobs:
        visit(job)
    return list(ordered.values())
