"""All that the episode page shows, as JSON. The script draws maps, but words no explanation."""

import contextlib
import gc
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from agents.rollout.progress import counter
from experiments.formatting.breakdowns import differences_in, share_text
from experiments.maps.labels import round_ticks
from experiments.maps.polygons import steering
from experiments.replay.commentary import Commentary
from experiments.replay.env_commentary import EnvCommentary
from experiments.replay.flock_commentary import FlockCommentary, first_disagreement
from experiments.replay.panel_data import field_panels, picture_panels, rounded, whole
from experiments.replay.reasons import (
    DEFAULT_TITLE,
    PLANNED_NOTE,
    amount,
    law_now,
    precedence,
    rule_title,
    shown_rule,
)
from experiments.replay.rounding import Rounding
from extraction import Explanation, Rules
from extraction.evaluation.breakdown import is_short_list
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.rule import Condition, Rule, as_law
from extraction.rules.text import DIGITS, law_lines, output_ranges, plain
from shepherd_env.drawing.palette import LAWS, SHADES, action_colour, pale

_DIGITS = 3
_FULL_STEPS, _MOST_LIST_WORK = 600, 100_000  # past those steps, this many rules × steps in full
_MOST_CONDITIONS = 8  # of a path through a tree, which may have hundreds
_MOST_LISTED = 16  # a list of up to this many rules is shown whole
_MOST_OUTPUTS = 8  # on the timeline and the map
_MOST_SKETCHES, _SKETCH_SIDE, _LONE_SKETCH_SIDE, _LEVELS = 200, 48, 240, 64
_OUTSIDE = "This state is outside the box that the rules were made for."


def _digits(model: Model) -> int:
    """A short list keeps the digits that `shepherd show` prints."""
    return DIGITS if is_short_list(model) else _DIGITS


def _texts(conditions: Sequence[Condition], rounding: Rounding, digits: int) -> list[str]:
    return [rounding.text(each, digits) for each in conditions]


