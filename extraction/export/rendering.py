"""Filling the templates of exported code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from extraction.export.branches import Branches, Syntax, reads_as_branches, variables
from extraction.export.exported_rules import ExportedRules
from extraction.export.tables import NOTES, table_lines, tables_of
from extraction.models.decision import Decision

TEMPLATES = Path(__file__).parent / "templates"


def _bounds(decision: Decision) -> list[tuple[float | None, float | None]]:
    """Each output's low and high, or None for no bound; or if squashed, its middle and reach."""
    if decision.squash:
        ends = zip(decision.low, decision.high, strict=True)
        return [((low + high) / 2, (high - low) / 2) for low, high in ends]
    stored = decision.to_dict()
    return list(zip(stored.get("low", ()), stored.get("high", ()), strict=True))


def policy_values(subject: ExportedRules, syntax: Syntax) -> dict[str, Any]:
    """What a `policy` template needs: `branches` and their `variables`, or else `tables`."""
    rules, small = subject.rules, reads_as_branches(subject.rules)
    tables = {} if small else tables_of(rules)
    return {
        "name": subject.name,
        "header": list(subject.header()),
        "inputs": len(rules.inputs),
        "actions": len(rules.actions),
        "has_scores": rules.has_scores and not rules.continuous,
        "continuous": rules.continuous,
        "squash": rules.decision.squash,
        "bounds": _bounds(rules.decision),
        "branches": list(Branches(rules, syntax)) if small else [],
        "variables": variables(rules) if small else {},
        "tables": tables,
        "has_weights": bool(tables.keys() & {"tests", "scores", "laws"}),
    }


def render(template: Path, **values: Any) -> Iterator[str]:
    """A template's text, piece by piece. It may include its neighbours, and this package's."""
    import jinja2  # only exports need it

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {"notes": NOTES, "table_lines": table_lines}
    return templates.get_template(template.name).generate(**values)
