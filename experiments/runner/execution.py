"""One call of a job's function. It holds no path: a worker may share no disk with the study."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import pkgutil
import platform
import time
import traceback
import warnings
from collections.abc import Mapping
from typing import Any

from experiments.runner.job import JobInputs
from experiments.runner.result import pack, unpack
from extraction.errors import InputError, UnhelpfulListWarning

_RECORDED = ("shepherd-rules", "numpy", "scipy", "numba", "scikit-learn", "c50py", "torch")


@dataclasses.dataclass(frozen=True)
class JobCall:
    """`needs` holds the key and the packed result of each job that this one needs."""

    key: str
    import_path: str
    settings: Mapping[str, Any]
    needs: Mapping[str, tuple[str, bytes]]
    data: Mapping[str, bytes]


@dataclasses.dataclass(frozen=True)
class JobOutcome:
    """A packed result, or why there is none. `crashed` says that the worker's process ended."""

    key: str
    packed: bytes | None = None
    reason: str = ""
    trace: str = ""
    crashed: bool = False


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _RECORDED:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions


def execute(call: JobCall) -> JobOutcome:
    try:
        function = pkgutil.resolve_name(call.import_path)
        needs = {name: unpack(*call.needs[name]) for name in sorted(call.needs)}
        given = JobInputs(call.settings, needs, dict(sorted(call.data.items())))
        started, cpu_started = time.perf_counter(), time.process_time()
        # Among hundreds of jobs some lists are poor, and their rows say so.
        with warnings.catch_warnings(action="ignore", category=UnhelpfulListWarning):
            returned = function(given)
        result = dataclasses.replace(
            returned,
            seconds=time.perf_counter() - started,
            cpu_seconds=time.process_time() - cpu_started,
            versions=_versions(),
        )
        return JobOutcome(call.key, pack(call.key, result))
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        reason = " ".join(f"{kind}{error}".split())
        return JobOutcome(call.key, reason=reason, trace=traceback.format_exc())
