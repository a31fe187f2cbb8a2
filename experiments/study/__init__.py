"""Studies: both papers, or a user's own problems and methods, as jobs, tables and a report."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.study.run import run_study

__all__ = ["run_study"]


def __getattr__(name: str) -> Any:
    if name == "run_study":  # every worker loads this package, and needs no pandas or Matplotlib
        from experiments.study.run import run_study

        return run_study
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
