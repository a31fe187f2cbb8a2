"""The user's own code, named as `module:object` or `file.py:object`."""

import importlib
import inspect
import itertools
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from agents.control.controller import checked_switch
from extraction import InputError
from shepherd_env import SettingError
from shepherd_env.frames.feature import values_of


def blame(name: str, error: Exception, file: str | None = None) -> InputError:
    """One line for an error in that code, with its place: the last, or the last in `file`."""
    if isinstance(error, InputError | SettingError):
        return InputError(f"{name}: {error}")
    places = traceback.extract_tb(error.__traceback__)
    last = next((x for x in reversed(places) if x.filename == file), places[-1])
    where = "" if last.filename.startswith("<") else f" at {last.filename}:{last.lineno}"
    return InputError(f"{name} raised {type(error).__name__}{where}: {error}. Fix that code.")


def blame_callback(error: Exception) -> InputError | None:
    """As `blame`, if the error came from a feature or a switch. The library leaves it as it is."""
    if isinstance(error, InputError | SettingError):
        return None
    calls = [call for call, _ in traceback.walk_tb(error.__traceback__)]
    for caller, called in itertools.zip_longest(calls, calls[1:]):
        file = called and called.f_code.co_filename
        if caller.f_code is values_of.__code__:
            return blame(f"Feature {caller.f_locals['feature'].name!r}", error, file)
        if caller.f_code is checked_switch.__code__:
            return blame("The switch", error, file)
    return None


def own_module(name: str) -> ModuleType:
    """The module before the colon. It may be in the current folder."""
    module, folder = name.rpartition(":")[0], Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that it cannot shadow an installed package
    try:
        return importlib.import_module(module)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"{name}: there is no module {module!r} in {folder}. Check its name."
            ) from None
        raise blame(name, error) from error


def own_object(name: str) -> Any:
    """What follows the colon. A class is called, for an instance."""
    module, attribute = own_module(name), name.rpartition(":")[2]
    if (found := getattr(module, attribute, None)) is None:
        raise InputError(f"{name}: {module.__name__} has no {attribute!r}. Check its name.")
    try:
        return found() if inspect.isclass(found) else found
    except Exception as error:
        raise blame(name, error) from None
