"""Options that only some rule methods have, and the help that the methods' records fill in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from experiments.cli.groups import Group


def _option(kind: Any, text: str, default: str | bool = False, *flag: str) -> Any:
    panel = "For some methods"
    return Annotated[
        kind, typer.Option(*flag, help=text, show_default=default, rich_help_panel=panel)
    ]


_SETTINGS = Group(
    {
        "rule_set": _option(bool, "{rule_set}: C5.0's rule-set mode.", False, "--rule-set"),
        "bins": _option(
            int | None,
            "{bins}: how many bins each input is cut into.",
            "8; 4 for one state by LIME",
        ),
        "features": _option(int | None, "{features}: inputs to keep.", "90% of the support"),
        "precision": _option(float | None, "{precision}: the precision to reach.", "0.95"),
        "threshold": _option(float | None, "{threshold}: keep inputs with a larger share.", "0.1"),
        "min_fidelity": _option(
            float | None, "{min_fidelity}: the simplest rules that keep this share."
        ),
        "max_terms": _option(int | None, "{max_terms}: the most inputs in a condition.", "4"),
        "selection": _option(
            str | None,
            "{selection}: `precise` keeps the rules that raise fidelity, and `paper` all of them.",
            "precise",
        ),
    }
)
_SWEEP = _option(Path | None, "{sweep}: try many sizes, and draw them in this picture.")
_SAMPLES = _option(int | None, "{local_samples}: samples to start with.", "5,000")
Extracting = Annotated[
    dict[str, Any], Group({**_SETTINGS.without("features").options, "sweep": _SWEEP})
]
Explaining = Annotated[
    dict[str, Any],
    Group(
        {
            "samples": _SAMPLES,
            **_SETTINGS.only("bins", "features", "precision", "threshold").options,
        }
    ),
]


def _method_words() -> dict[str, str]:
    from extraction.methods import DEFAULT_METHODS, LOCAL_METHODS, METHODS, methods_reading

    lists: dict[str, Iterable[str]] = {name: methods_reading(name) for name in _SETTINGS.options}
    lists |= {"methods": METHODS, "local_methods": LOCAL_METHODS, "defaults": DEFAULT_METHODS}
    lists["sweep"] = [name for name, each in METHODS.items() if each.sweep]
    lists["local_samples"] = [
        name for name, x in METHODS.items() if x.local and x.local.takes_samples
    ]
    words = {key: ", ".join(f"`{name}`" for name in names) for key, names in lists.items()}
    return words | {"method_list": "\n".join(f"- `{x.name}`: {x.help}" for x in METHODS.values())}


class MethodCommand(TyperCommand):
    """Fills in `{methods}` and the like only when help is shown, since the records load numba."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        words = _method_words()
        described: list[Any] = [self, *self.params]
        for each in described:
            each.help = each.help and each.help.format_map(words)
        super().format_help(ctx, formatter)
