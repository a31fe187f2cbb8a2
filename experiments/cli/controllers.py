"""Controllers by name on the command line, the user's own `module:object` included."""

from typing import Any

from agents import Controller, Heuristic, Run
from agents.control.controller import ControllerLike, steering_of
from agents.control.heuristic import ROUTED
from agents.control.own_code import blame, own_object
from shepherd_env import Scenario, State


def find_controller(run: Run, name: str) -> ControllerLike:
    if ":" not in name:
        return run.controller(name)
    found = own_object(name)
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
    run: Run, names: list[str] | None, scenario: Scenario
) -> tuple[dict[str, ControllerLike], Controller | None]:
    """Those named, or all in the run; and the networks as a reference, if they are not named."""
    routed = [ROUTED] if scenario.obstacle else []
    names = names or ["heuristic", "heuristic4", *routed, "network", *reversed(run.rule_names())]
    players = {name: find_controller(run, name) for name in names}
    return players, None if "network" in players else run.network_controller
