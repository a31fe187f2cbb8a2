"""Breaking rules down on the steps that they take, in episodes that nothing learnt from."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from agents.control.controller import Controller, decisions, peer_of
from agents.rollout.gym_episodes import play_in_env
from agents.rollout.gym_task import EnvLike, GymTask
from agents.rollout.playing import play
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from extraction import Breakdown, InputError, Rules, break_down
from extraction.evaluation.breakdown import check_pair
from extraction.models.model import Model
from shepherd_env import load_scenario
from shepherd_env.errors import whole_number
from shepherd_env.scenario import ScenarioLike


def _seeds(seed: int, episodes: int) -> np.ndarray:
    return episode_seeds(seed, whole_number("episodes", episodes, 1, WATCHED_EPISODES))


def _of_steps(found: Breakdown, episodes: int, where: str) -> Breakdown:
    source = f"that these rules take in {episodes} episode{'s' * (episodes > 1)} {where}"
    return dataclasses.replace(found, unit="steps", source=source)


def break_down_controller(
    controller: Controller,
    scenario: ScenarioLike,
    episodes: int = WATCHED_EPISODES,
    *,
    reference: Controller | None = None,
    behaviours: Iterable[str] | None = None,
    seed: int = 0,
) -> dict[str, Breakdown]:
    """Let a controller herd, and break its rules down on its own steps.

    The episodes are the first that `compare` plays. Its visited fidelity is on the network's steps
    in them, and so differs a little from the fidelity here.

    Args:
        controller: One with rules.
        scenario: A name, a TOML file or a `Scenario`.
        episodes: How many, up to 100.
        reference: The networks. Without them, or for laws beside discrete moves, there are only
            shares.
        behaviours: Which to break down. By default, each that has rules.
        seed: Episodes start from seed 1,000,000 × `seed`.

    Returns:
        A `Breakdown` by behaviour. It has no `observed` if that behaviour was never in charge.

    Examples:
        >>> from agents import break_down_controller, load_run
        >>> run = load_run("open")
        >>> dog, networks = run.controller("ecdt"), run.controller("network")
        >>> found = break_down_controller(dog, run.scenario, 5, reference=networks)["drive"]
        >>> found.observed.fidelity, found.observed.disagreements
        (1.0, ())
    """
    if not isinstance(controller, Controller):
        raise InputError("Only a Controller has rules to break down. Give run.controller(name).")
    own = controller.frame, controller.policies.keys()
    if reference is not None and (reference.frame, reference.policies.keys()) != own:
        raise InputError("The reference has another frame or other behaviours. Give the run's own.")
    scenario, seeds = load_scenario(scenario), _seeds(seed, episodes)
    visited, found = play(controller, scenario, seeds, len(seeds)).visited, {}
    rows = dict(decisions(controller, visited))
    for behaviour in controller.policies if behaviours is None else behaviours:
        if isinstance(rules := controller.policies[behaviour], Rules):
            states = None
            if behaviour in rows:
                states = controller.frame.observe(visited[rows[behaviour]], behaviour)
            network = reference and reference.policies[behaviour]
            network = peer_of(rules, network) if isinstance(network, Model) else None
            each = break_down(rules, network, states, seed=seed)
            team = f" and {scenario.dogs} dogs" * (scenario.dogs > 1)
            found[behaviour] = _of_steps(each, episodes, f"with {scenario.sheep:,} sheep{team}")
    return found


def break_down_in_env(
    rules: Rules,
    network: Model | None,
    env_id: EnvLike,
    episodes: int = WATCHED_EPISODES,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Breakdown:
    """Let rules play in a Gymnasium environment, and break them down on their own steps.

    Args:
        rules: What plays.
        network: The model to match. Without one, there are only shares.
        env_id: As in `compare_in_env`.
        episodes: How many, up to 100.
        env_kwargs: Keyword arguments for the id or the factory.
        seed: Episodes start from seed 1,000,000 × `seed`.

    Returns:
        The figures on those steps, and in the box.

    Examples:
        >>> from agents import break_down_in_env
        >>> from extraction import Inputs, Layer, Network, extract
        >>> inputs = Inputs([-1.2, -0.07], [0.6, 0.07], ["position", "velocity"])
        >>> rocker = Network([Layer([[0, -1], [0, 0], [0, 1]], [0, -1, 0])], inputs)
        >>> break_down_in_env(extract(rocker), rocker, "MountainCar-v0", 3).observed.fidelity
        1.0
    """
    seeds = _seeds(seed, episodes)
    check_pair(rules, None)
    task = GymTask.of(env_id, env_kwargs)
    states = play_in_env("The rules file", rules, task, seeds).visited
    return _of_steps(break_down(rules, network, states, seed=seed), episodes, f"of {task.name}")
