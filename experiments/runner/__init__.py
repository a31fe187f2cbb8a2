"""Running jobs once each, on this machine or a cluster. It knows nothing of what they compute."""

from experiments.runner.coordinator import Failure, Summary, run_jobs
from experiments.runner.job import Blob, Given, Job, in_order, job_kind
from experiments.runner.result import JobResult
from experiments.runner.store import Store

__all__ = [
    "Blob", "Failure", "Given", "Job", "JobResult", "Store", "Summary",
    "in_order", "job_kind", "run_jobs",
]  # fmt: skip
