"""Evaluating rules by what they do in closed loop, when every episode is a noisy measurement."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from extraction.rules.draft import Draft

Drafts = Mapping[str, Draft]  # lists that work together, by name
States = Mapping[str, np.ndarray]
POLICY = "policy"  # the name of a list that works alone
PATIENCE = 2.0
_SURVIVORS = 1 / 3


class Review(NamedTuple):
    """How lists play beside their networks, over enough episodes to show a rare failure."""

    states: States  # that each list meets, shuffled
    troubles: States  # those of its worst episodes
    shortfall: float  # lower is better, and 0 is the networks' own play
    passed: bool  # nothing in these episodes is left to mend
    worse: bool  # they fall short by more than chance, and enough to matter
    words: str  # both results


class Trials(Protocol):
    """Each call plays episodes that no earlier one has."""

    def watch(self, drafts: Drafts | None) -> States:
        """The states that each list meets, or with None, each network."""

    def review(self, drafts: Drafts | None) -> Review:
        """Of these lists; or with None, of the networks, which comes first."""

    def costs(
        self, candidates: Sequence[Drafts], episodes: int, patience: float, pairs: bool = False
    ) -> np.ndarray:
        """Each candidate's mean cost, near 1, over the same episodes; or each two's, with `pairs`.

        An episode may be cut short at `patience` times a typical one's length.
        """


def terms(drafts: Drafts) -> int:
    return sum(draft.terms for draft in drafts.values())


def successive_halving(
    trials: Trials,
    candidates: Sequence[Drafts],
    episodes: int,
    term_price: float,
    patience: float = PATIENCE,
    handicaps: ArrayLike = 0.0,
) -> Drafts:
    """The best candidate. Each round shares out `episodes`.

    The first candidate, which is the one to beat, plays in every round.
    """
    prices = term_price * np.array([terms(candidate) for candidate in candidates]) + handicaps
    running, totals, played = np.arange(len(candidates)), np.zeros(len(candidates)), 0
    while len(running) > 1:
        each = math.ceil(episodes / len(running))
        remaining = [candidates[place] for place in running.tolist()]
        totals[running] += each * trials.costs(remaining, each, patience)
        played += each
        ranked = running[np.argsort((totals / played + prices)[running], kind="stable")]
        if len(running) <= 3:
            return candidates[ranked[0]]
        running = np.append(0, ranked[ranked != 0][: max(2, int(len(running) * _SURVIVORS))])
    return candidates[0]
