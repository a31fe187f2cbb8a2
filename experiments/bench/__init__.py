"""Speed, always as a ratio to a peer timed in the same run. A new benchmark is a line here."""

from collections.abc import Callable, Iterator

from experiments.bench.comparing import compare_overhead
from experiments.bench.exact import ecdt_large, ecdt_speed
from experiments.bench.explaining import local_rule_speed
from experiments.bench.flock import flock_speed, grid_scaling
from experiments.bench.timing import Row, Settings, machine

__all__ = ["BENCHMARKS", "Row", "Settings", "machine"]

BENCHMARKS: dict[str, Callable[[Settings], Iterator[Row]]] = {
    "flock": flock_speed,
    "grid": grid_scaling,
    "compare": compare_overhead,
    "ecdt": ecdt_speed,
    "explain": local_rule_speed,
    "ecdt-large": ecdt_large,
}
