"""Speed, always as a ratio to a peer timed in the same run. A new benchmark is a line here."""

from collections.abc import Callable, Iterator

from experiments.bench.agreement import agreement_speed
from experiments.bench.compact import compact_quality
from experiments.bench.comparing import compare_overhead
from experiments.bench.exact import ecdt_large, ecdt_speed
from experiments.bench.explaining import local_rule_speed
from experiments.bench.exported import exported_speed
from experiments.bench.flock import field_costs, flock_speed, grid_scaling
from experiments.bench.jobs import job_scaling
from experiments.bench.lime_speed import lime_speed
from experiments.bench.table_reading import table_scaling
from experiments.bench.timing import Row, Settings, machine
from experiments.bench.training import training_speed
from experiments.bench.waiting import first_run, report_cost

__all__ = ["BENCHMARKS", "Row", "Settings", "machine"]

BENCHMARKS: dict[str, Callable[[Settings], Iterator[Row]]] = {
    "flock": flock_speed,
    "grid": grid_scaling,
    "fields": field_costs,
    "compare": compare_overhead,
    "first": first_run,
    "report": report_cost,
    "ecdt": ecdt_speed,
    "agreement": agreement_speed,
    "compact": compact_quality,
    "explain": local_rule_speed,
    "lime": lime_speed,
    "train": training_speed,
    "export": exported_speed,
    "table": table_scaling,
    "jobs": job_scaling,
    "ecdt-large": ecdt_large,
}
