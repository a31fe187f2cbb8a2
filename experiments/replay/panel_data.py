"""The page's first panel, as JSON: the field, or any other environment's picture or inputs."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from experiments.formatting.tables import TUNED, counted, flock_text
from experiments.replay.camera import Camera, cameras_of
from experiments.replay.env_commentary import EnvCommentary
from experiments.replay.flock_commentary import FlockCommentary
from experiments.replay.leads import logged_moves
from experiments.replay.reasons import return_text
from extraction import InputError
from extraction.rules import text
from shepherd_env import State
from shepherd_env.drawing.field import Viewport, scale_bar_metres
from shepherd_env.drawing.palette import arrow_glyph
from shepherd_env.frames import get_frame
from shepherd_env.routing import route_to_target

MAX_POSITIONS = 5_000_000  # sheep × steps, over both sides
_GRID = 4_000  # positions are rounded to this many across the closest view, finer than any screen

Panels = tuple[dict[str, Any], list[dict[str, Any]]]  # for the page, and for each side


def whole(numbers: np.ndarray) -> list:
    return np.round(numbers).astype(int).tolist()


def rounded(numbers: np.ndarray | list, digits: int) -> list:
    values = numbers.tolist() if isinstance(numbers, np.ndarray) else numbers
    return [rounded(x, digits) if isinstance(x, list) else float(f"{x:.{digits}g}") for x in values]


def _track(points: np.ndarray, metre: float) -> list[int]:
    """Each step's change in grid units, which compresses far better than positions."""
    cells = np.round(points * metre).astype(int)
    return np.diff(cells, axis=0, prepend=0).ravel().tolist()


def _lines(commentary: FlockCommentary, metre: float) -> list[dict[str, Any]] | None:
    if (lines := commentary.lines) is None:
        return None
    return [
        {
            "start": whole(lines.starts[step] * metre),
            "end": whole(lines.ends[step] * metre),
            "angle": round(angle, 3),
            "side": int(lines.sides[step]),
            "names": lines.names[step].tolist(),
            "reach": commentary.reach(step),
        }
        for step, angle in enumerate(np.angle(lines.forward @ (1, 1j)).tolist())
    ]


def _view(view: Viewport, metre: float) -> dict[str, Any]:
    bar = scale_bar_metres(view.side)
    return {"square": [each * metre for each in view], "bar": [bar * metre, f"{bar:g} m"]}


def _routes(states: State, metre: float) -> dict[str, Any]:
    """Each route on from the centre, once, and which of them each state has."""
    known: dict[tuple[int, ...], int] = {}
    routes = (route_to_target(states.scenario, centre)[1:] for centre in states.centre)
    taken = [known.setdefault(tuple(_track(route, metre)), len(known)) for route in routes]
    return {"corners": list(known), "taken": taken}


def _map_note(commentary: FlockCommentary) -> str:
    if commentary.lines is not None:
        return "The field is turned so that the line runs left, and the ring is the dog."
    frame = commentary.frame
    if frame is get_frame("world"):
        return "The dot is now."
    if not frame.routed or any(each is not frame for each in commentary.frames.values()):
        return "The dot is now. An arrow that points up is north."
    pairs = zip(frame.moves[:4], frame.arrows, strict=False)
    return f"The dot is now. Arrows: {', '.join(f'{arrow_glyph(to)} {x}' for x, to in pairs)}."


def _dog(commentary: FlockCommentary, metre: float) -> dict[str, Any]:
    episode, states = commentary.episode, commentary.episode.states
    return {
        "trail": _track(states.dog, metre),
        "stray": _track(states.stray, metre),
        "collecting": whole(commentary.collecting(commentary.dog) * 1),
        "headings": whole(np.angle(episode.headings @ (1, 1j), deg=True)),
        "lines": _lines(commentary, metre),
        "logged": logged_moves(episode),
        "stood": (~np.diff(states.dog, axis=0).any(axis=1) * 1).tolist(),
    }


