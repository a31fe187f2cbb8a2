import subprocess

import matplotlib
import pytest
from matplotlib.text import Text
from PIL import Image

from experiments.figures import learning_figure, save_figure
from experiments.figures.resizing import resize
from tests.references.programs import needs


def printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@needs("pdffonts")
def test_a_pdf_has_the_size_asked_for_and_truetype_fonts(shepherd):
    before = matplotlib.rcParams["pdf.fonttype"]
    assert (
        shepherd("plot open --method c5 --behaviour drive --size 3.5x4.5 --out a.pdf").status == 0
    )
    assert "252 x 324 pts" in printed("pdfinfo", "a.pdf")
    fonts = printed("pdffonts", "a.pdf").splitlines()[2:]
    assert fonts and all("TrueType" in font and " yes " in font for font in fonts)
    assert matplotlib.rcParams["pdf.fonttype"] == before != 42


def test_a_column_figure_is_legible_and_within_its_page(paddock):
    resize(figure := learning_figure(paddock), (3.5, 5))
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 7
    assert len({round(panel.get_position().y0, 3) for panel in figure.axes}) == 3
    drawn = figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= 3.5 and drawn.y1 <= 5


def test_saving_at_a_size_leaves_the_figure_as_it_was(tmp_path):
    figure = matplotlib.figure.Figure(layout="constrained")
    figure.subplots().plot([0, 1], label="line")
    legend = figure.legend()
    save_figure(figure, tmp_path / "a.png", (2, 3))
    save_figure(figure, tmp_path / "a.eps")
    assert Image.open(tmp_path / "a.png").size == (600, 900)
    assert "/FontType 42" in (tmp_path / "a.eps").read_text("latin-1")
    assert (figure.get_figwidth(), figure.legends) == (6.4, [legend])


@pytest.mark.parametrize("size", ["3.5", "3x4x5", "0x4", "nanx4", "800x600"])
def test_a_bad_size_is_refused(shepherd, size):
    shepherd(f"plot open --out a.png --size {size}").refused("inches")
