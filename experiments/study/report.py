"""Writing what a study found: rows, tables, figures, and a page of them all."""

import collections
import dataclasses
import importlib.metadata
import json
import os
import platform
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from experiments.figures import save_figure
from experiments.formatting.tables import counted
from experiments.formatting.typesetting import Sheet, latex, latex_document, markdown, markdown_text
from experiments.pages.assembly import picture_address, write_page
from experiments.results.data_files import as_text, write_csv
from experiments.study.data_sets import DATA_SETS
from experiments.study.description import DataProblem
from experiments.study.figures import pictures
from experiments.study.findings import COLUMNS, Findings
from experiments.study.other_tables import other_sheets
from experiments.study.paper_tables import STATISTICS_COLUMNS, paper_sheets, statistics_rows
from extraction.files.writing import write_text

FORMAT, VERSION = "shepherd-study-record", 1
RECORD, PAGE = "study.json", "report.html"
ASSETS = Path(__file__).parent / "assets"
# A study's own files in its two subfolders, which an earlier run may have left.
_OWN_FILE = re.compile(
    r"(figure-[-\d]+|scaling|thresholds)\.png"
    r"|(paper-)?(table-\d|departures)\.tex"
    r"|(within|rules|conditions|herding|ensembles|each-ensemble|scaling)\.tex"
)


def _field(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}"
    return as_text(value) if isinstance(value, str) else value


def _write_rows(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    write_csv(path, header, (map(_field, row) for row in rows))


def _processor() -> str:
    """The coordinator's. Linux alone names it in a file."""
    details = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    named = re.search(r"model name\s*: (.*)", details)
    return named[1] if named else platform.processor() or platform.machine()


def _record(findings: Findings) -> dict[str, Any]:
    study = findings.plan.study
    problems = [{"section": x.section, **dataclasses.asdict(x)} for x in study.problems]
    return {
        "format": FORMAT,
        "version": VERSION,
        "title": study.title,
        "problems": problems,
        "methods": {name: {"use": x.use, **x.settings} for name, x in study.methods.items()},
        "skipped": findings.plan.missing,
        "jobs": len({row["key"] for row in findings.rows}),
        "cpu_seconds": round(
            sum({x["key"]: x.get("cpu_seconds", 0) for x in findings.rows}.values())
        ),
        "versions": {"shepherd-rules": [importlib.metadata.version("shepherd-rules")]}
        | dict(findings.versions),
        "coordinator": f"{_processor()}, {os.cpu_count()} cores, {platform.system()}",
    }


def _provenance(findings: Findings, record: dict[str, Any]) -> Iterator[str]:
    study, missing = findings.plan.study, findings.plan.missing
    seeds = ", ".join(map(str, sorted({problem.seed for problem in study.problems})))
    yield (
        f"{counted(record['jobs'], 'job')} from seed {seeds}. rows.csv has each job's seed and "
        f"figures, statistics.csv every test, and {RECORD} every setting."
    )
    versions = (f"{name} {' and '.join(found)}" for name, found in record["versions"].items())
    yield f"Versions: {', '.join(versions)}. Written on {record['coordinator']}."
    used = dict.fromkeys(x.data for x in study.of_kind(DataProblem) if x.name not in missing)
    if credits := [f"{name} ({DATA_SETS[name].credit})" for name in used if name in DATA_SETS]:
        yield f"Data from the UCI Machine Learning Repository: {'; '.join(credits)}."


def _gaps(findings: Findings) -> list[str]:
    gaps = [f"{name} was skipped: {reason}" for name, reason in findings.plan.missing.items()]
    failed = collections.Counter(row["problem"] for row in findings.rows if "failure" in row)
    return gaps + [
        f"{name} lacks {count:,} of its jobs, which failed. The last columns of rows.csv say why."
        for name, count in failed.items()
    ]


def _write_figures(findings: Findings, folder: Path) -> list[dict[str, str]]:
    seen, shown = collections.Counter[str](), []
    for name, title, caption, figure in pictures(findings):
        seen[name] += 1
        file = f"figures/{name}{f'-{seen[name]}' if seen[name] > 1 else ''}.png"
        save_figure(figure, folder / file)
        address = picture_address(figure)
        shown.append({"file": file, "title": title, "caption": caption, "address": address})
    return shown


def _markdown(title: str, above: list[str], sheets: list[Sheet], figures: list[dict]) -> str:
    parts = [f"# {markdown_text(title)}", *map(markdown_text, above), *map(markdown, sheets)]
    for each in figures:
        heading, caption = markdown_text(each["title"]), markdown_text(each["caption"])
        parts += [f"## {heading}", f"![{heading}]({each['file']})", caption]
    return "\n\n".join(parts) + "\n"


def write_report(findings: Findings, folder: Path) -> list[Sheet]:
    """The rows go first, and the page last."""
    record, title = _record(findings), findings.plan.study.title
    _write_rows(folder / "rows.csv", COLUMNS, (map(row.get, COLUMNS) for row in findings.rows))
    write_text(folder / RECORD, json.dumps(record, indent=2, default=str) + "\n")
    _write_rows(folder / "statistics.csv", STATISTICS_COLUMNS, statistics_rows(findings))
    for old in (*folder.glob("latex/*"), *folder.glob("figures/*")):
        if _OWN_FILE.fullmatch(old.name):
            old.unlink()
    sheets = [*paper_sheets(findings), *other_sheets(findings)]
    for sheet in sheets:
        write_text(folder / "latex" / f"{sheet.name}.tex", latex(sheet))
    write_text(folder / "tables.tex", latex_document(sheets))
    figures, gaps = _write_figures(findings, folder), _gaps(findings)
    provenance = list(_provenance(findings, record))
    write_text(folder / "report.md", _markdown(title, gaps + provenance, sheets, figures))
    write_page(
        folder / PAGE, "study", None, folder=ASSETS,
        title=title, gaps=gaps, provenance=provenance, sheets=sheets, figures=figures,
    )  # fmt: skip
    return sheets
