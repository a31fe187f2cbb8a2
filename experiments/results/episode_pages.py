"""Writing a report's episode pages. A long one goes to another core, if there is one."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import loky
import numba

from agents import Controller, Diagnosis, Heuristic, diagnose, record
from agents.control.steering import ControllerLike
from experiments.replay import save_replay
from extraction import InputError, Network, Rules
from extraction.evaluation.processes import process_pool
from extraction.files.writing import write_text
from shepherd_env import Scenario
from shepherd_env.frames.registry import FRAMES

_SPARE_CORES = numba.config.NUMBA_NUM_THREADS - 1
_LONG = 4_000  # steps of all dogs together, which take longer than a worker's start


class EpisodePage(NamedTuple):
    path: Path
    cast: dict[str, ControllerLike]
    scenario: Scenario
    seed: int
    noise: float
    steps: int
    reference: Controller | None
    run: str | None
    report: str


class Written(NamedTuple):
    refusal: str | None  # why there is no page, if the episode is too large for one
    diagnosis: Diagnosis | None = None


def _write(page: EpisodePage) -> Written:
    try:
        episodes = {
            name: record(player, page.scenario, page.seed, noise=page.noise)
            for name, player in page.cast.items()
        }
        save_replay(episodes, page.path, reference=page.reference, run=page.run, report=page.report)
    except InputError as error:
        return Written(str(error))
    return Written(None, diagnose(next(iter(episodes.values()))))


def _is_only_data(player: object) -> bool:
    """A user's own code stays in this process."""
    if type(player) is not Controller:
        return player is None or type(player) is Heuristic
    models = all(type(policy) in (Network, Rules) for policy in player.policies.values())
    return models and player.switch is None and player.frame in FRAMES.values()


def _suits_a_worker(page: EpisodePage) -> bool:
    players = [*page.cast.values(), page.reference]
    long = page.steps * page.scenario.dogs >= _LONG
    return long and page.scenario.force is None and all(map(_is_only_data, players))


def _fetch(page: EpisodePage, draft: Path, written: Future) -> Written:
    """This process writes the folder, so that a failure can undo all of it."""
    try:
        done: Written = written.result()
    except loky.BrokenProcessPool:
        return _write(page)
    if done.refusal is None:
        write_text(page.path, draft.read_text("utf-8"))
    return done


@contextlib.contextmanager
def writing(pages: Sequence[EpisodePage]) -> Iterator[dict[Path, Callable[[], Written]]]:
    """Starts the long pages, and gives a call that finishes each page, as `_write` does.

    They are in the best order for calling: last come those that a worker has.
    """
    away = sorted(filter(_suits_a_worker, pages), key=lambda x: -x.steps)[:_SPARE_CORES]
    finishers = {page.path: functools.partial(_write, page) for page in pages}
    with contextlib.ExitStack() as stack:
        if away:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback((pool := process_pool(len(away))).shutdown, kill_workers=True)
        for page in away:
            written = pool.submit(_write, page._replace(path=(draft := scratch / page.path.name)))
            del finishers[page.path]
            finishers[page.path] = functools.partial(_fetch, page, draft, written)
        yield dict(finishers)
