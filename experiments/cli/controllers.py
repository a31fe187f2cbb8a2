"""Controllers by name on the command line, the user's own `module:object` included."""

import inspect
from typing import Any

from agents import Controller, Heuristic, Run
from agents.control.controller import ControllerLike, steering_of
from agents.control.own_code import blame, own_module
from extraction import InputError
from shepherd_env import State


def _import_object(name: str) -> Any:
    module, attribute = own_module(name), name.rpartition(":")[2]
    if (found := getattr(module, attribute, None)) is None:
        raise InputError(f"{name}: {module.__name__} has no {attribute!r}. Check its name.")
    try:
        return found() if inspect.isclass(found) else found
    except Exception as error:
        raise blame(name, error) from None


def find_controller(run: Run, name: str) -> ControllerLike:
    if ":" not in name:
        return run.controller(name)
    found = _import_object(name)
    if isinstance(found, Controller | Heuristic):
        return found
    steer = steering_of(found)

    def guarded(state: State) -> Any:
        try:
            return steer(state)
        except Exception as error:
            raise blame(name, error) from None

    return guarded


def find_controllers(
    run: Run, names: list[str] | None
) -> tuple[dict[str, ControllerLike], Controller | None]:
    """Those named, or all in the run; and the networks as a reference, if they are not named."""
    names = names or ["heuristic", "heuristic4", "network", *reversed(run.rule_names())]
    players = {name: find_controller(run, name) for name in names}
    return players, None if "network" in players else run.network_controller
