"""What a map of laws has of its own: an output on a colour scale, and the laws' borders."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from experiments.figures.panels import literal
from experiments.maps.polygons import CELLS, Slice, scale_ends
from extraction.rules.text import plain
from shepherd_env.drawing.palette import INK, SHADES

_SCALE = LinearSegmentedColormap.from_list("output", SHADES)


def draw_shades(panel: Axes, view: Slice, output: int) -> None:
    low, high = scale_ends(view.rules, view.actions.reshape(CELLS**2, -1))[output]
    (left, bottom), (right, top) = view.limits
    image = panel.imshow(
        view.actions[:, :, output], _SCALE, vmin=low, vmax=high, origin="lower",
        extent=(left, right, bottom, top), aspect="auto",
    )  # fmt: skip
    bar = panel.inset_axes((1.03, 0, 0.045, 1))  # it stays with its panel at any size
    panel.figure.colorbar(image, cax=bar, label=literal(plain(view.rules.actions[output])))
    panel.locator_params(nbins=5)
    bar.locator_params(nbins=5)
    count = len(view.patches)
    borders = LineCollection(
        view.borders(),
        colors=[(INK, 1 if view.rules.listed else float(np.clip(8 / count**0.5, 0.35, 0.8)))],
        linewidths=float(np.clip(6 / count**0.5, 0.15, 1)),  # many would drown the colours
        transform=panel.transAxes,
    )
    panel.add_collection(borders, autolim=False)
