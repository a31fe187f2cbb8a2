"""A study's jobs: two workers against one, and the coordinator's memory as the jobs multiply."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import loky
import numpy as np

from experiments.bench.exact import random_network
from experiments.bench.timing import Row, Settings, best_of, peak_megabytes, timed
from experiments.runner import Job, JobInputs, JobResult, JobStore, job_kind, run_jobs
from extraction import InputError, extract, fidelity
from extraction.methods.measured import warm_up

_SHAPE, _NETWORKS = "4-32-32-4", 100
_RESULT_BYTES = 100_000
_FEW, _MANY = 100, 1_000


@job_kind("bench:extract_exactly", version=1)
def extract_exactly(given: JobInputs) -> JobResult:
    network = random_network(given.settings["shape"], given.settings["seed"])
    rules = extract(network, "ecdt")
    return JobResult({"rules": len(rules), "fidelity": fidelity(rules, network)})


@job_kind("bench:draw_bytes", version=1)
def draw_bytes(given: JobInputs) -> JobResult:
    return JobResult(
        {}, {"drawn": np.random.default_rng(given.settings["seed"]).bytes(_RESULT_BYTES)}
    )


def _seconds(jobs: list[Job], workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:

        def study() -> None:
            for failure in run_jobs(jobs, JobStore(folder), workers=workers).failures:
                raise InputError(f"The benchmark's job failed: {failure.reason}")

        return timed(study)


def _chain_cost(count: int) -> tuple[float, str]:
    """Seconds for `count` jobs, half of which feed the rest, and this process's peak memory."""
    first = [Job(draw_bytes, {"seed": seed}) for seed in range(count // 2)]
    seconds = _seconds([Job(draw_bytes, job.settings, {"earlier": job}) for job in first], 2)
    peak = peak_megabytes()
    return seconds, "not measured (it needs Linux)" if peak is None else f"{peak:.1f} MB"


def _in_a_new_process(count: int) -> tuple[float, str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_chain_cost, count).result()


def job_scaling(settings: Settings) -> Iterator[Row]:
    seeds = range(settings.seed, settings.seed + _NETWORKS)
    jobs = [Job(extract_exactly, {"shape": _SHAPE, "seed": seed}) for seed in seeds]
    warm_up("ecdt")
    _seconds(jobs[:1], 1)  # compiles what is left, so that the timed workers only load it
    two, one = best_of(2, lambda: _seconds(jobs, 2), lambda: _seconds(jobs, 1))
    yield Row(
        f"A study of {_NETWORKS} exact extractions from {_SHAPE} networks, two jobs at a time",
        two,
        "One job at a time",
        one,
        at_least=1.7 if loky.cpu_count() > 1 else None,
        note="Both include starting the workers and storing the results.",
    )
    (few, few_peak), (many, many_peak) = map(_in_a_new_process, (_FEW, _MANY))
    yield Row(
        f"Each of {_MANY:,} jobs that only return {_RESULT_BYTES // 1000} kB",
        many / _MANY,
        f"Each of {_FEW}",
        few / _FEW,
        at_most=1.5,
        note=f"The coordinator's peak memory: {many_peak} with {_MANY:,}, {few_peak} with {_FEW}.",
    )
