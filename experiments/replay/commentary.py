"""The explanation of each step of an episode, for the page, the window and the films."""

import contextlib
from collections.abc import Mapping

import numpy as np

from agents import Controller, Episode, Heuristic
from experiments.maps import input_phrases
from extraction import Budget, Explainer, Explanation, InputError, Network, Rules, extract
from extraction.explaining.wording import Wording
from extraction.rules.text import plain
from shepherd_env.drawing import View, view_of
from shepherd_env.state import join_states

DOING = {"collect": "collecting", "drive": "driving", "whole": "herding"}
MOST_MAPPED_RULES = 30_000
_NETWORK_BUDGET = Budget(rules=300_000)
_HEURISTIC = {
    "collect": "Head for the point behind the furthest sheep, as seen from the centre.",
    "drive": "Head for the point behind the centre, as seen from the target.",
}


def _rules_of(policy: object) -> Rules | None:
    """A network is shown through its exact rules, where it has them and they are few enough."""
    if isinstance(policy, Network):
        with contextlib.suppress(InputError):
            return extract(policy, "ecdt", budget=_NETWORK_BUDGET)
    return policy if isinstance(policy, Rules) else None


class Commentary:
    def __init__(self, title: str, episode: Episode) -> None:
        self.title, self.episode, controller = plain(title), episode, episode.controller
        policies = controller.policies if isinstance(controller, Controller) else {}
        self.axes = controller.frame.map_axes if isinstance(controller, Controller) else (0, 1)
        found = {name: _rules_of(policy) for name, policy in policies.items()}
        self.rules = {name: rules for name, rules in found.items() if rules is not None}
        self.explainers = {name: Explainer(rules) for name, rules in self.rules.items()}
        self.wordings = {n: Wording(x, input_phrases(x.inputs)) for n, x in self.rules.items()}

    def mapped(self, behaviour: str) -> Rules | None:
        """The behaviour's rules, if they are few enough to draw at every step."""
        rules = self.rules.get(behaviour)
        return rules if rules is not None and len(rules) <= MOST_MAPPED_RULES else None

    def explain(self, step: int) -> Explanation | None:
        """None where there are no rules, or the state is outside their box."""
        explainer, inputs = self.explainers.get(self.episode.behaviours[step]), self.episode.inputs
        if explainer is None or inputs is None or explainer.inputs.outside(inputs[[step]])[0]:
            return None
        return explainer.explain(inputs[step])

    def without_rule(self, step: int) -> str:
        """What to say at a step that has no explanation."""
        behaviour = self.episode.behaviours[step]
        if isinstance(self.episode.controller, Heuristic):
            return _HEURISTIC[behaviour]
        if behaviour in self.rules:
            return "This state is outside the box that the rules were made for."
        return "There are no rules to show. For a large or smooth network, replay its c5 rules."


def commentaries_of(episodes: Episode | Mapping[str, Episode]) -> list[Commentary]:
    named = episodes if isinstance(episodes, Mapping) else {"controller": episodes}
    if len(named) not in (1, 2) or len({(e.seed, e.scenario) for e in named.values()}) > 1:
        raise InputError("A replay shows one episode, or two with the same seed and scenario.")
    return [Commentary(title, episode) for title, episode in named.items()]


def shared_view(commentaries: list[Commentary]) -> View:
    return view_of(join_states([commentary.episode.states for commentary in commentaries]))


def first_disagreement(first: Episode, second: Episode) -> int | None:
    """The first step with different headings. Until then, the two episodes are the same."""
    steps = min(first.steps, second.steps)
    angles = [np.exp(1j * np.angle(e.headings[:steps] @ (1, 1j))) for e in (first, second)]
    differing = np.flatnonzero(np.abs(angles[0] - angles[1]) > 1e-9)
    return int(differing[0]) if len(differing) else None
