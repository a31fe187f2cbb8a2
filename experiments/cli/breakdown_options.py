"""Options that say what to set rules against, and in which states: for `show` and `export`."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import network_options, options, table_options
from experiments.cli.env_options import arguments_option, env_option, task_of
from experiments.cli.groups import Group

if TYPE_CHECKING:
    from agents import Run
    from extraction import Breakdown, Network, Rules

PANEL = "For each rule's share and precision"


def _option(text: str, kind: Any, **more: Any) -> Any:
    return Annotated[kind, typer.Option(help=text, rich_help_panel=PANEL, **more)]


_READING = network_options.GROUP.only("vecnormalize", "activation", "decision")
_TABLE = table_options.GROUP.without("categorical")
_STATES = {
    "episodes": _option(
        "How many the rules play. With 0, only the box is measured.",
        int | None, min=0, max=100, show_default="100",
    ),
    "env": Annotated[str | None, env_option("For a rules file: play it in", PANEL)],
    "env_arg": Annotated[list[str] | None, arguments_option(PANEL)],
    "data": _option("For a rules file: a table, whose held-out rows count.", Path | None),
}  # fmt: skip
States = Annotated[dict[str, Any], Group({**_STATES, **_TABLE.options})]
Reading = Annotated[dict[str, Any], _READING]
NetworkFile = Annotated[
    Path | None,
    typer.Option("--network", help="For a rules file: the network to set it against."),
]


def warn_if_unrelated(name: object, rules: "Rules", networks: Mapping[str, "Network"]) -> None:
    from extraction.models.digest import is_of_other_network

    if networks and all(is_of_other_network(rules.origin, x) for x in networks.values()):
        message = (
            f"{name} was made from another network than {' or '.join(networks)}, or from that file "
            f"read with other options, such as --vecnormalize."
        )
        warnings.warn(message, stacklevel=2)


def network_for(
    source: Path, rules: "Rules", network: Path | None, reading: dict[str, Any]
) -> "Network | None":
    """The one that is named, or else the one beside a rules file in a run."""
    from agents.control.controller import peer_of
    from extraction import load_network
    from extraction.rules.storage import in_a_run
    from extraction.rules.text_reader import NEIGHBOUR

    if network is None:
        options.refuse_unused(reading, "--network")
        return (
            peer_of(rules, load_network(source.with_name(NEIGHBOUR))) if in_a_run(source) else None
        )
    warn_if_unrelated(source, rules, {str(network): (named := load_network(network, **reading))})
    return named


def of_file(
    rules: "Rules", network: "Network | None", given: dict[str, Any], seed: int
) -> "Breakdown":
    from agents import break_down_in_env
    from extraction import break_down

    table = {name: value for name, value in given.items() if name not in _STATES}
    env = task_of(given.get("env"), given.get("env_arg"))
    data, episodes = given.get("data"), given.get("episodes")
    if data is not None:
        options.refuse_unused({"env": env, "episodes": episodes}, "measuring without --data")
        return break_down(rules, network, table_options.read(data, rules, table), seed=seed)
    options.refuse_unused(table, "--data")
    if env is None:
        options.refuse_unused({"episodes": episodes or None}, "a run, or with --env")
        return break_down(rules, network, seed=seed)
    count = 100 if episodes is None else episodes
    return break_down_in_env(rules, network, env, count, seed=seed)


def of_run(
    run: "Run", models: dict[str, "Rules"], method: str, episodes: int | None, seed: int
) -> dict[str, "Breakdown"]:
    """The network herds for a behaviour that has no rules of that name."""
    from agents import Controller, break_down_controller
    from agents.control.controller import peer_of
    from extraction import break_down

    if episodes == 0:
        return {
            name: break_down(x, peer_of(x, run.networks[name]), seed=seed)
            for name, x in models.items()
        }
    whole = "/" in method or method in run.rule_names()
    dog: Any = run.controller(method) if whole else Controller.of(run.networks | models, run.frame)
    return break_down_controller(
        dog, run.scenario, episodes or 100, reference=run.network_controller,
        behaviours=models, seed=seed,
    )  # fmt: skip


def episodes_for_a_run(given: dict[str, Any], **others: Any) -> int | None:
    """What is for a rules file alone is refused."""
    options.refuse_unused(given | others | {"episodes": None}, "a rules file")
    return given.get("episodes")
