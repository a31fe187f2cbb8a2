"""All that the episode page shows, as JSON. The script draws maps, but words no explanation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents import Controller, Episode
from agents.progress import counter
from experiments import maps
from experiments.replay.commentary import DOING, Commentary, first_disagreement, shared_view
from extraction import Explanation, InputError, Network
from extraction.explaining.wording import Wording
from extraction.rules.text import condition_text
from shepherd_env.drawing import scale_bar_metres
from shepherd_env.frames import get_frame

MAX_POSITIONS = 5_000_000  # sheep × steps, over both sides
_GRID = 4_000  # positions are rounded to this many across the view, finer than any screen
_DIGITS = 3


def _track(points: np.ndarray, corner: np.ndarray, side: float) -> list[int]:
    """Each step's change in grid units, which compresses far better than positions."""
    cells = np.round((points - corner) * (_GRID / side)).astype(int)
    return np.diff(cells, axis=0, prepend=0).ravel().tolist()


def _policy(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    rules, inputs = commentary.rules[behaviour], commentary.rules[behaviour].inputs
    policy = {
        "phrases": commentary.wordings[behaviour].phrases,
        "units": inputs.units,
        "low": inputs.low.tolist(),
        "high": inputs.high.tolist(),
    }
    if commentary.mapped(behaviour) is None:
        return policy
    shortened = commentary.explainers[behaviour].shortened
    conditions = [
        [condition_text(each, inputs, _DIGITS) for each in shortened(leaf, action).conditions]
        for leaf, action in np.argwhere(rules.tree.winners).tolist()
    ]
    tree = {name: (1 * array).tolist() for name, array in rules.tree._asdict().items()}
    return policy | {"tree": tree, "conditions": conditions, "axes": commentary.axes}


def _reasons(wording: Wording, explanation: Explanation) -> dict[str, Any]:
    inputs = wording.model.inputs
    return {
        "rule": explanation.rule,
        "headline": wording.headline(explanation),
        "conditions": [condition_text(each, inputs, _DIGITS) for each in explanation.conditions],
        "values": [wording.value(i, value) for i, value in enumerate(explanation.state)],
        "ranges": [
            [x.input, round(x.low, 2), round(x.high, 2), x.below, x.above, wording.limits(x)]
            for x in explanation.ranges
        ],
        "margin": wording.margin(explanation),
        "change": wording.counterfactual(explanation),
    }


def _opinions(episode: Episode, reference: Controller | None) -> dict[str, Any]:
    """The network's move at each step, and how far it rates the move taken above any other."""
    mine, inputs, moves = episode.controller, episode.inputs, episode.moves
    if not isinstance(mine, Controller) or inputs is None or moves is None:
        return {}
    comparable = reference is not None and reference.sees_as(mine)
    theirs, leads = moves.copy(), np.zeros(len(moves))
    for behaviour, policy in (reference if reference and comparable else mine).policies.items():
        rows = np.flatnonzero(episode.behaviours == behaviour)
        model: Any = policy
        if not getattr(policy, "has_scores", False) or moves.max() >= len(model.actions):
            return {}
        scores = model.scores(inputs[rows].astype(float))
        theirs[rows], taken = scores.argmax(axis=1), (np.arange(len(rows)), moves[rows])
        leads[rows], scores[taken] = scores[taken], -np.inf
        leads[rows] -= scores.max(axis=1)
    own = all(isinstance(policy, Network) for policy in mine.policies.values())
    opinions = {"leads": [float(f"{lead:.3g}") for lead in leads]}
    return opinions | ({"networkMoves": theirs.tolist()} if comparable and not own else {})


def _side(
    commentary: Commentary,
    reference: Controller | None,
    corner: np.ndarray,
    side: float,
    advance: Callable[[int], None],
) -> dict[str, Any]:
    episode, reasons = commentary.episode, []
    for step, behaviour in enumerate(episode.behaviours):
        if explanation := commentary.explain(step):
            reasons.append(_reasons(commentary.wordings[behaviour], explanation))
        else:
            reasons.append({"headline": commentary.without_rule(step)})
        advance(1)
    states, controller = episode.states, episode.controller
    frame = controller.frame if isinstance(controller, Controller) else get_frame("world")
    return _opinions(episode, reference) | {
        "title": commentary.title,
        "steps": episode.steps,
        "success": episode.success,
        "tracks": {
            name: _track(getattr(states, name), corner, side)
            for name in ("sheep", "dog", "centre", "furthest")
        },
        "behaviours": episode.behaviours.tolist(),
        "headings": np.round(np.angle(episode.headings @ (1, 1j), deg=True)).astype(int).tolist(),
        "stood": (~np.diff(states.dog, axis=0).any(axis=1) * 1).tolist(),
        "moves": None if episode.moves is None else episode.moves.tolist(),
        "inputs": None if episode.inputs is None else episode.inputs.tolist(),
        "actions": [
            {"name": name, "colour": maps.action_colour(move), "arrow": frame.arrows[move].tolist()}
            for move, name in enumerate(frame.moves)
        ],
        "policies": {behaviour: _policy(commentary, behaviour) for behaviour in commentary.rules},
        "reasons": reasons,
    }


def page_data(
    commentaries: list[Commentary],
    reference: Controller | None,
    progress: Callable[[int, int], None] | None,
) -> dict[str, Any]:
    episodes, view = [commentary.episode for commentary in commentaries], shared_view(commentaries)
    scenario, total = episodes[0].scenario, sum(e.steps for e in episodes)
    if scenario.sheep * total > MAX_POSITIONS:
        raise InputError(
            f"{scenario.sheep:,} sheep for {total:,} steps are over a page's limit of "
            f"{MAX_POSITIONS:,} positions. Save an .mp4 or a .gif, or lower max_steps."
        )
    advance = counter(progress, total)
    corner, unit = np.array([view.left, view.bottom]), _GRID / view.side
    bar = scale_bar_metres(view.side)
    field = {
        "grid": _GRID,
        "fence": [*(-corner * unit), scenario.field_side * unit] if scenario.fence else None,
        "target": [
            *((episodes[0].states.target[0] - corner) * unit),
            scenario.target_radius * unit,
        ],
        "gathering": scenario.gathering_radius * unit,
        "bar": [bar * unit, f"{bar:g} m"],
        "sheep": scenario.sheep,
    }
    return {
        "seed": str(episodes[0].seed),
        "field": field,
        "doing": DOING,
        "parting": first_disagreement(*episodes) if len(episodes) == 2 else None,
        "sides": [
            _side(commentary, reference, corner, view.side, advance) for commentary in commentaries
        ],
    }
