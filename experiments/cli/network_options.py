"""Options that say how to read a network's file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.cli.groups import Group
from experiments.cli.lists import numbers

PANEL = "For a network's file"


def _option(text: str, kind: Any = str | None) -> Any:
    return Annotated[kind, typer.Option(help=text, rich_help_panel=PANEL)]


def _parse(given: dict[str, Any]) -> dict[str, Any]:
    """As `load_network` takes them."""
    for name in given.keys() & {"names", "units", "actions"}:
        given[name] = [part.strip() for part in given[name].split(",")]
    for name in sorted(given.keys() & {"low", "high"}, reverse=True):
        given[name] = numbers(given[name], f"--{name}", blanks=True)
    return given


GROUP = Group(
    {
        "low": _option("The box's low corner: `--low=-1,0`. A blank keeps the file's."),
        "high": _option("The box's high corner."),
        "names": _option("The inputs' names: `position,velocity`."),
        "units": _option("The inputs' units: `m,m/s`."),
        "actions": _option("The actions' names: `left,right`."),
        "vecnormalize": _option("The policy's `VecNormalize` statistics.", Path | None),
        "activation": _option("The hidden activation, or one a layer, where the file names none."),
        "decision": _option(
            "`highest`, `lowest`, a threshold for one output, or `continuous`. With bounds: "
            "`continuous:-2,2` clips, and `squashed:-2,2` goes through tanh."
        ),
        "output": _option("Which of the file's outputs or parts is the policy: `logits`, `actor`."),
    },
    _parse,
)
Reading = Annotated[dict[str, Any], GROUP]
