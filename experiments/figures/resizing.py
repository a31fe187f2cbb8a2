"""Laying a finished figure out again at another size, with its text still legible."""

import math
import textwrap
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from extraction import InputError

Size = tuple[float, float]
LEAST_INCHES, MOST_INCHES = 1.5, 50
_LEAST_SCALE = 0.7  # 10-point text becomes 7 points, the least that journals take
_LETTER = 0.56 / 72  # its mean width, in inches for each point of the font
_TICK_INCHES = 0.45  # what a panel's ticks and label take from its cell


def check_size(size: Size) -> None:
    if len(size) != 2 or not all(LEAST_INCHES <= side <= MOST_INCHES for side in size):
        raise InputError(
            f"A figure's size is its width and height, each from {LEAST_INCHES} to {MOST_INCHES} "
            f"inches, not {' by '.join(f'{side:g}' for side in size)}."
        )


def _wrap(text: Text, inches: float) -> None:
    letters = max(12, int(inches / (_LETTER * float(text.get_fontsize()))))
    lines = text.get_text().split("\n")
    text.set_text("\n".join(textwrap.fill(x, letters, break_long_words=False) for x in lines))


def _rearrange(part: Figure | SubFigure, panels: list[Axes], stretch: float) -> None:
    """Stack a row of panels, where that keeps their shape better. `stretch` widens the figure."""
    places = [panel.get_subplotspec() for panel in panels]
    count = len(panels)
    in_a_row = [(1, count, i, i) for i in range(count)]
    if [place and place.get_geometry() for place in places] != in_a_row:
        return

    def distortion(columns: int) -> float:
        return abs(math.log(stretch * (count / columns) ** 2))

    even = [columns for columns in range(count, 0, -1) if count % columns == 0]
    if (columns := min(even, key=distortion, default=0)) < count:
        grid = part.add_gridspec(count // columns, columns)
        for place, panel in enumerate(panels):
            panel.set_subplotspec(grid[place])
            if place % columns == 0:  # it may have shared the first panel's labels
                panel.tick_params(labelleft=True)


def _fit_panel(panel: Axes, size: Size, scale: float) -> None:
    place = panel.get_subplotspec()
    rows, columns = place.get_geometry()[:2] if place else (1, 1)
    for axis in (panel.xaxis, panel.yaxis):
        for label in axis.get_ticklabels()[:1]:  # ticks that are made later follow this
            axis.set_tick_params(which="both", labelsize=label.get_fontsize(), pad=3.5 * scale)
    _wrap(panel.title, size[0] / columns - _TICK_INCHES)
    _wrap(panel.xaxis.label, size[0] / columns - _TICK_INCHES)
    _wrap(panel.yaxis.label, size[1] / rows - _TICK_INCHES)


def _fit_legend(figure: Figure, old: Legend) -> None:
    """Matplotlib lays a legend out once, so another is made, with as many columns as fit."""
    if not old.texts:
        return
    width, title, points = figure.get_figwidth(), old.get_title(), old.texts[0].get_fontsize()
    if title.get_window_extent().width > figure.bbox.width:  # as one paragraph, it wraps evenly
        title.set_text(title.get_text().replace("\n", " "))
        _wrap(title, width - 0.1)
    for text in old.texts:
        _wrap(text, width - 0.6)
    labels = [text.get_text() for text in old.texts]
    handles = [handle for handle in old.legend_handles if handle is not None]
    for columns in range(min(len(labels), 5), 0, -1):
        figure.legends.remove(old)  # in a copied figure, `old.remove` would alter the original
        old = figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False,
            fontsize=points, title=title.get_text(), title_fontsize=points, columnspacing=1,
        )  # fmt: skip
        old.get_title().set_multialignment("center")
        if old.get_window_extent().width <= figure.bbox.width:
            break


def resize(figure: Figure, size: Size) -> None:
    """Text and markers shrink with the figure, down to a floor. Text wraps, and panels stack."""
    check_size(size)
    across, down = size / figure.get_size_inches()
    scale = min(max(math.sqrt(across * down), _LEAST_SCALE), 1)
    figure.set_size_inches(size)
    for text in set(figure.findobj(Text)):
        points = float(text.get_fontsize())
        text.set_fontsize(max(scale * points, min(points, 10 * _LEAST_SCALE)))
    for line in set(figure.findobj(Line2D)):
        line.set(markersize=scale * line.get_markersize(), linewidth=scale * line.get_linewidth())
    parts: list[Figure | SubFigure] = [*figure.subfigs] or [figure]
    for part in parts:
        panels = [panel for panel in figure.axes if panel.get_figure(root=False) is part]
        _rearrange(part, panels, across / down)
        room = part.bbox.width / figure.dpi, part.bbox.height / figure.dpi
        for panel in panels:
            _fit_panel(panel, room, scale)
        for text in part.texts:
            _wrap(text, room[0] - 0.1)
    for legend in list(figure.legends):
        _fit_legend(figure, legend)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            figure.draw_without_rendering()
        except UserWarning:
            raise InputError(
                f"At {size[0]:g} by {size[1]:g} inches, the text leaves no room for the panels. "
                "Give a larger size, or draw fewer."
            ) from None
