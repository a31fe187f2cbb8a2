"""How rule controllers stand to the network: fidelity against size, maps, and departures."""

import dataclasses

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from agents import Comparison
from experiments.figures.map_legend import add_legend, legend_height
from experiments.figures.panels import literal
from experiments.figures.polytopes import draw_map, holding, label_axes
from experiments.formatting.tables import controller_label, percent
from experiments.maps.choosing import choose_slice
from experiments.maps.polygons import Slice
from extraction import Rules
from extraction.models.model import Model
from extraction.rules.text import plain
from shepherd_env import Scenario
from shepherd_env.drawing.palette import (
    ALERT,
    INK,
    LIGHT_GREY,
    PAPER,
    WHITE,
)


def fidelity_figure(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    panel = figure.subplots()
    with_fidelity = {name: x for name, x in comparison.items() if x.fidelity is not None}
    labelled: list[tuple[int, float]] = []
    for place, (name, result) in enumerate(with_fidelity.items()):
        size, shares = result.rules or 1, 100 * np.array([result.fidelity, result.fidelity_visited])
        uniform, visited = ("_", "_") if place else ("uniform states", "states the network visits")
        panel.plot([size, size], shares, color=LIGHT_GREY, zorder=1)
        panel.plot(
            size,
            shares[1],
            "s",
            color=INK,
            markerfacecolor=WHITE,
            markersize=9,
            label=visited,
        )
        panel.plot(size, shares[0], "o", color=INK, markersize=5, label=uniform)
        crowd = sum(0.6 < x / size < 1.6 and abs(y - shares.max()) < 5 for x, y in labelled)
        labelled.append((size, shares.max()))
        panel.annotate(
            literal(plain(controller_label(name, result))),
            (size, shares.max()),
            (0, 9 + 11 * crowd),
            textcoords="offset points",
            ha="center",
        )
    panel.set(xscale="log", xlabel="rules", ylabel="agrees with the network (%)")
    panel.margins(0.2)
    panel.set_yticks([tick for tick in panel.get_yticks() if tick <= 100])
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_departures(panel: Axes, view: Slice, network: Model) -> None:
    departs = dataclasses.replace(view, network=network).network_actions >= 0
    (left, bottom), (right, top) = view.limits
    colours = ListedColormap([PAPER, ALERT])
    panel.imshow(
        departs,
        colours,
        vmin=0,
        vmax=1,
        origin="lower",
        extent=(left, right, bottom, top),
        aspect="auto",
    )
    label_axes(panel, view)
    where = f"on {percent(departs.mean())} (red)" if departs.any() else "nowhere"
    panel.set_title(f"Departs from the network {where}", fontsize=11)


def departure_figure(name: str, rules: Rules, network: Model | None, scenario: Scenario) -> Figure:
    """The rules' map at the default slice and, beside it, where their move is not the network's."""
    view = choose_slice(rules)
    size = 5.6 if network is None else 9, 4.75 + legend_height([view])
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, 1 if network is None else 2, squeeze=False)[0]
    draw_map(panels[0], view, name, scenario)
    if network is not None:
        _draw_departures(panels[1], view, network)
    figure.suptitle(f"Holding {holding(view)}" if view.held else "", fontsize=10, wrap=True)
    add_legend(figure, [view])
    return figure


def list_figure(name: str, rules: Rules, network: Model | None, scenario: Scenario) -> Figure:
    """A short list's map at the default slice, striped where its move is not the network's."""
    view = dataclasses.replace(choose_slice(rules), network=network)
    figure = Figure(figsize=(6.4, 6.4 + legend_height([view])), layout="constrained")
    draw_map(figure.subplots(), view, name, scenario)
    figure.suptitle(f"Holding {holding(view)}" if view.held else "", fontsize=10, wrap=True)
    add_legend(figure, [view])
    return figure
