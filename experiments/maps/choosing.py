"""Which two inputs a map spans, and where the others are held."""

from collections.abc import Mapping

import numpy as np

from experiments.maps.informative import axes_for_laws, most_influential_first, varied_categories
from experiments.maps.labels import known_as
from experiments.maps.pairing import arrows_frame
from experiments.maps.polygons import Slice
from extraction import InputError, Inputs, Rules
from extraction.models.inputs import Attribute
from extraction.rules.text import plain
from shepherd_env import Frame, Scenario
from shepherd_env.frames.field_map import usual_reach
from shepherd_env.frames.registry import FRAMES, frame_with_moves

AxisNames = tuple[str | int, str | int]
Hold = Mapping[str, float | str]
Known = tuple[Frame, str] | None


def _attribute(inputs: Inputs, name: str | int) -> Attribute:
    for each in inputs.attributes:
        if each.name == name:
            return each
    if inputs.categories and name not in inputs.names and not str(name).isdecimal():
        known = ", ".join(plain(each.name) for each in inputs.attributes)
        raise InputError(f"There is no input {name!r}. Choose from {known}.")
    return inputs.attribute_of(inputs.index(name))


def _held_at(inputs: Inputs, name: str, value: float | str) -> dict[int, float]:
    attribute = _attribute(inputs, name)
    name, first = plain(attribute.name), attribute.positions[0]
    if attribute.levels:
        if str(value) not in attribute.levels:
            levels = ", ".join(map(plain, attribute.levels))
            raise InputError(f"{name} has no category {value!r}. Hold it at one of {levels}.")
        pairs = zip(attribute.positions, attribute.levels, strict=True)
        return {i: float(level == str(value)) for i, level in pairs}
    try:
        number = float(value)
    except ValueError:
        raise InputError(f"{name} is a number, not {value!r}. Check --hold.") from None
    if not inputs.low[first] <= number <= inputs.high[first]:
        raise InputError(
            f"{name} = {number:g} is outside the rules' box. "
            f"Hold it between {inputs.low[first]:g} and {inputs.high[first]:g}."
        )
    return {first: number}


def _defaults(rules: Rules, known: Known = None) -> dict[int, float]:
    """For numbers: a frame's usual slice, a table's typical row, 0 for laws, or else the middle."""
    inputs = rules.inputs
    values = np.array(inputs.schema.centres) if inputs.schema else (inputs.low + inputs.high) / 2
    if rules.continuous and not inputs.schema:  # a controller usually works about zero
        values[(inputs.low <= 0) & (inputs.high >= 0)] = 0
    if known:
        usual = known[0].map_held[known[1]]
        lengths = [i for i in usual if inputs.units[i] == "m"]
        size = min((inputs.high[i] / Scenario().diagonal for i in lengths), default=1)
        for i, value in usual.items():  # a small arena has a small flock
            values[i] = float(f"{value * size:.2g}") if i in lengths and size < 1 / 5 else value
    values = values.clip(inputs.low, inputs.high)
    return {i: float(values[i]) for i in np.flatnonzero(inputs.numeric).tolist()}


def _chosen_axes(
    rules: Rules, axes: AxisNames | None, asked: Mapping[int, float], known: Known
) -> tuple[int, int]:
    inputs = rules.inputs
    varying = np.flatnonzero(inputs.numeric & (inputs.low < inputs.high)).tolist()
    if known and len(inputs) == 1:
        if axes is not None or asked:
            raise InputError(
                f"{plain(inputs.names[0])} is the only input, so its map is a strip. "
                f"Leave out --axes and --hold, or choose another --behaviour."
            )
        return 0, 0
    if len(varying) < 2:
        cause = "Discrete states make" if inputs.discrete else "One number alone makes"
        raise InputError(f"{cause} no map. List these rules with shepherd show.")
    free = [i for i in varying if i not in asked]
    if axes is not None:
        named = [_attribute(inputs, name) for name in axes]
        for name in (plain(each.name) for each in named if each.levels):
            raise InputError(f"{name} is a category, not an axis. Pick one with --hold {name}=...")
        chosen = [each.positions[0] for each in named]
    elif known:
        chosen = [i for i in dict.fromkeys([*known[0].map_axes, *free]) if i in free][:2]
    elif rules.continuous and len(free) > 2:
        chosen = list(axes_for_laws(rules, free, {**_defaults(rules), **asked}))
    elif inputs.schema:
        chosen = most_influential_first(rules, free, {**_defaults(rules), **asked})[:2]
    else:
        chosen = free[:2]
    if len(set(chosen) & set(free)) < 2:
        raise InputError("A map needs two different inputs that vary and are not held. See --axes.")
    return chosen[0], chosen[1]


def choose_slice(
    rules: Rules,
    axes: AxisNames | None = None,
    hold: Hold | None = None,
    field: bool | None = None,
    reach: float | None = None,
    frame: Frame | None = None,
) -> Slice:
    """The axes default to a frame's own, the most influential of a table or laws, or the first two.

    If a frame has a field map, its own axes are drawn on the field, unless `axes` or `field`
    says otherwise. `frame` is the rules' own, where the caller knows it.
    """
    inputs = rules.inputs
    asked: dict[int, float] = {}
    for name, value in (hold or {}).items():
        asked |= _held_at(inputs, name, value)
    known = known_as(inputs, frame)
    chosen = _chosen_axes(rules, axes, asked, known)
    held = {i: value for i, value in (_defaults(rules, known) | asked).items() if i not in chosen}
    if open_categories := [i for i in range(len(inputs)) if i not in (*chosen, *held)]:
        held |= varied_categories(Slice(rules, chosen, held, None), open_categories)
    held = dict(sorted(held.items()))
    frame = known[0] if known else frame_with_moves(rules.actions)
    if rules.continuous:
        frame = arrows_frame(rules, known[0]) if known and len(rules.actions) == 2 else None
    elif frame and len(rules.actions) > len(frame.moves):
        frame = None
    possible = bool(known and frame and frame.field_map and chosen == frame.map_axes)
    if field is None:
        field = reach is not None or (possible and axes is None)
    if not field:
        if reach is not None:
            raise InputError("A reach applies only to a map on the field. Leave out --reach.")
        return Slice(rules, chosen, held, frame)
    if not possible and known and frame and frame is not known[0]:
        raise InputError(
            "These laws give compass headings, which do not turn with the field's line. "
            "Leave out --field and --reach."
        )
    if not possible:
        frames = " or ".join(name for name, each in FRAMES.items() if each.field_map)
        raise InputError(
            f"Only rules in the {frames} frame, over the dog's two distances, can be drawn on the "
            "field, or in a frame of your own that has those in the same places for each "
            "behaviour. Leave out --field and --reach."
        )
    most = float(inputs.high[chosen[1]])
    if reach is not None and not most / 1_000 <= reach <= most:
        raise InputError(f"Give a reach from {most / 1_000:.2g} to {most:.4g} m, not {reach:g}.")
    return Slice(rules, chosen, held, frame, reach or usual_reach(most))
