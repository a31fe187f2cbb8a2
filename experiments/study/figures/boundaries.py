"""Figures 6 to 9: the rules of C5, Extended C-Net and EC-DT as maps."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from experiments.figures.map_legend import add_legend, legend_height
from experiments.figures.panels import (
    literal,
    panels,
)
from experiments.figures.polytopes import (
    BEHAVIOUR_TITLES,
    draw_map,
    holding,
    label_axes,
)
from experiments.maps.choosing import choose_slice
from experiments.maps.polygons import Slice, lattice
from experiments.study.data_sets import SYNTHETIC
from experiments.study.description import Problem, ShepherdingProblem, TableProblem
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.findings import Findings
from extraction import Rules
from shepherd_env.drawing.palette import (
    INK,
)

_FIRST = "The rules are the first that the study took, from its first network."
_SKIN, _RED, _PIXELS = "1", 255, 512  # UCI's label for skin, the paper's slice, and its grain


def _mapped_rules(findings: Findings, problem: Problem, **place: Any) -> dict[str, Rules]:
    methods = [findings.plan.study.methods[name] for name in problem.methods]
    found = {
        method.name: findings.first_rules(problem.name, method.name, **place)
        for method in methods
        if method.record.by_default
    }
    return {name: rules for name, rules in found.items() if rules is not None}


def _rules_on(findings: Findings, data: str) -> dict[str, Rules]:
    problem = next((x for x in findings.plan.study.of_kind(TableProblem) if x.data == data), None)
    return _mapped_rules(findings, problem) if problem else {}


def _maps(views: Mapping[str, Slice], **options: Any) -> Figure:
    figure, drawn = panels(len(views), 4.4, 4.5, legend_height(list(views.values())))
    for panel, (name, view) in zip(drawn, views.items(), strict=True):
        draw_map(panel, view, name, **options)
    add_legend(figure, list(views.values()))
    return figure


def p2_maps(findings: Findings) -> Iterator[CaptionedFigure]:
    if not (found := _rules_on(findings, SYNTHETIC)):
        return
    figure = _maps({name: choose_slice(rules, (0, 1)) for name, rules in found.items()})
    angles = np.linspace(0, np.pi / 2, 100)
    for panel in figure.axes:
        for square, dashes in ((4, ":"), (5, "-"), (6, ":")):
            arc = np.sqrt(square) * np.array([np.cos(angles), np.sin(angles)])
            panel.plot(*arc, color=INK, linestyle=dashes, linewidth=0.9)
    caption = (
        f"The solid arc is the true boundary, and the data lie between the dotted ones. {_FIRST}"
    )
    yield CaptionedFigure("figure-6", "Figure 6. Decision hyperplanes for P2", caption, figure)


def _draw_skin(panel: Axes, view: Slice) -> None:
    rules, skin = view.rules, view.rules.actions.index(_SKIN)
    states = view.states(lattice(_PIXELS))
    colours = states[:, [rules.inputs.index(name) for name in "RGB"]] / 255
    veil = np.where(rules.predict(states) == skin, 0, 0.7)[:, None]
    image = (colours * (1 - veil) + veil).reshape(_PIXELS, _PIXELS, 3)
    panel.imshow(image, origin="lower", extent=tuple(view.limits.T.ravel()), aspect="auto")
    outlines = [patch.corners for patch in view.patches if patch.action == skin]
    edges = PolyCollection(
        outlines, facecolors="none", edgecolors=INK, linewidths=0.5, transform=panel.transAxes
    )
    panel.add_collection(edges, autolim=False)
    label_axes(panel, view)


def skin_maps(findings: Findings) -> Iterator[CaptionedFigure]:
    found = _rules_on(findings, "skin")
    if not found or any(_SKIN not in rules.actions for rules in found.values()):
        return
    figure, drawn = panels(len(found), 4.4, 4.5, 0.4)
    for panel, (name, rules) in zip(drawn, found.items(), strict=True):
        red = min(_RED, rules.inputs.high[rules.inputs.index("R")])
        _draw_skin(panel, choose_slice(rules, ("B", "G"), {"R": red}))
        panel.set_title(literal(findings.plan.study.methods[name].title), fontsize=11)
    caption = (
        f"Every colour with R = {red:g}. Those that the rules call skin are at full strength, and "
        f"each rule for skin is outlined, even where a list's earlier rules cover it. {_FIRST}"
    )
    yield CaptionedFigure("figure-7", "Figure 7. The colours of skin", caption, figure)


def direction_maps(findings: Findings) -> Iterator[CaptionedFigure]:
    for problem in findings.plan.study.of_kind(ShepherdingProblem):
        for number, behaviour in ((8, "drive"), (9, "collect")):
            if found := _mapped_rules(findings, problem, behaviour=behaviour):
                views = {name: choose_slice(rules) for name, rules in found.items()}
                figure = _maps(views, scenario=problem.scenario)
                figure.suptitle(f"Holding {holding(next(iter(views.values())))}", fontsize=10)
                title = f"Figure {number}. {BEHAVIOUR_TITLES[behaviour]} in {problem.name}"
                yield CaptionedFigure(f"figure-{number}", title, _FIRST, figure)
