"""One step of an episode as a picture: the field, the live slice, and the rule that fires."""

from pathlib import Path

import matplotlib
import numpy as np

from experiments import maps
from experiments.replay.commentary import DOING, Commentary, shared_view
from extraction import Explanation, Rules
from extraction.explaining.wording import Wording
from extraction.rules.rule import Rule
from extraction.rules.text import rule_lines
from shepherd_env.drawing import View, draw_field, pygame

SIZE = (960, 720)
_FIELD = pygame.Rect(16, 48, 448, 448)
_MAP = pygame.Rect(548, 68, 384, 384)
_TEXT_TOP, _LINE, _MOST_LINES = 508, 18, 7
_GREY = "#6b7280"


class Scene:
    def __init__(self, commentary: Commentary, view: View) -> None:
        self.commentary, self.episode, self._view = commentary, commentary.episode, view
        self._trail = self.episode.states.dog
        pygame.font.init()
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._fonts = {size: pygame.font.Font(file, size) for size in (12, 14, 18)}

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        """The state before `step`, and the decision taken in it. The last shows the outcome."""
        episode, surface = self.episode, pygame.Surface(SIZE)
        step = min(step, episode.steps)
        surface.fill("white")
        state, trail = episode.states[step : step + 1], self._trail[: step + 1]
        surface.blit(draw_field(state, _FIELD.width, self._view, trail), _FIELD)
        decision = min(step, episode.steps - 1)
        behaviour = str(episode.behaviours[decision])
        ending = "success" if episode.success else "out of time"
        status = DOING[behaviour] if step < episode.steps else ending
        self._write(surface, f"{self.commentary.title}: {status}", 18, topleft=(16, 12))
        count = f"seed {episode.seed}, step {step:,} of {episode.steps:,}"
        self._write(surface, count, 14, _GREY, topright=(SIZE[0] - 16, 15))
        surface.fill(maps.INK, (0, 0, SIZE[0] * step / episode.steps, 3))
        explanation, rules = self.commentary.explain(decision), self.commentary.mapped(behaviour)
        if explanation and rules is not None:
            self._draw_slice(surface, rules, explanation)
        else:
            self._draw_heading(surface, decision)
        if explanation:
            self._draw_reasons(surface, self.commentary.wordings[behaviour], explanation)
        else:
            self._write(
                surface, self.commentary.without_rule(decision), 14, topleft=(16, _TEXT_TOP)
            )
        self._write(surface, footer, 12, _GREY, bottomright=(SIZE[0] - 16, SIZE[1] - 4))
        return surface

    def _write(
        self, surface: pygame.Surface, text: str, size: int, colour: str = maps.INK, **anchor: tuple
    ) -> None:
        image = self._fonts[size].render(text, True, colour)
        surface.blit(image, image.get_rect(**anchor))

    def _draw_slice(self, surface: pygame.Surface, rules: Rules, explanation: Explanation) -> None:
        inputs, axes = np.array(explanation.state), self.commentary.axes
        held = {i: value for i, value in enumerate(inputs) if i not in axes}
        self._draw_map(surface, rules, maps.slice_patches(rules, axes, held), explanation.rule or 0)
        self._draw_axes(surface, rules, axes)
        low, high = rules.inputs.low[list(axes)], rules.inputs.high[list(axes)]
        here = _on_map((inputs[list(axes)] - low) / (high - low))
        for colour, radius in ((maps.INK, 7), ("white", 5), (maps.INK, 2)):
            pygame.draw.aacircle(surface, colour, here, radius)
        caption = maps.held_text(rules.inputs, {i: round(v, 1) for i, v in held.items()}, most=2)
        self._write(surface, f"at {caption}", 12, _GREY, bottomright=(_MAP.right, _MAP.top - 6))

    def _draw_reasons(
        self, surface: pygame.Surface, wording: Wording, explanation: Explanation
    ) -> None:
        model, action, badge = wording.model, explanation.action, pygame.Rect(16, _TEXT_TOP, 24, 24)
        surface.fill(maps.action_colour(action), badge)
        if (arrow := maps.action_arrow(model.actions[action])) is not None:
            outline = maps.arrow_outline(np.array(badge.center), arrow * (1, -1), 9)
            pygame.draw.polygon(surface, maps.INK, outline.tolist())
        self._write(surface, wording.headline(explanation), 18, midleft=(50, badge.centery))
        about = f"Rule {explanation.rule:,}" if explanation.rule else "The rule here"
        about += (
            f", rounded, with its tightest condition first. {wording.margin(explanation) or ''}"
        )
        self._write(surface, about, 14, _GREY, topleft=(16, _TEXT_TOP + 34))
        lines = rule_lines(Rule(0, explanation.conditions, action), model, digits=3)
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 2 : -1] = [f"and {len(lines) - _MOST_LINES + 1} looser conditions"]
        for row, line in enumerate(lines):
            word, rest = line.split(maxsplit=1)
            top, size = _TEXT_TOP + 56 + row * _LINE, 14 if len(model.inputs) <= 4 else 12
            self._write(surface, word, size, _GREY, topleft=(16, top))
            self._write(surface, rest, size, topleft=(70 if word == "always" else 56, top))

    def _draw_map(
        self, surface: pygame.Surface, rules: Rules, patches: list[maps.Patch], number: int
    ) -> None:
        for patch in patches:
            pygame.draw.polygon(surface, maps.action_colour(patch.action), _on_map(patch.corners))
        for patch in patches:
            pygame.draw.aalines(surface, "white", True, _on_map(patch.corners))
            middle, size = patch.room()
            direction = maps.action_arrow(rules.actions[patch.action])
            if direction is not None and size * _MAP.width >= 2:
                outline = _on_map(maps.arrow_outline(middle, direction, size))
                pygame.draw.polygon(surface, maps.INK, outline)
        for patch in patches:
            if patch.rule == number:
                pygame.draw.polygon(surface, maps.INK, _on_map(patch.corners), 3)
        pygame.draw.rect(surface, maps.INK, _MAP.inflate(2, 2), 1)

    def _draw_axes(self, surface: pygame.Surface, rules: Rules, axes: tuple[int, int]) -> None:
        inputs = rules.inputs
        for share in np.linspace(0, 1, 5):
            across, up = (
                f"{inputs.low[i] + share * (inputs.high - inputs.low)[i]:.3g}" for i in axes
            )
            x, y = _on_map(np.array([share, share]))
            self._write(surface, across, 12, midtop=(x, _MAP.bottom + 5))
            self._write(surface, up, 12, midright=(_MAP.left - 6, y))
        across, up = (maps.axis_label(inputs, i) for i in axes)
        self._write(surface, across, 14, midtop=(_MAP.centerx, _MAP.bottom + 24))
        label = pygame.transform.rotate(self._fonts[14].render(up, True, maps.INK), 90)
        surface.blit(label, label.get_rect(midright=(_MAP.left - 40, _MAP.centery)))

    def _draw_heading(self, surface: pygame.Surface, step: int) -> None:
        east, north = self.episode.headings[step]
        pygame.draw.aacircle(surface, _GREY, _MAP.center, 110, 1)
        if size := np.hypot(east, north):
            outline = maps.arrow_outline(np.array(_MAP.center), np.array([east, -north]) / size, 70)
            pygame.draw.polygon(surface, maps.INK, outline.tolist())
        bearing = f"heading {np.degrees(np.arctan2(north, east)):.0f}°" if size else "standing"
        self._write(surface, bearing, 14, midtop=(_MAP.centerx, _MAP.centery + 124))


def _on_map(points: np.ndarray) -> list:
    return (points * (_MAP.width, -_MAP.height) + _MAP.bottomleft).tolist()


class Stage:
    """One scene, or two side by side with the same view of the field."""

    def __init__(self, commentaries: list[Commentary]) -> None:
        view = shared_view(commentaries)
        self._scenes = [Scene(commentary, view) for commentary in commentaries]
        self.size = SIZE[0] * len(commentaries), SIZE[1]
        self.steps = max(commentary.episode.steps for commentary in commentaries)

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        surface = pygame.Surface(self.size)
        for place, scene in enumerate(self._scenes):
            surface.blit(scene.draw(step, footer), (place * SIZE[0], 0))
        return surface
