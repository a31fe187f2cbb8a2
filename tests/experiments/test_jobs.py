"""Keys, stored results and local workers."""

import contextlib
import importlib
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from experiments.runner import Blob, Job, JobResult, JobStore, in_order, job_kind, run_jobs
from experiments.runner.coordinator import ATTEMPTS
from experiments.runner.result import pack
from extraction import InputError
from tests.references import jobs as reference
from tests.references.jobs import alive, draw, marked_job, starts, sums, total, until

ROOT = Path(__file__).parents[2]
linux = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")


def counts(summary):
    return summary.run, summary.reused, len(summary.failures)


def test_a_key_follows_what_is_computed_and_nothing_else(tmp_path, monkeypatch):
    def key(function=total, settings=None, seed=0, table=b"1,2", name="x", label=""):
        settings = settings or {"a": 1, "b": [2, 3]}
        needs, data = {name: Job(draw, {"seed": seed})}, {"table": Blob.of(table)}
        return Job(function, settings, needs, data, label).key

    (tmp_path / "anywhere.csv").write_bytes(b"1,2")
    reordered = {"b": (2, np.int64(3)), "a": 1}
    assert key() == key(settings=reordered, table=tmp_path / "anywhere.csv", label="other")
    keys = [key(), key(draw), key(settings={"a": 2, "b": [2, 3]}), key(seed=1), key(table=b"1,3")]
    keys.append(key(name="y"))
    monkeypatch.setitem(total.job_kind, "version", 2)
    assert len({*keys, key()}) == 7


def test_a_function_that_is_moved_and_renamed_keeps_its_stored_jobs(tmp_path, monkeypatch):
    source = Path(reference.__file__).read_text().replace("def draw(", "def sample(")
    (tmp_path / "elsewhere.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    moved, store = importlib.import_module("elsewhere").sample, JobStore(tmp_path)
    shutil.copytree(ROOT / "tests/formats/job-result-v1", tmp_path / "jobs")
    jobs = [Job(moved, {"seed": seed}) for seed in (7, 8)]
    assert counts(run_jobs(jobs, store)) == (1, 1, 0)
    assert store.load(Job(draw, {"seed": 8})).row == {"first": np.random.default_rng(8).random()}


def test_a_function_that_workers_cannot_name_is_refused():
    with pytest.raises(InputError, match="top of a module"):
        Job(job_kind("inner", version=1)(lambda given: JobResult({})))
    with pytest.raises(InputError, match="has no version"):
        Job(sums)


def test_a_result_of_the_first_format_is_reused(tmp_path):
    shutil.copytree(ROOT / "tests/formats/job-result-v1", tmp_path / "jobs")
    job, store = Job(draw, {"seed": 7}), JobStore(tmp_path)
    assert counts(run_jobs([job], store)) == (0, 1, 0)
    expected, result = np.random.default_rng(7).random(4), store.load(job)
    assert (result.row, result.files) == ({"first": expected[0]}, {"numbers": expected.tobytes()})


def test_no_damage_to_a_result_goes_unseen(tmp_path):
    job, store = Job(draw, {"seed": 0}), JobStore(tmp_path)
    result = JobResult({"rules": 12}, {"network": bytes(range(40))})
    packed = pack(job.key, result)
    store.path(job).parent.mkdir()
    damaged = [packed[:cut] for cut in range(0, len(packed), 7)] + [pack("another", result)]
    for content in damaged:
        store.path(job).write_bytes(content)
        assert not store.has(job)
    for place in range(len(packed)):
        for flipped in (1, 6, 128):  # 6 turns the method of compression into another
            changed = bytearray(packed)
            changed[place] ^= flipped
            store.path(job).write_bytes(changed)
            assert not store.has(job) or store.load(job) == result


def test_rows_are_right_and_only_what_changed_runs_again(tmp_path, capfd):
    (table := tmp_path / "table.csv").write_bytes(b"1,2")
    jobs, store, seen = sums(table), JobStore(tmp_path / "out"), []
    summary = run_jobs(jobs * 2, store, workers=2, progress=lambda *call: seen.append(call))
    assert counts(summary) == (9, 0, 0) and seen[-1] == (9, 9, "")
    assert capfd.readouterr().out == ""
    expected = [np.random.default_rng(seed).random(4).sum() for seed in range(4)]
    rows = [{"total": value, "bytes": 3} for value in expected]
    assert [store.load(job).row for job in jobs] == [*rows, {"total": sum(expected), "bytes": 0}]
    assert store.load(jobs[0]).versions["numpy"] == np.__version__
    assert counts(run_jobs(jobs, store)) == (0, 9, 0)

    table.write_bytes(b"1,2,3")
    store.path(jobs[0].needs["one"]).write_bytes(b"damaged")
    assert counts(run_jobs(sums(table), store, workers=1)) == (5, 4, 0)
    assert store.load(sums(table)[0]).row == {"total": expected[0], "bytes": 5}


def test_failures_are_reported_with_their_dependants_and_tried_again(tmp_path):
    (tmp_path / "a.raise").touch(), (tmp_path / "b.crash").touch()
    a, b, c = (marked_job(tmp_path, name) for name in "abc")
    jobs = [marked_job(tmp_path, "e", d=marked_job(tmp_path, "d", a=a, c=c)), b]
    summary = run_jobs(jobs, store := JobStore(tmp_path / "out"), workers=1)
    assert [(str(failure.job), failure.reason) for failure in summary.failures] == [
        ("a", "ZeroDivisionError: two lines"),
        ("d", "It needs a, which failed."),
        ("e", "It needs d, which failed."),
        ("b", f"Its process ended (signal 9, {signal.strsignal(9)})."),
    ]
    assert "in marked" in summary.failures[0].trace and counts(summary) == (1, 0, 4)
    assert [len(starts(tmp_path, name)) for name in "abcde"] == [1, ATTEMPTS, 1, 0, 0]
    assert not Path((tmp_path / "b.left").read_text()).exists()
    (tmp_path / "a.raise").unlink(), (tmp_path / "b.crash").unlink()
    assert counts(run_jobs(jobs, store, workers=1)) == (4, 1, 0)


@pytest.mark.slow
def test_a_crash_does_not_disturb_the_job_beside_it(tmp_path):
    def steer(done, total, note):
        if starts(tmp_path, "a"):
            (tmp_path / "b.wait").unlink(missing_ok=True)
        if done:
            (tmp_path / "a.wait").unlink(missing_ok=True)

    for name in ("a.wait", "b.wait", "b.exit"):
        (tmp_path / name).touch()
    jobs = [marked_job(tmp_path, name) for name in "ab"]
    summary = run_jobs(jobs, JobStore(tmp_path / "out"), workers=2, progress=steer)
    assert [failure.reason for failure in summary.failures] == [
        "Its process ended (exit status 3)."
    ]
    assert [len(starts(tmp_path, name)) for name in "ab"] == [1, ATTEMPTS] and summary.run == 1


def test_data_that_changes_after_it_is_hashed_fails_its_job(tmp_path):
    (table := tmp_path / "table.csv").write_bytes(b"1,2")
    job = Job(total, data={"table": Blob.of(table)})
    table.write_bytes(b"3,4")
    (failure,) = run_jobs([job], JobStore(tmp_path)).failures
    assert "table.csv changed" in failure.reason


def test_a_worker_has_one_thread_whatever_the_environment_says(tmp_path, monkeypatch):
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "2")
    run_jobs([job := Job(reference.threads)], store := JobStore(tmp_path))
    threads = store.load(job).row["counts"]
    assert len(threads) > 2 and set(threads) == {1}


