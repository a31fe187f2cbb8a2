"""Trials of rule lists on flocks, in compiled code and on every core."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from agents.control.controller import Controller, decisions
from agents.rollout.kernel import CompiledController, compile_controller
from agents.rollout.playing import Outcomes, Records, play, play_compiled, play_in_python
from agents.rollout.seeds import training_seeds
from agents.runs.run import Run
from extraction.evaluation.trials import PATIENCE, Drafts, Review, States
from extraction.models.model import Model
from shepherd_env import Scenario, State

_WATCHED_EPISODES, _WATCHED_STATES = 40, 3_000
_FAILED_TURN = 180  # degrees, or a dog could save by running straight off
_SHEEP_PER_JOB = 1_000
# A review plays its episodes in batches that end at these counts, and keeps the states of the first
# few. It stops once it has moved so many sheep.
_BATCH_ENDS, _KEPT_BATCHES, _SHEEP_STEPS = (20, 100, 300, 600, 1_000), 3, 12_000_000
_REVIEWED_STATES, _TROUBLED_EPISODES = 50_000, 10
_SLOWER_TO_MEND, _SLOWER_TO_WARN, _FAILURES_TO_WARN = 0.02, 0.05, 0.005  # beyond the networks'
_EPISODE = np.dtype([("seed", np.uint64), ("success", bool), ("steps", int)])


def _longest_typical(scenario: Scenario) -> float:
    """Rules that fail play on to the step limit, which says nothing of how long the task takes."""
    return max(scenario.max_steps / 8, min(scenario.max_steps, 1_000))


class FlockTrials:
    """A cost is the mean over the scenarios of steps taken, as a multiple of the typical number.

    A failure costs more the further the flock is from gathered and home, which gives rules that
    never succeed a slope to climb. Large flocks, being slow to simulate, get fewer episodes.
    Each degree of the dog's mean turn adds `turn_price`. The lists have the actions of `models`,
    which are the run's networks by default.
    """

    def __init__(
        self,
        run: Run,
        scenarios: Sequence[Scenario],
        rng: np.random.Generator,
        models: Mapping[str, Model] | None = None,
        turn_price: float = 0,
    ) -> None:
        self._teacher, self._networks = run.network_controller, models or run.networks
        self._turn_price = turn_price
        self._scenarios, self._rng = scenarios, rng
        # The networks' episodes in each scenario. Lists play the same ones, so luck counts less.
        self._baseline = [np.empty(0, _EPISODE) for _ in scenarios]
        shares = np.array([scenario.sheep**-0.5 for scenario in scenarios])
        self._shares = shares / shares.sum()
        self._typical = [_longest_typical(scenario) for scenario in scenarios]

    def _controller(self, drafts: Drafts | None) -> Controller:
        if drafts is None:
            return self._teacher
        origin = {"method": "distill"}
        rules = {name: x.rules(self._networks[name], origin) for name, x in drafts.items()}
        return Controller.of(rules, self._teacher.frame)

    def _seeds(self, episodes: int) -> list[np.ndarray]:
        return [training_seeds(self._rng, max(1, round(episodes * x))) for x in self._shares]

    def _observed(self, visits: Sequence[State], room: int) -> States:
        """What each behaviour sees in up to `room` of the states, from each scenario's visits."""
        frame = self._teacher.frame
        seen = {name: [np.empty((0, len(x.inputs)))] for name, x in self._networks.items()}
        for visited, share in zip(visits, self._shares, strict=True):
            for name, rows in decisions(self._teacher, visited):
                rows = self._rng.permutation(rows)[: math.ceil(room * share)]
                seen[name].append(frame.observe(visited[rows], name))
        return {name: np.concatenate(parts, dtype=float) for name, parts in seen.items()}

    def _usual(self, place: int, played: Outcomes) -> State:
        """The states before any episode runs long. These episodes also reset what is typical."""
        typical = min(float(np.median(played.steps)), _longest_typical(self._scenarios[place]))
        self._typical[place] = typical
        return played.visited[played.visited.step < PATIENCE * typical]

    def watch(self, drafts: Drafts | None) -> States:
        controller, visits = self._controller(drafts), []
        for place, seeds in enumerate(self._seeds(_WATCHED_EPISODES)):
            played = play(controller, self._scenarios[place], seeds, len(seeds))
            visits.append(self._usual(place, played))
        return {
            name: states if len(states) else self._networks[name].inputs.sample(300, self._rng)
            for name, states in self._observed(visits, _WATCHED_STATES).items()
        }

    def _played(
        self, controller: Controller, place: int, seeds: np.ndarray
    ) -> tuple[np.ndarray, State]:
        """As many of these episodes as a review can afford, and their usual states."""
        scenario, parts = self._scenarios[place], []
        for batch, some in enumerate(filter(len, np.split(seeds, _BATCH_ENDS))):
            parts.append(play(controller, scenario, some, len(some) * (batch < _KEPT_BATCHES)))
            moved = scenario.sheep * sum(part.steps.sum() for part in parts)
            if moved > _SHEEP_STEPS * self._shares[place] / (1 + (controller is self._teacher)):
                break
        played = Outcomes.joined(parts)
        episodes = np.array(list(zip(seeds, played.success, played.steps, strict=False)), _EPISODE)
        return episodes, self._usual(place, played)

    def review(self, drafts: Drafts | None) -> Review:
        controller, usual, troubles, pairs = self._controller(drafts), [], [], []
        for place, scenario in enumerate(self._scenarios):
            known = self._baseline[place]
            seeds = training_seeds(self._rng, _BATCH_ENDS[-1]) if drafts is None else known["seed"]
            ours, states = self._played(controller, place, seeds)
            theirs = ours if drafts is None else known[: len(ours)]
            if drafts is None:
                self._baseline[place] = np.concatenate([known, ours])
            longer = ours["steps"] / (
                np.median(ours["steps"]) if drafts is None else theirs["steps"]
            )
            worst = np.argsort(-longer, kind="stable")[:_TROUBLED_EPISODES]
            worst = worst[longer[worst] > PATIENCE]
            troubles.append(play(controller, scenario, seeds[worst], len(worst)).visited)
            usual.append(states)
            pairs.append((ours, theirs))
        met = self._observed(usual, _REVIEWED_STATES)
        return Review(met, self._observed(troubles, _WATCHED_STATES), *_verdict(pairs))

    def costs(
        self, candidates: Sequence[Drafts], episodes: int, patience: float, pairs: bool = False
    ) -> np.ndarray:
        if pairs:
            twos = (candidates[first : first + 2] for first in range(0, len(candidates), 2))
            return np.concatenate([self.costs(two, episodes, patience) for two in twos])
        controllers = [(x, compile_controller(x)) for x in map(self._controller, candidates)]
        costs, jobs, cancelled = np.zeros(len(candidates)), [], np.zeros(1, bool)
        pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
        try:
            for place, seeds in enumerate(self._seeds(episodes)):
                world, typical = self._scenarios[place], self._typical[place]
                if patience * typical < world.max_steps:
                    world = dataclasses.replace(world, max_steps=math.ceil(patience * typical))
                weight = 1 / (len(seeds) * typical * len(self._scenarios))
                total = functools.partial(_total_cost, cancelled, self._turn_price * typical)
                count = min(len(seeds), len(seeds) * world.sheep // _SHEEP_PER_JOB + 1)
                for row, (controller, compiled) in enumerate(controllers):
                    if compiled is None or world.force:  # the user's code, on this thread
                        costs[row] += weight * total(controller, world, seeds)
                        continue
                    for part in np.array_split(seeds, count):
                        jobs.append((row, weight, pool.submit(total, compiled, world, part)))
            for row, weight, job in jobs:
                costs[row] += weight * job.result()
        finally:
            cancelled[0] = True
            pool.shutdown(cancel_futures=True)
        return costs


def _means(episodes: np.ndarray) -> tuple[float, float]:
    """Success, and steps over the successes if there are any."""
    success = episodes["success"]
    return success.mean(), episodes["steps"][success | ~success.any()].mean()


def _verdict(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, bool, bool, str]:
    """The last four fields of a `Review`, from each scenario's episodes: ours and the networks'."""
    means = np.mean([[_means(side) for side in pair] for pair in pairs], axis=0)
    (success, steps), (their_success, their_steps) = means
    failures = their_success - success
    slower = their_success * (steps / their_steps - 1)  # a few lucky episodes say little
    episodes = sum(len(ours) for ours, _ in pairs)
    chance = math.sqrt(2 * their_success * (1 - their_success) / episodes)
    passed = bool(failures <= chance and slower <= _SLOWER_TO_MEND)
    worse = bool(failures > 2 * chance + _FAILURES_TO_WARN or slower > _SLOWER_TO_WARN)
    words = f"{success:.1%} success in {steps:,.0f} steps"
    words += f", against {their_success:.1%} in {their_steps:,.0f}"
    return 10 * failures + min(slower, 1), passed, worse, words


def _total_cost(
    cancelled: np.ndarray,
    steps_a_degree: float,
    controller: Controller | CompiledController,
    scenario: Scenario,
    seeds: np.ndarray,
) -> float:
    records = Records.empty(scenario, len(seeds))
    if isinstance(controller, Controller):
        play_in_python(controller, scenario, seeds, records)
    else:
        timed = records if steps_a_degree else records._replace(turns=records.turns[:0])
        play_compiled(controller, scenario, seeds, timed, cancelled)
    end = State(scenario, np.empty((len(seeds), 0, 2)), records.ends)
    degrees, turns = records.turns[..., :2].sum(axis=1).T
    means = np.where(end.arrived, degrees / np.maximum(turns, 1), _FAILED_TURN)
    turning = steps_a_degree * float(means.sum())
    if end.arrived.all():
        return float(end.step.sum()) + turning
    left = np.linalg.norm(end.centre - end.target, axis=1)
    left += 2 * np.maximum(end.radius - scenario.gathering_radius, 0)
    factors = np.where(end.arrived, 1, 1.1 + 1.5 * left / (left + scenario.diagonal))
    return float(end.step @ factors) + turning
