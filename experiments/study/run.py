"""A study from start to end: plan it, run its jobs, and write its report."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments.formatting.typesetting import Sheet
from experiments.runner import JobFailure, JobStore, run_jobs
from experiments.study.description import Study
from experiments.study.findings import collect
from experiments.study.plan import Plan
from experiments.study.protocols import make_plan
from experiments.study.report import PAGE, write_report
from experiments.study.sources import Sources
from experiments.study.study_file import load_study
from extraction import InputError
from extraction.files.writing import PathLike, write_text

FAILURES = "failures.txt"
Say = Callable[[str], None]


@dataclasses.dataclass(frozen=True)
class StudyResult:
    report: Path
    rows: list[dict[str, Any]] = dataclasses.field(repr=False)  # as in rows.csv
    tables: list[Sheet] = dataclasses.field(repr=False)
    jobs_run: int
    jobs_reused: int
    failures: tuple[JobFailure, ...]
    skipped: dict[str, str]  # by problem: why its data could not be had

    def to_dict(self) -> dict[str, Any]:
        return {
            "jobs_run": self.jobs_run,
            "jobs_reused": self.jobs_reused,
            "jobs_failed": len(self.failures),
            "failures": [{"job": str(x.job), "reason": x.reason} for x in self.failures],
            "skipped": self.skipped,
            "report": str(self.report),
        }


def plan_study(
    study: Study | PathLike, data: PathLike | None, *, fetch: bool, say: Say = lambda text: None
) -> Plan:
    study = study if isinstance(study, Study) else load_study(study)
    return make_plan(study, Sources(None if data is None else Path(data), fetch, say))


def check_folder(out: Path) -> None:
    """A study rewrites its report each time, so it keeps out of a folder of other things."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    ours = ("rows.csv", "statistics.csv", "study.json", "tables.tex", "report.md", PAGE, FAILURES)
    taken = [name for name in (*ours, "latex", "figures", "jobs") if (out / name).exists()]
    if taken and not (out / "jobs").is_dir():
        raise InputError(f"{out} holds {taken[0]}, but no study's jobs. Choose another --out.")


def run_study(
    study: Study | PathLike,
    out: PathLike,
    *,
    data: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int, str], None] | None = None,
    say: Say = lambda text: None,
) -> StudyResult:
    """Run a study's jobs, and write its tables, figures and report.

    Args:
        study: The name of a built-in study, or a TOML file.
        out: The study's folder. Jobs that are finished there are not run again.
        data: A folder that holds the data sets. By default they are downloaded.
        jobs: How many local processes. By default, one for each core.
        scheduler: A Dask scheduler's address, in place of local processes.
        progress: Called with the jobs done, their total, and a note.
        say: Called with a line for each download and each skipped problem, before the jobs start.

    Returns:
        The `report`'s path, the `rows` of rows.csv, the `tables`, the counts `jobs_run` and
        `jobs_reused`, the `failures`, and the problems `skipped` for lack of data.

    Examples:
        >>> from pathlib import Path
        >>> from experiments.study import run_study
        >>> lines = ['methods = ["ecdt"]', "[[shepherding]]", 'run = "paddock"']
        >>> lines += ["extractions = 1", "episodes = 5"]
        >>> _ = Path("study.toml").write_text("\\n".join(lines))
        >>> result = run_study("study.toml", "out", jobs=1)
        >>> result.report.name, result.failures
        ('report.html', ())
    """
    check_folder(out := Path(out))
    plan, store = plan_study(study, data, fetch=True, say=say), JobStore(out)
    if not plan.entries:
        name, reason = next(iter(plan.missing.items()))
        raise InputError(f"None of the study's data can be had. For {name}: {reason}")
    for name, reason in plan.missing.items():
        say(f"Skipping {name}: {reason}")
    with store.locked():
        planned = [entry.job for entry in plan.entries]
        summary = run_jobs(planned, store, workers=jobs, scheduler=scheduler, progress=progress)
        (out / FAILURES).unlink(missing_ok=True)
        if summary.failures:
            accounts = (f"{x.job}: {x.reason}\n{x.trace}" for x in summary.failures)
            write_text(out / FAILURES, "\n".join(accounts))
        findings = collect(plan, store, summary)
        tables = write_report(findings, out)
    return StudyResult(
        out / PAGE, findings.rows, tables, summary.run, summary.reused, tuple(summary.failures),
        plan.missing,
    )  # fmt: skip
