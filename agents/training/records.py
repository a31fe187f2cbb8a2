"""What a training leaves on disk, readable without torch."""

import csv
import dataclasses
from pathlib import Path

from agents.runs.folders import CHECKPOINT
from agents.runs.run import Run
from agents.runs.settings import Force
from agents.training.recipe import Recipe
from extraction import InputError
from extraction.files.reading import check_format, read_arrays, reading
from shepherd_env import Frame

FORMAT, VERSION = "shepherd-checkpoint", 3
CURVE = "learning_curve.csv"


@dataclasses.dataclass(frozen=True)
class Round:
    """A row of the learning curve. Episode lengths count a failure as the step limit."""

    steps: int  # of training, for each behaviour
    collect_reward: float  # a step, while exploring
    collect_loss: float
    drive_reward: float
    drive_loss: float
    success: float  # of this round's pair, on the validation episodes of the whole task
    episode_steps: float
    best_success: float  # of the pair that would be kept
    best_steps: float


@dataclasses.dataclass(frozen=True)
class Restart:
    steps: int  # on the learning curve
    reason: str

    def __str__(self) -> str:
        return f"Training restarted with new weights after {self.steps:,} steps: {self.reason}."


def read_curve(run: Run) -> list[Round]:
    if run.training is None:
        raise InputError(f"{run.path} was imported, not trained, so it has no learning curve.")
    with reading(run.path / CURVE, "a learning curve"), (run.path / CURVE).open(newline="") as file:
        rows = list(csv.reader(file))[1:]
        return [Round(int(steps), *map(float, rest)) for steps, *rest in rows]


def checkpoint_recipe(out: Path, frame: Frame | None = None, force: Force = None) -> Recipe:
    with reading(out / CHECKPOINT, "a checkpoint"):
        _, header = read_arrays(out / CHECKPOINT)
        check_format(header, FORMAT, VERSION)
        return Recipe.from_dict(header["recipe"], out, frame, force)


def run_recipe(run: Run) -> Recipe:
    if run.training is None or run.seed is None:
        raise InputError(f"{run.path} was not trained here, so it cannot be resumed.")
    with reading(run.path / "run.json", "a run's description"):
        settings = {key: run.training[key] for key in ("hidden", "steps", "rewards")}
        return Recipe(run.scenario, run.frame, run.seed, **settings)
