"""Options that say how to read a table, as `read_table` takes them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli.groups import Group
from experiments.cli.output import progress_bar

if TYPE_CHECKING:
    from extraction import Network, Rules, Table

PANEL = "For a table"
_MANY = list[str] | None


def _option(text: str, metavar: str, kind: Any = str | None, default: str | bool = False) -> Any:
    option = typer.Option(help=text, metavar=metavar, show_default=default, rich_help_panel=PANEL)
    return Annotated[kind, option]


def _detected(text: str, metavar: str) -> Any:
    return _option(text, metavar, default="detected")


GROUP = Group(
    {
        "label": _option("The column of classes: a name, or a position from 0.", "COLUMN"),
        "drop": _option("Columns to leave out: `id,date` or `0,1`.", "COLUMNS", _MANY),
        "categorical": _option("Columns to read as categories, as written.", "COLUMNS", _MANY),
        "missing": _option("More marks for a missing value: `--missing=-999`.", "MARKS", _MANY),
        "separator": _detected("One character, `tab` or `space`.", "CHARACTER"),
        "decimal": _detected("`point` or `comma`.", "MARK"),
        "header": _detected("The header's line, from 1, or `none`.", "LINE"),
        "encoding": _detected("Such as `cp1251` or `shift_jis`.", "NAME"),
        "sheet": _detected("A workbook's sheet: a name, or a position from 0.", "NAME"),
    }
)
Reading = Annotated[dict[str, Any], GROUP]


def read(path: Path, model: "Network | Rules | None", given: dict[str, Any]) -> "Table":
    from extraction import read_table

    with progress_bar(f"Reading {path}") as update:
        return read_table(path, model, progress=update, **given)
