"""Small functions for jobs. Workers import them, so they cannot live in a test's own file.

Unlike a study's jobs, some leave marks in a folder, so that a test can see and steer them.
"""

import os
import signal
import tempfile
import time
from pathlib import Path

import numpy as np

from experiments.runner import Blob, Job, JobResult, job_kind


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def starts(folder, name="[a-z]"):
    """The process and parent of each start of `marked`."""
    return [tuple(map(int, path.suffix[1:].split("-")[:2])) for path in folder.glob(f"{name}.*-*")]


def alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@job_kind("tests.references.jobs:draw", version=1)
def draw(given):
    numbers = np.random.default_rng(given.settings["seed"]).random(given.settings.get("count", 4))
    print("a job may print")
    return JobResult({"first": numbers[0]}, {"numbers": numbers.tobytes()})


@job_kind("tests.references.jobs:total", version=1)
def total(given):
    drawn = sum(np.frombuffer(need.files["numbers"]).sum() for need in given.needs.values())
    return JobResult({"total": drawn, "bytes": sum(map(len, given.data.values()))})


@job_kind("tests.references.jobs:marked", version=1)
def marked(given):
    """Records its start. It then waits, raises, exits or crashes, if a file of that name is there."""
    mark = Path(given.settings["folder"], given.settings["name"])
    mark.with_suffix(f".{os.getpid()}-{os.getppid()}-{time.monotonic_ns()}").touch()
    until(lambda: not mark.with_suffix(".wait").exists())
    if mark.with_suffix(".raise").exists():
        raise ZeroDivisionError("two\nlines")
    if mark.with_suffix(".exit").exists():
        os._exit(3)
    if mark.with_suffix(".crash").exists():
        mark.with_suffix(".left").write_text(tempfile.mkdtemp())
        os.kill(os.getpid(), signal.SIGKILL)
    return JobResult({"name": mark.name}, {"numbers": np.ones(len(mark.name)).tobytes()})


@job_kind("tests.references.jobs:threads", version=1)
def threads(given):
    import numba
    import torch
    from threadpoolctl import threadpool_info

    counts = [pool["num_threads"] for pool in threadpool_info()]
    return JobResult({"counts": [numba.config.NUMBA_NUM_THREADS, torch.get_num_threads(), *counts]})


def marked_job(folder, name, **needs):
    return Job(marked, {"folder": str(folder), "name": name}, needs, label=name)


def sums(table, seeds=range(4)):
    """Each draw feeds a sum of its own, and one sum of all."""
    drawn = {str(seed): Job(draw, {"seed": seed}) for seed in seeds}
    own = [Job(total, needs={"one": job}, data={"table": Blob.of(table)}) for job in drawn.values()]
    return [*own, Job(total, needs=drawn)]
