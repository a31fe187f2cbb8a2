"""Running exported code as its user would: through a real compiler, or as a module."""

import ctypes
import runpy
import subprocess

import numpy as np

from tests.references.programs import needs

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
needs_gcc, needs_dot = needs("gcc"), needs("dot")
_EACH = """
int decide(const double *); long rule_number(const double *); int in_box(const double *);
void each(const double *x, int count, int width, int *out) {
    for (; count--; x += width) { *out++ = decide(x); *out++ = rule_number(x); *out++ = in_box(x); }
}
"""


def compiled(path, extra="", flags=STRICT):
    """Linked against nothing at all: any call into a library fails here."""
    library, both = path.with_suffix(".so"), path.with_suffix(".both.c")
    both.write_text(f'#include "{path.name}"\n{extra}')
    alone = ["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-Wl,--no-undefined"]
    ran = subprocess.run(
        ["gcc", *flags, *alone, both, "-o", library], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr[:2000]
    return ctypes.CDLL(str(library))


def c_answers(path, states, flags=STRICT):
    """For each state: its action, its rule, and whether it is in the box."""
    states = np.ascontiguousarray(states, np.float64)
    answers = np.empty((len(states), 3), np.intc)
    compiled(path, _EACH, flags).each(states.ctypes, *states.shape, answers.ctypes)
    return answers


def python_answers(path, states):
    module = runpy.run_path(path)
    asked = [module[name] for name in ("decide", "rule_number", "in_box")]
    return np.array([[ask(state) for ask in asked] for state in states])


_FIELDS = (
    ("heading", ctypes.c_double * 2),
    ("behaviour", ctypes.c_int),
    ("move", ctypes.c_int),
    ("rule", ctypes.c_long),
)
_PAIR = ctypes.POINTER(ctypes.c_double)
_ROUTE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, _PAIR, _PAIR, _PAIR)


class _Command(ctypes.Structure):
    _fields_ = _FIELDS


class _RoutedCommand(ctypes.Structure):
    _fields_ = (*_FIELDS, ("planned", ctypes.c_int))


@_ROUTE
def _ask(context, who, start, end, waypoint):
    """The context is a Python route. An answer of None is no answer."""
    route = ctypes.cast(context, ctypes.py_object).value
    if answer := route(("flock", "stray", "dog")[who], start[:2], end[:2]):
        waypoint[0], waypoint[1] = answer


def _as_tuple(command):
    behaviour = ("collect", "drive", "whole", "invalid")[command.behaviour]
    rest = (getattr(command, name) for name, _ in command._fields_[2:])
    return tuple(command.heading), behaviour, *rest


def steering(path, name="steer"):
    """`steer` or `steer_team`, in either language, with Python's arguments and result."""
    if path.suffix == ".py":
        return runpy.run_path(path)[name]
    function = getattr(compiled(path, flags=[*STRICT, "-O2"]), name)

    def steer(dogs, sheep, target, *route):
        dogs, sheep, target = (np.ascontiguousarray(x, np.float64) for x in (dogs, sheep, target))
        given, kind = [sheep.ctypes, len(sheep), target.ctypes], _Command
        if route:
            given, kind = [*given, route[0] and _ask, ctypes.py_object(*route)], _RoutedCommand
        if name == "steer":
            function.restype = kind
            return _as_tuple(function(dogs.ctypes, *given))
        commands = (kind * len(dogs))()
        failed = function(dogs.ctypes, len(dogs), *given, commands)
        assert all((each.behaviour == -1) == (failed == -1) for each in commands)
        return [*map(_as_tuple, commands)]

    return steer
