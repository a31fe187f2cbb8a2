"""Maps of direction polytopes, after Figures 8 and 9 of Nguyen, Kasmarik and Abbass."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch as Swatch

from agents import Run
from experiments import maps
from experiments.figures.saving import literal
from extraction import InputError, Inputs, Rules
from extraction.rules.text import plain
from shepherd_env.errors import unknown

METHOD_TITLES = {"c5": "C5", "cnet": "Extended C-Net", "ecdt": "EC-DT"}
BEHAVIOUR_TITLES = {"drive": "Driving", "collect": "Collecting", "whole": "The whole task"}
_GLYPHS = "→↗↑↖←↙↓↘"


def label_axes(panel: Axes, inputs: Inputs, axes: tuple[int, int]) -> None:
    panel.set_box_aspect(1)
    for letter, position in zip("xy", axes, strict=True):
        limits = inputs.low[position], inputs.high[position]
        label = literal(maps.axis_label(inputs, position))
        panel.set(**{f"{letter}lim": limits, f"{letter}label": label})
        if limits == (-180, 180):
            panel.set(**{f"{letter}ticks": range(-180, 181, 90)})


def draw_map(
    panel: Axes, rules: Rules, title: str, axes: tuple[int, int], held: Mapping[int, float]
) -> None:
    patches = maps.slice_patches(rules, axes, held)
    rooms, arrows = [patch.room() for patch in patches], []
    sizes = np.array([size for _, size in rooms])
    for patch, (middle, size) in zip(patches, rooms, strict=True):
        if (direction := maps.action_arrow(rules.actions[patch.action])) is not None:
            arrows.append(maps.arrow_outline(middle, direction, size))
    boldest = 0.9 if len(patches) < 1_000 else 0.3  # so many edges would drown the colours
    polygons = PolyCollection(
        [patch.corners for patch in patches],
        facecolors=[maps.action_colour(patch.action) for patch in patches],
        edgecolors=[(1, 1, 1, opacity) for opacity in np.clip(sizes / 0.01, 0.25, boldest)],
        linewidths=np.clip(sizes * 60, 0.1, 0.6),  # a thin polygon's edge would hide its colour
        transform=panel.transAxes,
    )
    panel.add_collection(polygons, autolim=False)
    drawn = PolyCollection(arrows, facecolors=maps.INK, linewidths=0, transform=panel.transAxes)
    panel.add_collection(drawn, autolim=False)
    label_axes(panel, rules.inputs, axes)
    share = f"{len(patches):,} of " if len(patches) < len(rules) else ""
    panel.set_title(f"{literal(plain(title))}: {share}{len(rules):,} rules", fontsize=11)


def add_legend(figure: Figure, actions: Sequence[str]) -> None:
    swatches, moves = [], False
    for action, name in enumerate(actions):
        label = literal(plain(name))
        if (arrow := maps.action_arrow(name)) is not None:
            label += " " + _GLYPHS[round(np.arctan2(arrow[1], arrow[0]) / (np.pi / 4)) % 8]
            moves = True
        swatches.append(Swatch(facecolor=maps.action_colour(action), label=f" {label}"))
    title = "The dog's move. Directions: 0° is east, 90° north." if moves else None
    columns = min(len(actions), 4)
    figure.legend(
        handles=swatches, loc="outside lower center", ncols=columns, frameon=False, title=title
    )


def rules_figure(
    rules: Rules,
    *,
    axes: tuple[str | int, str | int] | None = None,
    hold: Mapping[str, float] | None = None,
) -> Figure:
    """One map over two inputs, with the others at `hold` or their defaults."""
    chosen, held = maps.choose_slice(rules.inputs, axes, hold or {})
    figure = Figure(figsize=(7, 7.4), layout="constrained")
    draw_map(figure.subplots(), rules, METHOD_TITLES.get(rules.method, rules.method), chosen, held)
    if held:
        figure.suptitle(
            literal(f"Holding {maps.held_text(rules.inputs, held)}"), fontsize=10, wrap=True
        )
    add_legend(figure, rules.actions)
    return figure


def run_figure(
    run: Run,
    names: Sequence[str] | None = None,
    *,
    behaviour: str | None = None,
    axes: tuple[str | int, str | int] | None = None,
    hold: Mapping[str, float] | None = None,
) -> Figure:
    """A row of maps for each behaviour, with a panel for each of the run's rules in `names`.

    `hold` changes an input in every row that has it.
    """
    names, hold = names or run.rule_names(), hold or {}
    if not names:
        raise InputError(f"{run.path} holds no rules yet. Run: shepherd extract {run.path}")
    if behaviour is not None and behaviour not in run.networks:
        raise unknown("behaviour", behaviour, run.networks)
    behaviours = (
        [behaviour] if behaviour else [name for name in BEHAVIOUR_TITLES if name in run.networks]
    )
    known = dict.fromkeys(name for b in behaviours for name in run.networks[b].inputs.names)
    for name in hold.keys() - known.keys():
        raise unknown("input", name, known)
    size = max(4.6 * len(names), 6.4), 4.9 * len(behaviours) + 0.7
    figure = Figure(figsize=size, layout="constrained")
    rows = figure.subfigures(len(behaviours), squeeze=False)[:, 0]
    for row, kind in zip(rows, behaviours, strict=True):
        inputs = run.networks[kind].inputs
        mine = {name: value for name, value in hold.items() if name in inputs.names}
        chosen, held = maps.choose_slice(inputs, axes, mine)
        row.suptitle(f"{BEHAVIOUR_TITLES[kind]}, holding {maps.held_text(inputs, held)}", wrap=True)
        for panel, name in zip(row.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            draw_map(panel, run.rules(name, kind), METHOD_TITLES.get(name, name), chosen, held)
    add_legend(figure, run.networks[behaviours[0]].actions)
    return figure
