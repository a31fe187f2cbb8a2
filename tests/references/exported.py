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


class _Command(ctypes.Structure):
    _fields_ = (
        ("heading", ctypes.c_double * 2),
        ("behaviour", ctypes.c_int),
        ("move", ctypes.c_int),
        ("rule", ctypes.c_long),
    )


def steering(path):
    """The exported `steer`, in either language, with Python's arguments and result."""
    if path.suffix == ".py":
        return runpy.run_path(path)["steer"]
    function = compiled(path, flags=[*STRICT, "-O2"]).steer
    function.restype = _Command

    def steer(dog, sheep, target):
        dog, sheep, target = (np.ascontiguousarray(x, np.float64) for x in (dog, sheep, target))
        command = function(dog.ctypes, sheep.ctypes, len(sheep), target.ctypes)
        behaviour = ("collect", "drive", "whole", "invalid")[command.behaviour]
        return tuple(command.heading), behaviour, command.move, command.rule

    return steer
