"""Compact: a short ordered list, with few conditions and terms, and rounded numbers.

The user gives a size, or a fidelity, as Anbananthen et al. (2012) propose. The method only asks the
network for its scores, so it takes any. `extraction.compacting` has the search.
"""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from extraction.compacting.copying import copy_in_play, copy_on_states, steps
from extraction.compacting.learner import Goal
from extraction.compacting.list_search import MOST_RULES
from extraction.compacting.style import Style
from extraction.evaluation.trials import POLICY
from extraction.geometry.builder import Budget
from extraction.methods.method import Method, Takes
from extraction.methods.request import Request
from extraction.models.streams import LEARNING_STREAM
from extraction.rules.tree import Rules

RULES, RULES_FOR_FIDELITY = 16, 48  # unless the user gives the most
SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32)
Requests = Mapping[str, Request]  # alike but for their networks, which play together


def _goal(request: Request) -> Goal:
    least, style = request.settings.min_fidelity, Style()
    most = min(request.budget.rules, MOST_RULES)
    if request.budget.rules == Budget.rules:
        most = RULES if least is None else RULES_FOR_FIDELITY
    style = style._replace(terms=request.settings.max_terms or style.terms)
    return Goal(most, least, style, request.samples)


def _lists(requests: Requests) -> dict[str, Rules]:
    first, done = next(iter(requests.values())), itertools.count(1)
    goal, rng = _goal(first), np.random.default_rng([first.seed, LEARNING_STREAM])
    origin: dict[str, Any] = {"max_rules": goal.max_rules, "seed": first.seed}

    def tick() -> None:
        if first.progress:
            first.progress(next(done), steps() * len(requests))

    if first.trials is None:
        drafts: Mapping = {
            name: copy_on_states(x.network, x.data, goal, rng, tick) for name, x in requests.items()
        }
    else:
        networks = {name: request.network for name, request in requests.items()}
        drafts, review = copy_in_play(first.trials(), networks, goal, rng, tick)
        origin |= {"plays_as_well": not review.worse, "play": review.words}
    return {name: x.listed(*drafts[name].entries(), **origin) for name, x in requests.items()}


def compact(requests: Requests) -> dict[str, Rules]:
    lists = _lists(requests)
    origin = next(iter(lists.values())).origin
    if origin.get("plays_as_well") is False:
        message = f"These rules play worse than their network: {origin['play']}. Allow more rules."
        warnings.warn(message, stacklevel=2)
    return lists


def is_saturated(rules: Rules) -> bool:
    """Whether a list was allowed more rules, and none was worth its length."""
    origin = rules.origin
    asked = origin.get("max_rules", 0) if "min_fidelity" not in origin else 0
    return len(rules) < asked and not rules.tuned


def at_each_size(requests: Requests, sizes: Sequence[int] = SIZES) -> Iterator[dict[str, Rules]]:
    """What each size gives as `--max-rules`, until more rules stop helping."""
    for done, size in enumerate(sizes, 1):
        sized = {
            name: dataclasses.replace(
                request,
                budget=Budget(size),
                progress=None,
                settings=dataclasses.replace(request.settings, min_fidelity=None),
            )
            for name, request in requests.items()
        }
        yield (lists := _lists(sized))
        if progress := next(iter(requests.values())).progress:
            progress(done, len(sizes))
        if all(map(is_saturated, lists.values())):
            return


METHOD = Method(
    name="compact",
    title="compact",
    help="A short list with rounded numbers, of a given size or fidelity, checked in closed loop",
    extract=lambda request: compact({POLICY: request})[POLICY],
    settings=("min_fidelity", "max_terms"),
    takes=Takes(continuous=True),
    by_default=True,
    counts=None,
    together=compact,
    sweep=lambda request: [lists[POLICY] for lists in at_each_size({POLICY: request})],
    seconds=lambda work: 5,
)
