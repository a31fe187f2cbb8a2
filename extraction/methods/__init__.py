"""The rule methods. A new one is a file with a `METHOD` record, and a line in `_MODULES`."""

import importlib
from collections.abc import Iterable

from extraction.errors import InputError, UnsuitedError
from extraction.methods.method import Method
from extraction.methods.settings import MethodSettings, flag
from extraction.models.model import Model
from extraction.models.network import Network
from extraction.rules.tree import Rules

_MODULES = (
    "ecdt",
    "compact",
    "cnet",
    "c5",
    "lime",
    "slime",
    "anchor",
    "significance",
    "min_links",
)
_RECORDS = [importlib.import_module(f"{__name__}.{module}").METHOD for module in _MODULES]
METHODS: dict[str, Method] = {method.name: method for method in _RECORDS}
LOCAL_METHODS = tuple(name for name, method in METHODS.items() if method.local)
DEFAULT_METHODS = tuple(name for name, method in METHODS.items() if method.by_default)


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


def takes_actions_of(name: str, model: Model) -> bool:
    return find_method(name).takes.continuous or not model.continuous


def check_suited(name: str, network: Network) -> None:
    if not takes_actions_of(name, network):
        others = " or ".join(each for each in METHODS if takes_actions_of(each, network))
        raise UnsuitedError(
            f"{name} sorts states by the action that they get, and this network's action is "
            f"continuous. Use --method {others}."
        )
    find_method(name).takes.check(network)


def method_title(name: str) -> str:
    """What a figure calls a method. Any other name, such as that of edited rules, is its own."""
    return METHODS[name].title if name in METHODS else name


def is_exact(rules: Rules) -> bool:
    return rules.method in METHODS and METHODS[rules.method].exact


def methods_reading(setting: str) -> list[str]:
    return [name for name, method in METHODS.items() if setting in method.settings]


def check_settings(settings: MethodSettings, methods: Iterable[str]) -> None:
    """Refuse a setting that none of the methods would read."""
    read = {setting for name in methods for setting in find_method(name).settings}
    for name in settings.given():
        if name not in read:
            owners = ", ".join(methods_reading(name))
            raise InputError(f"{flag(name)} applies only to {owners}. Change --method.")
