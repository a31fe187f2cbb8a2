"""`extract_network`: one network's rules, measured on a table, in an environment or in its box."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.rollout.gym_episodes import play_in_env
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from extraction import Budget, Extraction, InputError, Network, Table, load_network
from extraction.evaluation.measurement import Sample
from extraction.methods import check_settings, is_exact
from extraction.methods.extracting import check_samples
from extraction.methods.measured import NotedProgress, check_sweep, measured_extraction
from extraction.methods.settings import MethodSettings
from extraction.methods.teacher import Bounds, Teacher, boxed, table_teacher
from extraction.models.streams import LEARNING_STREAM

_ENV_SAMPLES, _EVALUATION_EPISODES = 50_000, 20


def _env_teacher(
    network: Network, env_id: str, low: Bounds, high: Bounds, count: int, seed: int
) -> Teacher:
    """The box is around the states that the network visits, and other episodes evaluate the rules.

    Half of what the rules learn from is visited states, since a good policy keeps to a small part
    of any box. The uniform half teaches them to recover.
    """
    rng = np.random.default_rng([seed, LEARNING_STREAM])
    seeds = episode_seeds(seed, WATCHED_EPISODES)
    # No comparison plays seeds this far past the first.
    states = play_in_env("The network", network, env_id, seeds + np.uint64(500_000)).visited
    if not (inputs := network.inputs).discrete:
        margin = np.ptp(states, axis=0) / 10
        ends = [states.min(axis=0) - margin, states.max(axis=0) + margin]
        network = boxed(network, list(np.clip(ends, inputs.low, inputs.high)), low, high)
    states = rng.permutation(states)[: count // 2]
    data = np.vstack([states, network.inputs.sample(count - len(states), rng)])
    visited = play_in_env("The network", network, env_id, seeds[:_EVALUATION_EPISODES]).visited
    return Teacher(network, Sample.of(network, data), Sample.of(network, visited))


def _warn(result: Extraction, teacher: Teacher, least: float | None) -> None:
    fresh = result.measurement.out_of_sample.fidelity
    if least is not None and fresh is not None and fresh < least:
        message = f"The threshold was chosen to keep {least:.1%}, but new states give {fresh:.1%}."
        warnings.warn(message, stacklevel=3)
    if teacher.network.inputs.schema and teacher.data is None and not is_exact(result.rules):
        message = "These rules learnt from uniform states. Add --data TABLE to learn from its rows."
        warnings.warn(message, stacklevel=3)


def extract_network(
    network: Network,
    method: str = "ecdt",
    *,
    table: Table | None = None,
    env: str | None = None,
    low: Sequence[float | None] | None = None,
    high: Sequence[float | None] | None = None,
    samples: int | None = None,
    simplify: bool = False,
    sweep: bool = False,
    seed: int = 0,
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
        env: A Gymnasium id. The states that the network visits there give the box and half of the
            states to learn from, and other episodes measure fidelity.
        low: Each input's lowest value, before any other source of the box. None keeps a bound.
        high: Each input's highest value, likewise.
        samples: The number of states to learn from, if there is no table.
        simplify: Apply `Rules.simplified`.
        sweep: Also make the rules at each of the method's sizes, if it has several.
        seed: For every random choice.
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
    own, network = MethodSettings(**settings), load_network(network, low=low, high=high)
    check_settings(own, [method])
    check_samples(samples)
    if sweep:
        check_sweep(method)
    if table is not None and (env is not None or samples is not None):
        raise InputError("With a table, rules learn from its rows. Leave out env and samples.")
    if table is not None:
        teacher = table_teacher(network, table, low, high)
    elif env is not None:
        teacher = _env_teacher(network, env, low, high, samples or _ENV_SAMPLES, seed)
    else:
        teacher = Teacher(network)
    result = measured_extraction(
        teacher, method, own, samples=samples, seed=seed, budget=budget, simplify=simplify,
        sweep=sweep, progress=progress,
    )  # fmt: skip
    _warn(result, teacher, own.min_fidelity)
    return result
