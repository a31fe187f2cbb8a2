"""A flock's two panels: the field, and the slice of its rules or else its heading."""

from collections.abc import Iterator

import numpy as np

from experiments.maps.polygons import ARROWS_ACROSS, Slice, lattice
from experiments.replay.camera import Camera
from experiments.replay.flock_commentary import FlockCommentary
from experiments.replay.leads import logged_moves
from experiments.replay.network_moves import planned_steps
from experiments.replay.scene import FIELD, MAP, Scene, on_map
from shepherd_env.drawing.field import Story, Viewport, draw_field, pygame
from shepherd_env.drawing.palette import DARK_GREY, INK, WHITE, arrow_outline, on_grass


class FlockScene(Scene):
    commentary: FlockCommentary

    def __init__(self, commentary: FlockCommentary, camera: Camera) -> None:
        super().__init__(commentary)
        team, self.camera = commentary.team, camera
        self._logged = logged_moves(self.episode)
        self._trails = team[0].states.dogs
        self._planned = np.column_stack([*map(planned_steps, team)])
        self._collecting = np.column_stack([*map(commentary.collecting, range(len(team)))])

    def _draw_panels(
        self, surface: pygame.Surface, step: int, decision: int, rule: int
    ) -> tuple[str, str]:
        commentary, episode, ground = self.commentary, self.episode, self.camera.at(step)
        state, dog = commentary.team[0].states[step : step + 1], commentary.dog
        story = Story(self._trails[: step + 1], self._planned[:step], self._collecting[step], dog)
        view = commentary.view(decision)
        marks = self._marks(view, decision, ground) if view else ()
        field = draw_field(state, FIELD.width, ground, marks, routed=commentary.routed, story=story)
        surface.blit(field, FIELD)
        if view:
            self._draw_slice(surface, view, rule, decision)
        else:
            self._draw_heading(surface, decision)
        doing = commentary.doing[episode.behaviours[decision]]
        if commentary.planned[decision]:
            doing = "led by the planner"
        if commentary.team[1:]:
            doing = f"dog {dog + 1} of {len(commentary.team)}, {doing}"
        if self._logged:
            doing = f"{doing}. {self._logged[decision]['words']}"
        noise = f"{episode.noise:g} m of noise, " if episode.noise else ""
        return doing if step < episode.steps else commentary.ending, noise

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

    def _draw_slice(self, surface: pygame.Surface, view: Slice, rule: int, step: int) -> None:
        surface.set_clip(MAP)
        self._draw_map(surface, view, rule)
        values = self.commentary.seen(step)[list(view.axes)].astype(float)
        if (lines := self.commentary.lines) is not None:
            values[1] *= lines.sides[step]
            self._draw_line(surface, lines.names[step, 1])
        surface.set_clip(None)
        self._draw_frame(surface, view, values)
        self._caption(surface, view, 2, bottomright=(MAP.right, MAP.top - 6))

    def _draw_line(self, surface: pygame.Surface, end: str) -> None:
        pygame.draw.line(surface, INK, MAP.midleft, MAP.center)
        pygame.draw.aacircle(surface, INK, MAP.center, 4)
        ahead = end if end == "target" else "forward"  # a flock may be nearer than the map's edge
        self._write(surface, f"← {ahead}", 12, bottomleft=(MAP.left + 3, MAP.centery))

    def _draw_map(self, surface: pygame.Surface, view: Slice, number: int) -> None:
        # A list's outlines are painted in turn, so that earlier rules cover them too.
        layers = [[each] for each in view.patches] if view.rules.listed else [view.patches]
        for patches in layers:
            for patch in patches:
                pygame.draw.polygon(surface, patch.colour, on_map(patch.corners))
            for patch in patches:
                pygame.draw.aalines(surface, WHITE, True, on_map(patch.corners))
            for patch in patches:
                if patch.rule == number:
                    pygame.draw.polygon(surface, INK, on_map(patch.corners), 3)
        for outline in view.arrows():
            if np.ptp(outline, axis=0).max() * MAP.width >= 4:
                pygame.draw.polygon(surface, INK, on_map(outline))

    def _draw_heading(self, surface: pygame.Surface, step: int) -> None:
        east, north = self.episode.headings[step]
        pygame.draw.aacircle(surface, DARK_GREY, MAP.center, 110, 1)
        if size := np.hypot(east, north):
            outline = arrow_outline(np.array(MAP.center), np.array([east, -north]) / size, 70)
            pygame.draw.polygon(surface, INK, outline.tolist())
        bearing = f"heading {np.degrees(np.arctan2(north, east)):.0f}°" if size else "standing"
        self._write(surface, bearing, 14, midtop=(MAP.centerx, MAP.centery + 124))
