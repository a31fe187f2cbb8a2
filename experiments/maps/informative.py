"""Finding a slice that shows something, among many inputs and categories."""

import itertools
from collections.abc import Mapping

import numpy as np

from experiments.maps.polygons import Slice, lattice
from extraction import Inputs, Rules
from extraction.evaluation.measurement import evaluation_states
from extraction.models.model import Model

_TRIAL_STATES, _TRIAL_CATEGORIES, _TRIAL_ACROSS, _TRIAL_AXES = 4_000, 64, 12, 8
_VARIED_ENOUGH = 0.9  # the share of a map that its most common action may fill


def most_influential_first(rules: Rules, free: list[int], fixed: Mapping[int, float]) -> list[int]:
    """By how often a fresh value of the input alone changes the decision.

    States with the `fixed` values come first, and states from the whole box settle ties.
    """
    anywhere = evaluation_states(rules, _TRIAL_STATES, 0)
    typical = anywhere.copy()
    typical[:, list(fixed)] = list(fixed.values())
    trials = [(states, rules.predict(states)) for states in (typical, anywhere)]

    def changes(position: int) -> list[int]:
        counts = []
        for states, decisions in trials:
            changed = states.copy()
            changed[:, position] = np.roll(anywhere[:, position], 1)
            counts.append(int((rules.predict(changed) != decisions).sum()))
        return counts

    return sorted(free, key=changes, reverse=True)


def most_telling_first(model: Model, free: list[int], states: np.ndarray) -> list[int]:
    """By how much it changes the action, and a list's rule, to shuffle one input among `states`."""
    order, actions = np.random.default_rng(0).permutation(len(states)), model.decide(states)
    listed = model if isinstance(model, Rules) and model.listed else None

    def change(position: int) -> float:
        changed = states.copy()
        changed[:, position] = states[order, position]
        others = model.decide(changed)
        if model.continuous:
            size = np.mean(abs(others - actions) / model.decision.ranges(actions))
        else:
            size = np.mean(others != actions)
        if listed is not None:
            size += np.mean(listed.locate(changed)[0] != listed.locate(states)[0])
        return float(size)

    return sorted(free, key=change, reverse=True)


def axes_for_laws(rules: Rules, free: list[int], held: Mapping[int, float]) -> tuple[int, int]:
    """The most telling inputs. For a list, the pair of those on whose map most laws show."""
    ranked = most_telling_first(rules, free, evaluation_states(rules, _TRIAL_STATES, 0))

    def laws_shown(pair: tuple[int, int]) -> int:
        states = Slice(rules, pair, held, None).states(lattice(2 * _TRIAL_ACROSS))
        return len(np.unique(rules.locate(states)[0])) if rules.listed else 0

    first, second = sorted(max(itertools.combinations(ranked[:_TRIAL_AXES], 2), key=laws_shown))
    return first, second


def _likely_categories(inputs: Inputs) -> np.ndarray:
    """States with each group's most common category, then with categories drawn as in the table."""
    shares = np.maximum(inputs.schema.centres if inputs.schema else np.ones(len(inputs)), 1e-9)
    luck = np.random.default_rng(0).exponential(size=(_TRIAL_CATEGORIES, len(inputs)))
    luck[0] = 1
    states = np.zeros(luck.shape)
    for group in map(list, inputs.categories):
        states[:, group] = np.eye(len(group))[(shares / luck)[:, group].argmax(axis=1)]
    return states


def varied_categories(view: Slice, free: list[int]) -> dict[int, float]:
    """Likely categories for the `free` one-hot inputs, under which no one action fills the map."""
    states = view.states(lattice(_TRIAL_ACROSS))

    def sameness(categories: np.ndarray) -> float:
        states[:, free] = categories
        made = view.rules.fired(states) if view.rules.continuous else view.rules.predict(states)
        return max(np.bincount(made).max() / len(states), _VARIED_ENOUGH)

    best = min(_likely_categories(view.rules.inputs)[:, free], key=sameness)
    return dict(zip(free, best.tolist(), strict=True))
