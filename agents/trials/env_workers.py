"""Playing many lists in a Gymnasium environment, on every core."""

import contextlib
import functools
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence

import cloudpickle
import gymnasium
import loky
import numba
import numpy as np

from agents.rollout.gym_task import GymTask
from agents.trials.env_returns import returns_in
from extraction import InputError
from extraction.evaluation.processes import process_pool
from extraction.rules.draft import Draft

CORES = numba.config.NUMBA_NUM_THREADS
_SEEDS_PER_PART, _JOBS_PER_CORE = 16, 8
_OPEN = contextlib.ExitStack()  # a worker's environment, which lasts as long as it does
Job = list[tuple[Draft, np.ndarray]]  # lists, each with its seeds
Player = Callable[[Sequence[Job], int], list[list[np.ndarray]]]  # the int is a limit on steps


def _play(env: gymnasium.Env, name: str, limit: int, job: Job) -> list[np.ndarray]:
    return [returns_in(env, name, draft, seeds, limit) for draft, seeds in job]


@functools.cache
def _opened(packed: bytes) -> tuple[gymnasium.Env, str]:
    warnings.simplefilter("ignore")  # the parent has played too, and has shown them
    task = pickle.loads(packed)
    return _OPEN.enter_context(task.opened())[0], task.name


def _play_in_worker(packed: bytes, limit: int, job: Job) -> list[np.ndarray]:
    return _play(*_opened(packed), limit, job)


def _in_workers(task: GymTask, stack: contextlib.ExitStack) -> Player | None:
    """None, with a warning, if another process cannot make the environment."""
    pool = process_pool(CORES)
    stack.callback(pool.shutdown, kill_workers=True)
    try:
        packed = cloudpickle.dumps(task)
        pool.submit(_play_in_worker, packed, 0, []).result()
    except Exception as error:
        message = (
            f"Tuning on one core, since no other process could make {task.name} ({error}). "
            f"Give an id, or a function that makes a new environment."
        )
        warnings.warn(message, stacklevel=2)
        return None

    def play(jobs: Sequence[Job], limit: int) -> list[list[np.ndarray]]:
        try:
            return list(pool.map(functools.partial(_play_in_worker, packed, limit), jobs))
        except loky.BrokenProcessPool:
            raise InputError(
                f"{task.name} ended a worker process. To see why, set NUMBA_NUM_THREADS=1."
            ) from None

    return play


@contextlib.contextmanager
def players(task: GymTask) -> Iterator[Player]:
    """An environment that is the user's own object plays here, since it may be a real one."""
    with contextlib.ExitStack() as stack:
        env, *others = stack.enter_context(task.opened())
        shared = _in_workers(task, stack) if others and CORES > 1 else None
        yield shared or (lambda jobs, limit: [_play(env, task.name, limit, job) for job in jobs])


def returns_of(play: Player, drafts: Sequence[Draft], seeds: np.ndarray, limit: int) -> np.ndarray:
    """`seeds` has a row for each list. Jobs are many, so that the cores finish together."""
    cuts = range(_SEEDS_PER_PART, seeds.shape[1], _SEEDS_PER_PART)
    parts = [
        (x, some) for x, own in zip(drafts, seeds, strict=True) for some in np.split(own, cuts)
    ]
    size = max(1, len(parts) // (_JOBS_PER_CORE * CORES))
    done = play([parts[first : first + size] for first in range(0, len(parts), size)], limit)
    return np.concatenate([each for job in done for each in job]).reshape(seeds.shape)
