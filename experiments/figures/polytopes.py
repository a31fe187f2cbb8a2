"""Maps of direction polytopes, after Figures 8 and 9 of Nguyen, Kasmarik and Abbass."""

import dataclasses
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from scipy import ndimage

from agents import Run
from agents.control.controller import peer_of
from agents.evaluation.fidelity import is_tuned
from experiments.figures.landmarks import draw_landmarks
from experiments.figures.map_legend import add_legend, legend_height
from experiments.figures.panels import (
    LABEL_BOX,
    literal,
    panel_grid,
)
from experiments.figures.shading import draw_shades
from experiments.formatting.tables import percent, rule_count, tuned_label
from experiments.maps.choosing import AxisNames, Hold, choose_slice
from experiments.maps.labels import axis_label, held_text
from experiments.maps.polygons import ARROWS_ACROSS, Slice, lattice
from extraction import InputError, Rules
from extraction.evaluation.breakdown import SHORT_LIST, check_pair, is_short_list
from extraction.methods import method_title
from extraction.models.model import Model
from extraction.rules.text import plain
from shepherd_env import Scenario
from shepherd_env.drawing.palette import (
    ALERT,
    INK,
    WHITE,
    action_colour,
)
from shepherd_env.errors import unknown

BEHAVIOUR_TITLES = {"drive": "Driving", "collect": "Collecting", "whole": "The whole task"}
_FINE = 11  # places for a number, from one arrow to the next
_HALF_A_WORD = 0.11  # of the map
_LEAST_PIECE = 0.01  # of the map, for a further piece of a rule to have its number too


def label_axes(panel: Axes, view: Slice) -> None:
    panel.set_box_aspect(1)
    for letter, position, limits in zip("xy", view.axes, view.limits.T.tolist(), strict=True):
        label = literal(axis_label(view.rules.inputs, position))
        panel.set(**{f"{letter}lim": limits, f"{letter}label": label})
        if limits == [-180, 180]:
            panel.set(**{f"{letter}ticks": range(-180, 181, 90)})
    if view.strip:
        panel.set(ylabel="", yticks=[])
    if view.reach:
        panel.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")


def _is_narrow(region: np.ndarray, x: float, y: float) -> bool:
    """Whether more of a word at that place would lie in the region if it stood upright."""
    column, row, half = (int(share * len(region)) for share in (x, y, _HALF_A_WORD))
    level = region[row, max(column - half, 0) : column + half].sum()
    return bool(level < region[max(row - half, 0) : row + half, column].sum())


