"""A table of text, and its Markdown and LaTeX. A user's names stay text in both."""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tabulate import DataRow, Line, TableFormat, tabulate

# tabulate's own escapes leave out brackets, stars and other scripts, and would undo bold cells.
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, these two would be read as part of the \\ before it
    "*": "{*}",
    "-": "-{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "≈": r"$\approx$",
}
_LATEX_ROW = DataRow("", " & ", r" \\")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


class TextCell(NamedTuple):
    text: str
    bold: bool = False
    mark: str = ""  # set above the line


@dataclasses.dataclass(frozen=True)
class Sheet:
    """The first `words` columns are text, and the rest figures. `name` is its files' stem."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TextCell]]
    notes: Sequence[str] = ()
    words: int = 1


def cells(*texts: object) -> list[TextCell]:
    return [TextCell(str(text)) for text in texts]


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _laid_out(
    sheet: Sheet, form: str | TableFormat, header: list[str], rows: list[list[str]]
) -> str:
    sides = ["left" if column < sheet.words else "right" for column in range(len(header))]
    return tabulate(rows, header, form, colalign=sides, disable_numparse=True)


def markdown(sheet: Sheet) -> str:
    def shown(cell: TextCell) -> str:
        text = markdown_text(cell.text)
        return (f"**{text}**" if cell.bold else text) + (cell.mark and f" {cell.mark}")

    header = [markdown_text(title) for title in sheet.header]
    table = _laid_out(sheet, "pipe", header, [[shown(x) for x in row] for row in sheet.rows])
    return "\n\n".join(
        [f"## {markdown_text(sheet.title)}", table, *map(markdown_text, sheet.notes)]
    )


def _latex_character(character: str) -> str:
    """pdfLaTeX stops at a script that it has no font for, so such a letter is given by number."""
    if character in _LATEX:
        return _LATEX[character]
    latin = ord(character) < 0x100 and character.isalpha() and character not in "ÐðÞþ"
    if character.isascii() or latin:
        return character
    return rf"\unicodeletter{{{ord(character):04X}}}{{{character}}}"


def latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"-\{\}(?!-)", "-", escaped)  # only a run of hyphens would become a dash


def latex(sheet: Sheet) -> str:
    """A `longtable`, to `\\input` in a document that loads that package."""

    def shown(cell: TextCell) -> str:
        text, mark = latex_text(cell.text), latex_text(cell.mark)
        return (rf"\textbf{{{text}}}" if cell.bold else text) + (
            mark and rf"\textsuperscript{{{mark}}}"
        )

    columns = "l" * sheet.words + "r" * (len(sheet.header) - sheet.words)
    if sheet.words == len(sheet.header) > 2:  # all prose, which must wrap
        columns = "ll" + rf"p{{{0.8 / (sheet.words - 2):.2f}\linewidth}}" * (sheet.words - 2)
    top = rf"\begin{{longtable}}{{{columns}}} \caption*{{{latex_text(sheet.title)}}} \\ \hline"
    above, between, below = (
        Line(line, "", "", "") for line in (top, r"\hline \endhead", r"\hline \end{longtable}")
    )
    form = TableFormat(above, between, None, below, _LATEX_ROW, _LATEX_ROW, 0, None)
    header = [latex_text(title) for title in sheet.header]
    body = [
        _laid_out(sheet, form, header, [[shown(x) for x in row] for row in sheet.rows]),
        *(rf"\noindent {latex_text(note)}\par" for note in sheet.notes),
    ]
    if any(r"\unicodeletter" in line for line in body):
        body.insert(0, r"\providecommand{\unicodeletter}[2]{\ifdefined\Uchar #2\else[U+#1]\fi}")
    return "\n".join(body) + "\n"


def latex_document(sheets: Sequence[Sheet]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,landscape,margin=12mm]{geometry}",
        r"\usepackage{longtable}",
        r"\setlength{\LTcapwidth}{\textwidth}",
        r"\setlength{\tabcolsep}{4pt}",
        r"\begin{document}\footnotesize",
        *(rf"\input{{latex/{sheet.name}}}\bigskip" for sheet in sheets),
        r"\mbox{}\end{document}",
    ]
    return "\n".join(lines) + "\n"
