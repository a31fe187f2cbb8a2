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
    "°": r"$^\circ$",
    "≈": r"$\approx$",
}
_LATEX_ROW = DataRow("", " & ", r" \\")
_FORMULA = {  # in a column that wraps
    r" \\textless\{\}= ": r" $\\le$~",
    r" \\textgreater\{\}= ": r" $\\ge$~",
    r" (\\textless|\\textgreater)\{\} ": r" \1{}~",
    r"(?<=[ (~])-(?=[ \d])": "$-$",
    "\n": r"\\newline ",
}
_UNBROKEN = 20  # letters of a word, after which a line may break
_ALONE_OR_INPUT = r"""% Compile this file alone, or \input it in a document that loads longtable.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\tablesbegin{\begingroup}\def\tablesend{\endgroup}
\else
  \def\tablesbegin{\documentclass{article}\usepackage[a4paper,margin=20mm]{geometry}%
    \usepackage{longtable}\begin{document}}\def\tablesend{\end{document}}
\fi
\tablesbegin\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}
\setlength{\parskip}{3pt}\setlength{\emergencystretch}{3em}\renewcommand{\arraystretch}{1.15}
"""
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


class TextCell(NamedTuple):
    text: str
    bold: bool = False
    mark: str = ""  # set above the line


@dataclasses.dataclass(frozen=True)
class Sheet:
    """The first `words` columns are text, and the rest figures. `name` is its files' stem.

    On a page, the column `wrapped` takes the width that the others leave. A line break in it, or in
    the header, is kept there, and is a space in Markdown.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TextCell]]
    notes: Sequence[str] = ()
    words: int = 1
    wrapped: int | None = None


def cells(*texts: object) -> list[TextCell]:
    return [TextCell(str(text)) for text in texts]


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text.replace("\n", " "))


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


def _wrapping(text: str) -> str:
    pieces = re.sub(rf"\S{{{_UNBROKEN}}}(?=\S{{5}})", "\\g<0>\0", text).split("\0")
    text = r"\allowbreak{}".join(map(latex_text, pieces))
    for pattern, replacement in _FORMULA.items():
        text = re.sub(pattern, replacement, text)
    return rf"\raggedright {text}"


def _stacked(title: str, side: str) -> str:
    lines = [latex_text(line) for line in title.split("\n")]
    stack = r"\\".join(lines)
    return (
        rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}" if lines[1:] else stack
    )


def _fitted(sheet: Sheet, wrapped: int, sides: str, header: list[str]) -> tuple[str, str, str]:
    """TeX that measures what the other columns leave, the columns, and a row that sizes them."""
    texts = zip(*([cell.text for cell in row] for row in sheet.rows), strict=True)
    longest = [max("\n".join(column).split("\n"), key=len) for column in texts]
    own = 0.58 * max(len(longest[wrapped]), len(sheet.header[wrapped])) + 1
    widest, titles = [*map(latex_text, longest)], list(header)
    widest[wrapped] = titles[wrapped] = ""
    rest = (
        rf"\begin{{tabular}}{{{sides}}}{' & '.join(titles)}\\ {' & '.join(widest)}\end{{tabular}}"
    )
    measuring = [
        r"\ifdefined\wrapwidth\else\newlength\wrapwidth\fi",
        rf"\settowidth\wrapwidth{{{rest}}}",
        r"\wrapwidth=\dimexpr\linewidth-\wrapwidth-1em\relax",
        rf"\ifdim\wrapwidth>{own:.1f}em \wrapwidth={own:.1f}em\fi",
        r"\ifdim\wrapwidth<5em \scriptsize\tabcolsep=1.5pt \wrapwidth=6em\fi",
    ]
    columns = rf"{sides[:wrapped]}p{{\wrapwidth}}{sides[wrapped + 1 :]}"
    return "\n".join(measuring) + "\n", columns, rf"{' & '.join(widest)} \kill "


def latex(sheet: Sheet) -> str:
    """A `longtable`, to `\\input` in a document that loads that package."""

    def shown(cell: TextCell, column: int) -> str:
        text = (_wrapping if column == sheet.wrapped else latex_text)(cell.text)
        mark = latex_text(cell.mark)
        return (rf"\textbf{{{text}}}" if cell.bold else text) + (
            mark and rf"\textsuperscript{{{mark}}}"
        )

    sides = "l" * sheet.words + "r" * (len(sheet.header) - sheet.words)
    header = [_stacked(*each) for each in zip(sheet.header, sides, strict=True)]
    before, columns, sizing = "", sides, ""
    if sheet.wrapped is not None:
        before, columns, sizing = _fitted(sheet, sheet.wrapped, sides, header)
    elif sheet.words == len(sheet.header) > 2:  # all prose, which must wrap
        columns = "ll" + rf"p{{{0.8 / (sheet.words - 2):.2f}\linewidth}}" * (sheet.words - 2)
    caption = rf"\caption*{{{latex_text(sheet.title)}}}"
    top = rf"\begin{{longtable}}{{{columns}}} {caption} \\ {sizing}\hline"
    above, between, below = (
        Line(line, "", "", "") for line in (top, r"\hline \endhead", r"\hline \end{longtable}")
    )
    form = TableFormat(above, between, None, below, _LATEX_ROW, _LATEX_ROW, 0, None)
    rows = [[shown(cell, column) for column, cell in enumerate(row)] for row in sheet.rows]
    body = [
        before + _laid_out(sheet, form, header, rows),
        *(rf"\noindent {latex_text(note)}\par" for note in sheet.notes),
    ]
    if any(r"\unicodeletter" in line for line in body):
        body.insert(0, r"\providecommand{\unicodeletter}[2]{\ifdefined\Uchar #2\else[U+#1]\fi}")
    return "\n".join(body) + "\n"


def latex_file(sheets: Sequence[Sheet]) -> str:
    tables = [f"\\begingroup\n{latex(sheet)}\\endgroup\n" for sheet in sheets]
    return _ALONE_OR_INPUT + "\\bigskip\n".join(tables) + "\\tablesend\n"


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
