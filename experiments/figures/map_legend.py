"""The one legend below a figure's maps."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from agents.evaluation.fidelity import is_tuned
from experiments.figures.panels import literal
from experiments.maps.polygons import Slice
from extraction.models.decision import TOLERANCE
from extraction.rules.text import plain
from shepherd_env.drawing.palette import action_colour, arrow_glyph

_COLUMNS = 4


def map_notes(views: Sequence[Slice]) -> list[str]:
    keys = (x.field_map.legend if x.field_map else x.frame.map_legend for x in views if x.frame)
    lines = list(dict.fromkeys(keys))
    laws = [each for each in views if each.rules.continuous]
    choices = [each for each in views if not each.rules.continuous]
    if any(each.shaded for each in laws):
        lines.append("Each outlined region is one law.")
    elif laws:
        lines.append("On a map of laws, each coloured region is one law.")
    if any(each.rules.listed and not each.reach for each in choices):
        lines.append("Earlier rules cover later ones. In the pale part, the default decides.")
    if any(each.network is not None for each in choices):
        lines.append(
            "Numbers are rules. Red outlines mark where the network differs.\n"
            "The stripes in them have the colour of the network's action."
        )
    if any(each.network is not None for each in laws):
        lines.append(f"Red stripes: the network differs by over {TOLERANCE:.0%} of the range.")
    if any(is_tuned(each.rules) for each in views):
        lines.append("Tuned rules are not a copy of the network.")
    return lines


def action_keys(views: Sequence[Slice]) -> list[tuple[str, str]]:
    """Each action's colour and name."""
    choices, keys = [each for each in views if not each.rules.continuous], []
    if not choices:
        return []
    view = max(choices, key=lambda each: len(each.rules.actions))
    for action, name in enumerate(view.rules.actions):
        label = plain(name)
        # A field map mirrors sideways moves about its line, so no one arrow stands for them.
        if view.frame and not (view.reach and abs(view.frame.arrows[action][1]) > 0.1):
            label += f" {arrow_glyph(view.frame.arrows[action])}"
        keys.append((action_colour(action), label))
    return keys


def legend_height(views: Sequence[Slice]) -> float:
    """In inches."""
    rows = math.ceil(len(action_keys(views)) / _COLUMNS)
    return 0.43 + 0.22 * (rows + len("\n".join(map_notes(views)).splitlines()))


def add_legend(figure: Figure, views: Sequence[Slice]) -> None:
    swatches = [Patch(facecolor=x, label=f" {literal(name)}") for x, name in action_keys(views)]
    notes = "\n".join(map_notes(views))
    if not swatches:
        figure.supxlabel(notes, fontsize=10)
        return
    legend = figure.legend(
        handles=swatches,
        loc="outside lower center",
        ncols=min(len(swatches), _COLUMNS),
        frameon=False,
        title=notes,
    )
    legend.get_title().set_multialignment("center")
