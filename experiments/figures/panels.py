"""What all figures share: their panels, the style of a series, the legend, and safe text."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shepherd_env.drawing.palette import SERIES, WHITE

LABEL_BOX = {"boxstyle": "round,pad=0.2", "facecolor": WHITE, "edgecolor": "none", "alpha": 0.92}
_MARKERS = "os^Dv*PX"
_MOST_COLUMNS = 4
_HANDLE_INCHES, _LETTER_INCHES = 0.7, 0.08  # of a legend's entry


def literal(text: str) -> str:
    """A user's text, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def panel_grid(count: int) -> tuple[int, int]:
    """Rows and columns, with the rows as even as they can be."""
    rows = math.ceil(count / _MOST_COLUMNS)
    return rows, math.ceil(count / rows)


def panels(count: int, width: float, height: float, below: float = 0) -> tuple[Figure, list[Axes]]:
    """So many panels of this size in inches, with room `below` for a legend."""
    rows, columns = panel_grid(count)
    figure = Figure(
        figsize=(max(width * columns, 6.4), height * rows + below), layout="constrained"
    )
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def series_style(number: int) -> dict[str, Any]:
    """A colour and a marker, so that colour is never the only difference."""
    return {"color": SERIES[number % len(SERIES)], "marker": _MARKERS[number % len(_MARKERS)]}


def shared_legend(figure: Figure, title: str | None = None) -> None:
    """One legend below all the panels, with each label once."""
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    widest = _HANDLE_INCHES + _LETTER_INCHES * max(map(len, entries), default=0)
    fitting = max(1, int(figure.get_figwidth() / widest))
    figure.legend(
        entries.values(), entries, title=title, loc="outside lower center", frameon=False,
        ncols=min(len(entries), _MOST_COLUMNS, fitting),
    )  # fmt: skip
