"""Who decides: training, the heuristic, controllers, comparisons, episodes and runs."""

from typing import TYPE_CHECKING, Any

from agents.control.controller import Controller
from agents.control.heuristic import Heuristic
from agents.distillation.distiller import distill
from agents.distillation.network import NetworkDistillation, distill_in_env, distill_network
from agents.distillation.run import Distillation, distill_run
from agents.evaluation.breakdown import break_down_controller, break_down_in_env
from agents.evaluation.comparison import Comparison, Result, compare
from agents.evaluation.diagnosis import Diagnosis, diagnose
from agents.evaluation.frontier import Frontier
from agents.evaluation.gym_comparison import compare_in_env
from agents.evaluation.sweep import Sweep, compare_across
from agents.export import export_controller
from agents.extracting.network import extract_network
from agents.extracting.run import extract_run
from agents.extracting.sizes import sweep_sizes
from agents.rollout.episode import Episode
from agents.rollout.gym_recording import record_in_env
from agents.rollout.loading import load_episode
from agents.rollout.recording import record, shadow
from agents.runs.importing import import_run
from agents.runs.properties.pairing import pair_properties
from agents.runs.run import Run, load_run
from agents.training.trainer import train

if TYPE_CHECKING:
    from agents.training.vec_env import SB3VecEnv

__all__ = [
    "Comparison",
    "Controller",
    "Diagnosis",
    "Distillation",
    "Episode",
    "Frontier",
    "Heuristic",
    "NetworkDistillation",
    "Result",
    "Run",
    "SB3VecEnv",
    "Sweep",
    "break_down_controller",
    "break_down_in_env",
    "compare",
    "compare_across",
    "compare_in_env",
    "diagnose",
    "distill",
    "distill_in_env",
    "distill_network",
    "distill_run",
    "export_controller",
    "extract_network",
    "extract_run",
    "import_run",
    "load_episode",
    "load_run",
    "pair_properties",
    "record",
    "record_in_env",
    "shadow",
    "sweep_sizes",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "SB3VecEnv":  # imports torch, which takes seconds
        from agents.training.vec_env import SB3VecEnv

        return SB3VecEnv
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
