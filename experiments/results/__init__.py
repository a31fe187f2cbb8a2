"""Results as files: CSV, JSON, a chart, a report page, and Markdown and LaTeX tables."""

from experiments.results.data_files import save_comparison, save_sweep
from experiments.results.report import save_report
from experiments.results.table_files import save_rule_tables, save_tables

__all__ = ["save_comparison", "save_report", "save_rule_tables", "save_sweep", "save_tables"]
