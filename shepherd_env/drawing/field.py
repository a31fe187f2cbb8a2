"""The field as a pygame surface, north up. Nothing here opens a window."""

import functools
import math
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from shepherd_env.drawing.capsules import rectangles
from shepherd_env.drawing.palette import (
    DOG,
    FENCE,
    GATHERING_CIRCLE,
    GRASS,
    INK,
    OBSTACLE,
    OTHER_DOG,
    OUTSIDE,
    PLANNER,
    ROUTE,
    TARGET,
    TRAIL,
    WHITE,
)
from shepherd_env.routing import has_walls, route_to_target
from shepherd_env.scenario import Scenario
from shepherd_env.state import State, each_dog

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in standard output
import pygame

Place = Callable[[np.ndarray], list]  # from metres to pixels
_DASH = 5  # pixels


class Viewport(NamedTuple):
    """The square of the world that a picture shows, in metres."""

    left: float
    bottom: float
    side: float


class Story(NamedTuple):
    """What a replay knows beyond the state, with a column for each dog."""

    trails: np.ndarray  # (states so far, D, 2)
    planned: np.ndarray  # (steps so far, D): whether the planner moved it
    collecting: np.ndarray  # (D,)
    followed: int


def _obstacle_corners(scenario: Scenario) -> np.ndarray:
    """Not those beyond a fence, or so far off that the flock would be a speck."""
    ends = [np.add(x.points, side * x.radius) for x in scenario.obstacle for side in (-1, 1)]
    beyond = 0 if scenario.fence else 3 * scenario.field_side
    return np.vstack([np.empty((0, 2)), *ends]).clip(-beyond, scenario.field_side + beyond)


def viewport_of(state: State) -> Viewport:
    """A view of the field, its obstacles, every sheep, and each dog that has not run far off."""
    scenario = state.scenario
    target = np.array([scenario.target_x, scenario.target_y])
    corners = [target - scenario.target_radius, target + scenario.target_radius]
    if scenario.fence:
        corners += [np.zeros(2), np.full(2, scenario.field_side)]
    points = np.vstack([corners, _obstacle_corners(scenario), state.sheep.reshape(-1, 2)])
    reach = scenario.field_side / 2
    dogs = state.dogs.reshape(-1, 2).clip(points.min(axis=0) - reach, points.max(axis=0) + reach)
    points = np.vstack([points, dogs])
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


def _label(
    surface: pygame.Surface, text: str, colour: str = INK, size: int = 20, **anchor: tuple
) -> None:
    pygame.font.init()
    image = _font(size).render(text, True, colour)
    surface.blit(image, image.get_rect(**anchor).clamp(surface.get_rect()))


def draw_field(
    state: State,
    size: int,
    view: Viewport | None = None,
    marks: Iterable[tuple[str, np.ndarray]] = (),
    *,
    routed: bool = False,
    story: Story | None = None,
) -> pygame.Surface:
    """Draw a batch of one, `size` pixels square.

    `marks` are painted on the field: a colour and corners each. `routed` adds the flock's route.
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
    surface.set_clip(field if scenario.fence else None)
    _draw_obstacles(surface, scenario, scale, place)
    surface.set_clip(None)
    if scenario.fence:
        pygame.draw.rect(surface, FENCE, field, 2)
    _label(surface, "target", midtop=(target[0], target[1] + 4))
    if routed and has_walls(scenario):
        _draw_route(surface, state, place)
    if story:
        _draw_trails(surface, story, place)
    _draw_flock(surface, scenario, scale, place(state.sheep[0]), place(state.centre[0]))
    _draw_dogs(surface, each_dog(state), story, place)
    _draw_scale_bar(surface, view.side, scale)
    return surface


def _draw_obstacles(
    surface: pygame.Surface, scenario: Scenario, scale: float, place: Place
) -> None:
    """To scale, but at least three pixels thick."""
    for obstacle in scenario.obstacle:
        points = np.round(place(np.array(obstacle.points)))
        radius = max(round(obstacle.radius * scale - 0.5), 1)  # pygame adds half a pixel
        for corners in rectangles(points, radius).tolist():
            pygame.draw.aalines(surface, OBSTACLE, True, corners)
            pygame.draw.polygon(surface, OBSTACLE, np.round(corners).tolist())
        for point in points.tolist():
            pygame.draw.aacircle(surface, OBSTACLE, point, radius)


def _draw_route(surface: pygame.Surface, state: State, place: Place) -> None:
    """Dashed from the target back, so that the dashes keep still as the flock moves."""
    corners = np.array(place(route_to_target(state.scenario, state.centre[0])[::-1]))
    along = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
    cuts = np.arange(0, along[-1], _DASH)
    ends = np.column_stack([np.interp(cuts, along, axis) for axis in corners.T]).tolist()
    for start, end in zip(ends[::2], ends[1::2], strict=False):
        pygame.draw.line(surface, ROUTE, start, end, 2)
    if (state.waypoint != state.target).any():
        x, y = place(state.waypoint[0])
        pygame.draw.polygon(surface, ROUTE, [(x - 6, y), (x, y - 6), (x + 6, y), (x, y + 6)])


def _draw_trails(surface: pygame.Surface, story: Story, place: Place) -> None:
    if len(story.trails) < 2:
        return
    dogs = len(story.collecting)
    for dog in sorted(range(dogs), key=lambda dog: dog == story.followed):
        trail, own = place(story.trails[:, dog]), dog == story.followed
        pygame.draw.aalines(surface, DOG if own and dogs > 1 else TRAIL, False, trail)
        for step in np.flatnonzero(story.planned[:, dog]):
            pygame.draw.line(surface, PLANNER, trail[step], trail[step + 1], 2 if own else 1)


def _draw_dogs(surface: pygame.Surface, each: State, story: Story | None, place: Place) -> None:
    """`each` has a row for each dog. In a team, a dog and its stray have the same number."""
    dogs, strays, size = place(each.dog), place(each.stray), surface.get_width()
    team, followed = len(dogs) > 1, story.followed if story else None
    for dog in np.flatnonzero(story.collecting if story else ~each.driving).tolist():
        x, y = strays[dog]
        pygame.draw.aacircle(surface, DOG, (x, y), 8, 1)
        if team:
            _label(surface, str(dog + 1), DOG, 18, bottomleft=(x + 7, y - 4))
    for dog in sorted(range(len(dogs)), key=lambda dog: dog == followed):
        away = not all(0 <= value <= size for value in dogs[dog])
        x, y = shown = np.clip(dogs[dog], 8, size - 8).tolist() if away else dogs[dog]
        pygame.draw.aacircle(surface, DOG, shown, 8 if team else 6)
        if team:
            if other := followed not in (None, dog):
                pygame.draw.aacircle(surface, OTHER_DOG, shown, 7)
            _label(surface, str(dog + 1), INK if other else WHITE, 17, center=(x, y + 1))
        if away or not team:
            _label(surface, "dog, out of view" if away else "dog", midbottom=(x, y - 7))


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
