"""The explanation of each step of an episode, for the page, the window and the films."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents import Controller, Episode, Heuristic
from agents.control.controller import is_continuous
from agents.control.sensing import sensed
from agents.evaluation.fidelity import is_tuned
from experiments.formatting.tables import percent, tuned_label
from experiments.maps.labels import input_phrases
from experiments.maps.pairing import arrows_frame
from experiments.maps.polygons import Slice, steering
from experiments.replay.network_moves import Reference, network_moves_of, policies_of
from experiments.replay.reasons import outputs_text, rule_only
from extraction import Budget, Explainer, Explanation, InputError, Network, Rules, extract
from extraction.evaluation.breakdown import Usage, is_short_list, usage_on
from extraction.evaluation.measurement import Sample
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.text import plain
from shepherd_env import Frame
from shepherd_env.frames import get_frame
from shepherd_env.frames.field_map import FieldLines, usual_reach

MOST_MAPPED_RULES = 30_000
MOST_STRIPED_RULES = 10_000
_MOST_NETWORK_RULES = 300_000
_HEURISTIC = {
    "collect": "Head for the point behind the furthest sheep, as seen from the centre.",
    "drive": "Head for the point behind the centre, as seen from the target.",
}


def rules_of(policy: object, most: int) -> Rules | None:
    """A network is shown through its exact rules, where it has them and they are few enough."""
    if isinstance(policy, Network) and most:
        with contextlib.suppress(InputError):
            return extract(policy, "ecdt", budget=Budget(rules=most))
    return policy if isinstance(policy, Rules) else None


class Commentary:
    """What every episode has. `FlockCommentary` and `EnvCommentary` add where it took place."""

    move_word, verbs = "move", ("go", "goes")
    doing: Mapping[str, str]  # a word for each behaviour
    frame: Frame | None = None
    lines: FieldLines | None = None
    axes: tuple[int, int] | None
    actions: tuple[str, ...]  # the names of the discrete moves

    def __init__(self, title: str, episode: Episode, reference: Reference) -> None:
        self.episode, self.policies = episode, policies_of(episode.controller)
        self.tuned = any(map(is_tuned, self.policies.values()))
        self.title = plain(tuned_label(title, self.tuned))
        self.network_moves = network_moves_of(episode, reference)
        theirs = {} if self.network_moves.moves is None else policies_of(reference)
        self.networks = {name: x for name, x in theirs.items() if isinstance(x, Model)}

    def _adopt(self, found: Mapping[str, Rules | None]) -> None:
        self.rules = {name: rules for name, rules in found.items() if rules is not None}
        self.explainers = {n: Explainer(x) for n, x in self.rules.items() if not x.continuous}
        # Each behaviour's words hold the model that its map and its inputs' bars show.
        self.wordings = {n: Wording(x, input_phrases(x.inputs)) for n, x in self.rules.items()}

    @property
    def fidelity(self) -> str | None:
        """For tuned rules, how far they are from the network in this episode."""
        share = self.network_moves.fidelity
        known = self.tuned and share is not None
        return f"the network's {self.move_word} in {percent(share, 0)} of steps" if known else None

    def usage(self, behaviour: str) -> Usage | None:
        """A list's figures on its steps in this episode, if it took any."""
        rules, inputs = self.rules.get(behaviour), self.episode.inputs
        steps, theirs = self.episode.behaviours == behaviour, self.network_moves.moves
        if rules is None or not rules.listed or inputs is None or not steps.any():
            return None
        states = rules.inputs.batch(inputs[steps])
        if theirs is None:
            return usage_on(rules, Sample(states))
        decision = self.networks.get(behaviour, rules).decision
        return usage_on(rules, Sample(states, theirs[steps], None, decision))

    def network_rules(self, behaviour: str) -> Rules | None:
        """What a short list's map is set against: the exact rules, if they are few enough."""
        if not is_short_list(rules := self.rules.get(behaviour)) or is_continuous(rules):
            return None
        return self._striping(self.networks.get(behaviour))

    def _striping(self, network: Model | None) -> Rules | None:
        return rules_of(network, MOST_STRIPED_RULES)

    def mapped(self, behaviour: str) -> Rules | None:
        """The behaviour's rules, if they are few enough to draw at every step."""
        rules = self.rules.get(behaviour)
        return rules if rules is not None and len(rules) <= MOST_MAPPED_RULES else None

    def shown(self, behaviour: str) -> list[int]:
        """The inputs that are listed, as places in `inputs.attributes`."""
        return list(range(len(self.wordings[behaviour].model.inputs.attributes)))

    def _held(self, step: int) -> dict[int, float]:
        assert self.episode.inputs is not None and self.axes
        return {
            i: x for i, x in enumerate(self.episode.inputs[step].tolist()) if i not in self.axes
        }

    def view(self, step: int) -> Slice | None:
        """The slice through this step's state, if there is a map."""
        raise NotImplementedError

    def explain(self, step: int, briefly: bool = False) -> Explanation | None:
        """None where there are no rules, or a dog's state is outside the box of its discrete ones.

        Rules with no explainer, and `briefly` a list, give only the rule that fires.
        """
        behaviour, inputs = self.episode.behaviours[step], self.episode.inputs
        if (rules := self.rules.get(behaviour)) is None or inputs is None:
            return None
        state = inputs[step].astype(float)
        briefly = briefly and bool(rules.listed) and not self.is_outside(step)
        if briefly or behaviour not in self.explainers:
            return rule_only(rules, state)
        if self.is_outside(step):
            return rule_only(rules, state) if self.episode.env else None
        return self.explainers[behaviour].explain(state)

    def is_outside(self, step: int) -> bool:
        rules, inputs = self.rules.get(self.episode.behaviours[step]), self.episode.inputs
        return rules is not None and inputs is not None and rules.inputs.outside(inputs[[step]])[0]

    def choice(self, step: int) -> int | None:
        """The index of this step's move, if that was discrete."""
        moves = self.episode.moves
        return None if moves is None or moves.ndim == 2 else int(moves[step])

    def outputs(self, step: int) -> tuple[str, ...]:
        """The names of a continuous move's parts."""
        raise NotImplementedError

    def arrow(self, step: int) -> np.ndarray | None:
        """The way that this step's move points on the map, if it does."""
        return None

    def move_text(self, step: int, move: Any = None) -> str:
        """This step's move, or another one in its place, in words."""
        assert self.episode.moves is not None
        if move is None:
            move = self.episode.moves[step] if (own := self.choice(step)) is None else own
        return outputs_text(self.outputs(step), move) if np.ndim(move) else self.actions[move]

    def headline(self, step: int, explanation: Explanation) -> str:
        if not (explanation.ranges or explanation.category_actions):
            return self.move_text(step)
        return self.wordings[self.episode.behaviours[step]].headline(explanation)

    def without_rule(self, step: int) -> str:
        """What to say at a step that has no explanation."""
        raise NotImplementedError

    @property
    def ending(self) -> str:
        raise NotImplementedError


