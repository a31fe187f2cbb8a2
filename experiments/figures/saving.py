"""Writing a figure to a file."""

import copy
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from experiments.figures.resizing import Size, resize
from extraction import InputError
from extraction.files.writing import PathLike, replacing

SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg")
_DPI, _PRINT_DPI, _MOST_PIXELS = 130, 300, 6_500
_TRUETYPE = 42  # publishers refuse Matplotlib's usual Type 3 fonts


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a figure is saved as {', '.join(SUFFIXES)}. Change the suffix.")


def save_figure(figure: Figure, path: PathLike, size: Size | None = None) -> None:
    """Save a figure atomically. A PDF or EPS file embeds TrueType fonts.

    Args:
        figure: Any Matplotlib figure. It is left as it is.
        path: Its suffix names the format: .png, .svg, .pdf, .eps or .jpg. A file there is replaced.
        size: The width and height in inches, for print. The figure is laid out again, with text
            of at least 7 points, and a .png or .jpg has 300 dots an inch.

    Examples:
        >>> from agents import load_run
        >>> from experiments.figures import run_figure, save_figure
        >>> figure = run_figure(load_run("open"), ["small"], behaviour="drive")
        >>> save_figure(figure, "drive.pdf", size=(3.5, 4.5))
    """
    check_suffix(Path(path))
    dpi: float = _DPI
    if size is not None:
        resize(figure := copy.deepcopy(figure), size)
        dpi = min(_PRINT_DPI, _MOST_PIXELS / max(size))
    fonts = matplotlib.rc_context({"pdf.fonttype": _TRUETYPE, "ps.fonttype": _TRUETYPE})
    with fonts, replacing(path) as temporary:
        figure.savefig(temporary, dpi=dpi)
