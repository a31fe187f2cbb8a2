"""Running jobs once each, on this machine or a cluster. It knows nothing of what they compute."""

from experiments.runner.coordinator import JobFailure, JobsSummary, run_jobs
from experiments.runner.job import Blob, Job, JobInputs, in_order, job_kind
from experiments.runner.result import JobResult
from experiments.runner.store import JobStore

__all__ = [
    "Blob", "Job", "JobFailure", "JobInputs", "JobResult", "JobStore", "JobsSummary",
    "in_order", "job_kind", "run_jobs",
]  # fmt: skip
