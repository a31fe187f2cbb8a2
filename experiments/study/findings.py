"""What a study found: a row for each job, from the store."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import pandas as pd

from experiments.runner import JobsSummary, JobStore
from experiments.study.description import PAPER
from experiments.study.jobs.packing import RULES, rules_from
from experiments.study.jobs.paper import paper_figures
from experiments.study.plan import Plan
from extraction import Rules

# Every column, in order, so that any two studies' rows can be joined. Only times end in "seconds".
COLUMNS = (
    "problem", "protocol", "stage", "behaviour", "value", "split", "network", "method",
    "extraction",
    "fidelity", "fidelity_in_sample", "fidelity_uniform", "coverage",
    "accuracy", "accuracy_in_sample",
    "rules", "conditions_per_rule", "paper_score", "paper_rules", "paper_conditions",
    "described_conditions", "regions_met",
    "hidden_conditions", "threshold", "antecedents", "comprehensibility",
    "episodes", "success_rate", "mean_steps", "explanations",
    "shape", "rows", "inputs", "classes", "classes_chosen",
    "seed", "split_seed", "key", "failure", "method_cpu_seconds", "cpu_seconds",
)  # fmt: skip


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    plan: Plan
    store: JobStore
    rows: list[dict[str, Any]]  # a failed job's has its place and `failure`, and no figure
    versions: Mapping[str, list[str]]  # of each package, in the processes that ran the jobs

    @functools.cached_property
    def _frame(self) -> pd.DataFrame:
        return pd.DataFrame([row for row in self.rows if "failure" not in row], columns=COLUMNS)

    def of(self, problem: str, stage: str, **place: Any) -> pd.DataFrame:
        """The rows of the jobs that succeeded, by default under the problem's main protocol."""
        wanted = {"problem": problem, "stage": stage, "protocol": self.plan.main_protocol(problem)}
        wanted, frame = wanted | place, self._frame
        return frame[(frame[list(wanted)] == pd.Series(wanted)).all(axis=1)]

    def first_rules(self, problem: str, method: str, **place: Any) -> Rules | None:
        """The first extraction from the first network: pictures show it, and no chosen one."""
        job = next(self.plan.find(problem, "rules", method=method, **place), None)
        if job is None or not self.store.has(job):
            return None
        return rules_from(self.store.load(job).files[RULES])


def collect(plan: Plan, store: JobStore, summary: JobsSummary) -> Findings:
    failures = {failure.job.key: failure.reason for failure in summary.failures}
    rows, versions = [], dict[str, set[str]]()
    for entry in plan.entries:
        job = entry.job
        row = {"problem": entry.problem, "stage": entry.stage, **entry.place, "key": job.key}
        row |= {"protocol": entry.protocol, "seed": job.settings.get("seed")}
        if job.key in failures:
            row["failure"] = failures[job.key]
        else:
            result = store.load(job)
            row |= {**result.row, "cpu_seconds": result.cpu_seconds}
            if (entry.protocol, entry.stage) == (PAPER, "rules"):
                row |= paper_figures(row)
            for package, version in result.versions.items():
                versions.setdefault(package, set()).add(version)
        rows.append(row)
    return Findings(plan, store, rows, {k: sorted(v) for k, v in sorted(versions.items())})
