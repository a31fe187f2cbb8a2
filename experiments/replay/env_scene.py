"""Any environment's two panels: its picture or its inputs over time, and the map."""

import io

import numpy as np
from PIL import Image, ImageColor

from experiments.maps.polygons import Slice, lattice
from experiments.replay.env_commentary import EnvCommentary
from experiments.replay.reasons import amount
from experiments.replay.scene import FIELD, MAP, Scene, on_map
from extraction import Rules
from extraction.rules.text import plain
from shepherd_env.drawing.field import pygame
from shepherd_env.drawing.palette import (
    ACTIONS,
    BLUE,
    DARK_GREY,
    GRID,
    INK,
    PAPER,
    pale,
    shades,
)

_PATH_STEPS = 60
_RULES_ACROSS, _NETWORK_ACROSS = 192, 48  # states on a side of the map. A network is far slower
_ACTIONS, _PALE = (
    np.array([*map(ImageColor.getrgb, colours)], np.uint8)
    for colours in (ACTIONS, map(pale, ACTIONS))
)


def _edges(regions: np.ndarray) -> np.ndarray:
    """The cells that differ from the next one up, or to the right."""
    padded = np.pad(regions, ((0, 1), (0, 1)), "edge")
    return (padded[1:, :-1] != regions) | (padded[:-1, 1:] != regions)


def _surface(pixels: np.ndarray, size: tuple[int, int]) -> pygame.Surface:
    """From rows that run upward."""
    made = pygame.surfarray.make_surface(pixels[::-1].transpose(1, 0, 2))
    return pygame.transform.smoothscale(made, size)


class EnvScene(Scene):
    commentary: EnvCommentary

    def _draw_panels(
        self, surface: pygame.Surface, step: int, decision: int, rule: int
    ) -> tuple[str, str]:
        commentary = self.commentary
        view, shown = commentary.view(decision), commentary.picture_at(step)
        if shown is not None:
            picture = Image.open(io.BytesIO(self.episode.pictures[shown])).convert("RGB")
            place = pygame.Rect((0, 0), picture.size).fit(FIELD)
            surface.blit(_surface(np.asarray(picture)[::-1], place.size), place)
            pygame.draw.rect(surface, GRID, place, 1)
        if shown is None or view is None:
            right = FIELD.move(MAP.right - FIELD.right, 0)
            area = right if shown is not None else FIELD if view else FIELD.union(right)
            self._draw_traces(surface, area, decision)
        if view:
            self._draw_map(surface, view, decision)
        name = plain(str(self.episode.env)).partition(" (")[0]  # its arguments would not fit
        return commentary.status(step), f"{self._fitted(name, 14, 200)}, "

    def _draw_traces(self, surface: pygame.Surface, area: pygame.Rect, step: int) -> None:
        traces, last = self.commentary.traces, max(self.episode.steps - 1, 1)
        height = min(area.height // len(traces), 150)
        for row, (name, shares, low, high) in enumerate(traces):
            band = pygame.Rect(area.left, area.top + row * height + 16, area.width, height - 19)
            surface.fill(PAPER, band)
            self._write(
                surface, self._fitted(name, 12, area.width / 2), 12, bottomleft=band.topleft
            )
            self._write(surface, f"{low} to {high}", 12, DARK_GREY, bottomright=band.topright)
            places = np.column_stack([np.arange(len(shares)) / last, 1 - shares])
            points = (places * (band.width - 1, band.height - 1) + band.topleft).tolist()
            pygame.draw.aalines(surface, BLUE, False, [points[0], *points])
            surface.fill(INK, (points[step][0], band.top, 1, band.height))
            pygame.draw.aacircle(surface, INK, points[step], 3)

    def _pixels(self, view: Slice, step: int) -> np.ndarray:
        """The first output or the action, with the rules' borders. This step's is bold."""
        rules, commentary = view.rules, self.commentary
        across = _RULES_ACROSS if isinstance(rules, Rules) else _NETWORK_ACROSS
        if rules.continuous:
            low, high = commentary.scales[0]
            pixels = shades(((actions := view.sampled(across))[:, :, 0] - low) / (high - low))
        else:
            pixels = _ACTIONS[(actions := view.sampled(across)) % len(ACTIONS)]
        if not isinstance(rules, Rules):
            return pixels
        states = np.vstack([view.states(lattice(across)), commentary.states[step]])
        leaves, choices = rules.locate(states)
        *regions, own = leaves * len(rules.actions) + choices
        grid = np.reshape(regions, (across, across))
        if rules.listed and not rules.continuous:
            default = leaves[:-1].reshape(grid.shape) == len(rules) - 1
            pixels[default] = _PALE[actions[default] % len(ACTIONS)]
        ink, borders = np.array(ImageColor.getrgb(INK)), _edges(grid)
        strength = 0.35 * (1 - min(2 * borders.mean(), 1))  # many would drown the colours
        pixels[borders] = pixels[borders] + strength * (ink - pixels[borders])
        pixels[_edges(grid == own)] = ink
        return pixels

    def _draw_map(self, surface: pygame.Surface, view: Slice, step: int) -> None:
        surface.blit(_surface(self._pixels(view, step), MAP.size), MAP)
        path = self.commentary.states[max(step - _PATH_STEPS, 0) : step + 1, list(view.axes)]
        points = on_map(view.place(path))
        pygame.draw.aalines(surface, INK, False, [points[0], *points])
        self._draw_frame(surface, view, path[-1])
        self._caption(surface, view, 3, topright=(MAP.right, MAP.bottom + 42))
        if view.shaded:
            self._draw_scale(surface, view)
        elif len(actions := self.commentary.actions) <= len(ACTIONS):
            room = MAP.width // len(actions)
            for action, name in enumerate(actions):
                left, text = MAP.left + action * room, self._fitted(name, 12, room - 16)
                surface.fill(ACTIONS[action], (left, MAP.top - 18, 10, 10))
                self._write(surface, text, 12, bottomleft=(left + 13, MAP.top - 6))

    def _draw_scale(self, surface: pygame.Surface, view: Slice) -> None:
        low, high = map(amount, self.commentary.scales[0])
        start = f"{self._fitted(plain(view.rules.actions[0]), 12, 150)}: {low}"
        bar = pygame.Rect(MAP.left + self._fonts[12].size(start)[0] + 4, MAP.top - 18, 140, 10)
        surface.blit(_surface(shades(np.linspace(0, 1, bar.width))[None], bar.size), bar)
        self._write(surface, start, 12, bottomleft=(MAP.left, MAP.top - 6))
        self._write(surface, high, 12, bottomleft=(bar.right + 4, MAP.top - 6))
