"""How actions and inputs look, and what they are called, in every picture."""

from collections.abc import Mapping, Sequence

import numpy as np

from extraction import Inputs
from extraction.rules.text import plain, with_unit
from shepherd_env.frames import FRAMES, Frame

# Okabe and Ito's colours for colour-blind readers, lightened so that arrows show on them.
COLOURS = ("#7fc4ee", "#f2b84d", "#5cc4a8", "#dca3c3", "#f5ee8d", "#5b93c4", "#e58f5c", "#b8b8b8")
INK = "#282c34"
GOAL_FRAME = FRAMES["goal"]


def action_colour(action: int) -> str:
    return COLOURS[action % len(COLOURS)]


def mixed(colour: str, other: Sequence[int], share: float) -> str:
    """`colour`, with a share of another's red, green and blue."""
    pairs = zip(bytes.fromhex(colour[1:]), other, strict=True)
    return "#" + bytes(round(mine + share * (theirs - mine)) for mine, theirs in pairs).hex()


def pale(colour: str) -> str:
    """For where a list's default decides."""
    return mixed(colour, (255, 255, 255), 0.55)


def arrow_outline(centre: np.ndarray, direction: np.ndarray, half_length: float) -> np.ndarray:
    """The corners of a solid arrow."""
    side = np.array([(1, 0), (0.1, 0.5), (0.1, 0.13), (-1, 0.13)])
    shape = np.vstack([side, side[:0:-1] * (1, -1)])
    return centre + half_length * shape @ np.array([direction, (-direction[1], direction[0])])


def frame_moving(actions: Sequence[str]) -> Frame | None:
    """The frame whose moves these are, judged by their names."""
    named = (frame for frame in FRAMES.values() if tuple(actions) in (frame.moves[:4], frame.moves))
    return next(named, None)


def frame_of(inputs: Inputs) -> tuple[Frame, str] | None:
    """The frame and the behaviour whose inputs these are, judged by their names."""
    for frame in FRAMES.values():
        for behaviour, known in frame.inputs.items():
            if inputs.names == tuple(each.name for each in known):
                return frame, behaviour
    return None


def input_phrases(inputs: Inputs) -> tuple[str, ...]:
    """What to call each input in a sentence."""
    known = frame_of(inputs)
    return tuple(each.phrase for each in known[0].inputs[known[1]]) if known else inputs.names


def axis_label(inputs: Inputs, position: int) -> str:
    unit = inputs.units[position]
    return plain(inputs.names[position]) + (f" ({plain(unit)})" if unit else "")


def held_text(inputs: Inputs, held: Mapping[int, float], most: int = 4) -> str:
    parts = [
        plain(inputs.names[i])
        + (f" {with_unit(f'{value:.4g}', inputs.units[i])}" if inputs.numeric[i] else "")
        for i, value in held.items()
        if value or inputs.numeric[i]
    ]
    return ", ".join(parts[:most]) + (f" and {len(parts) - most} more" if parts[most:] else "")
