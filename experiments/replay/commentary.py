"""The explanation of each step of an episode, for the page, the window and the films."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents import Episode
from agents.control.controller import is_continuous
from agents.evaluation.fidelity import is_tuned
from experiments.formatting.tables import percent, tuned_label
from experiments.maps.labels import input_phrases
from experiments.maps.polygons import Slice
from experiments.replay.network_moves import (
    Reference,
    inputs_of,
    network_moves_of,
    planned_steps,
    policies_of,
)
from experiments.replay.reasons import outputs_text, rule_only
from experiments.replay.rounding import Rounding
from extraction import Budget, Explainer, Explanation, InputError, Network, Rules, extract
from extraction.evaluation.breakdown import Usage, is_short_list, usage_on
from extraction.evaluation.measurement import Sample
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.text import plain
from shepherd_env import Frame
from shepherd_env.frames.field_map import FieldLines

MOST_MAPPED_RULES = 30_000
MOST_STRIPED_RULES = 10_000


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
    actions: tuple[str, ...]  # the names of the discrete moves

    def __init__(self, title: str, episode: Episode, reference: Reference) -> None:
        self.policies = policies_of(episode.controller)
        self.tuned = any(map(is_tuned, self.policies.values()))
        self.title = plain(tuned_label(title, self.tuned))
        self._follow(episode, reference)
        theirs = {} if self.network_moves.moves is None else policies_of(reference)
        self.networks = {name: x for name, x in theirs.items() if isinstance(x, Model)}

    def _follow(self, episode: Episode, reference: Reference) -> None:
        self.episode, self.planned = episode, planned_steps(episode)
        self.network_moves = network_moves_of(episode, reference)
        self._outside: dict[str, np.ndarray] = {}

    def _adopt(self, found: Mapping[str, Rules | None]) -> None:
        self.rules = {name: rules for name, rules in found.items() if rules is not None}
        self.explainers = {n: Explainer(x) for n, x in self.rules.items() if not x.continuous}
        # Each behaviour's words hold the model that its map and its inputs' bars show.
        self.wordings = {
            n: Wording(x, input_phrases(x.inputs, self.frame)) for n, x in self.rules.items()
        }

    @functools.cached_property
    def roundings(self) -> dict[str, Rounding]:
        return {name: Rounding(self.wordings[name], x.inputs) for name, x in self.rules.items()}

    @property
    def fidelity(self) -> str | None:
        """For tuned rules, how far they are from the network in this episode."""
        share = self.network_moves.fidelity
        known = self.tuned and share is not None
        steps = "its own steps" if self.planned.any() else "steps"
        words = f"the network's {self.move_word} in {percent(share, 0)} of {steps}"
        return words if known else None

    def usage(self, behaviour: str) -> Usage | None:
        """A list's figures on its steps in this episode, if it took any."""
        rules, inputs = self.rules.get(behaviour), self.episode.inputs
        steps = (self.episode.behaviours == behaviour) & ~self.planned
        if rules is None or not rules.listed or inputs is None or not steps.any():
            return None
        states = rules.inputs.batch(inputs_of(self.episode, behaviour)[steps])
        if (theirs := self.network_moves.moves) is None:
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

    def seen(self, step: int) -> np.ndarray:
        """The inputs of the behaviour that is in charge."""
        return inputs_of(self.episode, self.episode.behaviours[step])[step]

    def map_axes(self, behaviour: str) -> tuple[int, int] | None:
        raise NotImplementedError

    def _held(self, step: int) -> dict[int, float]:
        axes = self.map_axes(self.episode.behaviours[step]) or ()
        return {i: x for i, x in enumerate(self.seen(step).tolist()) if i not in axes}

    def view(self, step: int) -> Slice | None:
        """The slice through this step's state, if there is a map."""
        raise NotImplementedError

    def explain(self, step: int, briefly: bool = False) -> Explanation | None:
        """None where no rule decides, or a dog's state is outside the box of its discrete ones.

        Rules with no explainer, and `briefly` a list, give only the rule that fires.
        """
        behaviour, inputs = self.episode.behaviours[step], self.episode.inputs
        if (rules := self.rules.get(behaviour)) is None or inputs is None or self.planned[step]:
            return None
        state = self.seen(step).astype(float)
        briefly = briefly and bool(rules.listed) and not self.is_outside(step)
        if briefly or behaviour not in self.explainers:
            return rule_only(rules, state)
        if self.is_outside(step):
            return rule_only(rules, state) if self.episode.env else None
        return self.explainers[behaviour].explain(state)

    def is_outside(self, step: int) -> bool:
        rules = self.rules.get(behaviour := self.episode.behaviours[step])
        if rules is None or self.episode.inputs is None:
            return False
        if behaviour not in self._outside:
            self._outside[behaviour] = rules.inputs.outside(inputs_of(self.episode, behaviour))
        return bool(self._outside[behaviour][step])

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

    def headline(self, step: int, explanation: Explanation, wording: Wording) -> str:
        if not (explanation.ranges or explanation.category_actions):
            return self.move_text(step)
        return wording.headline(explanation)

    def without_rule(self, step: int) -> str:
        """What to say at a step that has no explanation."""
        raise NotImplementedError

    @property
    def ending(self) -> str:
        raise NotImplementedError
