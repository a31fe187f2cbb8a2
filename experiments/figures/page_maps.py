"""Maps for a page. Only the square is a picture: its words are the page's, so that they follow
the reader's screen and theme.
"""

import dataclasses
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from experiments.figures.map_legend import action_keys, map_notes
from experiments.figures.polytopes import map_title, paint_map
from experiments.formatting.tables import percent
from experiments.maps.choosing import choose_slice
from experiments.maps.labels import input_phrases, round_ticks
from experiments.maps.pairing import arrows_frame
from experiments.maps.polygons import Slice
from extraction import Rules
from extraction.models.model import Model
from extraction.rules.text import plain, with_unit
from shepherd_env import Frame, Scenario

_INCHES, _DPI = 3.6, 200  # so that the numbers on it can be read on a phone


def _picture(view: Slice, scenario: Scenario) -> tuple[bytes, str]:
    figure = Figure(figsize=(_INCHES, _INCHES))
    panel = figure.add_axes((0, 0, 1, 1))
    panel.set_axis_off()
    differing = paint_map(panel, view, scenario)
    panel.set(xlim=view.limits[:, 0], ylim=view.limits[:, 1])
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=_DPI, transparent=True)
    return buffer.getvalue(), differing


def _departures(view: Slice, network: Model) -> dict[str, Any]:
    """A stencil, which the page fills with its own colour."""
    departs = dataclasses.replace(view, network=network).network_actions >= 0
    Image.fromarray(departs[::-1]).save(buffer := io.BytesIO(), "png", transparency=0)
    where = f"on {percent(departs.mean())} (red)" if departs.any() else "nowhere"
    return {"title": f"Departs from the network {where}", "stencil": buffer.getvalue()}


def _axis(view: Slice, axis: int, phrase: str) -> dict[str, Any]:
    (low, high), unit = view.limits[:, axis].tolist(), view.rules.inputs.units[view.axes[axis]]
    ticks = round_ticks(low, high)
    if view.reach or (low, high) == (-180, 180):
        sign = abs if axis and view.reach else float
        ticks = [(x, f"{sign(x):.3g}") for x in np.linspace(low, high, 5).tolist()]
    return {
        "title": phrase + (f" ({plain(unit)})" if unit else ""),
        "ticks": [(round(100 * (x - low) / (high - low), 2), text) for x, text in ticks],
    }


def page_map(
    name: str, rules: Rules, frame: Frame, network: Model | None, scenario: Scenario, striped: bool
) -> dict[str, Any]:
    """A dog's rules at the default slice. Where the network differs is `striped`, or beside it."""
    view, inputs = choose_slice(rules, frame=frame), rules.inputs
    view = dataclasses.replace(
        view, frame=view.frame or arrows_frame(rules, frame), network=network if striped else None
    )
    picture, differing = _picture(view, scenario)
    phrases = [*map(plain, input_phrases(inputs, frame))]
    held = [
        f"{phrases[i]} at {with_unit(f'{x:.4g}', inputs.units[i])}" for i, x in view.held.items()
    ]
    return {
        "title": "; ".join(filter(None, [map_title(view, name), differing])),
        "picture": picture,
        "across": _axis(view, 0, phrases[view.axes[0]]),
        "up": None if view.strip else _axis(view, 1, phrases[view.axes[1]]),
        "keys": action_keys([view]),
        "notes": [f"With {' and '.join(held)}."] * bool(held) + map_notes([view]),
        "departures": None if striped or network is None else _departures(view, network),
    }
