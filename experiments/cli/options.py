"""Options that several commands share, and the parsing of lists in them."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from agents import Run
    from extraction.models.model import Model
    from shepherd_env import Frame, Scenario

SCENARIO_NAMES = "`paddock`, `open`, `scattered`, `gate`, `pen`, `orchard`, `team`"
FRAME_NAMES = "`world`, `goal`, or your own as `module:object` or `file.py:object`"
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Replace results that are already there.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds all that is random.")]
RunArgument = Annotated[
    str,
    typer.Argument(metavar="RUN", help=f"A run's folder, or a shipped run: {SCENARIO_NAMES}."),
]
RunOrRules = Annotated[str, typer.Argument(metavar="RUN|RULES", help="A run, or a rules file.")]
ScenarioName = Annotated[
    str | None,
    typer.Option("--scenario", help=f"{SCENARIO_NAMES}, `random-7` or a TOML file."),
]
Sheep = Annotated[int | None, typer.Option(help="The size of the flock, from 1 to 10,000.")]
Neighbours = Annotated[
    str | None, typer.Option(help="How many nearest sheep attract each one, or `all`.")
]
Dogs = Annotated[int | None, typer.Option(help="The size of the team, from 1 to 16.")]
ROBOT = "A robot's limits"
LIMITS = {
    "delay": "The dog sees the state of so many steps ago.",
    "max_turn": "The most degrees that the dog turns in a step.",
    "noise": "Metres of error in each position that the dog sees.",
}


def limit_option(name: str, more: str = "") -> Any:
    return typer.Option(help=f"{LIMITS[name]} {more}".strip(), rich_help_panel=ROBOT)


Delay = Annotated[int | None, limit_option("delay")]
MaxTurn = Annotated[float | None, limit_option("max_turn")]
Noise = Annotated[float | None, limit_option("noise")]
Delays = Annotated[str | None, limit_option("delay", "Or a list: `0,5,10`.")]
MaxTurns = Annotated[str | None, limit_option("max_turn", "Or a list, where 180 is no limit.")]
Noises = Annotated[str | None, limit_option("noise", "Or a list.")]
Rescale = Annotated[
    bool, typer.Option("--rescale", help="Fit the run's policies to the size of `--scenario`.")
]
FrameOption = Annotated[
    str | None,
    typer.Option(
        "--frame", help="Its frame, if that is your own: `module:object` or `file.py:object`."
    ),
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
    base: "Scenario | str",
    name: str | None,
    sheep: int | None,
    neighbours: str | None,
    dogs: int | None = None,
    **limits: float | None,
) -> "Scenario":
    """The named scenario, or else `base`, with the flock's options applied."""
    from shepherd_env import load_scenario

    count = int(neighbours) if neighbours and neighbours.isdecimal() else neighbours
    source = base if name is None else name
    return load_scenario(source, sheep=sheep, neighbours=count, dogs=dogs, **limits)


def find_frame(name: str | None) -> "Frame | None":
    """A built-in frame by name, or the user's own. Nothing else makes a command import one."""
    if name is None:
        return None
    from agents.control.own_code import own_object
    from extraction import InputError
    from shepherd_env import Frame
    from shepherd_env.frames.registry import FRAMES, remember

    if name in FRAMES:
        return FRAMES[name]
    if ":" not in name:
        raise InputError(
            f"Unknown frame {name!r}. Choose from {', '.join(FRAMES)}, or name your own as "
            f"module:object or file.py:object."
        )
    if not isinstance(found := own_object(name), Frame):
        raise InputError(f"{name} is not a frame. Name what make_frame returns.")
    return remember(found)  # its words, and not those of a later frame with the same inputs


def frame_flag(frame: str | None) -> str:
    """What a suggested command must repeat, since a run does not say where its frame is."""
    return f" --frame {shlex.quote(frame)}" if frame and ":" in frame else ""


def open_run(
    source: str, frame: str | None, rescale: bool = False, scenario: str | None = None
) -> "Run":
    """A run, with the frame that a `FrameOption` names, and fitted to `scenario` if asked."""
    from agents import load_run

    if scenario is None:
        refuse_unused({"rescale": rescale or None}, "another arena, given by --scenario")
    run = load_run(source, find_frame(frame))
    return run.rescaled(scenario) if rescale and scenario else run


def lend_words(frame: str | None, model: "Model", source: object) -> None:
    """Load the frame that a `FrameOption` names, in whose words a file's model is then put."""
    if (found := find_frame(frame)) is None:
        return
    from extraction import InputError

    if model.inputs.names not in [tuple(x.name for x in each) for each in found.inputs.values()]:
        raise InputError(
            f"{source} has the inputs {', '.join(model.inputs.names)}, which no behaviour of the "
            f"frame {found.name!r} has. Give its own frame, or leave out --frame."
        )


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
