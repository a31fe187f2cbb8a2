"""A training in progress: both learners, the best pair so far, the curve, and the checkpoint."""

import csv
import dataclasses
import functools
import io
import itertools
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from agents.control.controller import Controller
from agents.control.heuristic import Heuristic
from agents.rollout.playing import play
from agents.rollout.seeds import training_seeds
from agents.runs.folders import CHECKPOINT
from agents.runs.run import Run, finish_run
from agents.runs.settings import format_version
from agents.training import recipe as settings
from agents.training.learner import Learner
from agents.training.recipe import Recipe
from agents.training.records import CURVE, FORMAT, Restart, Round
from extraction import InputError
from extraction.files.changing import remove
from extraction.files.reading import read_arrays, reading
from extraction.files.writing import write_arrays, write_text
from shepherd_env.env.task import Reward
from shepherd_env.frames import BEHAVIOURS, get_frame

_VALIDATION_SHEEP = 4_000  # 200 episodes of 20 sheep; fewer of larger flocks


class Training:
    def __init__(self, recipe: Recipe, out: Path, rewards: Mapping[str, Reward]) -> None:
        self.recipe, self.out = recipe, out
        self.learners = {name: Learner(recipe, name, rewards.get(name)) for name in BEHAVIOURS}
        self.best = {name: x.model.online.vector.copy() for name, x in self.learners.items()}
        self.curve: list[Round] = []
        self.restarts: list[Restart] = []
        episodes = min(max(_VALIDATION_SHEEP // recipe.scenario.sheep, 8), 200)
        self.validation_seeds = training_seeds(np.random.default_rng([recipe.seed]), episodes)

    @property
    def _began(self) -> int:
        return self.restarts[-1].steps if self.restarts else 0

    @property
    def planned_steps(self) -> int:
        return self._began + self.recipe.steps

    @property
    def steps(self) -> int:
        return self.curve[-1].steps if self.curve else 0

    def _validate(
        self, vectors: Mapping[str, np.ndarray], to_beat: float = math.inf
    ) -> tuple[float, float]:
        """Mean steps, in which a failure counts as the limit, and the success rate.

        A pair that can no longer come in under `to_beat` mean steps is given up, as infinite.
        """
        networks = {name: self.learners[name].network(vectors[name]) for name in BEHAVIOURS}
        controller = Controller.of(networks, self.recipe.frame)
        steps, successes, count = 0, 0, len(self.validation_seeds)
        for seeds in np.array_split(self.validation_seeds, 1 if to_beat == math.inf else 4):
            outcomes = play(controller, self.recipe.scenario, seeds)
            steps, successes = steps + outcomes.steps.sum(), successes + outcomes.success.sum()
            if steps / count > to_beat:
                return math.inf, 0.0
        return float(steps / count), float(successes / count)

    def _learn(self, name: str) -> tuple[np.ndarray, dict[str, float]]:
        """One round of one behaviour: its new parameters, and its figures."""
        learner = self.learners[name]
        learnt = learner.learn_round(len(self.curve) + 1)
        if not math.isfinite(learnt["loss"]):
            raise InputError(f"The {name} policy diverged. Scale its reward to about 1 a step.")
        return learner.model.online.vector.copy(), {f"{name}_{k}": v for k, v in learnt.items()}

    def next_round(self) -> Round:
        """Train both for a round, then try the new networks together and with the best so far."""
        figures: dict[str, Any] = {}
        latest, mixes = {}, []
        # Learning holds one core, so a new network is tried on the others meanwhile.
        with ThreadPoolExecutor(1) as pool:
            for name in BEHAVIOURS:
                latest[name], learnt = self._learn(name)
                figures |= learnt
                if self.curve:
                    mixed = self.best | {name: latest[name]}
                    trial = pool.submit(self._validate, mixed, self.curve[-1].best_steps)
                    mixes.append((trial, mixed))
            steps, success = current = self._validate(latest)
        candidates = [(current, latest), *((trial.result(), mixed) for trial, mixed in mixes)]
        if self.curve:
            candidates.insert(
                0, ((self.curve[-1].best_steps, self.curve[-1].best_success), self.best)
            )
        # On a tie, as when every episode fails, the longer-trained pair is the better guess.
        ranked = itertools.chain([candidates[bool(self.curve)]], candidates)
        best, self.best = min(ranked, key=lambda candidate: candidate[0][0])
        done = self._began + self.learners["drive"].model.num_timesteps
        self.curve.append(
            Round(
                done,
                **figures,
                success=success,
                episode_steps=steps,
                best_success=best[1],
                best_steps=best[0],
            )
        )
        return self.curve[-1]

    @functools.cached_property
    def _success_is_due(self) -> bool:
        """Whether this is the full recipe, on a task that Strömbom's own dog can do."""
        recipe = self.recipe
        if recipe.rewards or recipe.steps < Recipe.steps:
            return False
        if (frame := get_frame(recipe.frame)).base:  # its inputs may not be enough
            return False
        dog = Heuristic(routed=frame.routed)
        return bool(play(dog, recipe.scenario, self.validation_seeds).success.all())

    def _trouble(self) -> str | None:
        success, done = self.curve[-1].best_success, (self.steps - self._began) / self.recipe.steps
        if success >= settings.FINAL_SUCCESS:
            return None
        for name, learner in self.learners.items():
            if learner.is_dead():
                return f"the {name} network is dead, with a hidden layer that never fires"
        stuck = done >= 1 or (done >= 0.5 and success < settings.HALFWAY_SUCCESS)
        return f"it was stuck at {success:.0%} success" if stuck and self._success_is_due else None

    def restart_if_failing(self) -> Restart | None:
        """Start both afresh if either is dead or the pair is stuck. The best pair stays."""
        if len(self.restarts) == settings.MOST_RESTARTS or not (reason := self._trouble()):
            return None
        self.restarts.append(Restart(self.steps, reason))
        for learner in self.learners.values():
            learner.restart(len(self.curve))
        return self.restarts[-1]

    def save(self) -> None:
        arrays = {f"{name}.best": vector for name, vector in self.best.items()}
        for name, learner in self.learners.items():
            arrays |= {f"{name}.{key}": array for key, array in learner.model.memory().items()}
        recipe = self.recipe.to_dict()
        header = {
            "format": FORMAT,
            "version": format_version(recipe["scenario"], recipe["frame"]),
            "recipe": recipe,
            "curve": [dataclasses.asdict(row) for row in self.curve],
            "restarts": [dataclasses.asdict(restart) for restart in self.restarts],
        }
        write_arrays(self.out / CHECKPOINT, arrays, header)
        text = io.StringIO()
        rows = csv.writer(text, lineterminator="\n")
        rows.writerow(field.name for field in dataclasses.fields(Round))
        rows.writerows([round(x, 5) for x in dataclasses.astuple(row)] for row in self.curve)
        write_text(self.out / CURVE, text.getvalue())

    def restore(self) -> None:
        with reading(self.out / CHECKPOINT, "a checkpoint"):
            arrays, header = read_arrays(self.out / CHECKPOINT)
            self.curve = [Round(**row) for row in header["curve"]]
            self.restarts = [Restart(**row) for row in header.get("restarts", [])]
            for name, learner in self.learners.items():
                memory = {key: arrays[f"{name}.{key}"] for key in learner.model.memory()}
                learner.model.restore(memory, self.steps - self._began)
                self.best[name] = arrays[f"{name}.best"].reshape(self.best[name].shape)

    def finish(self) -> Run:
        recipe, last = self.recipe, self.curve[-1]
        networks = {name: x.network(self.best[name]) for name, x in self.learners.items()}
        for name, learner in self.learners.items():
            learner.save_stock_dqn(networks[name], self.out / name / "dqn.zip")
        training = {
            "algorithm": "Double DQN",
            "hidden": recipe.hidden,
            "steps": recipe.steps,
            "rewards": recipe.rewards,
            "validation_episodes": len(self.validation_seeds),
            "validation_success": last.best_success,
            "validation_steps": last.best_steps,
            "restarts": [dataclasses.asdict(restart) for restart in self.restarts],
        }
        frame = get_frame(recipe.frame)
        run = finish_run(self.out, recipe.scenario, frame, networks, recipe.seed, training)
        remove(self.out / CHECKPOINT)
        return run
