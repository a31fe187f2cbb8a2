"""The numbers of a list whose shape is held, on one scale for a search to move."""

from dataclasses import replace

import numpy as np

from extraction.compacting.boundaries import homes, pivots, spreads
from extraction.rules.draft import Draft


class _LawParameters:
    """Each law's slopes and its level amid its own states, in units of its outputs' size."""

    def __init__(self, draft: Draft, states: np.ndarray, widen: bool) -> None:
        self.centres, self.spread = (x[:, None] for x in homes(draft, states))
        weights = draft.actions[..., :-1]
        levels = draft.actions[..., -1] + (weights * self.centres).sum(axis=2)
        self.start = np.dstack([weights * self.spread, levels])
        half = np.subtract(draft.decision.high, draft.decision.low) / 2
        sizes = np.linalg.norm(self.start, axis=2)
        unbounded = np.linalg.norm(sizes, axis=1, keepdims=True) + 1e-9
        steep = np.linalg.norm(self.start[..., :-1], axis=2)
        self.scale = np.where(np.isfinite(half), np.maximum(half, steep / 2), unbounded)[..., None]
        self.free = np.dstack([(weights != 0) | widen, np.ones(levels.shape, bool)])

    def changed(self, changes: np.ndarray, least: float) -> np.ndarray:
        moves = np.zeros(self.start.shape)
        moves[self.free] = changes
        numbers = self.start + self.scale * moves
        weights = numbers[..., :-1] * (abs(numbers[..., :-1]) >= least * self.scale) / self.spread
        return np.dstack([weights, numbers[..., -1] - (weights * self.centres).sum(axis=2)])


class Parameters:
    """A list's free numbers, on one scale: tilts about each pivot, and shifts along the normal."""

    def __init__(self, draft: Draft, states: np.ndarray, widen: bool) -> None:
        self.draft, self.spread, self.pivots = draft, spreads(states), pivots(draft, states)
        weights = draft.tests[:, :-1] * self.spread
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        self.start = np.column_stack([weights, np.zeros(len(weights))])
        self.free = np.column_stack([(weights != 0) | widen, np.ones(len(weights), bool)])
        # A test means the same at any scale, so one weight is held.
        self.free[np.arange(len(weights)), abs(weights).argmax(axis=1)] = False
        self.laws = _LawParameters(draft, states, widen) if draft.decision.continuous else None
        self.count = int(self.free.sum() + (self.laws.free.sum() if self.laws else 0))

    def changed(self, changes: np.ndarray, least: float) -> Draft:
        """Terms below `least` of their condition's largest are dropped."""
        numbers = self.start.copy()
        own, rest = np.split(changes, [self.free.sum()])
        numbers[self.free] += own
        sizes = abs(numbers[:, :-1])
        large = sizes >= least * sizes.max(axis=1, keepdims=True)
        weights = numbers[:, :-1] * large / self.spread
        bounds = numbers[:, -1] + (weights * self.pivots).sum(axis=1)
        actions = self.laws.changed(rest, least / 2) if self.laws else self.draft.actions
        return replace(self.draft, tests=np.column_stack([weights, bounds]), actions=actions)
