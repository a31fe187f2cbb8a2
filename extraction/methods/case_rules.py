"""A rule for each case, on the inputs that its decision uses: for significance and `min-links`.

From Anbananthen and others (2012); see `extraction.local.significance`. The paper's rules name a
case's exact values. These name its bins, so that they apply to states that they have not seen.
The paper keeps the most general rules, however often they are wrong, and `selection` is ours.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from extraction.errors import BudgetError
from extraction.methods.method import LocalMethod, LocalRuleFinder
from extraction.methods.ordering import Binned, Cases, as_paper, contains
from extraction.methods.request import LocalRequest
from extraction.methods.selection import precise_list
from extraction.methods.settings import MethodSettings
from extraction.models.network import Network
from extraction.rules.tree import Rules


def _most_general(spans: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of distinct spans, those that no other contains."""
    spans, sizes = spans[sizes.argsort(kind="stable")], np.sort(sizes)
    kept, count = np.empty_like(spans), 0
    for size in np.unique(sizes):  # only a rule with fewer antecedents can contain another
        level = [span for span in spans[sizes == size] if not contains(kept[:count], span).any()]
        for span in level:
            kept[count], count = span, count + 1
    return kept[:count]


def case_rules(cases: Cases, used: np.ndarray, **origin: float) -> Rules:
    bins, positive = cases.bins, cases.actions != cases.default
    spans = bins.span(cases.codes, used).astype(np.int16)
    found: list[Binned] = []
    for action in np.unique(cases.actions[positive]).tolist():
        # A case with no input that counts gives no rule: it would claim every state.
        own = spans[(cases.actions == action) & bins.constrained(spans).any(axis=1)]
        own = np.unique(own, axis=0)
        if as_paper(cases.request):
            own = _most_general(own, bins.constrained(own).sum(axis=1))
        found += [(span, action) for span in own]
    ordered = cases.ordered(found) if as_paper(cases.request) else precise_list(cases, found)
    if len(ordered) >= cases.request.budget.rules:
        raise BudgetError(
            f"{len(ordered) + 1:,} rules are over the budget. Raise --max-rules or --threshold."
        )
    antecedents = sum(int(bins.constrained(span).sum()) for span, _ in ordered)
    possible = int(positive.sum()) * len(bins.attributes)
    size = {"antecedents": antecedents, "comprehensibility": antecedents / max(possible, 1)}
    return cases.rules(ordered, **origin, **size)


def case_local(used: Callable[[Network, np.ndarray, MethodSettings], np.ndarray]) -> LocalMethod:
    """`used` says which inputs each of a batch of decisions uses."""

    def start(request: LocalRequest) -> LocalRuleFinder:
        network, bins = request.model, request.sampler.bins
        assert isinstance(network, Network)

        def find(state: np.ndarray, action: int) -> tuple[np.ndarray, dict[str, Any]]:
            chosen = used(network, state[None], request.settings)[0]
            return bins.span(bins.codes(state[None])[0], chosen), {}

        return find

    return LocalMethod(start, reads_weights=True)
