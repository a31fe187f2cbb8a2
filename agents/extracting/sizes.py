"""`sweep_sizes`: compact lists of many sizes, measured beside the other methods."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agents.control.controller import Controller
from agents.evaluation.comparison import compare
from agents.evaluation.frontier import Frontier, Point, frontier_of
from agents.evaluation.gym_comparison import compare_in_env
from agents.extracting.network import network_extractor
from agents.extracting.run import run_extractor
from agents.rollout.gym_task import EnvLike, GymTask, optional_task
from agents.rollout.seeds import episode_seeds
from agents.runs.run import Run
from extraction import Budget, InputError, Network, Rules, Table
from extraction.errors import BudgetError, UnsuitedError
from extraction.evaluation.measurement import measure
from extraction.evaluation.trials import POLICY
from extraction.methods import DEFAULT_METHODS, check_settings, compact, find_method
from extraction.methods.extracting import check_samples, within
from extraction.methods.measured import Extractor, NotedProgress
from extraction.methods.settings import MethodSettings

_NAME = compact.METHOD.name
_OTHERS_BUDGET = Budget(rules=100_000)  # a larger tree says no more, and takes long
_FLOCK_EPISODES, _ENV_EPISODES = 500, 100
Lists = dict[str, Rules]  # by behaviour


def _rivals(extractor: Extractor, methods: Sequence[str]) -> dict[str, Lists]:
    made = {}
    for method in methods:
        try:
            made[method] = {name: x.rules for name, x in extractor.extractions(method).items()}
        except (UnsuitedError, BudgetError) as error:
            reason = str(error).partition(". ")[0]
            warnings.warn(f"The sweep leaves out {method}: {reason}.", stacklevel=3)
    return made


def _on_flocks(
    run: Run, sized: dict[int, Lists], others: dict[str, Lists], playing: dict[str, Any]
) -> Frontier:
    names = {size: f"{_NAME} {size}" for size in sized}
    lists = others | {names[size]: each for size, each in sized.items()}
    players = {name: Controller.of(each, run.frame) for name, each in lists.items()}
    played = compare({"network": run.network_controller} | players, run.scenario, **playing)
    return frontier_of(played, names)


def _alone(
    extractor: Extractor,
    env: GymTask | None,
    sized: dict[int, Lists],
    others: dict[str, Lists],
    playing: dict[str, Any],
) -> Frontier:
    teacher = extractor.teachers[POLICY]
    rules = {key: each[POLICY] for key, each in [*sized.items(), *others.items()]}
    points: dict[Any, Point]
    if env is None:
        held_out = {} if teacher.held_out is None else {"held_out": teacher.held_out}
        points = {"network": Point(measure(teacher.network, held_out))}
        points |= {key: Point(teacher.measure(x, extractor.seed)) for key, x in rules.items()}
    else:
        models: Any = {"network": teacher.network} | rules
        played = compare_in_env(models, env, **playing)
        points = {key: Point(x.measurement, mean_return=x.mean_return) for key, x in played.items()}
    sizes = {size: points.pop(size) for size in sized}
    return Frontier(sizes, points, playing["episodes"] if env else 0)


def sweep_sizes(
    source: Run | Network,
    *,
    sizes: Sequence[int] | None = None,
    others: Sequence[str] | None = None,
    table: Table | None = None,
    env: EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    low: Sequence[float | None] | None = None,
    high: Sequence[float | None] | None = None,
    episodes: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: NotedProgress | None = None,
    **settings: Any,
) -> Frontier:
    """Measure "compact" lists of many sizes, as `shepherd extract --method compact --sweep` does.

    Nothing is stored. Each size gives the list that `max_rules` gives with the same seed.

    Args:
        source: A run, or one network.
        sizes: The values of `max_rules`. The default is 2 to 32, until more rules stop helping.
        others: The methods to set beside them. The default is "ecdt", "cnet" and "c5". A run's
            stored rules stand in for the method of their name, and by default all are shown.
        table: For a network, as in `extract_network`.
        env: Likewise. Every model then plays there.
        env_kwargs: Likewise.
        low: Likewise.
        high: Likewise.
        episodes: How many each model plays: by default 500 on flocks, and 100 in `env`.
        samples: The number of states to learn from.
        seed: For fitting, and for the separate episodes that evaluate.
        progress: Called with the work done, the likely total and a note.
        **settings: `max_terms`; and `min_fidelity`, for the recommendation.

    Returns:
        The figures at each size, and the size to take.

    Examples:
        >>> from agents import load_run, sweep_sizes
        >>> found = sweep_sizes(load_run("open").drive, sizes=[2], others=["ecdt"], samples=1_000)
        >>> found.sizes[2].fidelity < found.others["ecdt"].fidelity == 1
        True
    """
    own, run = MethodSettings(**settings), source if isinstance(source, Run) else None
    check_settings(own, [_NAME])
    check_samples(samples)
    task = optional_task(env, env_kwargs)
    sizes = compact.SIZES if sizes is None else sorted({within(Budget(), n).rules for n in sizes})
    if not sizes:
        raise InputError("sizes is an empty list. Give at least one.")
    methods = [x for x in DEFAULT_METHODS if x != _NAME] if others is None else others
    usual = _FLOCK_EPISODES if run else _ENV_EPISODES
    count = len(episode_seeds(seed, usual if episodes is None else episodes))
    given = own, samples, seed, _OTHERS_BUDGET, progress
    if isinstance(source, Run):
        if any(each is not None for each in (table, env, low, high)):
            raise InputError("A run has its own states. Leave out table, env, low and high.")
        extractor = run_extractor(source, *given)
        names = [x for x in source.rule_names() if x in methods or (others is None and x != _NAME)]
        stored = {name: {b: source.rules(name, b) for b in source.networks} for name in names}
    else:
        extractor, stored = network_extractor(source, table, task, (low, high), *given), {}
    missing = [find_method(method).name for method in methods if method not in stored]
    requests = {name: extractor.request(_NAME, name, "sweeping") for name in extractor.teachers}
    sized = dict(zip(sizes, compact.at_each_size(requests, sizes), strict=False))
    rivals = stored | _rivals(dataclasses.replace(extractor, settings=MethodSettings()), missing)
    counted: Callable | None = progress and (lambda done, of: progress(done, of, "evaluating"))
    playing = {"episodes": count, "seed": seed, "progress": counted}
    found = (
        _on_flocks(run, sized, rivals, playing)
        if run
        else _alone(extractor, task, sized, rivals, playing)
    )
    return dataclasses.replace(found, min_fidelity=own.min_fidelity)
