"""Rules as C99, with no allocation and no library."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from extraction.export.branches import Syntax, indented, joined, score_lines
from extraction.export.exported_rules import ExportedRules
from extraction.export.rendering import TEMPLATES, policy_values, render

_DELIMITERS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")  # of comments and trigraphs


def _inert(text: str) -> str:
    """Printable text that stays inside a comment."""
    return _DELIMITERS.sub(" ", text)


def _opening(conditions: Sequence[Sequence[str]]) -> Iterator[str]:
    first, *rest = joined(conditions, "&&")
    *lines, last = [f"if ({first}", *indented(rest)]
    yield from [*lines, f"{last}) {{"]


def _highest(scores: Sequence[tuple[list[str], str]], numbers: Sequence[int]) -> Iterator[str]:
    yield f"static const long rules[] = {{{', '.join(map(str, numbers))}}};"
    yield "const double scores[] = {"
    yield from indented(score_lines(scores))
    yield "};"
    yield f"const int action = highest(scores, {len(numbers)});"
    yield "return (Verdict){.rule = rules[action], .action = action};"


def _law(outputs: Sequence[tuple[list[str], str]], number: int) -> Iterator[str]:
    for place, ((first, *rest), comment) in enumerate(outputs):
        *lines, last = [f"action[{place}] = {first}", *indented(rest)]
        yield from [*lines, f"{last};  {comment}"]
    yield f"return {number};"


def _type_of(table: np.ndarray) -> str:
    """The smallest type that holds the table on any machine."""
    if table.dtype.kind == "f":
        return "double"
    most = np.abs(table).max()
    return "signed char" if most < 2**7 else "short" if most < 2**15 else "long"


_SYNTAX = Syntax(
    comment=lambda text: f"/* {_inert(text)} */",
    opening=_opening,
    otherwise="} else {",
    closing=("}",),
    verdict="return (Verdict){{.rule = {rule}, .action = {action}}};",
    highest=_highest,
    law=_law,
)


def render_c(template: Path, subjects: Sequence[ExportedRules], **values: Any) -> Iterator[str]:
    policies = [policy_values(subject, _SYNTAX) for subject in subjects]
    return render(template, policies=policies, inert=_inert, type_of=_type_of, **values)


def c_source(subject: ExportedRules) -> Iterator[str]:
    limits = subject.rules.inputs.limits
    return render_c(TEMPLATES / "rules.c.jinja", [subject], limits=limits)