class FlockCommentary(Commentary):
    frame: Frame
    axes: tuple[int, int]

    def __init__(self, title: str, episode: Episode, reference: Reference) -> None:
        super().__init__(title, episode, reference)
        controller = episode.controller
        self.doing = {"collect": "collecting", "drive": "driving", "whole": "herding"}
        self.frame = controller.frame if isinstance(controller, Controller) else get_frame("world")
        self.axes, self.actions = self.frame.map_axes, self.frame.moves
        self.frames = {name: arrows_frame(x, self.frame) for name, x in self.policies.items()}
        if self.frame.field_map and all(each is self.frame for each in self.frames.values()):
            self.lines = self.frame.field_map.lines(sensed(episode.states[:-1], episode.noise))
        self._adopt({name: rules_of(x, _MOST_NETWORK_RULES) for name, x in self.policies.items()})

    def reach(self, step: int) -> float | None:
        """The metres that a field map shows, doubled until the dog is in it."""
        rules, inputs = self.rules.get(self.episode.behaviours[step]), self.episode.inputs
        if self.lines is None or rules is None or inputs is None:
            return None
        axes = self.axes
        reach, furthest = usual_reach(rules.inputs.high[axes[1]]), abs(inputs[step, axes]).max()
        return reach * 2 ** math.ceil(math.log2(max(furthest / reach, 1)))

    def view(self, step: int) -> Slice | None:
        rules = self.mapped(behaviour := self.episode.behaviours[step])
        if rules is None or self.is_outside(step):
            return None
        return Slice(rules, self.axes, self._held(step), self.frames[behaviour], self.reach(step))

    def choice(self, step: int) -> int | None:
        moves, policy = self.episode.moves, self.policies.get(self.episode.behaviours[step])
        if moves is not None and moves.ndim == 2 and isinstance(policy, Model):
            along = self.frame.move_vectors @ moves[step]
            return None if policy.continuous else int(along.argmax())
        return super().choice(step)

    def _frame_at(self, step: int) -> Frame:
        """A continuous policy that is no `Model` gives (east, north)."""
        behaviour = self.episode.behaviours[step]
        own = isinstance(self.policies[behaviour], Model) or self.choice(step) is not None
        return self.frames[behaviour] if own else get_frame("world")

    def outputs(self, step: int) -> tuple[str, ...]:
        return self._frame_at(step).axes

    def arrow(self, step: int) -> np.ndarray | None:
        if (choice := self.choice(step)) is not None:
            return self.frame.arrows[choice]
        if self.episode.moves is None or not (size := np.hypot(*self.episode.moves[step])):
            return None
        return self.episode.moves[step] @ steering(self._frame_at(step)) / size

    def without_rule(self, step: int) -> str:
        behaviour = self.episode.behaviours[step]
        if isinstance(self.episode.controller, Heuristic):
            return _HEURISTIC[behaviour]
        if behaviour in self.rules:
            return "This state is outside the box that the rules were made for."
        method = "compact" if is_continuous(self.policies.get(behaviour)) else "c5"
        return (
            f"There are no rules to show. For a large or smooth network, replay its {method} rules."
        )

    @property
    def ending(self) -> str:
        return "success" if self.episode.success else "out of time"


def first_disagreement(first: Episode, second: Episode) -> int | None:
    """The first step with different headings or actions. Until then, the two are the same."""
    steps = min(first.steps, second.steps)
    if first.env:
        mine, theirs = (np.asarray(e.moves)[:steps].reshape(steps, -1) for e in (first, second))
        gaps = abs(mine - theirs).max(axis=1)
    else:
        angles = [np.exp(1j * np.angle(e.headings[:steps] @ (1, 1j))) for e in (first, second)]
        gaps = abs(angles[0] - angles[1])
    differing = np.flatnonzero(gaps > 1e-9)
    return int(differing[0]) if len(differing) else None
