"""A figure as a study's report shows it."""

from typing import NamedTuple

from matplotlib.figure import Figure


class CaptionedFigure(NamedTuple):
    name: str  # its file's stem, which holds nothing of the user's
    title: str
    caption: str
    figure: Figure
