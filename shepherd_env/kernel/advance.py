"""The flock kernel over a batch, on as many threads as pay off."""

import os
import threading

import numba
import numpy as np

from shepherd_env.kernel.compiling import kernel, threaded_kernel
from shepherd_env.kernel.flock import step_flock
from shepherd_env.kernel.frames import GOAL_FRAME, observe
from shepherd_env.kernel.layout import COLLECT, FORCE_X, FORCE_Y, X, Y
from shepherd_env.kernel.noise import next_seed
from shepherd_env.kernel.points import follow_planner
from shepherd_env.kernel.rewards import reward
from shepherd_env.kernel.starts import start_flock
from shepherd_env.kernel.terrain import MaybeTerrain

STEP, RESTART, WAIT = range(3)  # what a flock is ordered to do
SHEEP_PER_THREAD = 1_000  # below this, waking a thread costs more than it saves

# Numba's thread pools end the process if two threads enter at once (workqueue), or after a fork
# (OpenMP). Whoever cannot take this lock works alone, and a forked child never can.
_pool = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _pool.acquire(blocking=False) and None)


@kernel
def _advance_rows(
    first: int,
    stop: int,
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    frame: int,
    behaviour: int,
    sheep: np.ndarray,
    teams: np.ndarray,
    orders: np.ndarray,
    headings: np.ndarray,
    forces: np.ndarray,
    before: np.ndarray,
    inputs: np.ndarray,
    rewards: np.ndarray,
    ends: np.ndarray,
    work: np.ndarray,
    index: np.ndarray,
) -> None:
    """Carry out each flock's order. `ends` gets two rows: success, and out of time.

    `headings`, `inputs` and `rewards` have a row for each dog of each flock. In the goal frame, the
    planner overwrites the heading of a dog that it leads. Under noise or a delay, that is left to
    the caller, who has what the dogs see.
    """
    world, dogs = worlds[0], teams.shape[1]
    plans = world.walls and frame == GOAL_FRAME and not (world.noise or world.delay)
    for row in range(first, stop):
        team, at = teams[row], row * dogs
        status = team[0]
        ends[0, row] = ends[1, row] = False
        if orders[row] == STEP:
            for dog in range(dogs):
                before[row, dog] = team[dog]
                if terrain is not None and plans:
                    follow_planner(world, terrain, team[dog], behaviour, headings[at + dog])
            for i in range(world.sheep if world.force else 0):
                work[FORCE_X, i], work[FORCE_Y, i] = forces[row, i, X], forces[row, i, Y]
            step_flock(world, terrain, sheep[row], team, headings[at : at + dogs], work, index)
            success = status.gathered if behaviour == COLLECT else status.arrived
            ends[0, row], ends[1, row] = success, status.step >= world.max_steps and not success
        elif orders[row] == RESTART:
            start_flock(world, terrain, behaviour, next_seed(status.seed), sheep[row], team, work)
        for dog in range(dogs):
            earned = orders[row] == STEP
            rewards[at + dog] = (
                reward(world, behaviour, before[row, dog], team[dog]) if earned else 0
            )
            observe(world, frame, behaviour, team[dog], inputs[at + dog])


@threaded_kernel
def _advance_threaded(
    threads: int,
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    frame: int,
    behaviour: int,
    sheep: np.ndarray,
    teams: np.ndarray,
    orders: np.ndarray,
    headings: np.ndarray,
    forces: np.ndarray,
    before: np.ndarray,
    inputs: np.ndarray,
    rewards: np.ndarray,
    ends: np.ndarray,
    work: np.ndarray,
    index: np.ndarray,
) -> None:
    rows = len(teams)
    for thread in numba.prange(threads):
        part = numba.int64(thread)
        _advance_rows(
            rows * part // threads, rows * (part + 1) // threads, worlds, terrain, frame, behaviour,
            sheep, teams, orders, headings, forces, before, inputs, rewards, ends, work[part],
            index[part],
        )  # fmt: skip


def most_threads(flocks: int, sheep: int) -> int:
    """How many threads a batch of this size can keep busy."""
    return max(1, min(numba.config.NUMBA_NUM_THREADS, flocks, flocks * sheep // SHEEP_PER_THREAD))


def advance(rows: int, arguments: tuple, work: np.ndarray, index: np.ndarray) -> None:
    """Run `_advance_rows` over the batch, with its `arguments` from `worlds` to `ends`."""
    if len(work) > 1 and _pool.acquire(blocking=False):
        try:
            arguments += (work, index)
            _advance_threaded(min(len(work), numba.get_num_threads()), *arguments)
        finally:
            _pool.release()
    else:
        arguments += (work[0], index[0])
        _advance_rows(0, rows, *arguments)


@kernel
def start_batch(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    behaviour: int,
    seeds: np.ndarray,
    sheep: np.ndarray,
    teams: np.ndarray,
    work: np.ndarray,
) -> None:
    for row in range(len(seeds)):
        start_flock(worlds[0], terrain, behaviour, seeds[row], sheep[row], teams[row], work)
