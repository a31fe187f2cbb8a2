"""The explanation of each step of an episode, for the page, the window and the films."""

import contextlib
import math
from collections.abc import Mapping

import numpy as np

from agents import Controller, Episode, Heuristic
from agents.control.sensing import sensed
from agents.evaluation.fidelity import has_tuned_rules
from experiments.formatting.tables import percent, tuned_label
from experiments.maps.labels import input_phrases
from experiments.maps.polygons import Slice
from experiments.replay.network_moves import network_moves_of
from extraction import Budget, Explainer, Explanation, InputError, Network, Rules, extract
from extraction.evaluation.breakdown import Usage, is_short_list, usage_on
from extraction.evaluation.measurement import Sample
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.rule import Condition
from extraction.rules.text import plain
from shepherd_env.frames import get_frame
from shepherd_env.frames.field_map import usual_reach

DOING = {"collect": "collecting", "drive": "driving", "whole": "herding"}
DEFAULT_TITLE = "The default"
MOST_MAPPED_RULES = 30_000
_MOST_STRIPED_RULES = 10_000
_NETWORK_BUDGET = Budget(rules=300_000)
_HEURISTIC = {
    "collect": "Head for the point behind the furthest sheep, as seen from the centre.",
    "drive": "Head for the point behind the centre, as seen from the target.",
}


def _rules_of(policy: object, budget: Budget = _NETWORK_BUDGET) -> Rules | None:
    """A network is shown through its exact rules, where it has them and they are few enough."""
    if isinstance(policy, Network):
        with contextlib.suppress(InputError):
            return extract(policy, "ecdt", budget=budget)
    return policy if isinstance(policy, Rules) else None


class Commentary:
    def __init__(self, title: str, episode: Episode, reference: Controller | None = None) -> None:
        self.episode, controller = episode, episode.controller
        policies = controller.policies if isinstance(controller, Controller) else {}
        self.frame = controller.frame if isinstance(controller, Controller) else get_frame("world")
        self.tuned = has_tuned_rules(controller)
        self.title = plain(tuned_label(title, self.tuned))
        self.network_moves = network_moves_of(episode, reference)
        theirs = reference.policies if reference and self.network_moves.moves is not None else {}
        self.networks = {name: x for name, x in theirs.items() if isinstance(x, Model)}
        field_map, seen = self.frame.field_map, episode.states[:-1]
        self.lines = field_map.lines(sensed(seen, episode.noise)) if field_map else None
        found = {name: _rules_of(policy) for name, policy in policies.items()}
        self.rules = {name: rules for name, rules in found.items() if rules is not None}
        self.explainers = {name: Explainer(rules) for name, rules in self.rules.items()}
        self.wordings = {n: Wording(x, input_phrases(x.inputs)) for n, x in self.rules.items()}

    @property
    def fidelity(self) -> str | None:
        """For tuned rules, how far they are from the network in this episode."""
        share = self.network_moves.fidelity(self.episode)
        known = self.tuned and share is not None
        return f"the network's move in {percent(share, 0)} of steps" if known else None

    def usage(self, behaviour: str) -> Usage | None:
        """A list's figures on its steps in this episode, if it took any."""
        rules, inputs = self.rules.get(behaviour), self.episode.inputs
        steps, theirs = self.episode.behaviours == behaviour, self.network_moves.moves
        if rules is None or not rules.listed or inputs is None or not steps.any():
            return None
        states = rules.inputs.batch(inputs[steps])
        return usage_on(rules, Sample(states, None if theirs is None else theirs[steps]))

    def network_rules(self, behaviour: str) -> Rules | None:
        """What a short list's map is set against: the exact rules, if they are few enough."""
        if not is_short_list(self.rules.get(behaviour)):
            return None
        return _rules_of(self.networks.get(behaviour), Budget(rules=_MOST_STRIPED_RULES))

    def mapped(self, behaviour: str) -> Rules | None:
        """The behaviour's rules, if they are few enough to draw at every step."""
        rules = self.rules.get(behaviour)
        return rules if rules is not None and len(rules) <= MOST_MAPPED_RULES else None

    def reach(self, step: int) -> float | None:
        """The metres that a field map shows, doubled until the dog is in it."""
        rules, inputs = self.rules.get(self.episode.behaviours[step]), self.episode.inputs
        if self.lines is None or rules is None or inputs is None:
            return None
        axes = self.frame.map_axes
        reach, furthest = usual_reach(rules.inputs.high[axes[1]]), abs(inputs[step, axes]).max()
        return reach * 2 ** math.ceil(math.log2(max(furthest / reach, 1)))

    def view(self, step: int) -> Slice | None:
        """The slice through this step's state, if its rules are mapped."""
        rules, inputs = self.mapped(self.episode.behaviours[step]), self.episode.inputs
        if rules is None or inputs is None:
            return None
        axes = self.frame.map_axes
        held = {i: value for i, value in enumerate(inputs[step].tolist()) if i not in axes}
        return Slice(rules, axes, held, self.frame, self.reach(step))

    def explain(self, step: int, briefly: bool = False) -> Explanation | None:
        """None where there are no rules, or the state is outside their box.

        `briefly`, a list gives only the rule that fires, without ranges or a counterfactual.
        """
        explainer, inputs = self.explainers.get(self.episode.behaviours[step]), self.episode.inputs
        if explainer is None or inputs is None or explainer.inputs.outside(inputs[[step]])[0]:
            return None
        rules, state = self.rules[self.episode.behaviours[step]], inputs[step]
        if not (briefly and rules.listed):
            return explainer.explain(state)
        rule = rules.rule(int(rules.fired([state])[0]))
        fired = tuple(state.tolist()), rule.action, rule.number, rule.conditions
        return Explanation(*fired, (), None, None, None, rules)

    def without_rule(self, step: int) -> str:
        """What to say at a step that has no explanation."""
        behaviour = self.episode.behaviours[step]
        if isinstance(self.episode.controller, Heuristic):
            return _HEURISTIC[behaviour]
        if behaviour in self.rules:
            return "This state is outside the box that the rules were made for."
        return "There are no rules to show. For a large or smooth network, replay its c5 rules."


