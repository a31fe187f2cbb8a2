"""One step of an episode as a picture: what happens, the live slice, and the rule that fires."""

import abc
from pathlib import Path

import matplotlib
import numpy as np

from experiments.maps.labels import axis_label, held_text, round_ticks
from experiments.maps.polygons import Slice
from experiments.replay.commentary import Commentary
from experiments.replay.reasons import (
    DEFAULT_TITLE,
    PLANNED_NOTE,
    law_now,
    precedence,
    rule_title,
    shown_rule,
)
from experiments.replay.rounding import Rounded
from extraction import Explanation
from extraction.explanations.explanation import Wording
from extraction.rules.text import rule_lines
from shepherd_env.drawing.field import pygame
from shepherd_env.drawing.palette import (
    DARK_GREY,
    INK,
    LIGHT_GREY,
    PLANNER,
    WHITE,
    action_colour,
    arrow_outline,
    law_colour,
)

SIZE = (960, 720)
FIELD = pygame.Rect(16, 48, 448, 448)
MAP = pygame.Rect(548, 68, 384, 384)
TEXT_TOP, _LINE, _MOST_LINES, _MOST_EQUATIONS = 508, 18, 7, 4
_DIGITS = 3
_INDENTS = {"always": 70, "otherwise": 92}


def on_map(points: np.ndarray) -> list:
    return (points * (MAP.width, -MAP.height) + MAP.bottomleft).tolist()


