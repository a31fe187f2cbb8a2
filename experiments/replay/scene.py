"""One step of an episode as a picture: the field, the live slice, and the rule that fires."""

import functools
import warnings
from pathlib import Path

import matplotlib
import numpy as np

from agents import Controller, Episode, Heuristic
from experiments import maps
from extraction import Budget, InputError, Network, OutsideBoxWarning, Rules, extract
from extraction.rules.rule import without_redundant
from extraction.rules.text import plain, rule_lines
from shepherd_env.drawing import draw_field, pygame, view_of

SIZE = (960, 688)
_FIELD = pygame.Rect(16, 48, 448, 448)
_MAP = pygame.Rect(548, 68, 384, 384)
_TEXT_TOP, _LINE, _MOST_LINES = 506, 18, 8
_GREY = "#6b7280"
_DOING = {"collect": "collecting", "drive": "driving", "whole": "herding"}
_NETWORK_BUDGET = Budget(rules=200_000)


def _rules_to_show(policy: object) -> Rules | None:
    """A network is shown through its exact rules, where it has few enough."""
    if isinstance(policy, Network):
        try:
            return extract(policy, "ecdt", budget=_NETWORK_BUDGET)
        except InputError:
            return None
    return policy if isinstance(policy, Rules) else None


class Scene:
    def __init__(self, episode: Episode, title: str) -> None:
        self.episode, self.title, self._view = episode, plain(title), view_of(episode.states)
        controller = episode.controller
        policies = controller.policies if isinstance(controller, Controller) else {}
        self._rules = {name: _rules_to_show(policy) for name, policy in policies.items()}
        self._trail = episode.states.dog
        pygame.font.init()
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._fonts = {size: pygame.font.Font(file, size) for size in (12, 14, 18)}
        self._lines = functools.cache(self._rule_lines)

    def draw(self, step: int, footer: str = "") -> pygame.Surface:
        """The state before `step`, and the decision taken in it. The last shows the outcome."""
        episode, surface = self.episode, pygame.Surface(SIZE)
        surface.fill("white")
        state, trail = episode.states[step : step + 1], self._trail[: step + 1]
        surface.blit(draw_field(state, _FIELD.width, self._view, trail), _FIELD)
        decision = min(step, episode.steps - 1)
        behaviour = str(episode.behaviours[decision])
        ending = "success" if episode.success else "out of time"
        status = _DOING[behaviour] if step < episode.steps else ending
        self._write(surface, f"{self.title}: {status}", 18, topleft=(16, 12))
        count = f"seed {episode.seed}, step {step:,} of {episode.steps:,}"
        self._write(surface, count, 14, _GREY, topright=(SIZE[0] - 16, 15))
        surface.fill(maps.INK, (0, 0, SIZE[0] * step / episode.steps, 3))
        if (rules := self._rules.get(behaviour)) is not None:
            self._draw_decision(surface, rules, decision)
        else:
            self._draw_without_rules(surface, decision)
        self._write(surface, footer, 12, _GREY, bottomright=(SIZE[0] - 16, SIZE[1] - 4))
        return surface

    def _write(
        self, surface: pygame.Surface, text: str, size: int, colour: str = maps.INK, **anchor: tuple
    ) -> None:
        image = self._fonts[size].render(text, True, colour)
        surface.blit(image, image.get_rect(**anchor))

    def _rule_lines(self, rules: Rules, number: int) -> list[str]:
        lines = rule_lines(without_redundant(rules.rule(number), rules.inputs), rules, digits=3)
        if len(lines) > _MOST_LINES:
            more = f"and {len(lines) - _MOST_LINES + 1} more conditions"
            lines = [*lines[: _MOST_LINES - 2], more, lines[-1]]
        return lines

    def _draw_decision(self, surface: pygame.Surface, rules: Rules, step: int) -> None:
        episode = self.episode
        assert isinstance(episode.controller, Controller) and episode.inputs is not None
        inputs, axes = episode.inputs[step].astype(float), episode.controller.frame.map_axes
        with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):
            number, action = int(rules.fired([inputs])[0]), int(rules.predict(inputs))
        held = {i: value for i, value in enumerate(inputs) if i not in axes}
        self._draw_map(surface, rules, maps.slice_patches(rules, axes, held), number)
        self._draw_axes(surface, rules, axes)
        low, high = rules.inputs.low[list(axes)], rules.inputs.high[list(axes)]
        here = _on_map((inputs[list(axes)] - low) / (high - low))
        for colour, radius in ((maps.INK, 7), ("white", 5), (maps.INK, 2)):
            pygame.draw.aacircle(surface, colour, here, radius)
        caption = maps.held_text(rules.inputs, {i: round(v, 1) for i, v in held.items()})
        self._write(surface, f"at {caption}", 12, _GREY, bottomright=(_MAP.right, _MAP.top - 6))

        heading = f"Rule {number:,} of {len(rules):,}" if number else "A tie, or outside the box"
        if rules.inputs.outside(inputs[None])[0]:
            heading += " (outside the rules' box)"
        badge = pygame.Rect(16, _TEXT_TOP, 20, 20)
        surface.fill(maps.action_colour(action), badge)
        if (arrow := maps.action_arrow(rules.actions[action])) is not None:
            outline = maps.arrow_outline(np.array(badge.center), arrow * (1, -1), 8)
            pygame.draw.polygon(surface, maps.INK, outline.tolist())
        self._write(surface, f"{heading}, rounded", 14, _GREY, midleft=(44, badge.centery))
        lines = self._lines(rules, number) if number else [f"then {rules.actions[action]}"]
        for row, line in enumerate(lines):
            word, rest = line.split(maxsplit=1)
            top = _TEXT_TOP + 23 + row * _LINE
            self._write(surface, word, 14, _GREY, topleft=(16, top))
            self._write(surface, rest, 14, topleft=(70 if word == "always" else 56, top))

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

    def _draw_without_rules(self, surface: pygame.Surface, step: int) -> None:
        east, north = self.episode.headings[step]
        pygame.draw.aacircle(surface, _GREY, _MAP.center, 110, 1)
        if size := np.hypot(east, north):
            outline = maps.arrow_outline(np.array(_MAP.center), np.array([east, -north]) / size, 70)
            pygame.draw.polygon(surface, maps.INK, outline.tolist())
        bearing = f"heading {np.degrees(np.arctan2(north, east)):.0f}°" if size else "standing"
        self._write(surface, bearing, 14, midtop=(_MAP.centerx, _MAP.centery + 124))
        reason = "This controller has no rules to map."
        if isinstance(self.episode.controller, Heuristic):
            reason = {
                "collect": "Head for the point behind the furthest sheep, as seen from the centre.",
                "drive": "Head for the point behind the centre, as seen from the target.",
            }[self.episode.behaviours[step]]
        self._write(surface, reason, 14, topleft=(16, _TEXT_TOP + 4))


def _on_map(points: np.ndarray) -> list:
    return (points * (_MAP.width, -_MAP.height) + _MAP.bottomleft).tolist()
