"""Networks and rules in any Gymnasium environment, on the same seeds."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from agents.evaluation.statistics import Difference, mean_difference
from agents.rollout.gym_episodes import GymEpisodes, play_in_env
from agents.rollout.gym_task import EnvLike, GymTask, check_fit
from agents.rollout.progress import counter
from agents.rollout.seeds import episode_seeds
from extraction import InputError, Network, OutsideBoxWarning, Rules
from extraction.evaluation.measurement import Measurement, Sample, measure, uniform_sample
from extraction.models.model import Model, check_order
from extraction.proofs import exact_agreement


@dataclasses.dataclass(frozen=True, eq=False)
class EnvResult:
    """One model's figures. Intervals are at 95%, and what does not apply is None."""

    returns: np.ndarray = dataclasses.field(repr=False)  # for each episode
    mean_return: float
    return_interval: tuple[float, float] | None
    mean_steps: float
    return_difference: Difference | None = None  # this model less the first
    same_return: float | None = None  # the share of episodes with the first model's return
    rules: int | None = None
    fidelity: float | None = None  # on uniform states in the rules' box
    fidelity_visited: float | None = None  # on states that the first model visits
    outside_box: float | None = None  # the share of the rules' own steps
    fidelity_exact: float | None = None  # the share of the box's volume
    measurement: Measurement = dataclasses.field(default=Measurement(), repr=False)
    rmse: float | None = None  # of a continuous action, beside each fidelity
    rmse_visited: float | None = None

    def to_dict(self) -> dict[str, Any]:
        figures = dataclasses.asdict(self) | {"returns": self.returns.tolist()}
        del figures["measurement"]
        return figures


def compare_in_env(
    models: Mapping[str, Network | Rules],
    env_id: EnvLike,
    episodes: int = 100,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    seed: int = 0,
    exact: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, EnvResult]:
    """Play the same episodes of a Gymnasium environment with each model, greedily.

    Args:
        models: Networks and rules by name. The first is the reference for the others.
        env_id: A Gymnasium id, an environment, or a function or class that makes one. Its actions
            are Discrete, or a Box.
        episodes: How many each plays.
        env_kwargs: Keyword arguments for the id or the factory.
        seed: Episodes start from seed 1,000,000 × `seed`.
        exact: Also work out fidelity by volume, where that is cheap.
        progress: Called with the episodes done and the total.

    Returns:
        For each name, its `returns`, `mean_return`, `return_interval` and `mean_steps`; against the
        first, `return_difference` and `same_return`; and its `measurement`.

    Examples:
        >>> from agents import compare_in_env
        >>> from extraction import Inputs, Layer, Network, extract
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> models = {"network": rocker, "rules": extract(rocker)}
        >>> compare_in_env(models, "MountainCar-v0", episodes=3)["rules"].same_return
        1.0
    """
    seeds = episode_seeds(seed, episodes)
    if not models or not all(isinstance(model, Model) for model in models.values()):
        raise InputError("Give networks and rules by name, from load_network and load_rules.")
    task = GymTask.of(env_id, env_kwargs)
    with task.opened() as (env, *_):
        for name, model in models.items():
            check_fit(name, model, env)
            check_order(model, next(iter(models.values())))

    named = {model.inputs.names: name for name, model in models.items() if model.inputs.named}
    if len(named) > 1:
        lists = "; ".join(f"{name} has {', '.join(names[:8])}" for names, name in named.items())
        message = f"The models name their inputs differently: {lists}. Are they for one task?"
        warnings.warn(message, stacklevel=2)

    advance = counter(progress, len(models) * len(seeds))
    played = {
        name: play_in_env(name, model, task, seeds, advance) for name, model in models.items()
    }
    first, network = next(iter(models.items()))

    def against_first(model: Model) -> Measurement:
        with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):  # it is counted
            samples = {"visited": Sample.of(network, played[first].visited)}
            if not isinstance(model, Rules):
                return measure(model, samples)
            samples["uniform"] = uniform_sample(model, network, seed)
            return measure(model, samples, exact_agreement(model, network) if exact else None)

    return {
        name: _result(played[name], None, measure(model, {}))
        if name == first
        else _result(played[name], played[first], against_first(model))
        for name, model in models.items()
    }


def _result(mine: GymEpisodes, theirs: GymEpisodes | None, measurement: Measurement) -> EnvResult:
    figures = measurement.figures("rules", "fidelity", "fidelity_visited", "fidelity_exact")
    figures |= measurement.figures("rmse", "rmse_visited")
    if measurement.rules is not None:
        figures["outside_box"] = mine.outside / int(mine.steps.sum())
    if theirs is not None:
        figures["return_difference"] = mean_difference(mine.returns - theirs.returns)
        figures["same_return"] = float(np.mean(mine.returns == theirs.returns))
    mean, steps = mean_difference(mine.returns), float(mine.steps.mean())
    assert mean is not None
    return EnvResult(
        mine.returns, mean.mean, mean.interval, steps, measurement=measurement, **figures
    )
