"""Finding a user's own code in one of our objects, which compiled or exported code would skip."""

import functools
import inspect


@functools.cache
def _code_of(base: type) -> dict[str, object]:
    members = inspect.getmembers_static(base, lambda x: callable(x) or isinstance(x, property))
    return {name: x for name, x in members if name[:2] != "__" or name == "__getattribute__"}


def overridden(instance: object, base: type) -> list[str]:
    """The methods and properties of `base` that a subclass, or the instance itself, replaces."""
    stock = _code_of(base)
    names = stock.keys() & vars(instance) if type(instance) is base else stock  # the first is quick
    return sorted(x for x in names if inspect.getattr_static(instance, x) is not stock[x])
