"""Options that say how to read a network's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli.groups import Group
from experiments.cli.lists import numbers

if TYPE_CHECKING:
    from extraction import Decision

PANEL = "For a network's file"


def _option(text: str, kind: Any = str | None) -> Any:
    return Annotated[kind, typer.Option(help=text, rich_help_panel=PANEL)]


def _decision(text: str) -> "Decision":
    from extraction import Decision

    try:
        threshold = float(text)
    except ValueError:
        return Decision(text)  # type: ignore[arg-type]
    return Decision("threshold", threshold)


def _parse(given: dict[str, Any]) -> dict[str, Any]:
    """As `load_network` takes them."""
    for name in given.keys() & {"names", "units", "actions"}:
        given[name] = [part.strip() for part in given[name].split(",")]
    for name in sorted(given.keys() & {"low", "high"}, reverse=True):
        given[name] = numbers(given[name], f"--{name}", blanks=True)
    if "decision" in given:
        given["decision"] = _decision(given["decision"])
    return given


GROUP = Group(
    {
        "low": _option("The box's low corner: `--low=-1,0`. A blank keeps the file's."),
        "high": _option("The box's high corner."),
        "names": _option("The inputs' names: `position,velocity`."),
        "units": _option("The inputs' units: `m,m/s`."),
        "actions": _option("The actions' names: `left,right`."),
        "vecnormalize": _option("The policy's `VecNormalize` statistics.", Path | None),
        "activation": _option("The hidden activation, where the file names none."),
        "decision": _option("`highest`, `lowest`, or a threshold for one output."),
    },
    _parse,
)
Reading = Annotated[dict[str, Any], GROUP]