def _number_rules(panel: Axes, view: Slice) -> None:
    """Each rule's number, deep inside it. On the field, only on the upper side of the line."""
    across, rules = ARROWS_ACROSS * _FINE, view.rules
    places = lattice(across)
    fired = rules.fired(view.states(places)).reshape(across, across)
    fired[: across // 2 if view.reach else 0] = 0
    between = (abs((places * ARROWS_ACROSS + 0.5) % 1 - 0.5) < 1 / _FINE).all(axis=1)
    for number in np.unique(fired[fired > 0]).tolist():
        text = "otherwise" if rules.listed and number == len(rules) else str(number)
        pieces = ndimage.label(fired == number)[0].ravel()
        sizes = np.bincount(pieces)[1:]
        everywhere = ndimage.distance_transform_edt(np.pad(fired == number, 1))[1:-1, 1:-1].ravel()
        for piece in np.flatnonzero(sizes >= min(sizes.max(), _LEAST_PIECE * across**2)):
            depths = everywhere * (pieces == piece + 1)
            if depths.max() >= 2:
                merits = depths * np.where(between & (depths >= 3), across, 1)
                best = places[merits == merits.max()]
                x, y = best[0 if text.isdecimal() else len(best) // 2]  # a word needs room around
                upright = not text.isdecimal() and _is_narrow(fired == number, x, y)
                panel.text(
                    x, y, text, transform=panel.transAxes, ha="center", va="center", fontsize=9,
                    fontweight="bold", color=INK, bbox=LABEL_BOX, zorder=5, rotation=90 * upright,
                )  # fmt: skip


def _stripe_differences(panel: Axes, view: Slice, output: int) -> str:
    """Stripes in the colour of the network's action, or red over laws. Returns a title's line."""
    theirs = view.gaps[:, :, output] - 1 if view.shaded else view.network_actions
    middles = (np.arange(len(theirs)) + 0.5) / len(theirs)
    where: dict[str, Any] = {"transform": panel.transAxes}
    for action in np.unique(theirs[theirs >= 0]).tolist():
        area = middles, middles, 1.0 * (theirs == action)
        edged = ((INK, 0.6), 3.4), (action_colour(action), 2.4)  # to show up
        for colour, width in [(ALERT, 0.7)] if view.rules.continuous else edged:
            stripes = panel.contourf(*area, [0.5, 2], colors="none", hatches=["//"], **where)
            stripes.set(edgecolor=colour, linewidth=0, hatch_linewidth=width, zorder=1)
        panel.contour(*area, [0.5], colors=ALERT, linewidths=0.7, zorder=1, **where)
    share = float(np.mean(theirs >= 0))
    if not share:
        return "the network does the same all over this map"
    return (
        f"the network differs on {percent(share) if share >= 0.001 else 'under 0.1%'} of this map"
    )


def _draw_polygons(panel: Axes, view: Slice) -> None:
    patches = view.patches
    sizes = np.array([patch.room for patch in patches])
    boldest = 0.9 if len(patches) < 1_000 else 0.3  # so many edges would drown the colours
    polygons = PolyCollection(
        [patch.corners for patch in patches],
        facecolors=[patch.colour for patch in patches],
        edgecolors=[(WHITE, opacity) for opacity in np.clip(sizes / 0.01, 0.25, boldest)],
        linewidths=np.clip(sizes * 60, 0.1, 0.6),  # a thin polygon's edge would hide its colour
        transform=panel.transAxes,
    )
    panel.add_collection(polygons, autolim=False)


def paint_map(panel: Axes, view: Slice, scenario: Scenario | None = None, output: int = 0) -> str:
    """All that is inside the axes. Returns how far the network differs, if there is one."""
    rules, patches = view.rules, view.patches
    if view.shaded:
        draw_shades(panel, view, output)
    else:
        _draw_polygons(panel, view)
    differing = "" if view.network is None else _stripe_differences(panel, view, output)
    arrows = PolyCollection(view.arrows(), facecolors=INK, linewidths=0, transform=panel.transAxes)
    panel.add_collection(arrows, autolim=False)
    if view.reach:
        draw_landmarks(panel, view, scenario or Scenario())
    few = len({patch.rule for patch in patches} if rules.continuous else rules) <= SHORT_LIST
    if few and (view.reach or rules.listed or rules.continuous or not view.frame):
        _number_rules(panel, view)
    return differing


def map_title(view: Slice, name: str, output: int = 0) -> str:
    rules, patches = view.rules, view.patches
    partial = len(patches) < len(rules) and not (view.reach or rules.listed)
    share = f"{len(patches):,} of " if partial else "a list of " if rules.listed else ""
    title = plain(tuned_label(method_title(name), is_tuned(rules)))
    if view.shaded and len(rules.actions) > 1:
        title = f"{plain(rules.actions[output])}, by {title}"
    return f"{title}: {share}{rule_count(len(rules), rules.continuous)}"


def draw_map(
    panel: Axes, view: Slice, name: str, scenario: Scenario | None = None, output: int = 0
) -> None:
    """A `shaded` map shows one `output`."""
    differing = paint_map(panel, view, scenario, output)
    label_axes(panel, view)
    panel.set_title(f"{literal(map_title(view, name, output))}\n{differing}".strip(), fontsize=11)


def holding(view: Slice, most: int = 4) -> str:
    return literal(held_text(view.rules.inputs, view.held, most))


def is_striped(rules: Rules, differences: bool | None) -> bool:
    """Tuned rules differ from the network so widely that stripes would hide them."""
    return is_short_list(rules) and not rules.tuned if differences is None else differences


def rules_figure(
    rules: Rules,
    *,
    axes: AxisNames | None = None,
    hold: Hold | None = None,
    field: bool | None = None,
    reach: float | None = None,
    network: Model | None = None,
) -> Figure:
    """One map of rules over two inputs, with the other inputs held fixed.

    Args:
        rules: What to draw.
        axes: The names of two inputs. By default the frame's own, the two most influential of a
            table or of laws, or else the first two.
        hold: Values for other inputs, by name.
        field: Whether to draw the map on the field. By default, rules in the goal frame are.
        reach: How many metres of the field to show each way.
        network: If given, the map is striped where it takes another action than the rules, or
            where an output is more than 5% of its range from that of laws.

    Returns:
        A figure with the map and its legend. Laws have a panel and a colour bar for each output,
        except that a dog's are arrows.

    Examples:
        >>> from agents import load_run
        >>> from experiments.figures import rules_figure, save_figure
        >>> rules = load_run("paddock").rules("ecdt", "drive")
        >>> save_figure(rules_figure(rules, hold={"centre_distance": 12}), "drive.png")
    """
    check_pair(rules, network)
    view = dataclasses.replace(choose_slice(rules, axes, hold, field, reach), network=network)
    caption = textwrap.wrap(f"Holding {holding(view, 20)}", 84) if view.held else []
    count = len(rules.actions) if view.shaded else 1
    rows, columns = panel_grid(count)
    width, side = (7, 7.15) if not view.shaded else (7.4, 5.9) if count == 1 else (5.8, 4.5)
    height = rows * (side + 0.18 * (network is not None)) + 0.18 * len(caption)
    figure = Figure(figsize=(width * columns, height + legend_height([view])), layout="constrained")
    for output in range(count):
        draw_map(figure.add_subplot(rows, columns, output + 1), view, rules.method, None, output)
    if caption:
        figure.suptitle("\n".join(caption), fontsize=10)
    add_legend(figure, [view])
    return figure


def run_figure(
    run: Run,
    names: Sequence[str] | None = None,
    *,
    behaviour: str | None = None,
    axes: AxisNames | None = None,
    hold: Hold | None = None,
    field: bool | None = None,
    reach: float | None = None,
    differences: bool | None = None,
) -> Figure:
    """Maps of a run's rules: a panel for each behaviour and each rule model.

    Args:
        run: One with rules.
        names: Which of its rules. By default, all.
        behaviour: "collect" or "drive", for that one alone.
        axes: As in `rules_figure`.
        hold: Values for inputs, in every behaviour that has them.
        field: As in `rules_figure`.
        reach: As in `rules_figure`.
        differences: Whether to stripe where the network takes another action. By default, lists of
            up to 32 rules are striped, unless they were tuned.

    Returns:
        A figure with the maps and one legend.

    Examples:
        >>> from agents import load_run
        >>> from experiments.figures import run_figure, save_figure
        >>> save_figure(run_figure(load_run("open"), ["small"]), "small.png")
    """
    names, hold = names or run.rule_names(), hold or {}
    if not names:
        raise InputError(f"{run.path} holds no rules yet. Run: shepherd extract {run.path}")
    if behaviour is not None and behaviour not in run.networks:
        raise unknown("behaviour", behaviour, run.networks)
    kinds = [behaviour] if behaviour else [b for b in BEHAVIOUR_TITLES if b in run.networks]
    known = dict.fromkeys(name for kind in kinds for name in run.networks[kind].inputs.names)
    for name in hold.keys() - known.keys():
        raise unknown("input", name, known)
    views = {}
    for kind in kinds:
        mine = {key: value for key, value in hold.items() if key in run.networks[kind].inputs.names}
        asked = axes, mine, field, reach, run.frame
        views[kind] = [choose_slice(run.rules(name, kind), *asked) for name in names]
        for place, view in enumerate(views[kind]):
            if not is_striped(view.rules, differences):
                continue
            if peer_of(view.rules, run.networks[kind]):
                views[kind][place] = dataclasses.replace(view, network=run.networks[kind])
            elif differences:
                message = f"{names[place]} is not striped: its network has another kind of action."
                warnings.warn(message, stacklevel=2)
    return _behaviours_figure(views, names, run.scenario)


def _behaviours_figure(
    views: Mapping[str, list[Slice]], names: Sequence[str], scenario: Scenario
) -> Figure:
    every = [view for each in views.values() for view in each]
    rows, columns = panel_grid(len(names))
    striped = any(view.network is not None for view in every)
    alone = columns == 1  # lone maps go side by side
    height = ((4.6 + 0.3 * striped) * rows + 0.35 + 0.15 * alone) * (1 if alone else len(views))
    width = max(4.8 * (len(views) if alone else columns), 6.4)
    figure = Figure(figsize=(width, height + legend_height(every)), layout="constrained")
    titles = [
        BEHAVIOUR_TITLES[kind] + (f", at {holding(x[0])}" if x[0].held else "")
        for kind, x in views.items()
    ]
    if alone:
        for place, (title, view) in enumerate(zip(titles, every, strict=True), 1):
            draw_map(panel := figure.add_subplot(1, len(views), place), view, names[0], scenario)
            kind, at, held = title.partition(", at ")
            heading = f"{kind}, at\n{textwrap.fill(held, 52)}" if at else kind
            panel.set_title(f"{heading}\n{panel.get_title()}", fontsize=11)
    else:
        parts = figure.subfigures(len(views), 1, squeeze=False).flat
        for part, title, row in zip(parts, titles, views.values(), strict=True):
            for place, (name, view) in enumerate(zip(names, row, strict=True), 1):
                draw_map(part.add_subplot(rows, columns, place), view, name, scenario)
            part.suptitle(title, fontsize=12, wrap=True)
    add_legend(figure, every)
    return figure
