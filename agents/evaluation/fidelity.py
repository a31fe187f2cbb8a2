"""Measuring a controller's rules against a reference, on uniform states and on visited ones."""

import functools

import numpy as np

from agents.control.controller import (
    Controller,
    ControllerLike,
    decisions,
    frame_inputs,
    is_continuous,
)
from agents.rollout.playing import play
from agents.rollout.seeds import WATCHED_EPISODES
from extraction import Decision, Measurement, Rules
from extraction.evaluation.measurement import Sample, measure, pooled
from extraction.models.model import Model
from extraction.models.streams import EVALUATION_STREAM
from extraction.proofs import exact_agreement
from shepherd_env import Scenario, State

UNIFORM_STATES = 50_000  # a behaviour


def _decision(policy: object) -> Decision:
    if isinstance(policy, Model):
        return policy.decision
    return (
        Decision("continuous", low=(-1, -1), high=(1, 1)) if is_continuous(policy) else Decision()
    )


class Reference:
    """A controller's moves in fresh uniform states, and in the states that it `visited`."""

    def __init__(self, controller: Controller, visited: State, seed: int) -> None:
        self.controller, self._visited, self._seed = controller, visited, seed

    @classmethod
    def watched(
        cls, controller: Controller, scenario: Scenario, seeds: np.ndarray, seed: int
    ) -> "Reference":
        """From the episodes that `compare` watches."""
        seeds = seeds[:WATCHED_EPISODES]
        return cls(controller, play(controller, scenario, seeds, len(seeds)).visited, seed)

    def _sample(self, behaviour: str, states: np.ndarray) -> Sample:
        moves, policy = (
            self.controller.moves(behaviour, states),
            self.controller.policies[behaviour],
        )
        return Sample(states, moves, None, _decision(policy))

    @functools.cached_property
    def uniform(self) -> dict[str, Sample]:
        rng, samples = np.random.default_rng([self._seed, EVALUATION_STREAM]), {}
        for behaviour, policy in self.controller.policies.items():
            inputs = frame_inputs(self.controller.frame, behaviour, self._visited.scenario)
            states = getattr(policy, "inputs", inputs).sample(UNIFORM_STATES, rng)
            samples[behaviour] = self._sample(behaviour, states)
        return samples

    @functools.cached_property
    def visited(self) -> dict[str, Sample]:
        """It lacks a behaviour that was never in charge."""
        observe = self.controller.frame.observe
        return {
            behaviour: self._sample(behaviour, observe(self._visited[rows], behaviour))
            for behaviour, rows in decisions(self.controller, self._visited)
        }


def is_tuned(policy: object) -> bool:
    """Whether these are rules that were tuned in closed loop, and so no longer copy a network."""
    return isinstance(policy, Rules) and policy.tuned


def has_tuned_rules(controller: ControllerLike) -> bool:
    return isinstance(controller, Controller) and any(map(is_tuned, controller.policies.values()))


def has_rules(controller: ControllerLike) -> bool:
    policies = controller.policies if isinstance(controller, Controller) else {}
    return any(isinstance(policy, Rules) for policy in policies.values())


def _exact(mine: object, theirs: object) -> float | None:
    if not (isinstance(mine, Model) and isinstance(theirs, Model)):
        return None
    return 1.0 if mine is theirs else exact_agreement(mine, theirs)


def measure_controller(
    controller: ControllerLike, reference: Reference | None, exact: bool = False
) -> Measurement:
    """Its policies, pooled. Nothing is measured of a controller with no rules."""
    if not (isinstance(controller, Controller) and has_rules(controller)):
        return Measurement()
    if reference is None or not reference.controller.sees_as(controller):
        return pooled([measure(policy, {}) for policy in controller.policies.values()])
    parts, kinds = [], {"uniform": reference.uniform, "visited": reference.visited}
    for behaviour, policy in controller.policies.items():
        samples = {kind: each[behaviour] for kind, each in kinds.items() if behaviour in each}
        share = _exact(policy, reference.controller.policies[behaviour]) if exact else None
        exact = share is not None  # the pooled share needs every behaviour's
        decide = functools.partial(controller.moves, behaviour)
        parts.append(measure(policy, samples, share, decide))
    return pooled(parts)
