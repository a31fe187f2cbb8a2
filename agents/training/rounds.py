"""A training in progress: both learners, the best pair so far, the curve, and the checkpoint."""

import contextvars
import csv
import dataclasses
import functools
import io
import math
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.control.controller import Controller
from agents.control.heuristic import Heuristic
from agents.rollout.playing import play
from agents.rollout.seeds import training_seeds
from agents.runs.folders import CHECKPOINT
from agents.runs.run import Run, finish_run
from agents.runs.settings import format_version
from agents.training import recipe as settings
from agents.training.learner import Learner, Learnt
from agents.training.recipe import Recipe
from agents.training.records import CURVE, FORMAT, Restart, Round
from extraction.files.changing import remove
from extraction.files.reading import read_arrays, reading
from extraction.files.writing import write_arrays, write_text
from shepherd_env.env.task import Reward
from shepherd_env.frames import BEHAVIOURS, get_frame

_VALIDATION_SHEEP = 4_000  # 200 episodes of 20 sheep; fewer of larger flocks
Vectors = dict[str, np.ndarray]


class Trial(NamedTuple):
    """A pair on the validation episodes."""

    steps: float  # their mean, in which a failure counts as the limit
    success: float
    vectors: Vectors


def _mean_steps(trial: Trial) -> float:
    return trial.steps


class Training:
    def __init__(self, recipe: Recipe, out: Path, rewards: Mapping[str, Reward]) -> None:
        self.recipe, self.out = recipe, out
        self.learners = {name: Learner(recipe, name, rewards.get(name)) for name in BEHAVIOURS}
        self.best = {name: x.model.online.vector.copy() for name, x in self.learners.items()}
        self.curve: list[Round] = []
        self.restarts: list[Restart] = []
        self._stopped = threading.Event()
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

    def _check(self, *_: object) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def _validate(self, vectors: Vectors, to_beat: float = math.inf) -> Trial:
        """A pair that can no longer come in under `to_beat` mean steps is given up, as infinite."""
        networks = {name: self.learners[name].network(vectors[name]) for name in BEHAVIOURS}
        controller = Controller.of(networks, self.recipe.frame)
        played, steps, successes, count = 0, 0, 0, len(self.validation_seeds)
        end = count if to_beat == math.inf else count // 4
        while len(seeds := self.validation_seeds[played:end]):
            outcomes = play(
                controller, self.recipe.scenario, seeds, advance=self._check, turning=False
            )
            steps, successes = steps + outcomes.steps.sum(), successes + outcomes.success.sum()
            if steps / count > to_beat:
                return Trial(math.inf, 0.0, vectors)
            played += len(seeds)
            # Next, as many as would just put it out at this pace.
            end = played + 1 + int(min(count, played * (to_beat * count / max(steps, 1) - 1)))
        return Trial(float(steps / count), float(successes / count), vectors)

    def _learn(self, number: int) -> tuple[dict[str, Learnt], Trial]:
        """Train both for a round, and try the new networks together."""
        learnt = {name: x.learn_round(number, self._check) for name, x in self.learners.items()}
        return learnt, self._validate({name: x.memory["online"] for name, x in learnt.items()})

    def _choose(self, learnt: dict[str, Learnt], latest: Trial) -> None:
        """Try each new network with the best partner so far, and keep the best pair of all."""
        best = (
            latest  # on a tie, as when every episode fails, the longer-trained is the better guess
        )
        if self.curve:
            kept = Trial(self.curve[-1].best_steps, self.curve[-1].best_success, self.best)
            best = min(best, kept, key=_mean_steps)
            for name in BEHAVIOURS:
                mixed = self._validate(self.best | {name: latest.vectors[name]}, best.steps)
                best = min(best, mixed, key=_mean_steps)
        self.best, collect, drive = best.vectors, learnt["collect"], learnt["drive"]
        figures = collect.reward, collect.loss, drive.reward, drive.loss
        trials = latest.success, latest.steps, best.success, best.steps
        self.curve.append(Round(self._began + drive.steps, *figures, *trials))

    def rounds(self) -> Generator[Restart | None, None, None]:
        """Train to the end. After each round's checkpoint, yields the restart that it called for.

        Learning does not depend on which pair is best, so the next round runs on another thread
        while this one is judged and saved. The first runs here, where Ctrl-C is heard in compiling.
        """
        ahead = None
        with ThreadPoolExecutor(1) as pool:
            try:
                while self.steps < self.planned_steps:
                    number = len(self.curve) + 1
                    learnt, latest = ahead.result() if ahead else self._learn(number)
                    more = learnt["drive"].steps < self.recipe.steps
                    context = contextvars.copy_context()  # a user's `np.errstate` goes along
                    ahead = pool.submit(context.run, self._learn, number + 1) if more else None
                    self._choose(learnt, latest)
                    memories = {name: x.memory for name, x in learnt.items()}
                    if restart := self._restart_due(latest.vectors):
                        wait([ahead] if ahead else [])  # the round ahead is thrown away
                        ahead, memories = None, self._restart(restart)
                    self._save(memories)
                    yield restart
            finally:
                self._stopped.set()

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

    def _trouble(self, latest: Vectors) -> str | None:
        success, done = self.curve[-1].best_success, (self.steps - self._began) / self.recipe.steps
        if success >= settings.FINAL_SUCCESS:
            return None
        for name, learner in self.learners.items():
            if learner.is_dead(latest[name]):
                return f"the {name} network is dead, with a hidden layer that never fires"
        stuck = done >= 1 or (done >= 0.5 and success < settings.HALFWAY_SUCCESS)
        return f"it was stuck at {success:.0%} success" if stuck and self._success_is_due else None

    def _restart_due(self, latest: Vectors) -> Restart | None:
        """If either network is dead, or the pair is stuck."""
        if len(self.restarts) == settings.MOST_RESTARTS or not (reason := self._trouble(latest)):
            return None
        return Restart(self.steps, reason)

    def _restart(self, restart: Restart) -> dict[str, Vectors]:
        """Start both afresh, and give their new memories. The best pair stays."""
        self.restarts.append(restart)
        for learner in self.learners.values():
            learner.restart(len(self.curve))
        return {name: learner.model.memory() for name, learner in self.learners.items()}

    def _save(self, memories: dict[str, Vectors]) -> None:
        arrays = {f"{name}.best": vector for name, vector in self.best.items()}
        for name, memory in memories.items():
            arrays |= {f"{name}.{key}": array for key, array in memory.items()}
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
