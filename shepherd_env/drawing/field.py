"""The field as a pygame surface, north up. Nothing here opens a window."""

import functools
import math
import os
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shepherd_env.drawing.palette import (
    DOG,
    FENCE,
    GATHERING_CIRCLE,
    GRASS,
    INK,
    OUTSIDE,
    TARGET,
    TRAIL,
    WHITE,
)
from shepherd_env.scenario import Scenario
from shepherd_env.state import State

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in standard output
import pygame


class Viewport(NamedTuple):
    """The square of the world that a picture shows, in metres."""

    left: float
    bottom: float
    side: float


def viewport_of(state: State) -> Viewport:
    """A view of the field, of every sheep in `state`, and of the dog unless it has run far off."""
    scenario = state.scenario
    target = np.array([scenario.target_x, scenario.target_y])
    corners = [target - scenario.target_radius, target + scenario.target_radius]
    if scenario.fence:
        corners += [np.zeros(2), np.full(2, scenario.field_side)]
    points = np.vstack([corners, state.sheep.reshape(-1, 2)])
    reach = scenario.field_side / 2
    dog = state.dog.clip(points.min(axis=0) - reach, points.max(axis=0) + reach)
    points = np.vstack([points, dog])
    low, high = points.min(axis=0), points.max(axis=0)
    if not scenario.fence:  # move in jumps, so that the picture does not swim
        jump = scenario.field_side / 6
        low, high = np.floor(low / jump) * jump, np.ceil(high / jump) * jump
    side = 1.06 * max(*(high - low), scenario.field_side)
    left, bottom = (low + high - side) / 2
    return Viewport(left, bottom, side)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.register_quit(_font.cache_clear)  # a font that outlives pygame.quit() is unusable
    return pygame.font.Font(None, size)


def _label(surface: pygame.Surface, text: str, **anchor: tuple[float, float]) -> None:
    pygame.font.init()
    image = _font(20).render(text, True, INK)
    surface.blit(image, image.get_rect(**anchor).clamp(surface.get_rect()))


def draw_field(
    state: State,
    size: int,
    view: Viewport | None = None,
    trail: np.ndarray | None = None,
    marks: Iterable[tuple[str, np.ndarray]] = (),
) -> pygame.Surface:
    """Draw a batch of one, `size` pixels square.

    `trail` is the dog's path so far. `marks` are painted on the field: a colour and corners each.
    """
    scenario, view = state.scenario, view or viewport_of(state)
    scale = size / view.side

    def place(points: np.ndarray) -> list:
        return (((points - view[:2]) * (scale, -scale)) + np.array([0, size])).tolist()

    surface = pygame.Surface((size, size))
    surface.fill(OUTSIDE if scenario.fence else GRASS)
    side = scenario.field_side
    field = pygame.Rect(place(np.array([0, side])), (side * scale, side * scale))
    if scenario.fence:
        surface.set_clip(field)
        surface.fill(GRASS)
    for colour, corners in marks:
        pygame.draw.polygon(surface, colour, place(corners))
    surface.set_clip(None)
    target = place(state.target[0])
    pygame.draw.aacircle(surface, TARGET, target, max(3, scenario.target_radius * scale))
    if scenario.fence:
        pygame.draw.rect(surface, FENCE, field, 2)
    _label(surface, "target", midtop=(target[0], target[1] + 4))
    if trail is not None and len(trail) > 1:
        pygame.draw.aalines(surface, TRAIL, False, place(trail))
    _draw_flock(surface, scenario, scale, place(state.sheep[0]), place(state.centre[0]))
    if not state.gathered[0]:
        pygame.draw.aacircle(surface, DOG, place(state.furthest[0]), 8, 1)
    dog = place(state.dog[0])
    x, y = shown = np.clip(dog, 0, size).tolist()
    pygame.draw.aacircle(surface, DOG, shown, 6)
    _label(surface, "dog" if shown == dog else "dog, out of view", midbottom=(x, y - 7))
    _draw_scale_bar(surface, view.side, scale)
    return surface


def _draw_flock(
    surface: pygame.Surface, scenario: Scenario, scale: float, sheep: list, centre: list
) -> None:
    pygame.draw.aacircle(
        surface, GATHERING_CIRCLE, centre, max(2, scenario.gathering_radius * scale), 1
    )
    radius = 4 if scenario.sheep <= 200 else 2
    for point in sheep:
        pygame.draw.aacircle(surface, INK, point, radius)
        pygame.draw.aacircle(surface, WHITE, point, radius - 1)
    x, y = centre
    pygame.draw.line(surface, INK, (x - 4, y), (x + 4, y))
    pygame.draw.line(surface, INK, (x, y - 4), (x, y + 4))


def scale_bar_metres(side: float) -> float:
    """A round length, of at most a fifth of the view."""
    power = 10 ** math.floor(math.log10(side / 5))
    return float(max(step * power for step in (1, 2, 5) if step * power <= side / 5 or step == 1))


def _draw_scale_bar(surface: pygame.Surface, side: float, scale: float) -> None:
    metres = scale_bar_metres(side)
    right, y = surface.get_width() - 20, surface.get_height() - 14
    pygame.draw.line(surface, INK, (right - metres * scale, y), (right, y), 2)
    _label(surface, f"{metres:g} m", midbottom=(right - metres * scale / 2, y - 2))


def to_pixels(surface: pygame.Surface) -> np.ndarray:
    """The surface as a new (height, width, 3) array of bytes."""
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).transpose(1, 0, 2))
