"""A comparison or a sweep as files: CSV, JSON, a chart, and a report page."""

from experiments.results.data_files import save_comparison, save_sweep
from experiments.results.report import save_report

__all__ = ["save_comparison", "save_report", "save_sweep"]