class Scene(abc.ABC):
    """The heading and the reasons. A flock and any other environment fill in the two panels."""

    def __init__(self, commentary: Commentary) -> None:
        self.commentary, self.episode = commentary, commentary.episode
        self._wording: Wording | None = None  # of the step that is being drawn
        pygame.font.init()
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._fonts = {size: pygame.font.Font(file, size) for size in (12, 14, 18)}

    @abc.abstractmethod
    def _draw_panels(
        self, surface: pygame.Surface, step: int, decision: int, rule: int
    ) -> tuple[str, str]:
        """Returns the words for the heading: what goes on, and what comes before the seed."""

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        """The state before `step`, and the decision taken in it. The last shows the outcome."""
        commentary, episode, surface = self.commentary, self.episode, pygame.Surface(SIZE)
        step = min(step, episode.steps)
        surface.fill(WHITE)
        explanation = commentary.explain(decision := min(step, episode.steps - 1))
        rule = explanation.rule or 0 if explanation else 0
        rounded = self._rounded(decision, explanation) if explanation else None
        self._wording = rounded.wording if rounded else None
        status, setting = self._draw_panels(surface, step, decision, rule)
        count = f"{setting}seed {episode.seed}, step {step:,} of {episode.steps:,}"
        room = SIZE[0] - 48 - self._fonts[14].size(count)[0]
        title = self._fitted(commentary.title, 18, room - self._fonts[18].size(f": {status}")[0])
        self._write(surface, f"{title}: {status}", 18, topleft=(16, 12))
        self._write(surface, count, 14, DARK_GREY, topright=(SIZE[0] - 16, 15))
        surface.fill(INK, (0, 0, SIZE[0] * step / episode.steps, 3))
        if commentary.fidelity:
            note = f"Not a copy of the network: it makes {commentary.fidelity}"
            self._write(surface, note, 12, DARK_GREY, bottomleft=(16, FIELD.top - 1))
        if explanation and rounded:
            headline = commentary.headline(decision, explanation, rounded.wording)
            self._draw_headline(surface, decision, headline, rule)
            self._draw_reasons(surface, explanation, rounded)
        elif commentary.planned[decision]:
            surface.fill(PLANNER, badge := pygame.Rect(16, TEXT_TOP, 24, 24))
            self._write(surface, commentary.without_rule(decision), 18, midleft=(50, badge.centery))
            self._write(surface, PLANNED_NOTE, 14, DARK_GREY, topleft=(16, TEXT_TOP + 34))
        elif episode.env:
            self._draw_headline(surface, decision, commentary.move_text(decision), rule)
            self._write(
                surface, commentary.without_rule(decision), 14, DARK_GREY,
                topleft=(16, TEXT_TOP + 34),
            )  # fmt: skip
        else:
            self._write(surface, commentary.without_rule(decision), 14, topleft=(16, TEXT_TOP))
        self._write(surface, footer, 12, DARK_GREY, bottomright=(SIZE[0] - 16, SIZE[1] - 4))
        return surface

    def _rounded(self, step: int, explanation: Explanation) -> Rounded:
        rounding = self.commentary.roundings[self.episode.behaviours[step]]
        return rounding.of(explanation, shown_rule(explanation).conditions, _DIGITS)

    def _fitted(self, text: str, size: int, room: float) -> str:
        while len(text) > 4 and (width := self._fonts[size].size(text)[0]) > room:
            text = text[: max(min(int(len(text) * room / width), len(text) - 2), 3)] + "…"
        return text

    def _write(
        self, surface: pygame.Surface, text: str, size: int, colour: str = INK, **anchor: tuple
    ) -> None:
        image = self._fonts[size].render(self._fitted(text, size, SIZE[0] - 72), True, colour)
        surface.blit(image, image.get_rect(**anchor))

    def _draw_frame(self, surface: pygame.Surface, view: Slice, values: np.ndarray) -> None:
        """The map's edge and axes, and a ring at the state's two `values`."""
        pygame.draw.rect(surface, INK, MAP.inflate(2, 2), 1)
        self._draw_axes(surface, view)
        for colour, radius in ((INK, 7), (WHITE, 5), (INK, 2)):
            pygame.draw.aacircle(surface, colour, on_map(view.place(values)), radius)

    def _caption(self, surface: pygame.Surface, view: Slice, most: int, **anchor: tuple) -> None:
        number = self._wording.number if self._wording else None
        if caption := held_text(view.rules.inputs, view.held, most, number):
            text = self._fitted(f"at {caption}", 12, SIZE[0] // 2 - 20)
            self._write(surface, text, 12, DARK_GREY, **anchor)

    def _draw_headline(self, surface: pygame.Surface, step: int, text: str, rule: int) -> None:
        """After the move's colour and arrow. With a field map, the arrow is above the line."""
        commentary, badge = self.commentary, pygame.Rect(16, TEXT_TOP, 24, 24)
        choice, arrow = commentary.choice(step), commentary.arrow(step)
        of_law = law_colour(rule) if rule else LIGHT_GREY
        surface.fill(of_law if choice is None else action_colour(choice), badge)
        if arrow is not None:
            outline = arrow_outline(np.array(badge.center), arrow * (1, -1), 8)
            pygame.draw.polygon(surface, INK, outline.tolist())
        if commentary.lines is not None:
            for left in range(badge.left + 1, badge.right, 6):
                surface.fill(INK, (left, badge.bottom - 2, 4, 2))
        self._write(surface, text, 18, midleft=(50, badge.centery))

    def _draw_reasons(
        self, surface: pygame.Surface, explanation: Explanation, rounded: Rounded
    ) -> None:
        model, (wording, digits) = explanation.model, rounded
        about = precedence(explanation) or (
            f"{rule_title(explanation)}, rounded, with its tightest condition first. "
            f"{wording.margin(explanation) or ''}"
        )
        self._write(surface, about, 14, DARK_GREY, topleft=(16, TEXT_TOP + 34))
        *conditions, last = rule_lines(shown_rule(explanation), model, digits)
        word, action = last.split(maxsplit=1)
        outcome = [f"{text}   →  {now}" for text, now in law_now(explanation, _DIGITS)] or [action]
        if left := outcome[_MOST_EQUATIONS:]:
            outcome[_MOST_EQUATIONS - 1 :] = [f"and {len(left) + 1} more outputs"]
        if len(conditions) > (room := _MOST_LINES - len(outcome)):
            conditions[room - 1 :] = [f"and {len(conditions) - room + 1} more conditions"]
        word = "otherwise" if rule_title(explanation) == DEFAULT_TITLE else word
        rows = [line.split(maxsplit=1) for line in conditions]
        rows += [["" if place else word, text] for place, text in enumerate(outcome)]
        for row, (first, rest) in enumerate(rows):
            top, size = TEXT_TOP + 56 + row * _LINE, 14 if len(model.inputs) <= 4 else 12
            self._write(surface, first, size, DARK_GREY, topleft=(16, top))
            self._write(surface, rest, size, topleft=(_INDENTS.get(word, 56), top))

    def _draw_axes(self, surface: pygame.Surface, view: Slice) -> None:
        for axis, (low, high) in enumerate(view.limits.T[: 1 if view.strip else 2]):
            sign = abs if axis and view.reach else float
            quarters = [(x, f"{sign(x):.3g}") for x in np.linspace(low, high, 5)]
            for value, text in round_ticks(low, high) if self.episode.env else quarters:
                x, y = on_map(view.place(np.array([value, value])))
                place = {"midright": (MAP.left - 6, y)} if axis else {"midtop": (x, MAP.bottom + 5)}
                self._write(surface, text, 12, INK, **place)
        across, up = (axis_label(view.rules.inputs, i) for i in view.axes)
        self._write(surface, across, 14, midtop=(MAP.centerx, MAP.bottom + 24))
        if view.strip:
            return
        label = pygame.transform.rotate(self._fonts[14].render(up, True, INK), 90)
        surface.blit(label, label.get_rect(midright=(MAP.left - 40, MAP.centery)))
