"""`distill` and `distill_in_env`."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from agents.control.controller import Controller
from agents.rollout.gym_task import EnvLike, GymTask
from agents.rollout.playing import play
from agents.rollout.progress import counter
from agents.rollout.seeds import training_seeds, trial_generator
from agents.runs.run import Run
from agents.trials.env import EnvTrials
from agents.trials.flock import FlockTrials
from extraction import InputError, Network, Rules
from extraction.compacting.copying import copy_in_play, steps
from extraction.compacting.learner import Goal
from extraction.compacting.style import SPARSE
from extraction.distillation.tuning import POLISH, SEARCH, Tuner
from extraction.evaluation.trials import POLICY
from extraction.models.digest import network_origin
from shepherd_env import Scenario, load_scenario
from shepherd_env.errors import whole_number
from shepherd_env.scenario import ScenarioLike

MAX_RULES, MAX_SCENARIOS, MAX_EFFORT, MAX_INPUTS = 32, 32, 100, 256
_SEARCHED_RULES = 3  # a close copy of networks that fail is only more numbers to move
_PROBES = 8
Progress = Callable[[int, int], None]


def checked_size(max_rules: int) -> int:
    return whole_number("max_rules", max_rules, 1, MAX_RULES)


def checked_scenarios(given: ScenarioLike | Sequence[ScenarioLike]) -> list[Scenario]:
    many = isinstance(given, Sequence) and not isinstance(given, str)
    sources: Any = given if many else [given]
    if not 1 <= len(sources) <= MAX_SCENARIOS:
        raise InputError(f"Distil over 1 to {MAX_SCENARIOS} scenarios, not {len(sources):,}.")
    return list(dict.fromkeys(map(load_scenario, sources)))


def checked_effort(effort: float) -> float:
    if not (isinstance(effort, numbers.Real) and 0 < effort <= MAX_EFFORT):
        raise InputError(f"effort must be above 0 and at most {MAX_EFFORT}, not {effort!r}.")
    return float(effort)


def _mostly_fails(run: Run, worlds: list[Scenario], rng: np.random.Generator) -> bool:
    outcomes = [play(run.network_controller, x, training_seeds(rng, _PROBES)) for x in worlds]
    return bool(np.mean([each.success for each in outcomes]) < 0.5)


def _origin(network: Network, max_rules: int, seed: int) -> dict[str, Any]:
    return {
        "method": "distill",
        **network_origin(network),
        "max_rules": max_rules,
        "seed": int(seed),
    }


def distill(
    run: Run,
    max_rules: int = 8,
    scenarios: ScenarioLike | Sequence[ScenarioLike] | None = None,
    *,
    tune: bool = True,
    effort: float = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> Controller:
    """Copy a run's networks into sparse "compact" lists, and tune the lists to herd.

    Args:
        run: From `load_run` or `train`.
        max_rules: The most rules for each behaviour, the default rule included: 1 to 32.
        scenarios: One or several to learn in. The default is the run's own.
        tune: After copying, change the rules to herd faster. `Rules.tuned` then says so.
        effort: Scales the number of episodes that tuning plays.
        seed: For every random choice.
        progress: Called with the rounds done and the total.

    Returns:
        A controller of rules. `run.save_rules(name, controller.policies)` stores them.

    Examples:
        >>> from agents import distill, load_run
        >>> small = distill(load_run("paddock"), max_rules=2, tune=False)
        >>> len(small.collect), len(small.drive)
        (2, 2)
    """
    if not isinstance(run, Run):
        raise InputError("distill takes a run, from load_run. For a network, use distill_in_env.")
    max_rules, effort, rng = checked_size(max_rules), checked_effort(effort), trial_generator(seed)
    worlds = checked_scenarios(run.scenario if scenarios is None else scenarios)
    searching = tune and _mostly_fails(run, worlds, rng.spawn(1)[0])
    plan = SEARCH if searching else POLISH
    goal = Goal(max_rules, style=SPARSE)
    if searching:
        goal = Goal(min(max_rules, _SEARCHED_RULES), style=SPARSE._replace(conditions=1))
    generations = sum(cycle.generations for cycle in plan.cycles)
    tick = functools.partial(counter(progress, steps() * len(run.networks) + generations * tune), 1)
    trials = FlockTrials(run, worlds, rng)
    with threadpool_limits(1, user_api="blas"):  # the same sums, and so rules, on any cores
        drafts = copy = copy_in_play(trials, run.networks, goal, rng, tick).drafts
        if tune:
            drafts = Tuner(trials, run.networks, max_rules, plan, effort, rng).tune(copy, tick)
    how: dict[str, Any] = {"scenarios": [dataclasses.asdict(world) for world in worlds]}
    how |= {"tuned": False} if drafts is copy else {"tuned": True, "effort": effort}
    rules = {
        name: drafts[name].rules(network, _origin(network, max_rules, seed) | how)
        for name, network in run.networks.items()
    }
    return Controller.of(rules, run.frame)


def distill_in_env(
    network: Network,
    env_id: EnvLike,
    max_rules: int = 8,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Rules:
    """Copy any network into a sparse "compact" list, in a Gymnasium environment.

    Args:
        network: From `load_network`, with up to 256 inputs.
        env_id: As in `compare_in_env`.
        max_rules: The most rules, the default rule included: 1 to 32.
        env_kwargs: Keyword arguments for the id or the factory.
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
            f"{MAX_INPUTS}. Try shepherd extract with --method c5."
        )
    goal, rng = Goal(max_rules := checked_size(max_rules), style=SPARSE), trial_generator(seed)
    task = GymTask.of(env_id, env_kwargs)
    trials, tick = EnvTrials(network, task, rng), functools.partial(counter(progress, steps()), 1)
    with threadpool_limits(1, user_api="blas"):
        draft = copy_in_play(trials, {POLICY: trials.network}, goal, rng, tick).drafts[POLICY]
    how = {"env": task.name, "tuned": False}
    return draft.rules(trials.network, _origin(network, max_rules, seed) | how)
