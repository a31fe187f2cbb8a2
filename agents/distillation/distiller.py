"""`distill`: a run's networks as short lists, tuned to herd."""

import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from agents.control.controller import Controller
from agents.rollout.playing import play
from agents.rollout.progress import counter
from agents.rollout.seeds import training_seeds, trial_generator
from agents.runs.run import Run
from agents.trials.flock import FlockTrials
from agents.trials.steering import Heading
from extraction import InputError, Network
from extraction.compacting.copying import copy_in_play, steps
from extraction.compacting.learner import Goal
from extraction.compacting.style import SPARSE
from extraction.distillation.tuning import POLISH, SEARCH, Tuner
from extraction.models.digest import network_origin
from extraction.models.model import Model
from shepherd_env import Scenario, load_scenario
from shepherd_env.errors import whole_number
from shepherd_env.scenario import ScenarioLike, scenario_settings

MAX_RULES, MAX_SCENARIOS, MAX_EFFORT = 32, 32, 100
_SEARCHED_RULES = 3  # a close copy of networks that fail is only more numbers to move
_PROBES = 8
TURN_COST = 0.01  # of the steps, for each degree of mean turn
Progress = Callable[[int, int], None]


def checked_size(max_rules: int) -> int:
    return whole_number("max_rules", max_rules, 1, MAX_RULES)


def checked_sizes(max_rules: int | Sequence[int]) -> list[int]:
    given = max_rules if isinstance(max_rules, Sequence) else [max_rules]
    if not (sizes := sorted(set(map(checked_size, given)))):
        raise InputError("max_rules is an empty list. Give at least one size.")
    return sizes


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


def origin_of(network: Network, max_rules: int, seed: int) -> dict[str, Any]:
    return {
        "method": "distill",
        **network_origin(network),
        "max_rules": max_rules,
        "seed": int(seed),
    }


def tuning_notes(tuned: bool, effort: float) -> dict[str, Any]:
    return {"tuned": True, "effort": effort} if tuned else {"tuned": False}


def _teachers(run: Run, moves: str | None) -> dict[str, Model]:
    if moves not in (None, "any"):
        raise InputError(f"moves is 'any', for steering laws, and not {moves!r}. Or leave it out.")
    return {
        name: Heading(network, run.frame) if moves and not network.continuous else network
        for name, network in run.networks.items()
    }


def _turn_price(turn_cost: float | None, steers: bool, tune: bool) -> float:
    if turn_cost is None:
        return TURN_COST * steers
    if not (steers and tune):
        raise InputError("A cost on turning is for tuning steering laws. Tune with --moves any.")
    if not (isinstance(turn_cost, numbers.Real) and 0 <= turn_cost <= 1):
        raise InputError(f"turn_cost must be from 0 to 1, not {turn_cost!r}.")
    return float(turn_cost)


def distill(
    run: Run,
    max_rules: int = 8,
    scenarios: ScenarioLike | Sequence[ScenarioLike] | None = None,
    *,
    tune: bool = True,
    effort: float = 1,
    moves: str | None = None,
    turn_cost: float | None = None,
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
        moves: "any" gives steering laws, whose outputs are a heading along the frame's `axes`.
            Continuous networks always give laws.
        turn_cost: For laws, the share of an episode's steps that a degree of mean turn is worth:
            0.01 by default.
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
    models = _teachers(run, moves)
    steers = any(model.continuous for model in models.values())
    turn_price = _turn_price(turn_cost, steers, tune)
    searching = tune and _mostly_fails(run, worlds, rng.spawn(1)[0])
    plan = SEARCH if searching else POLISH
    goal = Goal(max_rules, style=SPARSE)
    if searching:
        goal = Goal(min(max_rules, _SEARCHED_RULES), style=SPARSE._replace(conditions=1))
    tick = functools.partial(counter(progress, steps() * len(models) + plan.generations * tune), 1)
    trials = FlockTrials(run, worlds, rng, models, turn_price)
    with threadpool_limits(1, user_api="blas"):  # the same sums, and so rules, on any cores
        drafts = copy = copy_in_play(trials, models, goal, rng, tick).drafts
        if tune:
            drafts = Tuner(trials, models, max_rules, plan, effort, rng).tune(copy, tick)
    how: dict[str, Any] = {"scenarios": [scenario_settings(world) for world in worlds]}
    how |= tuning_notes(drafts is not copy, effort) | (
        {"turn_cost": turn_price} if steers and tune else {}
    )
    rules = {
        name: drafts[name].rules(models[name], origin_of(network, max_rules, seed) | how)
        for name, network in run.networks.items()
    }
    return Controller.of(rules, run.frame)
