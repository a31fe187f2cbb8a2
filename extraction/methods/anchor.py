"""Anchor as a rule list: each candidate is the widest precise rule around one state.

`extraction.local.anchor` has the search and its source, and `covering` makes the list.
"""

from typing import Any

import numpy as np

from extraction.local.anchor import CONFIDENCE, PRECISION, find_anchor
from extraction.methods.covering import cover, likely_explained_inputs, set_up
from extraction.methods.method import LocalMethod, LocalRuleFinder, Method
from extraction.methods.ordering import Cases, in_play
from extraction.methods.request import LocalRequest
from extraction.rules.tree import Rules


def anchor(cases: Cases) -> Rules:
    request = cases.request
    sampler, rng = set_up(request)
    goal = request.settings.precision or PRECISION
    return cover(
        cases,
        lambda case: find_anchor(request.network, sampler, cases.states[case], rng, goal).span,
    )


def _start_local(request: LocalRequest) -> LocalRuleFinder:
    goal = request.settings.precision or PRECISION

    def find(state: np.ndarray, action: int) -> tuple[np.ndarray, dict[str, Any]]:
        found = find_anchor(request.model, request.sampler, state, request.rng(), goal)
        bound = {"precision_at_least": found.at_least, "confidence": CONFIDENCE}
        return found.span, bound | {"anchored": found.at_least >= goal, "samples": found.samples}

    return find


METHOD = Method(
    name="anchor",
    title="Anchor",
    help="A list made from anchors: rules that are at least 95% precise, where one exists",
    extract=lambda request: anchor(Cases(request)),
    together=in_play(anchor),
    version=2,
    settings=("bins", "precision", "selection"),
    local=LocalMethod(_start_local, seconds_an_input=1.8e-3),
    seconds=lambda work: (2e-2 if work.uniform else 2e-3) * likely_explained_inputs(work),
)
