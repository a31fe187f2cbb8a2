"""A slice of a rule model as exact polygons, and how each action looks in every picture."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from extraction import InputError, Inputs, Rules
from extraction.rules.text import plain, with_unit
from shepherd_env.frames import FRAMES, Frame

# Okabe and Ito's colours for colour-blind readers, lightened so that arrows show on them.
COLOURS = ("#7fc4ee", "#f2b84d", "#5cc4a8", "#dca3c3", "#f5ee8d", "#5b93c4", "#e58f5c", "#b8b8b8")
INK = "#282c34"
_ARROWS = {
    move: arrow
    for frame in FRAMES.values()
    for move, arrow in zip(frame.moves, frame.arrows, strict=True)
}
_LONGEST_ARROW = 0.035  # half its length, as a share of the map's side


def action_colour(action: int) -> str:
    return COLOURS[action % len(COLOURS)]


def action_arrow(name: str) -> np.ndarray | None:
    """The unit vector that stands for an action, if it is a move."""
    return _ARROWS.get(name)


def arrow_outline(centre: np.ndarray, direction: np.ndarray, half_length: float) -> np.ndarray:
    """The corners of a solid arrow."""
    side = np.array([(1, 0), (0.1, 0.5), (0.1, 0.13), (-1, 0.13)])
    shape = np.vstack([side, side[:0:-1] * (1, -1)])
    return centre + half_length * shape @ np.array([direction, (-direction[1], direction[0])])


@dataclasses.dataclass(frozen=True)
class Patch:
    """One rule's polygon, on a map that runs from 0 to 1 both ways."""

    rule: int
    action: int
    corners: np.ndarray

    def room(self) -> tuple[np.ndarray, float]:
        """The middle, and half the length of an arrow that fits there."""
        middle = self.corners.mean(axis=0)
        offsets = self.corners - middle
        edges = np.roll(offsets, -1, axis=0) - offsets
        areas = np.abs(offsets[:, 0] * edges[:, 1] - offsets[:, 1] * edges[:, 0])
        lengths = np.hypot(*edges.T)
        clearance = (areas[lengths > 0] / lengths[lengths > 0]).min()
        return middle, min(0.9 * float(clearance), _LONGEST_ARROW)


def slice_patches(rules: Rules, axes: tuple[int, int], held: Mapping[int, float]) -> list[Patch]:
    """The polygons over two inputs, with all the others `held`."""
    low, high = rules.inputs.low[list(axes)], rules.inputs.high[list(axes)]
    return [
        Patch(cell.rule, cell.action, (cell.polytope.polygon(*axes) - low) / (high - low))
        for cell in rules.cells(held)
    ]


def _frame_of(inputs: Inputs) -> tuple[Frame, str] | None:
    """The frame and the behaviour whose inputs these are, judged by their names."""
    for frame in FRAMES.values():
        for behaviour, known in frame.inputs.items():
            if inputs.names == tuple(each.name for each in known):
                return frame, behaviour
    return None


def input_phrases(inputs: Inputs) -> tuple[str, ...]:
    """What to call each input in a sentence."""
    known = _frame_of(inputs)
    return tuple(each.phrase for each in known[0].inputs[known[1]]) if known else inputs.names


def choose_slice(
    inputs: Inputs, axes: tuple[str | int, str | int] | None, hold: Mapping[str, float]
) -> tuple[tuple[int, int], dict[int, float]]:
    """The two axes and the held values. A frame's own inputs default to the paper's slices, and
    any others to the first two free inputs and the middle of the box.
    """
    if inputs.discrete:
        raise InputError("Discrete states make no map. List their actions with shepherd show.")
    asked = {inputs.index(name): float(value) for name, value in hold.items()}
    free = [i for i in range(len(inputs)) if inputs.low[i] < inputs.high[i] and i not in asked]
    values = dict(enumerate(((inputs.low + inputs.high) / 2).tolist()))
    if known := _frame_of(inputs):
        frame, behaviour = known
        free.sort(key=lambda i: i not in frame.map_axes)
        for i, value in frame.map_held[behaviour].items():
            values[i] = float(np.clip(value, inputs.low[i], inputs.high[i]))
    chosen = free[:2] if axes is None else [inputs.index(name) for name in axes]
    if len(set(chosen) & set(free)) < 2:
        raise InputError("A map needs two different inputs that vary and are not held. See --axes.")
    for i, value in asked.items():
        if not inputs.low[i] <= value <= inputs.high[i]:
            raise InputError(
                f"{inputs.names[i]} = {value:g} is outside the rules' box. "
                f"Hold it between {inputs.low[i]:g} and {inputs.high[i]:g}."
            )
    return (chosen[0], chosen[1]), {i: v for i, v in (values | asked).items() if i not in chosen}


def axis_label(inputs: Inputs, position: int) -> str:
    unit = inputs.units[position]
    return plain(inputs.names[position]) + (f" ({plain(unit)})" if unit else "")


def held_text(inputs: Inputs, held: Mapping[int, float], most: int = 4) -> str:
    parts = [
        f"{plain(inputs.names[i])} {with_unit(f'{value:.4g}', inputs.units[i])}"
        for i, value in held.items()
    ]
    return ", ".join(parts[:most]) + (f" and {len(parts) - most} more" if parts[most:] else "")
