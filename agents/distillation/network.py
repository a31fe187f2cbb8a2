"""Distilling any network in its Gymnasium environment."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agents.distillation.distiller import (
    Progress,
    checked_effort,
    checked_size,
    checked_sizes,
    origin_of,
    tuning_notes,
)
from agents.evaluation.frontier import Frontier, Point
from agents.evaluation.gym_comparison import EnvResult, compare_in_env
from agents.rollout.gym_task import EnvLike, GymTask
from agents.rollout.progress import counter, noting
from agents.rollout.seeds import episode_seeds, trial_generator
from agents.runs.folders import check_outputs
from agents.trials.env import EnvTrials
from extraction import InputError, Network, Rules
from extraction.compacting.copying import copy_in_play, steps
from extraction.compacting.learner import Goal
from extraction.compacting.style import CLOSE, SPARSE
from extraction.distillation.tuning import RETURN, Tuner
from extraction.evaluation.trials import POLICY
from extraction.files.writing import PathLike
from extraction.methods.measured import NotedProgress
from extraction.rules.storage import check_suffix

MAX_INPUTS = 256


def distill_in_env(
    network: Network,
    env_id: EnvLike,
    max_rules: int = 8,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    tune: bool = False,
    effort: float = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> Rules:
    """Copy any network into a sparse "compact" list of rules or laws, in a Gymnasium environment.

    Args:
        network: From `load_network`, with up to 256 inputs.
        env_id: As in `compare_in_env`.
        max_rules: The most rules, the default rule included: 1 to 32.
        env_kwargs: Keyword arguments for the id or the factory.
        tune: After copying, change the rules to raise the return. `Rules.tuned` then says so. It
            plays on every core, unless `env_id` is an environment that is already made.
        effort: Scales the number of episodes that tuning plays.
        seed: For every random choice.
        progress: Called with the rounds done and the total.

    Returns:
        An ordered list.

    Examples:
        >>> from agents import distill_in_env
        >>> from extraction import Inputs, Layer, Network
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> len(distill_in_env(rocker, "MountainCar-v0", max_rules=2))
        2
    """
    if not isinstance(network, Network):
        raise InputError("distill_in_env takes a Network. Use load_network.")
    if len(network.inputs) > MAX_INPUTS:
        raise InputError(
            f"The network has {len(network.inputs):,} inputs, and distilling takes at most "
            f"{MAX_INPUTS}. Try shepherd extract with --method compact."
        )
    max_rules, effort, rng = checked_size(max_rules), checked_effort(effort), trial_generator(seed)
    task = GymTask.of(env_id, env_kwargs)
    trials = EnvTrials(network, task, rng)
    tick = functools.partial(counter(progress, steps() + RETURN.generations * tune), 1)
    models, goal = {POLICY: trials.network}, Goal(max_rules, style=CLOSE if tune else SPARSE)
    with threadpool_limits(1, user_api="blas"):  # the same sums, and so rules, on any cores
        drafts = copy = copy_in_play(trials, models, goal, rng, tick).drafts
        if tune:
            with trials.tuning():
                drafts = Tuner(trials, models, max_rules, RETURN, effort, rng).tune(copy, tick)
    how = {"env": task.name} | tuning_notes(drafts is not copy, effort)
    return drafts[POLICY].rules(trials.network, origin_of(network, max_rules, seed) | how)


@dataclasses.dataclass(frozen=True)
class NetworkDistillation:
    """What `distill_network` made, and how it plays. The dictionaries go by `max_rules`.

    Attributes:
        rules: The lists.
        files: Where each was saved, if anywhere.
        results: Each list's figures against the network's, as in `compare_in_env`.
        network: The network's figures.

    Examples:
        >>> from agents import distill_network
        >>> from extraction import Inputs, Layer, Network
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> done = distill_network(rocker, "MountainCar-v0", 1, episodes=2)
        >>> done.results[1].mean_return, done.frontier.recommended
        (-200.0, 1)
    """

    rules: dict[int, Rules]
    files: dict[int, Path]
    results: dict[int, EnvResult]
    network: EnvResult

    @property
    def frontier(self) -> Frontier:
        """What each size buys."""

        def point(result: EnvResult) -> Point:
            return Point(result.measurement, mean_return=result.mean_return)

        sizes = {size: point(result) for size, result in self.results.items()}
        return Frontier(sizes, {"network": point(self.network)}, len(self.network.returns))

    def to_dict(self) -> dict[str, Any]:
        """The result, as `shepherd distill NETWORK --json` prints it.

        Returns:
            The recommended list's figures, and under `sizes` those of every list.
        """
        sizes = {
            size: {"max_rules": size, "tuned": self.rules[size].tuned}
            | {"out": str(self.files[size]) if self.files else None}
            | result.to_dict()
            for size, result in self.results.items()
        }
        shared = {"episodes": len(self.network.returns), "network_return": self.network.mean_return}
        return shared | sizes[self.frontier.recommended] | {"sizes": list(sizes.values())}


def sized_files(out: PathLike | None, sizes: Sequence[int]) -> dict[int, Path]:
    if out is None:
        return {}
    check_suffix(path := Path(out))
    return {size: path.with_stem(f"{path.stem}-{size}") if sizes[1:] else path for size in sizes}


def distill_network(
    network: Network,
    env: EnvLike,
    max_rules: int | Sequence[int] = 8,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    tune: bool = False,
    effort: float = 1,
    episodes: int = 100,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: NotedProgress | None = None,
) -> NetworkDistillation:
    """Distil a network, save the rules and evaluate them, as `shepherd distill NETWORK` does.

    Args:
        network: As in `distill_in_env`.
        env: Likewise.
        max_rules: One size, or several.
        env_kwargs: As in `distill_in_env`.
        tune: Likewise.
        effort: Likewise.
        episodes: How many evaluate the rules. Distilling plays none of them.
        out: The rules' file. Several sizes are saved as `NAME-K.json`, each as soon as it is made.
        overwrite: Replace those files.
        seed: For distilling, and for the separate episodes that evaluate.
        progress: Called with the work done, the total and the stage's name.

    Returns:
        The rules, and their figures beside the network's.

    Examples:
        >>> from agents import distill_network
        >>> from extraction import Inputs, Layer, Network
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> str(distill_network(rocker, "MountainCar-v0", 1, episodes=2, out="car.txt").files[1])
        'car.txt'
    """
    sizes, task = checked_sizes(max_rules), GymTask.of(env, env_kwargs)
    check_outputs((files := sized_files(out, sizes)).values(), overwrite)
    episode_seeds(seed, episodes)
    lists: dict[Any, Any] = {}
    for size in sizes:
        counted = noting(progress, f"up to {size} rules" if sizes[1:] else "")
        lists[size] = distill_in_env(
            network, task, size, tune=tune, effort=effort, seed=seed, progress=counted
        )
        if files:
            lists[size].save(files[size])
    counted = noting(progress, "evaluating")
    played: Any = compare_in_env(
        {"network": network} | lists, task, episodes, seed=seed, progress=counted
    )
    return NetworkDistillation(lists, files, {x: played[x] for x in sizes}, played["network"])
