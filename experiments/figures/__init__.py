"""Pictures. Each function returns a Matplotlib figure, and needs no display."""

from experiments.figures.comparison import comparison_figure
from experiments.figures.frontier import frontier_figure
from experiments.figures.learning import learning_figure
from experiments.figures.polytopes import rules_figure, run_figure
from experiments.figures.saving import save_figure
from experiments.figures.sweep import sweep_figure

__all__ = [
    "comparison_figure",
    "frontier_figure",
    "learning_figure",
    "rules_figure",
    "run_figure",
    "save_figure",
    "sweep_figure",
]
