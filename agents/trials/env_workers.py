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

from agents.rollout.gym_episodes import returns_in
from agents.rollout.gym_task import GymTask
from extraction import InputError, Inputs, Rules
from extraction.evaluation.processes import process_pool
from extraction.rules.draft import Draft

CORES = numba.config.NUMBA_NUM_THREADS
_SIDE_BY_SIDE, _STEPS_PER_JOB = 16, 4_000
_OPEN = contextlib.ExitStack()  # a worker's environments, which last as long as it does
Job = list[tuple[Draft, np.ndarray]]  # lists, each with its seeds
Player = Callable[[Sequence[Job], int], list[list[np.ndarray]]]  # the int is a limit on steps
Setting = tuple[GymTask, Inputs, Sequence[str]]


def _play(setting: Setting, envs: list[gymnasium.Env], job: Job, limit: int) -> list[np.ndarray]:
    task, inputs, actions = setting
    lists = (Rules.from_list(*x.entries(), inputs, actions, {}, x.decision) for x, _ in job)
    return [
        returns_in(envs, x, task, seeds, limit) for x, (_, seeds) in zip(lists, job, strict=True)
    ]


@functools.cache
def _opened(packed: bytes) -> tuple[Setting, list[gymnasium.Env]]:
    warnings.simplefilter("ignore")  # the parent has played too, and has shown them
    setting = pickle.loads(packed)
    return setting, _OPEN.enter_context(setting[0].opened(_SIDE_BY_SIDE))


def _play_in_worker(packed: bytes, limit: int, job: Job) -> list[np.ndarray]:
    return _play(*_opened(packed), job, limit)


def _in_workers(setting: Setting, stack: contextlib.ExitStack) -> Player | None:
    """None, with a warning, if another process cannot make the environment."""
    pool = process_pool(CORES)
    stack.callback(pool.shutdown, kill_workers=True)
    try:
        packed = cloudpickle.dumps(setting)
        pool.submit(_play_in_worker, packed, 0, []).result()
    except Exception as error:
        message = (
            f"Tuning on one core, since no other process could make {setting[0].name} ({error}). "
            f"Give an id, or a function that makes a new environment."
        )
        warnings.warn(message, stacklevel=2)
        return None

    def play(jobs: Sequence[Job], limit: int) -> list[list[np.ndarray]]:
        try:
            return list(pool.map(functools.partial(_play_in_worker, packed, limit), jobs))
        except loky.BrokenProcessPool:
            raise InputError(
                f"{setting[0].name} ended a worker process. To see why, set NUMBA_NUM_THREADS=1."
            ) from None

    return play


@contextlib.contextmanager
def players(setting: Setting) -> Iterator[Player]:
    """An environment that is the user's own object plays here, since it may be a real one."""
    with contextlib.ExitStack() as stack:
        envs = stack.enter_context(setting[0].opened(_SIDE_BY_SIDE))
        shared = _in_workers(setting, stack) if min(CORES, len(envs)) > 1 else None
        yield shared or (lambda jobs, limit: [_play(setting, envs, job, limit) for job in jobs])


def returns_of(
    play: Player, drafts: Sequence[Draft], seeds: np.ndarray, typical: float, limit: int
) -> np.ndarray:
    """`seeds` has a row for each list. Jobs are large enough to be worth sending, and many."""
    cuts = range(_SIDE_BY_SIDE, seeds.shape[1], _SIDE_BY_SIDE)
    parts = [
        (x, some) for x, own in zip(drafts, seeds, strict=True) for some in np.split(own, cuts)
    ]
    size = max(1, int(_STEPS_PER_JOB / (typical * len(parts[0][1]))))
    size = min(size, len(parts) // (4 * CORES) + 1)
    done = play([parts[first : first + size] for first in range(0, len(parts), size)], limit)
    return np.concatenate([each for job in done for each in job]).reshape(len(drafts), -1)
