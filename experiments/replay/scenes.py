"""One scene, or two side by side."""

from collections.abc import Sequence
from typing import Any

from experiments.replay.camera import cameras_of
from experiments.replay.env_scene import EnvScene
from experiments.replay.flock_scene import FlockScene
from experiments.replay.scene import SIZE, Scene
from shepherd_env.drawing.field import pygame


class Scenes:
    def __init__(self, commentaries: Sequence[Any]) -> None:
        episodes = [commentary.episode for commentary in commentaries]
        self.herding = not episodes[0].env
        self._scenes: list[Scene] = (
            [*map(FlockScene, commentaries, cameras_of(episodes))]
            if self.herding
            else [*map(EnvScene, commentaries)]
        )
        self.size = SIZE[0] * len(commentaries), SIZE[1]
        self.steps = max(episode.steps for episode in episodes)

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        surface = pygame.Surface(self.size)
        for place, scene in enumerate(self._scenes):
            surface.blit(scene.draw(step, footer), (place * SIZE[0], 0))
        return surface
