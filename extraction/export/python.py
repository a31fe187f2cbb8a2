"""Rules as a Python module that needs only the standard library."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from extraction.export.branches import Syntax, indented, joined, score_lines
from extraction.export.exported_rules import ExportedRules
from extraction.export.rendering import TEMPLATES, policy_values, render


def _opening(conditions: Sequence[Sequence[str]]) -> Iterator[str]:
    lines = joined(conditions, "and")
    yield from ["if (", *indented(lines), "):"] if lines[1:] else [f"if {lines[0]}:"]


def _highest(scores: Sequence[tuple[list[str], str]], numbers: Sequence[int]) -> Iterator[str]:
    yield "scores = ["
    yield from indented(score_lines(scores))
    yield "]"
    yield "action = scores.index(max(scores))"
    yield f"return _Verdict(rule={list(numbers)}[action], action=action)"


def _law(outputs: Sequence[tuple[list[str], str]], number: int) -> Iterator[str]:
    yield f"return {number}, ["
    yield from indented(score_lines(outputs))
    yield "]"


_SYNTAX = Syntax(
    comment="# {}".format,
    opening=_opening,
    otherwise="else:",
    closing=(),
    verdict="return _Verdict(rule={rule}, action={action})",
    highest=_highest,
    law=_law,
)


def render_python(
    template: Path, subjects: Sequence[ExportedRules], **values: Any
) -> Iterator[str]:
    policies = [policy_values(subject, _SYNTAX) for subject in subjects]
    return render(template, policies=policies, literal=repr, **values)


def python_source(subject: ExportedRules) -> Iterator[str]:
    rules = subject.rules
    return render_python(TEMPLATES / "rules.py.jinja", [subject], rules=rules)
