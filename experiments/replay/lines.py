"""Where the goal frame's line lies on the field, at each step of an episode."""

from typing import NamedTuple

import numpy as np

from agents import Controller, Episode
from agents.control.sensing import sensed
from experiments.maps.labels import GOAL_FRAME


class Lines(NamedTuple):
    """A row for each step, as the dog saw it. A map's x runs back along the line, and y right."""

    driving: np.ndarray  # (steps,): whether it runs to the target, and not to the flock
    starts: np.ndarray  # (steps, 2): what the dog pushes
    forward: np.ndarray  # (steps, 2): a unit vector
    sides: np.ndarray  # (steps,): 1 if the dog is right of the line, and -1 if it is left

    def _axes(self, step: int) -> np.ndarray:
        east, north = self.forward[step]
        return np.array([(-east, -north), (north, -east)])

    def on_field(self, step: int, points: np.ndarray) -> np.ndarray:
        """From a map's metres to the field's."""
        return self.starts[step] + points @ self._axes(step)

    def on_map(self, step: int, points: np.ndarray) -> np.ndarray:
        return (points - self.starts[step]) @ self._axes(step).T


def lines_of(episode: Episode) -> Lines | None:
    """None unless the episode was played in the goal frame."""
    if not isinstance(episode.controller, Controller) or episode.controller.frame is not GOAL_FRAME:
        return None
    seen = sensed(episode.states[:-1], episode.noise)
    forward, outward = (
        GOAL_FRAME.headings(seen, "whole", np.full(len(seen), GOAL_FRAME.moves.index(move)))
        for move in ("forward", "outward")
    )
    rightward = outward[:, 0] * forward[:, 1] - outward[:, 1] * forward[:, 0]
    starts = np.where(seen.gathered[:, None], seen.centre, seen.furthest)
    return Lines(seen.gathered, starts, forward, np.sign(rightward).astype(int))
