"""Trials of rule lists on flocks, in compiled code and on every core."""

import dataclasses
import math
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from agents.control.controller import Controller
from agents.rollout.kernel import CompiledController, compile_controller, play_episodes
from agents.rollout.playing import play
from agents.rollout.seeds import training_seeds
from agents.runs.run import Run
from extraction.evaluation.trials import PATIENCE, Drafts, States
from shepherd_env import Scenario, State
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world

_WATCHED_EPISODES, _WATCHED_STATES = 40, 3_000
_SHEEP_PER_JOB = 1_000


def _longest_typical(scenario: Scenario) -> float:
    """Rules that fail play on to the step limit, which says nothing of how long the task takes."""
    return max(scenario.max_steps / 8, min(scenario.max_steps, 1_000))


class FlockTrials:
    """A cost is the mean over the scenarios of steps taken, as a multiple of the typical number.

    A failure costs more the further the flock is from gathered and home, which gives rules that
    never succeed a slope to climb. Large flocks, being slow to simulate, get fewer episodes.
    """

    def __init__(
        self, run: Run, scenarios: Sequence[Scenario], rng: np.random.Generator, pool: Executor
    ) -> None:
        self._teacher, self._networks = run.network_controller, run.networks
        self._scenarios = scenarios
        self._rng, self._pool, self._cancelled = rng, pool, np.zeros(1, bool)
        shares = np.array([scenario.sheep**-0.5 for scenario in scenarios])
        self._shares = shares / shares.sum()
        self._typical = [_longest_typical(scenario) for scenario in scenarios]

    def cancel(self) -> None:
        """End the episodes that are being played."""
        self._cancelled[0] = True

    def _controller(self, drafts: Drafts) -> Controller:
        origin = {"method": "distill"}
        rules = {name: x.rules(self._networks[name], origin) for name, x in drafts.items()}
        return Controller.of(rules, self._teacher.frame)

    def _seeds(self, episodes: int) -> list[np.ndarray]:
        return [training_seeds(self._rng, max(1, round(episodes * x))) for x in self._shares]

    def watch(self, drafts: Drafts | None) -> States:
        """These episodes also say what is typical from now on."""
        controller = self._teacher if drafts is None else self._controller(drafts)
        seen: dict[str, list[np.ndarray]] = {name: [] for name in self._networks}
        for place, seeds in enumerate(self._seeds(_WATCHED_EPISODES)):
            scenario = self._scenarios[place]
            _, steps, visited = play(controller, scenario, seeds, len(seeds))[:3]
            typical = min(float(np.median(steps)), _longest_typical(scenario))
            self._typical[place] = typical
            visited = visited[visited.step < PATIENCE * typical]
            room = math.ceil(_WATCHED_STATES * self._shares[place])
            for name, rows in controller.split(visited):
                rows = self._rng.permutation(rows)[:room]
                seen[name].append(controller.frame.observe(visited[rows], name))
        return {
            name: np.concatenate(parts, dtype=float)
            if parts
            else self._networks[name].inputs.sample(_WATCHED_STATES // 10, self._rng)
            for name, parts in seen.items()
        }

    def costs(self, candidates: Sequence[Drafts], episodes: int, patience: float) -> np.ndarray:
        controllers = [compile_controller(self._controller(drafts)) for drafts in candidates]
        jobs = []
        for place, seeds in enumerate(self._seeds(episodes)):
            scenario, typical = self._scenarios[place], self._typical[place]
            if patience * typical < scenario.max_steps:
                scenario = dataclasses.replace(scenario, max_steps=math.ceil(patience * typical))
            weight = 1 / (len(seeds) * typical * len(self._scenarios))
            count = min(len(seeds), len(seeds) * scenario.sheep // _SHEEP_PER_JOB + 1)
            for row, compiled in enumerate(controllers):
                for part in np.array_split(seeds, count):
                    job = self._pool.submit(_total_cost, compiled, scenario, part, self._cancelled)
                    jobs.append((row, weight, job))
        costs = np.zeros(len(candidates))
        for row, weight, job in jobs:
            costs[row] += weight * job.result()
        return costs


def _total_cost(
    compiled: CompiledController | None,
    scenario: Scenario,
    seeds: np.ndarray,
    cancelled: np.ndarray,
) -> float:
    assert compiled is not None  # rules always compile
    ends, (work, index) = np.zeros(len(seeds), STATUS), make_scratch(scenario, 1)
    scratch = np.empty((4, scenario.sheep)), np.zeros(6, np.float32), np.zeros(6)
    given = make_world(scenario), compiled, seeds, ends, np.empty((0, 0), STATUS), 1
    play_episodes(*given, *scratch, work[0], index[0], cancelled)
    if ends["arrived"].all():
        return float(ends["step"].sum())
    end = State(scenario, np.empty((len(ends), 0, 2)), ends)
    left = np.linalg.norm(end.centre - end.target, axis=1)
    left += 2 * np.maximum(end.radius - scenario.gathering_radius, 0)
    return float(end.step @ np.where(end.arrived, 1, 1.1 + 1.5 * left / (left + scenario.diagonal)))
