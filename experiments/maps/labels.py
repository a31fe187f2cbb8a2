"""What inputs are called: on a map's axes, in its caption, and in a sentence."""

from collections.abc import Callable, Mapping

from matplotlib.ticker import MaxNLocator

from extraction import Inputs
from extraction.rules.text import plain, with_unit
from shepherd_env import Frame
from shepherd_env.frames.registry import frame_with_inputs


def known_as(inputs: Inputs, frame: Frame | None = None) -> tuple[Frame, str] | None:
    """Whose inputs these are. `frame` comes first, since another may have the same names."""
    for behaviour, own in frame.inputs.items() if frame else ():
        if frame and inputs.names == tuple(each.name for each in own):
            return frame, behaviour
    return frame_with_inputs(inputs.names)


def input_phrases(inputs: Inputs, frame: Frame | None = None) -> tuple[str, ...]:
    """What to call each input in a sentence."""
    known = known_as(inputs, frame)
    return tuple(each.phrase for each in known[0].inputs[known[1]]) if known else inputs.names


def axis_label(inputs: Inputs, position: int) -> str:
    unit = inputs.units[position]
    return plain(inputs.names[position]) + (f" ({plain(unit)})" if unit else "")


def round_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """A few round values between two ends, each with its text."""
    slack, values = (high - low) / 1e6, MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high)
    inside = [0.0 if abs(x) < slack else float(x) for x in values if low - slack < x < high + slack]
    return [(value, f"{value:.10g}") for value in inside]


def held_text(
    inputs: Inputs,
    held: Mapping[int, float],
    most: int = 4,
    number: Callable[[int, float], str] | None = None,
) -> str:
    """`number` writes an input's value, where four digits may not do."""
    write = number or (lambda _, value: f"{value:.4g}")
    parts = [
        plain(inputs.names[i])
        + (f" {with_unit(write(i, value), inputs.units[i])}" if inputs.numeric[i] else "")
        for i, value in held.items()
        if value or inputs.numeric[i]
    ]
    return ", ".join(parts[:most]) + (f" and {len(parts) - most} more" if parts[most:] else "")