def test_the_coordinator_keeps_no_results(tmp_path):
    size, drawn = 80_000, [Job(draw, {"seed": seed, "count": 10_000}) for seed in range(100)]
    jobs = [Job(total, needs={"one": job}) for job in drawn]
    tracemalloc.start()
    try:
        summaries = [counts(run_jobs(jobs, JobStore(tmp_path), workers=1)) for _ in range(2)]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert summaries == [(200, 0, 0), (0, 200, 0)] and peak < 20 * size


@pytest.mark.parametrize(
    ("options", "words"),
    [({"workers": 0}, "1 or more"), ({"workers": 2, "scheduler": "x"}, "Leave out --jobs")],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        run_jobs(sums(b""), JobStore(tmp_path / "out"), **options)
    assert not list(tmp_path.iterdir())


STUDY = """
import signal, sys
from pathlib import Path
from experiments.runner import JobStore, run_jobs
from tests.references.jobs import marked_job
signal.signal(signal.SIGINT, signal.default_int_handler)
folder = Path(sys.argv[1])
try:
    run_jobs([marked_job(folder, name) for name in "abcd"], JobStore(folder / "out"), workers=1)
except KeyboardInterrupt:
    sys.exit(130)
"""


@linux
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill -9"])
@pytest.mark.slow
def test_a_stopped_study_leaves_no_worker_and_repeats_no_finished_job(tmp_path, ending):
    jobs, store = [marked_job(tmp_path, name) for name in "abcd"], JobStore(tmp_path / "out")
    (tmp_path / "c.wait").touch()
    command = [sys.executable, "-c", STUDY, tmp_path]
    with contextlib.ExitStack() as stack:
        study = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, process_group=0)
        stack.enter_context(study)
        stack.callback(study.kill)
        ((worker, _),) = until(lambda: starts(tmp_path, "c"))
        assert os.getsid(worker) == os.getsid(0)  # a new session would escape `nice`
        with pytest.raises(InputError, match="Another command is writing"):
            run_jobs(jobs, store)
        if ending == "Ctrl-C":  # which a terminal sends to the whole group
            os.killpg(study.pid, signal.SIGINT)
        else:
            study.kill()
        until(lambda: not alive(worker), 30)
        assert study.communicate()[1] == b""
        assert study.returncode == (130 if ending == "Ctrl-C" else -signal.SIGKILL)
    (tmp_path / "c.wait").unlink()
    (half_written := tmp_path / "out/jobs/.0123abcd.zip").touch()
    assert counts(run_jobs(jobs, store, workers=1)) == (2, 2, 0)
    assert [len(starts(tmp_path, name)) for name in "abcd"] == [1, 1, 2, 1]
    assert not half_written.exists() and not any(alive(worker) for worker, _ in starts(tmp_path))


def test_each_job_comes_once_after_what_it_needs():
    ordered = in_order(sums(b"") + sums(b""))
    keys = [job.key for job in ordered]
    assert len(keys) == len(set(keys)) == 9
    for place, job in enumerate(ordered):
        assert {need.key for need in job.needs.values()} <= set(keys[:place])
