"""Rough CPU seconds for each kind of job, for `--dry-run`.

They are fitted to the rows in docs/studies, and so to networks of about ten hidden units.
"""

from collections.abc import Mapping

from extraction.methods.method import Method, Workload

_EVALUATION_SECONDS = 0.05
_ENSEMBLE = 2.5
_EXACT_EXPLANATION = 1e-5  # for each input


def fitting(size: Workload, schedule: Mapping[str, float] | None) -> float:
    if schedule is None:
        return _ENSEMBLE
    return 1.9e-4 * schedule["epochs"] * (size.states // schedule["batch"] + 1)


def training(steps: int) -> float:
    return 1.4e-4 * steps


def extraction(method: Method, size: Workload) -> float:
    return _EVALUATION_SECONDS + method.seconds(size)


def explanation(method: Method, size: Workload) -> float:
    return (method.local.seconds_an_input if method.local else _EXACT_EXPLANATION) * size.inputs


def explained_list(method: Method, size: Workload) -> float:
    """Of a table's held-out rows, which are a quarter as many as the rest, or of uniform states."""
    assert method.local is not None
    states = size.states if size.uniform else size.states / 4
    cells = method.local.bins ** min(size.inputs, 20)
    return _EVALUATION_SECONDS + min(states, cells) * explanation(method, size)


def herding(episodes: int, sheep: int) -> float:
    return 3e-4 * episodes * sheep
