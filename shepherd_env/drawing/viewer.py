"""An environment's pictures and window. pygame is imported only once something is drawn."""

from typing import Any

import numpy as np

from shepherd_env.state import State

SIZE = 512


class Viewer:
    def __init__(self, fps: int, routed: bool = False) -> None:
        self._fps, self._routed = fps, routed
        self._clock: Any = None  # set while this viewer has a window open

    def __reduce__(self) -> tuple[object, ...]:
        return Viewer, (self._fps, self._routed)

    def frames(self, state: State) -> tuple[np.ndarray, ...]:
        """One (SIZE, SIZE, 3) picture a flock. It needs no display."""
        from shepherd_env.drawing.field import draw_field, to_pixels

        flocks = (state[row : row + 1] for row in range(len(state)))
        return tuple(to_pixels(draw_field(each, SIZE, routed=self._routed)) for each in flocks)

    def show(self, state: State) -> None:
        """Draw a batch of one in the window, at the frame rate."""
        from shepherd_env.drawing.field import draw_field, pygame

        if self._clock is None or not pygame.display.get_active():
            pygame.display.init()
            pygame.display.set_mode((SIZE, SIZE))
            pygame.display.set_caption("shepherd")
            self._clock = pygame.time.Clock()
        window = pygame.display.get_surface()
        assert window is not None
        window.blit(draw_field(state, SIZE, routed=self._routed), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        if self._clock is not None:
            from shepherd_env.drawing.field import pygame

            pygame.display.quit()
            self._clock = None
