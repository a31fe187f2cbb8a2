"""Everything that decides a training's outcome."""

import dataclasses
from typing import Any

from agents.rollout.seeds import MAX_SEED
from agents.runs.settings import Force, frame_settings, stored_frame, stored_scenario
from extraction import InputError
from shepherd_env import Frame, Scenario
from shepherd_env.errors import whole_number
from shepherd_env.frames import get_frame
from shepherd_env.scenario import scenario_settings

ENVIRONMENTS = 16  # one update follows each step of them all
ROUND_STEPS = 8_000  # between validations and checkpoints
BATCH_SIZE = 128
BUFFER_SIZE = 200_000
LEARNING_RATES = (5e-3, 5e-4)
TARGET_UPDATE_STEPS = 3_200
EXPLORATION = (1.0, 0.1)
EXPLORATION_SHARE = 0.2
# The rewards are shaped, so a short horizon is enough, and a long one is unstable.
DISCOUNTS = {"collect": 0.8, "drive": 0.5}

MOST_RESTARTS = 3
# A seed is stuck if its best pair is below these success rates half-way, or at the end.
HALFWAY_SUCCESS, FINAL_SUCCESS = 0.9, 0.99

MAX_TRAINING_STEPS = 100_000_000
MAX_LAYERS, MAX_WIDTH = 8, 1_024


@dataclasses.dataclass(frozen=True)
class Recipe:
    scenario: Scenario = Scenario()  # noqa: RUF009
    frame: str | Frame = "world"  # a built-in one is held by name
    seed: int = 0
    hidden: tuple[int, ...] = (5, 5)
    steps: int = 160_000  # for each behaviour
    rewards: dict[str, str] = dataclasses.field(default_factory=dict)  # names of the user's own

    def __post_init__(self) -> None:
        if not 1 <= len(self.hidden) <= MAX_LAYERS:
            raise InputError(f"hidden must list 1 to {MAX_LAYERS} layer widths, such as 5,5.")
        vars(self).update(
            frame=self.frame if get_frame(self.frame).base else get_frame(self.frame).name,
            seed=whole_number("seed", self.seed, 0, MAX_SEED),
            hidden=tuple(whole_number("A layer's width", n, 1, MAX_WIDTH) for n in self.hidden),
            steps=whole_number("steps", self.steps, 1, MAX_TRAINING_STEPS),
        )

    def to_dict(self) -> dict[str, Any]:
        code_free = {
            "scenario": scenario_settings(self.scenario),
            "frame": frame_settings(self.frame),
        }
        return vars(self) | code_free

    @classmethod
    def from_dict(
        cls, stored: dict[str, Any], subject: object, frame: Frame | None, force: Force
    ) -> "Recipe":
        settings = dict(stored)
        scenario = stored_scenario(settings.pop("scenario"), force, subject)
        return cls(scenario, stored_frame(settings.pop("frame"), frame, subject), **settings)
