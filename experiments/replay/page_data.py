"""All that the episode page shows, as JSON. The script draws maps, but words no explanation."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from agents.rollout.progress import counter
from experiments.formatting.breakdowns import differences_in, share_text
from experiments.formatting.tables import TUNED, flock_text
from experiments.replay.camera import Camera, cameras_of
from experiments.replay.commentary import (
    DEFAULT_TITLE,
    DOING,
    Commentary,
    first_disagreement,
    precedence,
    rule_title,
    shown_conditions,
)
from extraction import Explanation, InputError, Rules
from extraction.evaluation.breakdown import is_short_list
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import DIGITS, condition_text
from shepherd_env import Frame
from shepherd_env.drawing.field import Viewport, scale_bar_metres
from shepherd_env.drawing.palette import (
    action_colour,
    pale,
)

MAX_POSITIONS = 5_000_000  # sheep × steps, over both sides
_GRID = 4_000  # positions are rounded to this many across the closest view, finer than any screen
_DIGITS = 3
_FULL_STEPS, _MOST_LIST_WORK = 600, 100_000  # past those steps, this many rules × steps in full


def _track(points: np.ndarray, metre: float) -> list[int]:
    """Each step's change in grid units, which compresses far better than positions."""
    cells = np.round(points * metre).astype(int)
    return np.diff(cells, axis=0, prepend=0).ravel().tolist()


def _text(condition: Condition, model: Model) -> str:
    """A short list keeps the digits that `shepherd show` prints."""
    return condition_text(condition, model.inputs, DIGITS if is_short_list(model) else _DIGITS)


