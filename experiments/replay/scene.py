"""One step of an episode as a picture: the field, the live slice, and the rule that fires."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib
import numpy as np

from experiments.maps.labels import axis_label, held_text
from experiments.maps.polygons import ARROWS_ACROSS, Slice, lattice
from experiments.replay.camera import Camera, cameras_of
from experiments.replay.commentary import (
    DEFAULT_TITLE,
    DOING,
    Commentary,
    precedence,
    rule_title,
    shown_conditions,
)
from extraction import Explanation
from extraction.explanations.explanation import Wording
from extraction.rules.rule import Rule
from extraction.rules.text import rule_lines
from shepherd_env.drawing.field import Viewport, draw_field, pygame
from shepherd_env.drawing.palette import (
    DARK_GREY,
    INK,
    WHITE,
    action_colour,
    arrow_outline,
    on_grass,
)

SIZE = (960, 720)
_FIELD = pygame.Rect(16, 48, 448, 448)
_MAP = pygame.Rect(548, 68, 384, 384)
_TEXT_TOP, _LINE, _MOST_LINES = 508, 18, 7


class Scene:
    def __init__(self, commentary: Commentary, camera: Camera) -> None:
        self.commentary, self.episode, self.camera = commentary, commentary.episode, camera
        self._trail = self.episode.states.dog
        pygame.font.init()
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._fonts = {size: pygame.font.Font(file, size) for size in (12, 14, 18)}

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        """The state before `step`, and the decision taken in it. The last shows the outcome."""
        commentary, episode, surface = self.commentary, self.episode, pygame.Surface(SIZE)
        step = min(step, episode.steps)
        surface.fill(WHITE)
        decision = min(step, episode.steps - 1)
        behaviour, explanation = str(episode.behaviours[decision]), commentary.explain(decision)
        view = commentary.view(decision) if explanation else None
        state, trail = episode.states[step : step + 1], self._trail[: step + 1]
        ground = self.camera.at(step)
        marks = self._marks(view, decision, ground) if view else ()
        surface.blit(draw_field(state, _FIELD.width, ground, trail, marks), _FIELD)
        ending = "success" if episode.success else "out of time"
        status = DOING[behaviour] if step < episode.steps else ending
        self._write(surface, f"{commentary.title}: {status}", 18, topleft=(16, 12))
        noise = f"{episode.noise:g} m of noise, " if episode.noise else ""
        count = f"{noise}seed {episode.seed}, step {step:,} of {episode.steps:,}"
        self._write(surface, count, 14, DARK_GREY, topright=(SIZE[0] - 16, 15))
        surface.fill(INK, (0, 0, SIZE[0] * step / episode.steps, 3))
        if explanation and view:
            self._draw_slice(surface, view, explanation, decision)
        else:
            self._draw_heading(surface, decision)
        if commentary.fidelity:
            note = f"Not a copy of the network: it makes {commentary.fidelity}"
            self._write(surface, note, 12, DARK_GREY, bottomleft=(16, _FIELD.top - 1))
        if explanation:
            self._draw_reasons(surface, commentary.wordings[behaviour], explanation)
        else:
            self._write(surface, commentary.without_rule(decision), 14, topleft=(16, _TEXT_TOP))
        self._write(surface, footer, 12, DARK_GREY, bottomright=(SIZE[0] - 16, SIZE[1] - 4))
        return surface

    def _write(
        self, surface: pygame.Surface, text: str, size: int, colour: str = INK, **anchor: tuple
    ) -> None:
        image = self._fonts[size].render(text, True, colour)
        surface.blit(image, image.get_rect(**anchor))

    def _marks(self, view: Slice, step: int, ground: Viewport) -> Iterator[tuple[str, np.ndarray]]:
        """A field map, as it lies on the field."""
        if (lines := self.commentary.lines) is None or not view.reach:
            return
        for patch in view.patches:
            yield on_grass(patch.colour), lines.on_field(step, view.values(patch.corners))
        left, bottom, side = ground
        places = view.place(lines.on_map(step, (left, bottom) + side * lattice(ARROWS_ACROSS)))
        for outline in view.arrows_at(places, side / view.reach / ARROWS_ACROSS / 10):
            yield on_grass(INK), lines.on_field(step, view.values(outline))

    def _draw_slice(
        self, surface: pygame.Surface, view: Slice, explanation: Explanation, step: int
    ) -> None:
        surface.set_clip(_MAP)
        self._draw_map(surface, view, explanation.rule or 0)
        values = np.array(explanation.state)[list(view.axes)]
        if (lines := self.commentary.lines) is not None:
            values[1] *= lines.sides[step]
            self._draw_line(surface, lines.names[step, 1])
        surface.set_clip(None)
        pygame.draw.rect(surface, INK, _MAP.inflate(2, 2), 1)
        self._draw_axes(surface, view)
        for colour, radius in ((INK, 7), (WHITE, 5), (INK, 2)):
            pygame.draw.aacircle(surface, colour, _on_map(view.place(values)), radius)
        held = {i: round(value, 1) for i, value in view.held.items()}
        caption = held_text(view.rules.inputs, held, most=2)
        self._write(surface, f"at {caption}", 12, DARK_GREY, bottomright=(_MAP.right, _MAP.top - 6))

    def _draw_line(self, surface: pygame.Surface, end: str) -> None:
        pygame.draw.line(surface, INK, _MAP.midleft, _MAP.center)
        pygame.draw.aacircle(surface, INK, _MAP.center, 4)
        ahead = end if end == "target" else "forward"  # a flock may be nearer than the map's edge
        self._write(surface, f"← {ahead}", 12, bottomleft=(_MAP.left + 3, _MAP.centery))

    def _draw_badge(self, surface: pygame.Surface, action: int, badge: pygame.Rect) -> None:
        """The action's colour and arrow. With a field map, it is shown above the line."""
        surface.fill(action_colour(action), badge)
        direction = self.commentary.frame.arrows[action] * (1, -1)
        outline = arrow_outline(np.array(badge.center), direction, 8)
        pygame.draw.polygon(surface, INK, outline.tolist())
        if self.commentary.lines is not None:
            for left in range(badge.left + 1, badge.right, 6):
                surface.fill(INK, (left, badge.bottom - 2, 4, 2))

    def _draw_reasons(
        self, surface: pygame.Surface, wording: Wording, explanation: Explanation
    ) -> None:
        model, action, badge = wording.model, explanation.action, pygame.Rect(16, _TEXT_TOP, 24, 24)
        self._draw_badge(surface, action, badge)
        self._write(surface, wording.headline(explanation), 18, midleft=(50, badge.centery))
        about = precedence(explanation) or (
            f"{rule_title(explanation)}, rounded, with its tightest condition first. "
            f"{wording.margin(explanation) or ''}"
        )
        self._write(surface, about, 14, DARK_GREY, topleft=(16, _TEXT_TOP + 34))
        lines = rule_lines(Rule(0, shown_conditions(explanation), action), model, digits=3)
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 2 : -1] = [f"and {len(lines) - _MOST_LINES + 1} more conditions"]
        if len(lines) == 1 and rule_title(explanation) == DEFAULT_TITLE:
            lines = [f"else {wording.action(action)}"]
        for row, line in enumerate(lines):
            word, rest = line.split(maxsplit=1)
            top, size = _TEXT_TOP + 56 + row * _LINE, 14 if len(model.inputs) <= 4 else 12
            self._write(surface, word, size, DARK_GREY, topleft=(16, top))
            self._write(surface, rest, size, topleft=(70 if word == "always" else 56, top))

    def _draw_map(self, surface: pygame.Surface, view: Slice, number: int) -> None:
        # A list's outlines are painted in turn, so that earlier rules cover them too.
        layers = [[each] for each in view.patches] if view.rules.listed else [view.patches]
        for patches in layers:
            for patch in patches:
                pygame.draw.polygon(surface, patch.colour, _on_map(patch.corners))
            for patch in patches:
                pygame.draw.aalines(surface, WHITE, True, _on_map(patch.corners))
            for patch in patches:
                if patch.rule == number:
                    pygame.draw.polygon(surface, INK, _on_map(patch.corners), 3)
        for outline in view.arrows():
            if np.ptp(outline, axis=0).max() * _MAP.width >= 4:
                pygame.draw.polygon(surface, INK, _on_map(outline))

    def _draw_axes(self, surface: pygame.Surface, view: Slice) -> None:
        for share in np.linspace(0, 1, 5):
            across, up = view.values(np.array([share, share]))
            x, y = _on_map(np.array([share, share]))
            self._write(surface, f"{across:.3g}", 12, midtop=(x, _MAP.bottom + 5))
            self._write(
                surface, f"{abs(up) if view.reach else up:.3g}", 12, midright=(_MAP.left - 6, y)
            )
        across, up = (axis_label(view.rules.inputs, i) for i in view.axes)
        self._write(surface, across, 14, midtop=(_MAP.centerx, _MAP.bottom + 24))
        label = pygame.transform.rotate(self._fonts[14].render(up, True, INK), 90)
        surface.blit(label, label.get_rect(midright=(_MAP.left - 40, _MAP.centery)))

    def _draw_heading(self, surface: pygame.Surface, step: int) -> None:
        east, north = self.episode.headings[step]
        pygame.draw.aacircle(surface, DARK_GREY, _MAP.center, 110, 1)
        if size := np.hypot(east, north):
            outline = arrow_outline(np.array(_MAP.center), np.array([east, -north]) / size, 70)
            pygame.draw.polygon(surface, INK, outline.tolist())
        bearing = f"heading {np.degrees(np.arctan2(north, east)):.0f}°" if size else "standing"
        self._write(surface, bearing, 14, midtop=(_MAP.centerx, _MAP.centery + 124))


def _on_map(points: np.ndarray) -> list:
    return (points * (_MAP.width, -_MAP.height) + _MAP.bottomleft).tolist()


class Scenes:
    """One scene, or two side by side."""

    def __init__(self, commentaries: list[Commentary]) -> None:
        cameras = cameras_of([commentary.episode for commentary in commentaries])
        self._scenes = list(map(Scene, commentaries, cameras))
        self.size = SIZE[0] * len(commentaries), SIZE[1]
        self.steps = max(commentary.episode.steps for commentary in commentaries)

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        surface = pygame.Surface(self.size)
        for place, scene in enumerate(self._scenes):
            surface.blit(scene.draw(step, footer), (place * SIZE[0], 0))
        return surface
