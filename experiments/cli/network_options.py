"""Options that say how to read a network's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from extraction import Decision

PANEL = "For a network's file"


def _option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel=PANEL)


Low = Annotated[
    str | None, _option("The box's low corner: `--low=-1,0`. A blank keeps the file's.")
]
High = Annotated[str | None, _option("The box's high corner.")]
Names = Annotated[str | None, _option("The inputs' names: `position,velocity`.")]
Units = Annotated[str | None, _option("The inputs' units: `m,m/s`.")]
Actions = Annotated[str | None, _option("The actions' names: `left,right`.")]
Activation = Annotated[str | None, _option("The hidden activation, where the file names none.")]
Decides = Annotated[str | None, _option("`highest`, `lowest`, or a threshold for one output.")]
Statistics = Annotated[Path | None, _option("The policy's `VecNormalize` statistics.")]


def _listed(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",")]


def _bounds(text: str | None, option: str) -> list[float | None] | None:
    try:
        return None if text is None else [float(x) if x else None for x in _listed(text) or ()]
    except ValueError:
        message = f"{text!r} is not a list of numbers, such as -1,2.5"
        raise typer.BadParameter(message, param_hint=option) from None


def _decision(text: str | None) -> "Decision | None":
    from extraction import Decision

    try:
        threshold = float(text or "")
    except ValueError:
        return None if text is None else Decision(text)  # type: ignore[arg-type]
    return Decision("threshold", threshold)


def parse(**given: Any) -> dict[str, Any]:
    """The options that were given, as `load_network` takes them."""
    parsed = {name: _listed(given.get(name)) for name in ("names", "units", "actions")}
    bounds = {name: _bounds(given.get(name), f"--{name}") for name in ("low", "high")}
    options = given | parsed | bounds | {"decision": _decision(given.get("decision"))}
    return {name: value for name, value in options.items() if value is not None}