def _policy(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    wording = commentary.wordings[behaviour]
    inputs, phrases = wording.model.inputs, list(map(plain, wording.phrases))
    names = list(map(plain, inputs.names))
    for each in inputs.attributes:
        if each.levels:
            phrases[each.positions[0]] = names[each.positions[0]] = plain(each.name)
    policy: dict[str, Any] = {
        "phrases": phrases,
        "names": names,
        "shown": [inputs.attributes[place].positions[0] for place in commentary.shown(behaviour)],
        "groups": [group[0] for group in inputs.categories],
        "units": inputs.units,
        "low": inputs.low.tolist(),
        "high": inputs.high.tolist(),
    }
    axes = commentary.map_axes(behaviour)
    if commentary.episode.env and axes:
        policy["ticks"] = [round_ticks(inputs.low[i], inputs.high[i]) for i in axes]
    if commentary.mapped(behaviour) is not None:
        return policy | _map(commentary, behaviour) | {"axes": axes}
    if isinstance(commentary, EnvCommentary) and axes:
        return policy | {"sketches": _sketches(commentary), "axes": axes}
    return policy


def _map(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    rules, shown = commentary.rules[behaviour], list[Rule]()
    found = _shape(rules)
    if network := commentary.network_rules(behaviour):
        found["network"] = _shape(network)
    if rules.listed:
        shown = list(rules.listed)
    elif not rules.continuous:
        shortened = commentary.explainers[behaviour].shortened
        shown = [shortened(*each) for each in np.argwhere(rules.tree.winners).tolist()]
    rounding, digits = commentary.roundings[behaviour], _digits(rules)
    found["conditions"] = [_texts(rule.conditions, rounding, digits) for rule in shown]
    found["whole"] = 0 < len(rules.listed) <= _MOST_LISTED
    if not rules.continuous:
        return found
    decision, laws = rules.decision.to_dict(), map(as_law, rules.tree.scores)
    found["laws"] = [", ".join(law_lines(law, rules, digits)) for law in laws]
    if isinstance(commentary, FlockCommentary):
        found["steering"] = steering(commentary.frames[behaviour]).tolist()
    return found | {"decision": decision, "clips": " ".join(output_ranges(rules))}


def _sketches(commentary: EnvCommentary) -> dict[str, Any]:
    """For a map that is not cut exactly: its actions on a grid, at every few steps."""
    steps, lone = commentary.episode.steps, len(commentary.model.inputs) == 2
    stride = steps if lone else math.ceil(steps / _MOST_SKETCHES)
    across, grids = _LONE_SKETCH_SIDE if lone else _SKETCH_SIDE, []
    for view in filter(None, map(commentary.view, range(0, steps, stride))):
        actions = view.sampled(across)[::-1].reshape(across**2, -1)
        if commentary.model.continuous:
            low, high = commentary.scales.T
            actions = ((actions - low) / (high - low)).clip(0, 1) * _LEVELS
        grids.append(whole(actions.T[:_MOST_OUTPUTS]))
    return {"stride": stride, "across": across, "levels": _LEVELS, "grids": grids}


def _shape(rules: Rules) -> dict[str, Any]:
    """What the script cuts into polygons."""
    if rules.listed:
        listed = [[x.action, [*map(_plane, x.conditions)]] for x in rules.listed]
        return {"listed": listed, "scores": rules.tree.scores.tolist()}
    return {"tree": {name: (1 * part).tolist() for name, part in rules.tree._asdict().items()}}


def _usage(commentary: Commentary, behaviour: str) -> dict[str, Any]:
    """For a list: a sentence on each rule that fires, by its number, and where it is wrong."""
    if (usage := commentary.usage(behaviour)) is None:
        return {}
    uses, steps = {}, f"{commentary.doing[behaviour]} steps".lstrip()
    same = f"{'takes' if commentary.episode.env else 'makes'} the network's {commentary.move_word}"
    for number, (share, precision) in enumerate(
        zip(usage.shares, usage.precisions, strict=True), 1
    ):
        if share:
            right = f", and {same} in {share_text(precision)} of those"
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


def _values(wording: Wording, state: Sequence[float], shown: Sequence[int]) -> list[str]:
    return [wording.now(wording.model.inputs.attributes[i], state) for i in shown]


def _reasons(
    commentary: Commentary, step: int, explanation: Explanation, shown: Sequence[int]
) -> dict[str, Any]:
    rounding, model = commentary.roundings[commentary.episode.behaviours[step]], explanation.model
    conditions, listed = shown_rule(explanation).conditions, getattr(model, "listed", ())
    whole_rule = listed or (explanation.ranges and not commentary.episode.env)
    left = 0 if whole_rule else len(conditions) - _MOST_CONDITIONS
    more = [f"{left:,} more conditions"] * (left > 1)
    conditions = conditions[:_MOST_CONDITIONS] if more else conditions
    beside = [rule.conditions for rule in listed] if len(listed) <= _MOST_LISTED else []
    read = [each for own in beside or [conditions] for each in own]
    wording, digits = rounding.of(explanation, read, usual := _digits(model))
    title, state = rule_title(explanation), explanation.state
    reason = {
        "rule": explanation.rule,
        "title": title,
        "isDefault": title == DEFAULT_TITLE,
        "precedence": precedence(explanation),
        "headline": commentary.headline(step, explanation, wording),
        "values": _values(wording, state, shown),
        "conditions": _texts(conditions, rounding, digits) + more,
        "law": law_now(explanation, usual),
        "ranges": [
            [x.input, *rounded([x.low, x.high], 5), x.below, x.above, wording.limits(x, state)]
            for x in explanation.ranges
        ],
        "margin": wording.margin(explanation),
    }
    if beside and digits > usual:
        reason["finerList"] = [_texts(own, rounding, digits) for own in beside]
    return reason


def _change(commentary: Commentary, step: int, explanation: Explanation, skipped: str) -> str:
    if commentary.is_outside(step):
        return _OUTSIDE
    if (behaviour := commentary.episode.behaviours[step]) not in commentary.explainers:
        return ""
    return skipped or commentary.wordings[behaviour].counterfactual(explanation)


def _every_reason(
    commentary: Commentary, dogs: int, advance: Callable[[int], None]
) -> list[dict[str, Any]]:
    episode, reasons = commentary.episode, []
    longest = max((len(rules.listed) for rules in commentary.rules.values()), default=0)
    stride = math.ceil(longest * episode.steps * dogs / _MOST_LIST_WORK) or 1
    skipped = f"After step {_FULL_STEPS}, this list has its ranges only every {stride} steps."
    shown = {behaviour: commentary.shown(behaviour) for behaviour in commentary.wordings}
    known: dict[tuple, dict[str, Any]] = {}  # a dog that is stuck sees the same again and again
    for step, behaviour in enumerate(episode.behaviours.tolist()):
        briefly, led = step > _FULL_STEPS and step % stride > 0, commentary.planned[step]
        seen = step if episode.inputs is None else episode.inputs[step].tobytes()
        move = None if episode.moves is None else episode.moves[step].tobytes()
        if (key := (behaviour, seen, move, briefly, led)) in known:
            reasons.append(known[key])
            advance(1)
            continue
        if explanation := commentary.explain(step, briefly):
            reason = _reasons(commentary, step, explanation, shown[behaviour])
            note = skipped if briefly and not explanation.ranges else ""
            reason["change"] = _change(commentary, step, explanation, note)
        elif commentary.planned[step]:
            reason = {"headline": commentary.without_rule(step), "planned": True}
            reason["precedence"] = PLANNED_NOTE
        elif episode.env:
            reason = {"headline": commentary.move_text(step)}
            reason["precedence"] = commentary.without_rule(step)
        else:
            reason = {"headline": commentary.without_rule(step)}
        if explanation or episode.env or (led and behaviour in shown):
            if not explanation:
                state = commentary.seen(step).tolist()
                reason["values"] = _values(commentary.wordings[behaviour], state, shown[behaviour])
            reason["unmapped"] = bool(commentary.is_outside(step)) and not episode.env
        if episode.moves is not None and commentary.choice(step) is None and not led:
            arrow = commentary.arrow(step)
            way = None if arrow is None else rounded(arrow, 3)
            reason["move"] = {"name": commentary.move_text(step), "arrow": way}
        reasons.append(known.setdefault(key, reason))
        advance(1)
    return reasons


def _network_moves(commentary: Commentary) -> dict[str, Any]:
    moves, agreeing, leads, significance, _, judge = commentary.network_moves
    if significance is not None and commentary.episode.env:
        significance = significance[:, commentary.shown("whole")]
    notices = None
    if moves is not None and agreeing is not None:
        would = f"The network would {commentary.verbs[0] if moves.ndim == 1 else 'set'}"
        notices = [
            "" if agreeing[step] else f"{would} {commentary.move_text(step, move)}."
            for step, move in enumerate(moves)
        ]
    return {
        "notices": notices,
        "leads": None if leads is None else rounded(leads, 3),
        "judge": judge,
        "significance": None if significance is None else whole(100 * significance),
        "fidelity": commentary.fidelity,
    }


def _action(commentary: Commentary, move: int) -> dict[str, Any]:
    name, colour = commentary.actions[move], action_colour(move)
    arrow = commentary.frame.arrows[move].tolist() if commentary.frame else None
    return {"name": name, "colour": colour, "pale": pale(colour), "arrow": arrow}


def _outputs(commentary: Commentary) -> list[dict[str, Any]]:
    """Each continuous output over time, with the ends of its scale."""
    moves = commentary.episode.moves
    if moves is None or moves.ndim == 1:
        return []
    if isinstance(commentary, EnvCommentary):
        ends = commentary.scales
    else:  # only a heading's direction counts
        lengths = np.hypot(*moves.T)[:, None]
        moves, ends = moves / np.where(lengths > 0, lengths, 1), np.array([(-1, 1), (-1, 1)])
    names = commentary.outputs(0)[:_MOST_OUTPUTS]
    return [
        {"name": plain(name), "values": rounded(values, 3), "ends": pair}
        | {"labels": [amount(pair[0]), amount(pair[1])]}
        for name, values, pair in zip(names, moves.T, ends.tolist(), strict=False)
    ]


def _dog(commentary: Commentary, dogs: int, advance: Callable[[int], None]) -> dict[str, Any]:
    """What each of a team has for itself. In any other environment, there is one such player."""
    episode, steps = commentary.episode, range(commentary.episode.steps)
    seen = None if episode.inputs is None else [commentary.seen(step).tolist() for step in steps]
    if seen and episode.env and commentary.mapped("whole") is None:
        seen = rounded(np.array(seen), 4)  # nothing is cut at these, and there may be hundreds
    return _network_moves(commentary) | {
        "behaviours": episode.behaviours.tolist(),
        "moves": None if episode.moves is None else [*map(commentary.choice, steps)],
        "outputs": _outputs(commentary),
        "inputs": seen,
        "usage": {name: _usage(commentary, name) for name in commentary.wordings},
        "reasons": _every_reason(commentary, dogs, advance),
    }


def _side(commentary: Commentary) -> dict[str, Any]:
    return {
        "title": commentary.title,
        "steps": commentary.episode.steps,
        "actions": [_action(commentary, move) for move in range(len(commentary.actions))],
        "words": {"move": commentary.move_word, "goes": commentary.verbs[1]},
        "policies": {name: _policy(commentary, name) for name in commentary.wordings},
        "lawColours": LAWS,
        "shades": SHADES,
    }


@contextlib.contextmanager
def _without_collector() -> Iterator[None]:
    """A long episode's words are a million objects, which it would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collector()
def page_data(
    commentaries: Sequence[Any], progress: Callable[[int, int], None] | None
) -> dict[str, Any]:
    """Each side has what its dogs share, and under `dogs` what each has for itself."""
    episodes = [commentary.episode for commentary in commentaries]
    if episodes[0].env:
        teams, (page, panels) = [[x] for x in commentaries], picture_panels(commentaries)
    else:
        teams = [[*map(x.of_dog, range(len(x.team)))] for x in commentaries]
        episodes, (page, panels) = [x.team[0] for x in commentaries], field_panels(teams)
    advance, sides = counter(progress, sum(x.steps * len(x.team) for x in episodes)), []
    for team, panel in zip(teams, panels, strict=True):
        own = zip(team, panel["dogs"], strict=True)
        dogs = [part | _dog(x, len(team), advance) for x, part in own]
        sides.append(panel | _side(team[0]) | {"dogs": dogs})
    parting = first_disagreement(*episodes) if len(episodes) == 2 else None
    return page | {
        "seed": None if episodes[0].notes else str(episodes[0].seed),
        "doing": commentaries[0].doing,
        "parting": parting and {"step": parting[0], "dog": parting[1]},
        "sides": sides,
    }
