"""Options that several commands share, and the parsing of lists in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from shepherd_env import Scenario

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Replace results that are already there.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds all that is random.")]
RunArgument = Annotated[
    str,
    typer.Argument(
        metavar="RUN", help="A run's folder, or a shipped run: `paddock`, `open`, `scattered`."
    ),
]
RunOrRules = Annotated[str, typer.Argument(metavar="RUN|RULES", help="A run, or a rules file.")]
ScenarioName = Annotated[
    str | None,
    typer.Option("--scenario", help="`paddock`, `open`, `scattered` or a TOML file."),
]
Sheep = Annotated[int | None, typer.Option(help="The size of the flock, from 1 to 10,000.")]
Neighbours = Annotated[
    str | None, typer.Option(help="How many nearest sheep attract each one, or `all`.")
]
FigureSize = Annotated[
    str | None,
    typer.Option("--size", metavar="WxH", help="The figure's size in inches, such as `3.5x4`."),
]


def figure_size(text: str | None) -> tuple[float, float] | None:
    """A `FigureSize`, as `save_figure` takes it."""
    if text is None:
        return None
    from experiments.figures.resizing import check_size

    try:
        width, height = map(float, text.lower().replace("\N{MULTIPLICATION SIGN}", "x").split("x"))
    except ValueError:
        message = f"{text!r} is not a width and a height in inches, such as 3.5x4"
        raise typer.BadParameter(message, param_hint="--size") from None
    check_size((width, height))
    return width, height


def scenario_from(
    base: "Scenario | str", name: str | None, sheep: int | None, neighbours: str | None
) -> "Scenario":
    """The named scenario, or else `base`, with the flock's options applied."""
    from shepherd_env import load_scenario

    count = int(neighbours) if neighbours and neighbours.isdecimal() else neighbours
    return load_scenario(base if name is None else name, sheep=sheep, neighbours=count)


def refuse_unused(given: Mapping[str, object], subject: str) -> None:
    """Refuse an option that would have no effect here."""
    for name, value in given.items():
        if value is not None:
            raise typer.BadParameter(
                f"it applies only to {subject}", param_hint=f"--{name.replace('_', '-')}"
            )


def is_file(source: str) -> bool:
    """Whether an argument means a file, present or not, rather than a run."""
    path = Path(source)
    return path.is_file() or (path.suffix[1:].isalpha() and not path.is_dir())


def check_outputs(paths: Iterable[Path], force: bool, option: str = "--out") -> None:
    from agents.runs import folders

    folders.check_outputs(paths, force, option)


def check_rules_out(source: str, out: Path | None, force: bool) -> None:
    """As `check_outputs`, for the rules that are made from the network in `source`."""
    from extraction import InputError
    from extraction.rules.storage import check_suffix

    if out is not None:
        check_suffix(out)
        if out.resolve() == Path(source).resolve():
            raise InputError(f"{out} is the network itself. Choose another --out.")
        check_outputs([out], force)