def _field(team: Sequence[FlockCommentary], camera: Camera, metre: float) -> dict[str, Any]:
    commentary = team[0]
    episode, known = commentary.episode, commentary.frame.inputs
    states, ending = episode.states, "succeeds" if episode.success else "runs out of time"
    if episode.logged is not None:
        ending = f"shadows a logged dog, which {'succeeds' if episode.success else 'stops short'}"
    tracks = ["sheep", "centre", *["waypoint"] * commentary.routed]
    return {
        "outcome": f"{ending} after {counted(episode.steps, 'step')}",
        "ending": commentary.ending,
        "tuning": f"These rules were {TUNED}." if commentary.tuned else None,
        "tracks": {name: _track(getattr(states, name), metre) for name in tracks},
        "routes": _routes(states, metre) if commentary.routed else None,
        "views": [_view(view, metre) for view in camera.views],
        "stretch": camera.stretch,
        "phrases": {behaviour: [each.phrase for each in known[behaviour]] for behaviour in known},
        "mapTitle": commentary.frame.map_title,
        "mapNote": _map_note(commentary),
        "dogs": [_dog(each, metre) for each in team],
    }


def field_panels(teams: Sequence[Sequence[FlockCommentary]]) -> Panels:
    episodes = [team[0].episode for team in teams]
    scenario, total = episodes[0].scenario, sum(e.steps for e in episodes)
    if scenario.sheep * total > MAX_POSITIONS:
        raise InputError(
            f"{scenario.sheep:,} sheep for {total:,} steps are over a page's limit of "
            f"{MAX_POSITIONS:,} positions. Save an .mp4 or a .gif, or lower max_steps."
        )
    cameras = cameras_of(episodes)
    metre = _GRID / min(view.side for camera in cameras for view in camera.views)
    target = scenario.target_x, scenario.target_y, scenario.target_radius
    field = {
        "metre": metre,
        "fence": [0, 0, scenario.field_side * metre] if scenario.fence else None,
        "target": [each * metre for each in target],
        "gathering": scenario.gathering_radius * metre,
        "sheep": scenario.sheep,
        "obstacles": [
            {"points": whole(np.array(each.points) * metre), "radius": each.radius * metre}
            for each in scenario.obstacle
        ],
    }
    words = [team[0].frame.glossary for team in teams]
    if any(team[0].routed for team in teams):
        words.append("The waypoint is the next point on the route, and stands in for the target.")
    if scenario.dogs > 1:
        words.append("In a team, each dog has a stray of its own, and one that has none drives.")
    glossary = " ".join(dict.fromkeys(words))
    page = {"about": flock_text(episodes[0]), "field": field, "glossary": glossary}
    return page, [_field(*pair, metre) for pair in zip(teams, cameras, strict=True)]


def _picture(commentary: EnvCommentary) -> dict[str, Any]:
    episode = commentary.episode
    total, steps = return_text(commentary.returns[-1]), episode.steps
    traces = [] if episode.pictures else commentary.traces
    return {
        "outcome": f"gets a return of {total} in {counted(steps, 'step')}",
        "tuning": text.TUNED if commentary.tuned else None,
        "statuses": [commentary.status(step) for step in range(steps + 1)],
        "rewards": rounded(np.asarray(episode.rewards), 3),
        "pictures": [[at, base64.b64encode(x).decode()] for at, x in episode.pictures.items()],
        "traces": [each._asdict() | {"shares": whole(200 * each.shares)} for each in traces],
        "mapTitle": "Its action in each state",
        "mapNote": "The dot is now, and the line is its recent path.",
        "dogs": [{}],
    }


def picture_panels(commentaries: Sequence[EnvCommentary]) -> Panels:
    glossary = "The return is the sum of the rewards."
    page = {"about": commentaries[0].episode.env, "glossary": glossary}
    return page, [_picture(commentary) for commentary in commentaries]
