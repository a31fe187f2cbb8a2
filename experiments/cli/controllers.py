"""Controllers by name on the command line, the user's own `module:object` included."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from agents import Controller, Heuristic, Run
from agents.control.heuristic import ROUTED
from agents.control.own_code import blame, own_object
from agents.control.steering import ControllerLike, Helm
from shepherd_env import Scenario
from shepherd_env.frames.actions import checked_headings


def _guarded(name: str, method: Callable[..., Any], state: Any, *memory: Any) -> Any:
    try:
        return method(state, *memory)
    except Exception as error:
        raise blame(name, error) from None


def find_controller(run: Run, name: str) -> ControllerLike:
    if ":" not in name:
        return run.controller(name)
    found = own_object(name)
    if isinstance(found, Controller | Heuristic):
        return found
    Helm(found)  # refuses what is no controller
    steer = getattr(found, "headings", found)
    methods = {"headings": lambda x, *memory: checked_headings(steer(x, *memory), *x._status.shape)}
    methods |= {"new_memory": found.new_memory} if hasattr(found, "new_memory") else {}
    guarded = {key: functools.partial(_guarded, name, each) for key, each in methods.items()}
    return SimpleNamespace(**guarded)


def find_controllers(
    run: Run, names: list[str] | None, scenario: Scenario
) -> tuple[dict[str, ControllerLike], Controller | None]:
    """Those named, or all in the run; and the networks as a reference, if they are not named."""
    routed = [ROUTED] if scenario.obstacle else []
    names = names or ["heuristic", "heuristic4", *routed, "network", *reversed(run.rule_names())]
    players = {name: find_controller(run, name) for name in names}
    return players, None if "network" in players else run.network_controller
