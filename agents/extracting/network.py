"""`extract_network`: one network's rules, measured on a table, in an environment or in its box."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.rollout.gym_episodes import play_in_env
from agents.rollout.gym_task import EnvLike, GymTask, one_hot_groups, optional_task
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds, trial_generator
from agents.trials.env import EnvTrials
from extraction import Budget, Extraction, InputError, Inputs, Network, Table, load_network
from extraction.evaluation.measurement import Sample
from extraction.evaluation.trials import POLICY
from extraction.methods import check_settings, is_exact
from extraction.methods.extracting import check_samples, within
from extraction.methods.measured import Extractor, NotedProgress, check_sweep
from extraction.methods.settings import MethodSettings
from extraction.methods.teacher import Bounds, Teacher, boxed, table_teacher
from extraction.models.streams import LEARNING_STREAM

_ENV_SAMPLES, _EVALUATION_EPISODES = 50_000, 20


def _with_categories(network: Network, task: GymTask) -> Network:
    """A discrete part of an observation is one of its values, and never a blend of them."""
    with task.opened() as (env, *_):
        groups, inputs = one_hot_groups(env.observation_space), network.inputs
    if inputs.categories or not groups:
        return network
    low, high, hot = inputs.low.copy(), inputs.high.copy(), np.concatenate(groups)
    low[hot], high[hot] = 0, 1
    names = list(inputs.names)
    for group in () if inputs.named else groups:
        names[group.start : group.stop] = (f"x{group.start} is {i}" for i in range(len(group)))
    return network.relabelled(Inputs(low, high, names, inputs.units, groups), network.actions)


def _env_teacher(
    network: Network, task: GymTask, low: Bounds, high: Bounds, count: int, seed: int
) -> Teacher:
    """The box is around the states that the network visits, and other episodes evaluate the rules.

    Half of what the rules learn from is visited states, since a good policy keeps to a small part
    of any box. The uniform half teaches them to recover.
    """
    rng = np.random.default_rng([seed, LEARNING_STREAM])
    seeds = episode_seeds(seed, WATCHED_EPISODES)
    # No comparison plays seeds this far past the first.
    states = play_in_env("The network", network, task, seeds + np.uint64(500_000)).visited
    network = _with_categories(network, task)
    if not (inputs := network.inputs).discrete:
        margin, own = np.ptp(states, axis=0) / 10, [inputs.low, inputs.high]
        ends = np.clip([states.min(axis=0) - margin, states.max(axis=0) + margin], *own)
        network = boxed(network, list(np.where(inputs.numeric, ends, own)), low, high)
    states = rng.permutation(states)[: count // 2]
    data = np.vstack([states, network.inputs.sample(count - len(states), rng)])
    visited = play_in_env("The network", network, task, seeds[:_EVALUATION_EPISODES]).visited
    return Teacher(network, Sample.of(network, data), Sample.of(network, visited))


def _warn(result: Extraction, teacher: Teacher, least: float | None) -> None:
    fresh = result.measurement.out_of_sample.fidelity
    if least is not None and fresh is not None and fresh < least:
        message = f"The rules were chosen to keep {least:.1%}, but new states give {fresh:.1%}."
        warnings.warn(message, stacklevel=3)
    if teacher.network.inputs.schema and teacher.data is None and not is_exact(result.rules):
        message = "These rules learnt from uniform states. Add --data TABLE to learn from its rows."
        warnings.warn(message, stacklevel=3)


def network_extractor(
    network: Network,
    table: Table | None,
    env: GymTask | None,
    box: tuple[Bounds, Bounds],
    settings: MethodSettings,
    samples: int | None,
    seed: int,
    budget: Budget,
    progress: NotedProgress | None,
) -> Extractor:
    network = load_network(network, low=box[0], high=box[1])
    check_samples(samples)
    if table is not None and (env is not None or samples is not None):
        raise InputError("With a table, rules learn from its rows. Leave out env and samples.")
    if env is None:
        teacher = Teacher(network) if table is None else table_teacher(network, table, *box)
        return Extractor({POLICY: teacher}, settings, samples, seed, budget, None, progress)
    teacher = _env_teacher(network, env, *box, samples or _ENV_SAMPLES, seed)

    def trials() -> EnvTrials:
        return EnvTrials(teacher.network, env, trial_generator(seed))

    return Extractor({POLICY: teacher}, settings, samples, seed, budget, trials, progress)


def extract_network(
    network: Network,
    method: str = "ecdt",
    *,
    table: Table | None = None,
    env: EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    low: Sequence[float | None] | None = None,
    high: Sequence[float | None] | None = None,
    samples: int | None = None,
    simplify: bool = False,
    sweep: bool = False,
    seed: int = 0,
    max_rules: int | None = None,
    budget: Budget = Budget(),  # noqa: B008
    progress: NotedProgress | None = None,
    **settings: Any,
) -> Extraction:
    """Extract and measure one network's rules, as `shepherd extract NETWORK` does.

    Args:
        network: From `load_network`.
        method: As in `extraction.extract`.
        table: From `read_table`. It gives the box and the rows to learn from, and its held-out rows
            measure fidelity.
        env: An environment, as in `compare_in_env`. The states that the network visits there give
            the box and half of the states to learn from, and other episodes measure fidelity.
            "compact" also plays there.
        env_kwargs: Keyword arguments for the id or the factory.
        low: Each input's lowest value, before any other source of the box. None keeps a bound.
        high: Each input's highest value, likewise.
        samples: The number of states to learn from, if there is no table.
        simplify: Apply `Rules.simplified`.
        sweep: Also make the rules at each of the method's sizes, if it has several.
        seed: For every random choice.
        max_rules: As in `extraction.extract`.
        budget: The limits on the rules' size.
        progress: Called with the work done, the likely total and a note.
        **settings: The method's own, as in `extraction.extract`.

    Returns:
        The rules, with their measurement.

    Examples:
        >>> from agents import extract_network, load_run
        >>> found = extract_network(load_run("paddock").drive, "c5", samples=1_000)
        >>> len(found.rules) < 100, 0.7 < found.measurement.uniform.fidelity < 1
        (True, True)
    """
    own = MethodSettings(**settings)
    check_settings(own, [method])
    if sweep:
        check_sweep(method)
    given = own, samples, seed, within(budget, max_rules), progress
    extractor = network_extractor(
        network, table, optional_task(env, env_kwargs), (low, high), *given
    )
    swept = extractor.swept(method, POLICY) if sweep else ()
    result = extractor.extractions(method, simplify)[POLICY]
    _warn(result, extractor.teachers[POLICY], own.min_fidelity)
    return dataclasses.replace(result, sweep=swept)
