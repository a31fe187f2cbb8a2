"""The commentary on one dog's part in an episode, and where two episodes part."""

import copy
import math

import numpy as np

from agents import Controller, Episode, Heuristic
from agents.control.controller import is_continuous
from experiments.maps.pairing import arrows_frame
from experiments.maps.polygons import Slice, steering
from experiments.replay.commentary import Commentary, rules_of
from experiments.replay.network_moves import Reference
from extraction.models.model import Model
from shepherd_env import Frame
from shepherd_env.frames import get_frame
from shepherd_env.frames.field_map import usual_reach
from shepherd_env.routing import has_walls
from shepherd_env.sensing import sensed
from shepherd_env.state import seen_by, switched

_MOST_NETWORK_RULES = 300_000
_PLANNER = "The planner leads the dog round a wall."
_HEURISTIC = {
    "collect": "Head for the point behind {stray}, as seen from {centre}.",
    "drive": "Head for the point behind the centre, as seen from {target}.",
}


class FlockCommentary(Commentary):
    """It follows one dog of `team`, whose own episode is `episode`."""

    frame: Frame

    def __init__(self, title: str, episode: Episode, reference: Reference, dog: int = 0) -> None:
        super().__init__(title, episode.team[dog], reference)
        controller, self.team, self._reference = episode.controller, episode.team, reference
        self.doing = {"collect": "collecting", "drive": "driving", "whole": "herding"}
        self.frame = controller.frame if isinstance(controller, Controller) else get_frame("world")
        self.actions = self.frame.moves
        self.frames = {name: arrows_frame(x, self.frame) for name, x in self.policies.items()}
        routed = controller.routed if isinstance(controller, Heuristic) else self.frame.routed
        self.routed = routed and has_walls(episode.scenario)
        self._switches = isinstance(controller, Controller) and controller.switch is not None
        self._sensed = sensed(episode.states[:-1])  # errors go by the dogs' order
        self._adopt({name: rules_of(x, _MOST_NETWORK_RULES) for name, x in self.policies.items()})
        self._lay_lines(dog)

    def _lay_lines(self, dog: int) -> None:
        self.dog, seen = dog, seen_by(self._sensed, dog)
        if self.frame.field_map and all(each is self.frame for each in self.frames.values()):
            driving = self.episode.behaviours == "drive"
            self.lines = self.frame.field_map.lines(
                switched(seen, driving) if self._switches else seen
            )

    def of_dog(self, dog: int) -> "FlockCommentary":
        """The same rules, as another dog used them."""
        if dog == self.dog:
            return self
        other = copy.copy(self)
        other._follow(self.team[dog], self._reference)
        other._lay_lines(dog)
        return other

    def collecting(self, dog: int) -> np.ndarray:
        """In each true state, whether this dog has a stray."""
        own = self.team[dog]
        if self._switches:
            return np.append(own.behaviours == "collect", False)
        return ~own.states.driving

    def map_axes(self, behaviour: str) -> tuple[int, int]:
        return self.frame.map_axes if len(self.frame.inputs[behaviour]) > 1 else (0, 0)

    def reach(self, step: int) -> float | None:
        """The metres that a field map shows, doubled until the dog is in it."""
        rules, axes = self.rules.get(self.episode.behaviours[step]), list(self.frame.map_axes)
        if self.lines is None or rules is None:
            return None
        reach, furthest = usual_reach(rules.inputs.high[axes[1]]), abs(self.seen(step)[axes]).max()
        return reach * 2 ** math.ceil(math.log2(max(furthest / reach, 1)))

    def view(self, step: int) -> Slice | None:
        rules = self.mapped(behaviour := self.episode.behaviours[step])
        if rules is None or self.is_outside(step):
            return None
        axes, frame = self.map_axes(behaviour), self.frames[behaviour]
        return Slice(rules, axes, self._held(step), frame, self.reach(step))

    def choice(self, step: int) -> int | None:
        moves, policy = self.episode.moves, self.policies.get(self.episode.behaviours[step])
        if self.planned[step]:
            return None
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
        moves = self.episode.moves
        if moves is None or self.planned[step] or not (size := np.hypot(*moves[step])):
            return None
        return moves[step] @ steering(self._frame_at(step)) / size

    def without_rule(self, step: int) -> str:
        behaviour = self.episode.behaviours[step]
        if self.planned[step]:
            return _PLANNER
        if self.episode.controller is None:
            return "This episode holds no controller. To see its decisions, let one shadow it."
        if isinstance(self.episode.controller, Heuristic):
            return _HEURISTIC[behaviour].format(
                stray="its stray" if self.team[1:] else "the furthest sheep",
                centre="the centre or, round a wall, its waypoint" if self.routed else "the centre",
                target="the waypoint" if self.routed else "the target",
            )
        if behaviour in self.rules:
            return "This state is outside the box that the rules were made for."
        method = "compact" if is_continuous(self.policies.get(behaviour)) else "c5"
        return (
            f"There are no rules to show. For a large or smooth network, replay its {method} rules."
        )

    @property
    def ending(self) -> str:
        unfinished = "out of time" if self.episode.logged is None else "the log ends"
        return "success" if self.episode.success else unfinished


def _gaps(first: Episode, second: Episode) -> np.ndarray:
    steps = min(first.steps, second.steps)
    if first.env:
        mine, theirs = (np.asarray(e.moves)[:steps].reshape(steps, -1) for e in (first, second))
        return abs(mine - theirs).max(axis=1)
    angles = [np.exp(1j * np.angle(e.headings[:steps] @ (1, 1j))) for e in (first, second)]
    return abs(angles[0] - angles[1])


def first_disagreement(first: Episode, second: Episode) -> tuple[int, int] | None:
    """The first step with different headings or actions, and whose. Until then, all is the same."""
    differing = np.argwhere(np.column_stack([*map(_gaps, first.team, second.team)]) > 1e-9)
    return (int(differing[0, 0]), int(differing[0, 1])) if len(differing) else None
