"""The same jobs on a real Dask scheduler, which these tests start on loopback."""

import csv
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from experiments.runner import JobStore, cluster, in_order, run_jobs
from experiments.study import report
from extraction import InputError
from tests.references.cluster import ROOT, Cluster
from tests.references.jobs import alive, marked_job, starts, sums, until

pytest.importorskip("distributed", reason="the cluster extra is not installed")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start_scheduler()
        started.workers = [started.start_worker() for _ in range(2)]
        yield started


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(1)
    yield pool.submit
    pool.shutdown(wait=False)


def test_results_are_those_of_local_workers(dask, tmp_path):
    (tmp_path / "bad.raise").touch()
    jobs, stores = sums(b"1,2"), [JobStore(tmp_path / name) for name in ("local", "dask")]
    run_jobs(jobs, stores[0], workers=1)
    summary = run_jobs([*jobs, marked_job(tmp_path, "bad")], stores[1], scheduler=dask.address)
    assert [failure.reason for failure in summary.failures] == ["ZeroDivisionError: two lines"]
    for job in in_order(jobs):
        local, remote = (store.load(job) for store in stores)
        assert (local.row, local.files) == (remote.row, remote.files)


STUDY = """
[[table]]
data = "P2"
rows = 200
splits = 2
networks = 1
epochs = 30
methods = ["ecdt", "lime"]

[method.lime]
bins = 3
"""


@pytest.mark.slow
def test_the_command_gives_the_same_rows_wherever_it_runs(dask, shepherd, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_write_figures", lambda *_: [])  # slow, and tested elsewhere
    (tmp_path / "study.toml").write_text(STUDY)
    found = []
    for out, option in enumerate(["--jobs 1", "--jobs 2", f"--scheduler {dask.address}"]):
        assert shepherd(f"study study.toml --out {out} {option} --json").json["jobs_run"] == 6
        rows = csv.DictReader((tmp_path / f"{out}/rows.csv").read_text().splitlines())
        found.append([{k: v for k, v in row.items() if "seconds" not in k} for row in rows])
    assert found[0] == found[1] == found[2] and all(row["accuracy"] for row in found[0])


@pytest.mark.slow
def test_ctrl_c_ends_the_jobs_on_the_cluster(dask, tmp_path):
    def interrupt(*_):
        if starts(tmp_path):
            raise KeyboardInterrupt

    (tmp_path / "a.wait").touch()
    with pytest.raises(KeyboardInterrupt):
        jobs = [marked_job(tmp_path, "a")]
        run_jobs(jobs, JobStore(tmp_path), scheduler=dask.address, progress=interrupt)
    ((process, _),) = starts(tmp_path)
    assert not alive(process)


@pytest.mark.slow
def test_a_worker_that_is_ended_mid_job_costs_only_time(dask, tmp_path, background):
    (tmp_path / "a.wait").touch()
    jobs = [marked_job(tmp_path, "b", a=marked_job(tmp_path, "a"))]
    study = background(run_jobs, jobs, JobStore(tmp_path / "out"), scheduler=dask.address)
    ((process, parent),) = until(lambda: starts(tmp_path, "a"))
    next(worker for worker in dask.workers if worker.pid == parent).kill()
    until(lambda: not alive(process), 30)
    (tmp_path / "a.wait").unlink()
    assert (study.result(120).run, study.result().failures) == (2, ())
    assert [len(starts(tmp_path, name)) for name in "ab"] == [2, 1]


@pytest.mark.slow
def test_no_workers_then_other_code_then_no_scheduler(tmp_path, monkeypatch, background):
    other = tmp_path / "other"
    for package in ("shepherd_env", "extraction", "agents", "experiments"):
        unwanted = shutil.ignore_patterns("shipped", "*.nb?")
        shutil.copytree(ROOT / package, other / package, ignore=unwanted)
    (other / "extraction/added.py").write_text("ADDED = 1")
    jobs, store = [marked_job(tmp_path, "a")], JobStore(tmp_path / "out")
    (tmp_path / "a.wait").touch()
    with Cluster(tmp_path) as dask:
        dask.start_scheduler()
        with monkeypatch.context() as patch, pytest.raises(InputError, match="has no workers"):
            patch.setattr(cluster, "SECONDS_FOR_A_FIRST_WORKER", 0.1)
            run_jobs(jobs, store, scheduler=dask.address)

        worker = dask.start_worker()
        study = background(run_jobs, jobs, store, scheduler=dask.address)
        until(lambda: starts(tmp_path))
        latecomer = dask.start_worker(other)
        worker.kill()
        with pytest.raises(InputError, match="on a worker that joined later it is"):
            study.result(120)
        with pytest.raises(InputError, match=r"on the worker at tcp://127\S+ it is \d"):
            run_jobs(jobs, store, scheduler=dask.address)
        assert len(starts(tmp_path)) == 1

        latecomer.kill()
        until(lambda: not dask.worker_names())
        dask.start_worker(nanny=True)
        study = background(run_jobs, jobs, store, scheduler=dask.address)
        until(lambda: len(starts(tmp_path)) == 2 or study.done())
        assert not study.done()
        dask.scheduler.kill()
        with pytest.raises(InputError, match="Lost the scheduler"):
            study.result(120)
        (tmp_path / "a.wait").unlink()


def test_an_unreachable_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):  # open, but silent
            run_jobs(sums(b""), JobStore(tmp_path), scheduler=address)
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
        run_jobs(sums(b""), JobStore(tmp_path), scheduler=address)


@pytest.mark.parametrize("address", ["", "8786", "tcp://", "tcp://127.0.0.1:99999", "a b:1"])
def test_what_is_no_address(tmp_path, address):
    with pytest.raises(InputError, match="is no scheduler's address"):
        run_jobs(sums(b""), JobStore(tmp_path), scheduler=address)
