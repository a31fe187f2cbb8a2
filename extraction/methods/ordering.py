"""The cases that a list on bins learns from, and the papers' order of its rules."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from extraction.local.bins import RULE_BINS, Bins
from extraction.methods.request import Request
from extraction.models.streams import LEARNING_STREAM
from extraction.rules.tree import Rules

SAMPLES, MOST_CASES = 10_000, 20_000
_VISITED_SHARE = 0.2
Binned = tuple[np.ndarray, int]  # a span of bins, and an action


class Cases:
    """The states that a list learns from, in random order, with their bins and actions.

    Without data they are uniform, but some `visited` states take the place of as many.
    """

    def __init__(self, request: Request, visited: np.ndarray | None = None) -> None:
        self.request, network = request, request.network
        network.inputs.require_box()
        rng = np.random.default_rng([request.seed, LEARNING_STREAM])
        if request.data is None:
            self.states = request.draw(request.samples or SAMPLES)
            self.source = {"samples": len(self.states), "seed": request.seed}
            if visited is not None:
                count = min(len(visited), int(_VISITED_SHARE * len(self.states)))
                places = rng.choice(len(self.states), count, replace=False)
                self.states[places] = rng.permutation(visited)[:count]
                self.source["visited_samples"] = count
        else:
            self.states = request.data[rng.permutation(len(request.data))[:MOST_CASES]]
            self.source = {"data_rows": len(self.states), "seed": request.seed}
        self.bins = Bins(network.inputs, request.data, request.settings.bins or RULE_BINS)
        self.codes = np.asfortranarray(self.bins.codes(self.states))
        self.actions = network.predict(self.states)
        self.default = int(np.bincount(self.actions).argmax())

    def ordered(self, rules: Sequence[Binned]) -> list[Binned]:
        """By Laplace's estimate of their precision, and without those that an earlier one hides."""

        def precision(rule: Binned) -> float:
            actions = self.actions[self.bins.inside(self.codes, rule[0])]
            return float(((actions == rule[1]).sum() + 1) / (len(actions) + 2))

        ranked = sorted(rules, key=precision, reverse=True)
        spans = np.array([span for span, _ in ranked])
        return [rule for i, rule in enumerate(ranked) if not contains(spans[:i], rule[0]).any()]

    def rules(self, ordered: Sequence[Binned], **origin: Any) -> Rules:
        entries = [(self.bins.conditions(span), action) for span, action in ordered]
        return self.request.listed(entries, self.default, **self.source, **origin)


def as_paper(request: Request) -> bool:
    return request.settings.selection == "paper"


def in_play(make: Callable[[Cases], Rules]) -> Callable[[Mapping[str, Request]], dict[str, Rules]]:
    """A method's `together`: where networks can play, its lists also learn from what they visit.

    A good policy keeps to a few cells of its box, in which uniform states are too rare to count.
    """

    def together(requests: Mapping[str, Request]) -> dict[str, Rules]:
        first, visited = next(iter(requests.values())), {}
        if first.trials and first.data is None and not as_paper(first):
            visited = dict(first.trials().watch(None))
        return {name: make(Cases(request, visited.get(name))) for name, request in requests.items()}

    return together


def contains(spans: np.ndarray, span: np.ndarray) -> np.ndarray:
    """Which of `spans` admit all that `span` does."""
    return np.all((spans[:, :, 0] <= span[:, 0]) & (span[:, 1] <= spans[:, :, 1]), axis=1)
