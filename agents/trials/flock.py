"""Trials of rule lists on flocks, in compiled code and on every core."""

import dataclasses
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from agents.control.controller import Controller
from agents.rollout.kernel import CompiledController, compile_controller, play_episodes
from agents.rollout.playing import Outcomes, play
from agents.rollout.seeds import training_seeds
from agents.runs.run import Run
from extraction.evaluation.trials import PATIENCE, Drafts, Review, States
from shepherd_env import Scenario, State
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world

_WATCHED_EPISODES, _WATCHED_STATES = 40, 3_000
_SHEEP_PER_JOB = 1_000
# A review plays these batches of episodes, and keeps the states of the first few.
_BATCHES, _KEPT_BATCHES = (20, 80, 200, 300, 400, 500, 500), 3
_SHEEP_STEPS, _SHEEP_STEPS_IF_FLAWLESS = 5_000_000, 16_000_000  # after which it stops
_REVIEWED_STATES, _TROUBLED_EPISODES = 50_000, 10
_SLOWER_TO_MEND, _SLOWER_TO_WARN, _FAILURES_TO_WARN = 0.03, 0.05, 0.005  # beyond the networks'


def _longest_typical(scenario: Scenario) -> float:
    """Rules that fail play on to the step limit, which says nothing of how long the task takes."""
    return max(scenario.max_steps / 8, min(scenario.max_steps, 1_000))


class FlockTrials:
    """A cost is the mean over the scenarios of steps taken, as a multiple of the typical number.

    A failure costs more the further the flock is from gathered and home, which gives rules that
    never succeed a slope to climb. Large flocks, being slow to simulate, get fewer episodes.
    """

    def __init__(self, run: Run, scenarios: Sequence[Scenario], rng: np.random.Generator) -> None:
        self._teacher, self._networks = run.network_controller, run.networks
        self._scenarios, self._rng = scenarios, rng
        self._baseline: list[Outcomes] = []  # the networks' episodes, in each scenario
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
            for name, rows in self._teacher.split(visited):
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

    def _played(self, controller: Controller, place: int) -> tuple[np.ndarray, Outcomes]:
        """A review's seeds and outcomes. Lists that never fail play on, in case they rarely do."""
        scenario, seeds, parts = self._scenarios[place], [], []
        for batch, count in enumerate(_BATCHES):
            seeds.append(training_seeds(self._rng, count))
            parts.append(play(controller, scenario, seeds[-1], count * (batch < _KEPT_BATCHES)))
            flawless = controller is not self._teacher and all(x.success.all() for x in parts)
            moved = scenario.sheep * sum(part.steps.sum() for part in parts) / self._shares[place]
            if moved > (_SHEEP_STEPS_IF_FLAWLESS if flawless else _SHEEP_STEPS):
                break
        return np.concatenate(seeds), Outcomes.joined(parts)

    def review(self, drafts: Drafts | None) -> Review:
        controller, outcomes, usual, troubles = self._controller(drafts), [], [], []
        for place, scenario in enumerate(self._scenarios):
            seeds, played = self._played(controller, place)
            outcomes.append(played)
            usual.append(self._usual(place, played))
            steps = (played if drafts is None else self._baseline[place]).steps
            worst = np.argsort(-played.steps, kind="stable")[:_TROUBLED_EPISODES]
            worst = worst[played.steps[worst] > PATIENCE * np.median(steps)]
            troubles.append(play(controller, scenario, seeds[worst], len(worst)).visited)
        if drafts is None:  # each review of the networks sharpens the baseline
            pairs = zip(*filter(None, [self._baseline, outcomes]), strict=True)
            self._baseline = list(map(Outcomes.joined, pairs))
        states = self._observed(usual, _REVIEWED_STATES)
        verdict = _verdict(outcomes, self._baseline)
        return Review(states, self._observed(troubles, _WATCHED_STATES), *verdict)

    def costs(self, candidates: Sequence[Drafts], episodes: int, patience: float) -> np.ndarray:
        controllers = [compile_controller(self._controller(drafts)) for drafts in candidates]
        costs, jobs, cancelled = np.zeros(len(candidates)), [], np.zeros(1, bool)
        pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
        try:
            for place, seeds in enumerate(self._seeds(episodes)):
                world, typical = self._scenarios[place], self._typical[place]
                if patience * typical < world.max_steps:
                    world = dataclasses.replace(world, max_steps=math.ceil(patience * typical))
                weight = 1 / (len(seeds) * typical * len(self._scenarios))
                count = min(len(seeds), len(seeds) * world.sheep // _SHEEP_PER_JOB + 1)
                jobs += [
                    (row, weight, pool.submit(_total_cost, compiled, world, part, cancelled))
                    for row, compiled in enumerate(controllers)
                    for part in np.array_split(seeds, count)
                ]
            for row, weight, job in jobs:
                costs[row] += weight * job.result()
        finally:
            cancelled[0] = True
            pool.shutdown(cancel_futures=True)
        return costs


def _verdict(ours: Sequence[Outcomes], theirs: Sequence[Outcomes]) -> tuple[float, bool, bool, str]:
    """The last four fields of a `Review`."""
    (success, steps), (their_success, their_steps) = (
        np.mean([(x.success.mean(), x.steps[x.success | ~x.success.any()].mean()) for x in side], 0)
        for side in (ours, theirs)
    )
    failures = their_success - success
    slower = their_success * (steps / their_steps - 1)  # a few lucky episodes say little
    episodes = min(sum(len(x.steps) for x in side) for side in (ours, theirs))
    chance = 1.5 * math.sqrt(2 * their_success * (1 - their_success) / episodes)
    passed = bool(failures <= chance and slower <= _SLOWER_TO_MEND)
    worse = bool(failures > chance + _FAILURES_TO_WARN or slower > _SLOWER_TO_WARN)
    words = f"{success:.1%} success in {steps:,.0f} steps"
    words += f", against {their_success:.1%} in {their_steps:,.0f}"
    return 10 * failures + min(slower, 1), passed, worse, words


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
