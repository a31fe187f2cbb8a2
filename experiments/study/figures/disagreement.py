"""Figure 10: a state in which Extended C-Net and EC-DT collect differently, and what follows."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon

from agents import Controller, Episode, record
from agents.rollout.recording import MAX_POSITIONS
from agents.rollout.seeds import episode_seeds
from experiments.figures.panels import (
    panels,
    shared_legend,
)
from experiments.study.description import ShepherdingProblem
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings
from extraction.methods import method_title
from shepherd_env import Scenario
from shepherd_env.drawing.capsules import rectangles
from shepherd_env.drawing.palette import (
    BLUE,
    DOG,
    INK,
    OBSTACLE,
    OTHER_DOG,
    PLANNER,
)

_TRIED_EPISODES, _STEPS_SHOWN = 30, 20


def _widest_parting(
    controllers: Mapping[str, Controller], problem: ShepherdingProblem
) -> tuple[dict[str, Episode], int] | None:
    """Of some episodes, the one in which the dogs are furthest apart soon after they part."""
    from experiments.replay.flock_commentary import first_disagreement  # it loads pygame

    widest, found = -1.0, None
    for seed in episode_seeds(problem.seed, _TRIED_EPISODES).tolist():
        episodes = {name: record(x, problem.scenario, seed) for name, x in controllers.items()}
        if parting := first_disagreement(*episodes.values()):
            step, dog = parting
            episodes = {name: x.team[dog] for name, x in episodes.items()}
            ends = [x.states.dog[min(step + _STEPS_SHOWN, x.steps)] for x in episodes.values()]
            if (gap := float(np.hypot(*(ends[0] - ends[1])))) > widest:
                widest, found = gap, (episodes, step)
    return found


def _draw_obstacles(panel: Axes, scenario: Scenario) -> None:
    """As artists, which leave the limits to the animals. An edge keeps a thin one in sight."""
    for obstacle in scenario.obstacle:
        discs = [Circle(point, obstacle.radius) for point in obstacle.points]
        for shape in (
            *discs,
            *map(Polygon, rectangles(np.array(obstacle.points), obstacle.radius)),
        ):
            shape.set(color=OBSTACLE, linewidth=0.8)
            panel.add_artist(shape)


def _draw(panel: Axes, episode: Episode, step: int) -> None:
    states = episode.states[step : step + _STEPS_SHOWN + 1]
    _draw_obstacles(panel, episode.scenario)
    stray = "stray" if episode.scenario.dogs > 1 else "furthest"
    panel.plot(*states.sheep.transpose(2, 0, 1), color=BLUE, linewidth=0.6, alpha=0.6)
    panel.plot(*states.sheep[0].T, "o", color=BLUE, markersize=4, label="sheep")
    panel.plot(*states.stray[0], "o", color=INK, fillstyle="none", ms=11, label=stray)
    panel.plot(*states.centre[0], "+", color=INK, markersize=10, label="centre")
    if (others := states.dogs[:, 1:]).size:
        panel.plot(*others.transpose(2, 0, 1), color=OTHER_DOG, linewidth=1.2)
        panel.plot(*others[0].T, "s", color=OTHER_DOG, markeredgecolor=DOG, label="other dogs")
    panel.plot(*states.dog.T, color=DOG, linewidth=1.2)
    for led in np.flatnonzero(episode.planned[step : step + _STEPS_SHOWN]):
        panel.plot(*states.dog[led : led + 2].T, color=PLANNER, linewidth=2)
    panel.plot(*states.dog[0], "s", color=DOG, label="dog")
    panel.quiver(
        *states.dog[0], *episode.headings[step], color=INK, scale=11, width=0.008, zorder=3
    )
    panel.set(xlabel="east (m)", ylabel="north (m)", aspect="equal")


def _figure(episodes: Mapping[str, Episode], step: int, moves: tuple[str, ...]) -> Figure:
    figure, drawn = panels(len(episodes), 5, 5, 1.0)
    for panel, (name, episode) in zip(drawn, episodes.items(), strict=True):
        assert episode.moves is not None
        _draw(panel, episode, step)
        panel.set_title(f"{method_title(name)}: {moves[episode.moves[step]]}", fontsize=11)
    corners = np.vstack([panel.dataLim.get_points() for panel in drawn])
    middle, reach = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0).max()
    for panel in drawn:
        panel.axis(tuple((middle[:, None] + np.array([-0.62, 0.62]) * reach).ravel()))
    shared_legend(figure)
    return figure


def disagreements(findings: Findings) -> Iterator[CaptionedFigure]:
    for problem in findings.plan.study.of_kind(ShepherdingProblem):
        drive = findings.first_rules(problem.name, "ecdt", behaviour="drive")
        collecting = {
            name: findings.first_rules(problem.name, name, behaviour="collect")
            for name in ("cnet", "ecdt")
        }
        controllers = {
            name: Controller(rules, drive, problem.frame)
            for name, rules in collecting.items()
            if rules is not None and drive is not None
        }
        scenario = problem.scenario
        if len(controllers) < 2 or scenario.sheep * scenario.max_steps > MAX_POSITIONS:
            continue
        if found := _widest_parting(controllers, problem):
            episodes, step = found
            caption = (
                f"Both dogs reach this state at step {step} from seed {episodes['ecdt'].seed}, and "
                f"then part. The arrow is the move, and the lines are the next {_STEPS_SHOWN} "
                f"steps. EC-DT's move is the network's. Of {_TRIED_EPISODES} episodes, this is "
                f"the one in which the dogs part most."
            )
            if any(x.planned[step : step + _STEPS_SHOWN].any() for x in episodes.values()):
                caption += " In purple, the planner leads the dog round a wall."
            figure = _figure(episodes, step, controllers["ecdt"].frame.moves)
            title = f"Figure 10. A disagreement while collecting in {problem.name}"
            yield CaptionedFigure("figure-10", title, caption, figure)
