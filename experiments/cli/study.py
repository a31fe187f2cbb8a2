"""`shepherd study`"""

import collections
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli import options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import figure

if TYPE_CHECKING:
    from experiments.study.plan import Plan
    from experiments.study.run import StudyResult

_PRINTED_TABLES = ("paper-table-1", "table-1", "herding", "ensembles")
_PRINTED_FAILURES = 5


def study(
    source: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE.toml",
            help="A study file, or `quick`, `shepherding`, `p2`, `uci`, `significance`, `scaling` "
            "or `papers`.",
        ),
    ],
    out: Annotated[Path | None, typer.Option(help="A folder for the jobs and the report.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="A folder of UCI's files, instead of downloading them.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Local processes.", show_default="one for each core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**32 - 1, help="Seeds all jobs.", show_default="the study's own"),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the jobs, their time and any missing data.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run a published or your own set of experiments. It resumes where it stopped."""
    from experiments.runner.coordinator import check_workers
    from experiments.study.run import check_folder, plan_study, run_study
    from experiments.study.study_file import load_study
    from extraction import InputError

    loaded = load_study(source, seed)
    check_workers(jobs, scheduler)
    if out is not None:
        check_folder(out)
        options.check_outputs([out / "rows.csv"], force=True)
    with Output(as_json) as output:
        if dry_run:
            _list_jobs(output, plan_study(loaded, data, fetch=False), out, jobs)
            return
        if out is None:
            raise InputError("Give --out, a folder for the results, or --dry-run.")
        with progress_bar("Jobs") as update:
            result = run_study(
                loaded, out, data=data, jobs=jobs, scheduler=scheduler, progress=update,
                say=lambda text: print(text, file=sys.stderr),
            )  # fmt: skip
        _print_result(output, result)
        output.result(result.to_dict())
    if result.failures:
        raise typer.Exit(1)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:,.1f} h"


def _list_jobs(output: Output, plan: "Plan", out: Path | None, workers: int | None) -> None:
    import loky

    from experiments.runner import JobStore

    entries = {entry.job.key: entry for entry in plan.entries}.values()
    waiting = {x.job.key: x for x in entries if out is None or not JobStore(out).has(x.job)}
    groups = collections.defaultdict(list)
    for entry in entries:
        groups[entry.problem, entry.protocol, entry.stage].append(entry)
    rows = []
    for names, group in groups.items():
        times = [entry.likely_seconds for entry in group if entry.job.key in waiting]
        rows.append([*names, figure(len(group)), figure(len(times)), _duration(sum(times))])
    header = ["problem", "protocol", "stage", "jobs", "to run", "likely\nCPU time"]
    output.table(header, rows, words=3)
    seconds, workers = sum(x.likely_seconds for x in waiting.values()), workers or loky.cpu_count()
    output.say(
        f"\n{len(waiting):,} of {len(entries):,} jobs are to run: roughly {_duration(seconds)} of "
        f"CPU time, or {_duration(seconds / workers)} with --jobs {workers}."
    )
    if plan.to_download:
        output.say(f"To download: {', '.join(plan.to_download)}.")
    for name, reason in plan.missing.items():
        output.say(f"Would skip {name}: {reason}")
    output.result(
        {
            "jobs_run": 0,
            "jobs_reused": len(entries) - len(waiting),
            "jobs_failed": 0,
            "jobs_to_run": len(waiting),
            "likely_cpu_seconds": round(seconds),
            "to_download": plan.to_download,
            "skipped": plan.missing,
            "jobs": [{"job": str(x.job), "finished": x.job.key not in waiting} for x in entries],
        }
    )


def _print_result(output: Output, result: "StudyResult") -> None:
    from experiments.study.run import FAILURES

    for sheet in (sheet for sheet in result.tables if sheet.name in _PRINTED_TABLES):
        output.say(sheet.title)
        header = [heading.replace(", ", ",\n").replace("'s ", "'s\n") for heading in sheet.header]
        output.table(header, [[cell.text for cell in row] for row in sheet.rows], sheet.words)
        output.say()
    for failure in result.failures[:_PRINTED_FAILURES]:
        print(f"Failed: {failure.job}: {failure.reason}", file=sys.stderr)
    failed = f"{len(result.failures):,} failed"
    failed += f" (see {result.report.with_name(FAILURES)})" if result.failures else ""
    output.say(f"Jobs: {result.jobs_run:,} run, {result.jobs_reused:,} reused, {failed}.")
    if result.skipped:
        output.say(f"Skipped for want of data: {', '.join(result.skipped)}.")
    output.say(f"Open {result.report}")
