"""Finding a user's own code in one of our objects, which compiled or exported code would skip."""

import functools
import inspect


@functools.cache
def _code_of(base: type) -> dict[str, object]:
    members = inspect.getmembers_static(base, lambda x: callable(x) or isinstance(x, property))
    return {name: x for name, x in members if name[:2] != "__" or name == "__getattribute__"}


def overridden(instance: object, base: type) -> list[str]:
    """The methods and properties of `base` that a subclass, or the instance itself, replaces."""
    if type(instance) is base:  # the usual case, in the inner loop of tuning
        return sorted(vars(instance).keys() & _code_of(base))
    stock = _code_of(base).items()
    return [name for name, code in stock if inspect.getattr_static(instance, name) is not code]
