"""Which part of the world a replay shows."""

import dataclasses
from collections.abc import Sequence

from agents import Episode
from shepherd_env.drawing.field import Viewport, viewport_of
from shepherd_env.state import join_states

_WIDEST_STILL = 2.5  # field sides
_STRETCH = 150  # steps


@dataclasses.dataclass(frozen=True)
class Camera:
    views: tuple[Viewport, ...]  # each for `stretch` steps
    stretch: int

    def at(self, step: int) -> Viewport:
        return self.views[step // self.stretch]


def _following(episode: Episode) -> Camera:
    firsts = range(0, episode.steps + 1, _STRETCH)
    return Camera(tuple(viewport_of(episode.states[at : at + _STRETCH]) for at in firsts), _STRETCH)


def cameras_of(episodes: Sequence[Episode]) -> list[Camera]:
    """One still view for all, unless a flock strays so far that it would be a speck in it."""
    whole = viewport_of(join_states([episode.states for episode in episodes]))
    if whole.side > _WIDEST_STILL * episodes[0].scenario.field_side:
        return [_following(episode) for episode in episodes]
    return [Camera((whole,), episode.steps + 1) for episode in episodes]
