"""From local explanations to a rule list, for LIME, s-LIME and Anchor.

Nguyen, Kasmarik and Abbass do not say how local explanations become a rule set. Here the next
training state that no rule covers is explained, until 99% are covered or the budget is spent.
`selection` chooses among those rules, unless the "paper" selection keeps them all.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from extraction.geometry.builder import Budget
from extraction.local.bins import RULE_BINS
from extraction.local.lime import SAMPLES, Lime
from extraction.local.sampler import Sampler
from extraction.methods.method import LocalMethod, LocalRuleFinder, Workload
from extraction.methods.ordering import Binned, Cases, as_paper
from extraction.methods.request import LocalRequest, Request
from extraction.methods.selection import precise_list
from extraction.models.streams import PERTURBING_STREAM
from extraction.rules.tree import Rules

COVERAGE, MOST_RULES = 0.99, 300
_LOCAL_LIME_BINS = 4  # as in the lime package


def cover(cases: Cases, span_for: Callable[[int], np.ndarray]) -> Rules:
    request, bins = cases.request, cases.bins
    most = MOST_RULES if request.budget.rules == Budget.rules else request.budget.rules
    found: list[Binned] = []
    # The default alone describes a constant policy.
    waiting = np.full(len(cases.states), (cases.actions != cases.default).any())
    for _ in range(most - 1):
        if waiting.mean() <= 1 - COVERAGE:
            break
        case = int(waiting.argmax())
        span = span_for(case)
        if not bins.constrained(span).any() and cases.actions[case] != cases.default:
            span = bins.span(cases.codes[case], np.ones(len(span), bool))
        if bins.constrained(span).any():
            found.append((span, int(cases.actions[case])))
            waiting &= ~bins.inside(cases.codes, span)
        else:  # it says only that the default is likely: what remains is where it is not
            waiting &= cases.actions != cases.default
        if request.progress:
            done = max(len(found) / most, (1 - waiting.mean()) ** 4, 1e-3)
            request.progress(len(found), round(len(found) / done))
    return cases.rules(cases.ordered(found) if as_paper(request) else precise_list(cases, found))


def set_up(request: Request) -> tuple[Sampler, np.random.Generator]:
    sampler = Sampler(request.network.inputs, request.data, request.settings.bins or RULE_BINS)
    return sampler, np.random.default_rng([request.seed, PERTURBING_STREAM])


def linear_rules(cases: Cases, kind: type[Lime]) -> Rules:
    explainer = kind(cases.request.network, *set_up(cases.request))

    def span_for(case: int) -> np.ndarray:
        codes = cases.codes[case]
        chosen = explainer.fit(codes, cases.actions[case]).chosen
        return cases.bins.span(codes, np.isin(np.arange(len(codes)), chosen))

    return cover(cases, span_for)


def linear_local(kind: type[Lime], seconds_an_input: float) -> LocalMethod:
    def start(request: LocalRequest) -> LocalRuleFinder:
        bins, samples = request.sampler.bins, request.samples or SAMPLES
        explainer = kind(
            request.model, request.sampler, request.rng(), samples, request.settings.features
        )

        def find(state: np.ndarray, action: int) -> tuple[np.ndarray, dict[str, Any]]:
            codes = bins.codes(state[None])[0]
            fit = explainer.fit(codes, action)
            span = bins.span(codes, np.isin(np.arange(len(codes)), fit.chosen))
            ordered = {"weights": tuple(fit.weights.tolist()), "chosen": tuple(fit.chosen)}
            return span, ordered | {"samples": fit.samples, "stable": fit.stable}

        return find

    return LocalMethod(
        start, _LOCAL_LIME_BINS, takes_samples=True, seconds_an_input=seconds_an_input
    )


def likely_explained_inputs(work: Workload) -> float:
    """Inputs × rules, to which the time for a list is about proportional."""
    return work.inputs * min(MOST_RULES, work.states, 12 * 1.5 ** min(work.inputs, 10))
