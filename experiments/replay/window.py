"""A replay in a pygame window."""

import contextlib
import dataclasses
import os
import sys

from experiments.replay.scenes import Scenes
from extraction import InputError
from shepherd_env.drawing.field import pygame
from shepherd_env.drawing.palette import (
    WHITE,
)

_UNSEEN = ("offscreen", "dummy")
_KEYS = "space: pause    ← →: step    ↑ ↓: speed    home, end    esc: close"


@dataclasses.dataclass
class Playback:
    last: int
    position: float = 0.0
    speed: float = 32.0  # steps a second
    paused: bool = False

    def seek(self, position: float) -> None:
        self.position = min(max(position, 0), self.last)

    def tick(self, seconds: float) -> None:
        if not self.paused:
            self.seek(self.position + self.speed * seconds)
            self.paused = self.position == self.last

    def press(self, key: int) -> None:
        step = int(self.position)
        jumps = {pygame.K_LEFT: step - 1, pygame.K_RIGHT: step + 1}
        jumps |= {pygame.K_HOME: 0, pygame.K_END: self.last}
        if key in jumps:
            self.paused = True
            self.seek(jumps[key])
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = min(max(self.speed * (2 if key == pygame.K_UP else 0.5), 1), 1024)
        elif key == pygame.K_SPACE:
            self.paused = not self.paused
            self.seek(0 if step == self.last else self.position)


def require_display() -> None:
    """With no display, SDL would play the episode in a window that nobody can see or close."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")))
    with contextlib.suppress(pygame.error):
        if named or sys.platform != "linux":
            pygame.display.init()
            if pygame.display.get_driver() not in _UNSEEN or "SDL_VIDEODRIVER" in os.environ:
                return
    raise InputError("There is no display for a window. Add --out episode.gif to save a film.")


def show_window(scenes: Scenes, title: str) -> None:
    playback = Playback(scenes.steps)
    try:
        window = pygame.display.set_mode(scenes.size, pygame.RESIZABLE)
        clock = pygame.time.Clock()
        pygame.display.set_caption(f"shepherd: {title}")
        pygame.key.set_repeat(300, 40)
        shown = None
        while True:
            for event in pygame.event.get():
                key = event.key if event.type == pygame.KEYDOWN else 0
                if event.type == pygame.QUIT or key in (pygame.K_ESCAPE, pygame.K_q):
                    return
                playback.press(key)
            steps = f"{playback.speed:g} step{'s' * (playback.speed != 1)}"
            pace = f"{steps} a second{', paused' if playback.paused else ''}"
            if shown != (now := (int(playback.position), f"{pace}    |    {_KEYS}", window.size)):
                picture = scenes.draw(*now[:2])
                fitted = picture.get_rect().fit(window.get_rect())
                window.fill(WHITE)
                window.blit(pygame.transform.smoothscale(picture, fitted.size), fitted)
                shown = now
            pygame.display.flip()
            playback.tick(clock.tick(60) / 1000)
    finally:
        pygame.display.quit()
