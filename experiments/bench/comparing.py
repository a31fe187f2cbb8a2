"""`compare` against the bare flock steps of the very same episodes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from agents import compare, load_run
from agents.control.compiling import kernel
from agents.control.steering import ControllerLike
from agents.rollout.playing import steps_of
from agents.rollout.seeds import episode_seeds
from experiments.bench.timing import Row, Settings, best_of, timed
from shepherd_env import Scenario
from shepherd_env.kernel.flock import step_flock
from shepherd_env.kernel.layout import STATUS, WHOLE, make_scratch, make_world
from shepherd_env.kernel.starts import start_flock
from shepherd_env.kernel.terrain import MaybeTerrain, make_terrain

_EPISODES = 1_000
_CONTROLLERS = ("heuristic", "network", "ecdt")


@kernel
def _bare_steps(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    seed: np.uint64,
    headings: np.ndarray,
    sheep: np.ndarray,
    teams: np.ndarray,
    work: np.ndarray,
    index: np.ndarray,
) -> None:
    start_flock(worlds[0], terrain, WHOLE, seed, sheep, teams[0], work)
    for step in range(len(headings)):
        step_flock(worlds[0], terrain, sheep, teams[0], headings[step], work, index)


def _recorded_headings(
    controller: ControllerLike, scenario: Scenario, seeds: np.ndarray
) -> list[np.ndarray]:
    steps = [(rows, headings) for rows, _, headings, _ in steps_of(controller, scenario, seeds)]
    rows, headings = (np.concatenate(part) for part in zip(*steps, strict=True))
    return np.split(headings[np.argsort(rows, kind="stable")], np.cumsum(np.bincount(rows))[:-1])


def compare_overhead(settings: Settings) -> Iterator[Row]:
    run, seeds = load_run("paddock"), episode_seeds(settings.seed, _EPISODES)
    scenario, threads = run.scenario, numba.config.NUMBA_NUM_THREADS
    controllers = {name: run.controller(name) for name in _CONTROLLERS}
    episodes = [
        episode
        for controller in controllers.values()
        for episode in zip(seeds, _recorded_headings(controller, scenario, seeds), strict=True)
    ]

    terrain = make_terrain(scenario)

    def replay(thread: int) -> None:
        world, (work, index) = make_world(scenario), make_scratch(scenario, 1)
        scratch = np.empty((4, scenario.sheep)), np.zeros((8, 1), STATUS), work[0], index[0]
        for seed, headings in episodes[thread::threads]:
            _bare_steps(world, terrain, seed, headings, *scratch)

    with ThreadPoolExecutor(threads) as pool:
        ours, bare = best_of(
            7,
            lambda: timed(lambda: compare(controllers, scenario, _EPISODES, seed=settings.seed)),
            lambda: timed(lambda: list(pool.map(replay, range(threads)))),
        )
    name = f"Comparing {', '.join(_CONTROLLERS)} on {_EPISODES:,} episodes, with fidelity"
    peer = f"their {sum(len(headings) for _, headings in episodes):,} bare flock steps"
    yield Row(name, ours, peer, bare, at_most=2)
