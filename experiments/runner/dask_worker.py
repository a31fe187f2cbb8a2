"""What runs inside a Dask worker. Each of its threads runs its jobs in one `Worker`.

The Dask worker itself stays idle, so it answers its scheduler however long a kernel runs.
"""

import functools
import hashlib
import importlib.metadata
import threading
from pathlib import Path

from experiments.runner.execution import JobCall, JobOutcome
from experiments.runner.local import Worker

_PACKAGES = ("shepherd_env", "extraction", "agents", "experiments")

_workers: dict[int, tuple[Worker, str]] = {}  # by thread, with the study that last used each
_changing = threading.Lock()


@functools.cache
def release() -> str:
    """The version, and a hash of the source: installs from git share one version number."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted((root / package).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{importlib.metadata.version('shepherd-rules')} ({digest.hexdigest()[:8]})"


def run_job(call: JobCall, study: str, wanted: str) -> JobOutcome | str:
    """The outcome, or this worker's release if it is not the one wanted."""
    if release() != wanted:
        return release()
    with _changing:
        worker, _ = _workers.get(threading.get_ident()) or (Worker(), study)
        _workers[threading.get_ident()] = worker, study
    return worker.run(call)


def stop_study(study: str) -> None:
    """End a study's processes, busy or idle, and leave those of other studies."""
    with _changing:
        for thread in [thread for thread, (_, user) in _workers.items() if user == study]:
            _workers.pop(thread)[0].close()
