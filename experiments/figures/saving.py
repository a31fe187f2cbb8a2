"""Writing a figure to a file."""

from pathlib import Path

from matplotlib.figure import Figure

from extraction import InputError
from extraction.files.writing import PathLike, replacing

SUFFIXES = (".png", ".svg", ".pdf", ".jpg")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a figure is saved as {', '.join(SUFFIXES)}. Change the suffix.")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Save a figure atomically.

    Args:
        figure: Any Matplotlib figure.
        path: Its suffix names the format: .png, .svg, .pdf or .jpg. A file there is replaced.

    Examples:
        >>> from agents import load_run
        >>> from experiments.figures import run_figure, save_figure
        >>> save_figure(run_figure(load_run("open"), ["small"], behaviour="drive"), "drive.svg")
    """
    check_suffix(Path(path))
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=130)
