"""`--env`, and its arguments."""

import ast
import contextlib
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import options
from experiments.cli.network_options import PANEL

if TYPE_CHECKING:
    from agents.rollout.gym_task import GymTask

_ANOTHER = re.compile(r"""[^'"]*[, ]\w+=""")  # as in a=1,b=2
_WORDS = {"true": True, "false": False, "null": None, "none": None}


def env_option(purpose: str, panel: str = PANEL) -> Any:
    text = f"{purpose} a Gymnasium id, `module:Id-v0`, or your own `module:object`."
    return typer.Option(help=text, rich_help_panel=panel)


def arguments_option(panel: str = PANEL) -> Any:
    text = "An argument of that environment: `is_slippery=False`. Repeat it for more."
    return typer.Option(metavar="KEY=VALUE", help=text, rich_help_panel=panel)


EnvArguments = Annotated[list[str] | None, arguments_option()]


def _value(text: str) -> Any:
    """As Python or JSON writes it, and otherwise the text itself."""
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text)
    if text[:1] in "[{(" and text:
        raise typer.BadParameter(f"write {text} as Python would", param_hint="--env-arg")
    return _WORDS.get(text.lower(), text)


def task_of(env: str | None, arguments: list[str] | None) -> "GymTask | None":
    if env is None:
        options.refuse_unused({"env_arg": arguments or None}, "--env")
        return None
    from agents.rollout.gym_task import GymTask

    keywords = {}
    for argument in arguments or ():
        key, equals, text = (part.strip() for part in argument.partition("="))
        if not (equals and key.isidentifier()) or key in keywords or _ANOTHER.match(text):
            message = f"{argument!r} is not one new KEY=VALUE. Repeat the option for each argument"
            raise typer.BadParameter(message, param_hint="--env-arg")
        keywords[key] = _value(text)
    return GymTask.of(env, keywords)
