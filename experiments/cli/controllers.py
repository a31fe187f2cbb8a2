"""Controllers by name on the command line, the user's own `module:object` included."""

import importlib
import inspect
import sys
import traceback
from pathlib import Path
from typing import Any

from agents import Controller, Heuristic, Run
from agents.control.controller import ControllerLike, steering_of
from extraction import InputError
from shepherd_env import SettingError, State


def _blame(name: str, error: Exception) -> InputError:
    if isinstance(error, InputError | SettingError):
        return InputError(f"{name}: {error}")
    last = traceback.extract_tb(error.__traceback__)[-1]
    where = "" if last.filename.startswith("<") else f" at {last.filename}:{last.lineno}"
    return InputError(f"{name} raised {type(error).__name__}{where}: {error}. Fix that code.")


def _import_object(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that it cannot shadow an installed package
    try:
        found = getattr(importlib.import_module(module), attribute, None)
        found = found() if inspect.isclass(found) else found
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"{name}: there is no module {module!r} in {folder}. Check its name."
            ) from None
        raise _blame(name, error) from None
    if found is None:
        raise InputError(f"{name}: {module} has no {attribute!r}. Check its name.")
    return found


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
            raise _blame(name, error) from None

    return guarded


def find_controllers(
    run: Run, names: list[str] | None
) -> tuple[dict[str, ControllerLike], Controller | None]:
    """Those named, or all in the run; and the networks as a reference, if they are not named."""
    names = names or ["heuristic", "heuristic4", "network", *reversed(run.rule_names())]
    players = {name: find_controller(run, name) for name in names}
    return players, None if "network" in players else run.network_controller