def shown_conditions(explanation: Explanation) -> tuple[Condition, ...]:
    """A list's rule is shown as it is written, without what keeps earlier rules from firing."""
    listed = getattr(explanation.model, "listed", ())
    return (
        listed[explanation.rule - 1].conditions
        if listed and explanation.rule
        else explanation.conditions
    )


def rule_title(explanation: Explanation) -> str:
    listed, number = getattr(explanation.model, "listed", ()), explanation.rule
    if listed and number == len(listed):
        return DEFAULT_TITLE
    return f"Rule {number:,}" if number else "The rule here"


def precedence(explanation: Explanation) -> str | None:
    """For a list: why this rule decides, and which later one it overrules."""
    listed, number = getattr(explanation.model, "listed", ()), explanation.rule
    if not listed or not number:
        return None
    if number == len(listed):
        return "No rule holds here, so the default decides."
    state, first = np.array(explanation.state), f"Rule {number:,} is the first that holds."
    for later in listed[number:-1]:
        if later.action != explanation.action and all(c.holds(state) for c in later.conditions):
            action = plain(explanation.model.actions[later.action])
            return f"{first} It overrules rule {later.number:,}, which would give {action}."
    return first


def commentaries_of(
    episodes: Episode | Mapping[str, Episode], reference: Controller | None = None
) -> list[Commentary]:
    named = episodes if isinstance(episodes, Mapping) else {"controller": episodes}
    if len(named) not in (1, 2) or len({(e.seed, e.scenario, e.noise) for e in named.values()}) > 1:
        raise InputError(
            "A replay shows one episode, or two with the same seed, scenario and noise."
        )
    return [Commentary(title, episode, reference) for title, episode in named.items()]


def first_disagreement(first: Episode, second: Episode) -> int | None:
    """The first step with different headings. Until then, the two episodes are the same."""
    steps = min(first.steps, second.steps)
    angles = [np.exp(1j * np.angle(e.headings[:steps] @ (1, 1j))) for e in (first, second)]
    differing = np.flatnonzero(np.abs(angles[0] - angles[1]) > 1e-9)
    return int(differing[0]) if len(differing) else None