def _policy(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    rules, inputs = commentary.rules[behaviour], commentary.rules[behaviour].inputs
    policy: dict[str, Any] = {
        "phrases": commentary.wordings[behaviour].phrases,
        "units": inputs.units,
        "low": inputs.low.tolist(),
        "high": inputs.high.tolist(),
    }
    policy |= _usage(commentary, behaviour)
    if commentary.mapped(behaviour) is None:
        return policy
    if network := commentary.network_rules(behaviour):
        policy["network"] = _shape(network)
    if rules.listed:
        shown: Sequence[Rule] = rules.listed
    else:
        shortened = commentary.explainers[behaviour].shortened
        shown = [shortened(*each) for each in np.argwhere(rules.tree.winners).tolist()]
    conditions = [[_text(c, rules) for c in rule.conditions] for rule in shown]
    return policy | _shape(rules) | {"conditions": conditions, "axes": commentary.frame.map_axes}


def _shape(rules: Rules) -> dict[str, Any]:
    """What the script cuts into polygons."""
    if rules.listed:
        return {"listed": [[x.action, [*map(_plane, x.conditions)]] for x in rules.listed]}
    return {"tree": {name: (1 * part).tolist() for name, part in rules.tree._asdict().items()}}


def _usage(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    """For a list: a sentence on each rule that fires, by its number, and where it is wrong."""
    if (usage := commentary.usage(behaviour)) is None:
        return {}
    uses, steps = {}, f"{DOING[behaviour]} steps"
    for number, (share, precision) in enumerate(
        zip(usage.shares, usage.precisions, strict=True), 1
    ):
        if share:
            right = f", and makes the network's move in {share_text(precision)} of those"
            uses[number] = (
                f"In this episode it decides {share_text(share)} of the {steps}"
                f"{'' if precision is None else right}."
            )
    if usage.fidelity is None:
        return {"uses": uses}
    return {
        "uses": uses,
        "differences": differences_in(
            usage, commentary.rules[behaviour], f"episode's {steps}", "steps"
        ),
    }


def _plane(condition: Condition) -> list[float]:
    """The weights, the bound, and 1 if the condition holds above it."""
    return [*condition.weights, condition.bound, int(condition.op == ">")]


def _reasons(wording: Wording, explanation: Explanation) -> dict[str, Any]:
    return {
        "rule": explanation.rule,
        "title": rule_title(explanation),
        "isDefault": rule_title(explanation) == DEFAULT_TITLE,
        "precedence": precedence(explanation),
        "headline": wording.headline(explanation),
        "conditions": [_text(c, wording.model) for c in shown_conditions(explanation)],
        "values": [wording.value(i, value) for i, value in enumerate(explanation.state)],
        "ranges": [
            [x.input, round(x.low, 2), round(x.high, 2), x.below, x.above, wording.limits(x)]
            for x in explanation.ranges
        ],
        "margin": wording.margin(explanation),
        "change": wording.counterfactual(explanation),
    }


def _network_moves(commentary: Commentary) -> dict[str, Any]:
    moves, leads, significance = commentary.network_moves
    known = commentary.frame.inputs
    return {
        "networkMoves": None if moves is None else moves.tolist(),
        "leads": None if leads is None else [float(f"{lead:.3g}") for lead in leads],
        "significance": None if significance is None else _whole(100 * significance),
        "phrases": {behaviour: [each.phrase for each in known[behaviour]] for behaviour in known},
        "fidelity": commentary.fidelity,
        "tuning": f"These rules were {TUNED}." if commentary.tuned else None,
    }


def _whole(numbers: np.ndarray) -> list:
    return np.round(numbers).astype(int).tolist()


def _lines(commentary: Commentary, metre: float) -> list[dict[str, Any]] | None:
    if (lines := commentary.lines) is None:
        return None
    return [
        {
            "start": _whole(lines.starts[step] * metre),
            "end": _whole(lines.ends[step] * metre),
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


def _every_reason(commentary: Commentary, advance: Callable[[int], None]) -> list[dict[str, Any]]:
    episode, reasons = commentary.episode, []
    longest = max((len(rules.listed) for rules in commentary.rules.values()), default=0)
    stride = math.ceil(longest * episode.steps / _MOST_LIST_WORK) or 1
    skipped = f"After step {_FULL_STEPS}, this list has its ranges only every {stride} steps."
    for step, behaviour in enumerate(episode.behaviours):
        briefly = step > _FULL_STEPS and step % stride > 0
        if explanation := commentary.explain(step, briefly):
            reason = _reasons(commentary.wordings[behaviour], explanation)
            reasons.append(reason if explanation.ranges else reason | {"change": skipped})
        else:
            reasons.append({"headline": commentary.without_rule(step)})
        advance(1)
    return reasons


def _action(frame: Frame, move: int) -> dict[str, Any]:
    name, colour, arrow = frame.moves[move], action_colour(move), frame.arrows[move].tolist()
    return {"name": name, "colour": colour, "pale": pale(colour), "arrow": arrow}


def _side(
    commentary: Commentary, camera: Camera, metre: float, advance: Callable[[int], None]
) -> dict[str, Any]:
    episode = commentary.episode
    states, frame = episode.states, commentary.frame
    return _network_moves(commentary) | {
        "title": commentary.title,
        "steps": episode.steps,
        "success": episode.success,
        "tracks": {
            name: _track(getattr(states, name), metre)
            for name in ("sheep", "dog", "centre", "furthest")
        },
        "behaviours": episode.behaviours.tolist(),
        "headings": _whole(np.angle(episode.headings @ (1, 1j), deg=True)),
        "lines": _lines(commentary, metre),
        "views": [_view(view, metre) for view in camera.views],
        "stretch": camera.stretch,
        "stood": (~np.diff(states.dog, axis=0).any(axis=1) * 1).tolist(),
        "moves": None if episode.moves is None else episode.moves.tolist(),
        "inputs": None if episode.inputs is None else episode.inputs.tolist(),
        "actions": [_action(frame, move) for move in range(len(frame.moves))],
        "mapTitle": frame.map_title,
        "policies": {behaviour: _policy(commentary, behaviour) for behaviour in commentary.rules},
        "reasons": _every_reason(commentary, advance),
    }


def page_data(
    commentaries: list[Commentary], progress: Callable[[int, int], None] | None
) -> dict[str, Any]:
    episodes = [commentary.episode for commentary in commentaries]
    scenario, total = episodes[0].scenario, sum(e.steps for e in episodes)
    if scenario.sheep * total > MAX_POSITIONS:
        raise InputError(
            f"{scenario.sheep:,} sheep for {total:,} steps are over a page's limit of "
            f"{MAX_POSITIONS:,} positions. Save an .mp4 or a .gif, or lower max_steps."
        )
    advance, cameras = counter(progress, total), cameras_of(episodes)
    metre = _GRID / min(view.side for camera in cameras for view in camera.views)
    target = scenario.target_x, scenario.target_y, scenario.target_radius
    field = {
        "metre": metre,
        "fence": [0, 0, scenario.field_side * metre] if scenario.fence else None,
        "target": [each * metre for each in target],
        "gathering": scenario.gathering_radius * metre,
        "sheep": scenario.sheep,
    }
    return {
        "seed": str(episodes[0].seed),
        "flock": flock_text(episodes[0]),
        "field": field,
        "doing": DOING,
        "glossary": " ".join(dict.fromkeys(each.frame.glossary for each in commentaries)),
        "parting": first_disagreement(*episodes) if len(episodes) == 2 else None,
        "sides": [_side(*pair, metre, advance) for pair in zip(commentaries, cameras, strict=True)],
    }
