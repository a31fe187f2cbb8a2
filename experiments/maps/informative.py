"""Finding a slice that shows something, among a table's many inputs and categories."""

from collections.abc import Mapping

import numpy as np

from experiments.maps.polygons import Slice, lattice
from extraction import Inputs, Rules
from extraction.evaluation.measurement import evaluation_states

_TRIAL_STATES, _TRIAL_CATEGORIES, _TRIAL_ACROSS = 4_000, 64, 12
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
        return max(np.bincount(view.rules.predict(states)).max() / len(states), _VARIED_ENOUGH)

    best = min(_likely_categories(view.rules.inputs)[:, free], key=sameness)
    return dict(zip(free, best.tolist(), strict=True))
