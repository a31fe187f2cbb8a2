"""The warning for a list that is no more faithful than always taking its default action."""

import warnings

import numpy as np

from extraction.errors import UnhelpfulListWarning
from extraction.evaluation.measurement import FIDELITY_STATES, Sample, evaluation_states
from extraction.evaluation.trials import POLICY
from extraction.methods.request import Request
from extraction.rules.tree import Rules

QUICK_STATES = 5_000  # for `extract`, which studies time


def _evidence(
    request: Request, visited: Sample | None, held_out: Sample | None, most: int
) -> dict[str, Sample]:
    """A table's list is judged on rows alone, since most of its box holds none."""
    network, data = request.network, request.data
    if held_out is not None:
        return {"held-out rows": held_out}
    if data is not None and visited is None:
        return {
            "the states that it learnt from": Sample.of(network, data[:: 1 + len(data) // most])
        }
    uniform = Sample.of(network, evaluation_states(network, most, request.seed))
    played = {"visited states": visited} if visited and len(visited.states) else {}
    return {"fresh uniform states": uniform} | played


def _advice(rules: Rules) -> str:
    if rules.origin.get("selection") == "paper":
        return "Try --selection precise, or --method compact."
    return "Try a larger --max-rules." if rules.method == "compact" else "Try --method compact."


def warn_if_unhelpful(
    rules: Rules,
    request: Request,
    name: str = POLICY,
    visited: Sample | None = None,
    held_out: Sample | None = None,
    most_states: int = FIDELITY_STATES,
) -> None:
    if not rules.listed or rules.continuous:
        return
    default = rules.listed[-1].action
    for where, (states, expected, *_) in _evidence(request, visited, held_out, most_states).items():
        own, always = np.mean(rules.decide(states) == expected), np.mean(expected == default)
        if own <= always and own < 1:
            subject = f"The {rules.method} list" + ("" if name == POLICY else f" for {name}")
            message = (
                f"{subject} is no better than its default: {own:.1%} fidelity on {where}, where "
                f"always {rules.actions[default]!r} has {always:.1%}. {_advice(rules)}"
            )
            warnings.warn(message, UnhelpfulListWarning, stacklevel=3)
            return
