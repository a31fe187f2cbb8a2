"""Tuning lists in closed loop, for what they achieve and no longer for what the network does.

Each cycle tries edits to the lists' shape, evolves their numbers, and keeps a term only if
it lowers the cost enough. Its lists are then rounded. The final selection is among all the cycles.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from extraction.compacting.boundaries import spreads
from extraction.compacting.examples import Examples
from extraction.compacting.rounding import rounded
from extraction.distillation.edits import Editor, pruning_path, simpler
from extraction.distillation.evolution import Strategy, cma_es, mirrored, tune_numbers
from extraction.evaluation.trials import PATIENCE, Drafts, States, Trials, successive_halving
from extraction.models.model import Model


class Cycle(NamedTuple):
    step: float  # the search's first, in standard deviations of the states
    widen: bool = False  # whether conditions may take in every input
    edits: bool = False
    prunings: int = 2
    generations: int = 32
    episodes: int = 12  # for each sample, at an effort of 1
    from_best: bool = False  # whether it starts from the best cycle so far, and not the last


class TuningPlan(NamedTuple):
    cycles: tuple[Cycle, ...]
    term_price: float  # a term must save this share of the cost
    patience: float = PATIENCE
    strategy: Strategy = cma_es

    @property
    def generations(self) -> int:
        return sum(cycle.generations for cycle in self.cycles)


# For lists that already work. What is left to gain is small, and much of it is in their shape.
POLISH = TuningPlan(
    (
        Cycle(0.4, widen=True),
        Cycle(0.2, edits=True),
        Cycle(0.2, edits=True, widen=True),
        Cycle(0.2, edits=True),
        Cycle(0.15, edits=True, widen=True),
        Cycle(0.12),
    ),
    term_price=0.0006,
)
# For lists that fail. Their numbers have far to go, and episodes vary too much to rank edits.
SEARCH = TuningPlan(
    (
        Cycle(0.5, prunings=0, generations=20, episodes=3),
        Cycle(0.35, widen=True, prunings=0, episodes=3),
        Cycle(0.2, widen=True, prunings=1, generations=24, episodes=6),
        Cycle(0.15, prunings=1, generations=24, episodes=8),
    ),
    term_price=0.003,
    patience=4,  # less would reward rushing a split flock to the target
)
# For any environment. Some reward only small steps, and others have a better optimum far off.
_Careful = functools.partial(Cycle, prunings=1, generations=56, episodes=3, from_best=True)
_Bold = functools.partial(Cycle, widen=True, prunings=1, generations=24, episodes=3)
RETURN = TuningPlan(
    (
        _Careful(0.03, widen=True, prunings=0, generations=200),
        _Bold(0.3, from_best=True, prunings=2),
        _Bold(0.2, edits=True, prunings=0),
        _Bold(0.1, edits=True, generations=32),
        _Careful(0.07, widen=True, edits=True),
        _Careful(0.025, widen=True, generations=80),
        _Careful(0.02, prunings=2),
        _Careful(0.02, generations=40, prunings=0),
    ),
    term_price=0.0006,
    patience=3,
    strategy=mirrored,
)
_ROUND_EPISODES, _EDITS = 480, 240  # at an effort of 1
_ROUNDINGS = (0.004, 0.15), (0.0006, 0.05), (0.00002, 0.02)  # a digit's price, and the blur
_DIGITS_COST = 0.003  # the share of the cost that a finer one of those must save


class Tuner:
    def __init__(
        self,
        trials: Trials,
        models: Mapping[str, Model],
        max_rules: int,
        plan: TuningPlan,
        effort: float,
        rng: np.random.Generator,
    ) -> None:
        self._trials, self._models, self._max_rules, self._rng = trials, models, max_rules, rng
        self._cycles, self._price, self._effort = plan.cycles, plan.term_price, effort
        self._patience, self._strategy = plan.patience, plan.strategy
        self._round_episodes, self._edits = (
            math.ceil(effort * _ROUND_EPISODES),
            math.ceil(effort * _EDITS),
        )

    def tune(self, drafts: Drafts, tick: Callable[[], None]) -> Drafts:
        """The best rounded lists, or `drafts` if none is better. A tick is a generation."""
        finalists, judged = [best := drafts], 1
        for cycle in self._cycles:
            if cycle.from_best:
                price = 0 if cycle.widen else self._price  # it would regain its terms anyway
                for rival in finalists[judged:]:
                    best = self._better(best, rival, price)
                judged = len(finalists)
            finalists.append(self._cycle(best if cycle.from_best else finalists[-1], cycle, tick))
        # A rare failure shows only in many episodes, played to their end.
        episodes = 3 * self._round_episodes
        best = successive_halving(self._trials, finalists[::-1], episodes, self._price, math.inf)
        if best is drafts:
            return drafts
        states = self._trials.watch(best)
        versions = [self._rounded(best, states, *each) for each in _ROUNDINGS]
        handicaps = _DIGITS_COST * np.arange(len(versions))
        return successive_halving(self._trials, versions, 2 * episodes, 0, math.inf, handicaps)

    def _better(self, old: Drafts, new: Drafts, price: float) -> Drafts:
        """On new episodes, since the best of many was also the luckiest."""
        given = 2 * self._round_episodes, price, self._patience
        return old if new is old else successive_halving(self._trials, [old, new], *given)

    def _best(self, drafts: Drafts, rivals: Sequence[Drafts], episodes: int) -> Drafts:
        given = episodes, self._price, self._patience
        return self._better(
            drafts, successive_halving(self._trials, [drafts, *rivals], *given), self._price
        )

    def _cycle(self, drafts: Drafts, cycle: Cycle, tick: Callable[[], None]) -> Drafts:
        for name in drafts if cycle.edits else ():
            drafts = self._edited(drafts, name)
        episodes = math.ceil(self._effort * cycle.episodes)
        costs = functools.partial(self._trials.costs, episodes=episodes, patience=self._patience)
        given = self._strategy, costs, drafts, self._trials.watch(drafts), cycle.generations
        drafts = tune_numbers(*given, cycle.step, cycle.widen, self._rng, tick)
        return self._pruned(drafts, cycle.prunings)

    def _edited(self, drafts: Drafts, name: str) -> Drafts:
        states, actions = self._trials.watch(drafts)[name], len(self._models[name].actions)
        edits = Editor(drafts[name], states, actions, self._max_rules, self._rng).edits(self._edits)
        rivals = [{**drafts, name: edit} for edit in edits]
        return self._best(drafts, rivals, 3 * self._round_episodes)

    def _pruned(self, drafts: Drafts, passes: int) -> Drafts:
        for _ in range(passes):
            before = drafts
            for name in drafts:
                given = drafts[name], self._trials.watch(drafts)[name]
                rivals = [{**drafts, name: x} for x in (*pruning_path(*given), *simpler(*given))]
                drafts = self._best(drafts, rivals, self._round_episodes)
            if drafts is before:
                break
        return drafts

    def _rounded(self, drafts: Drafts, met: States, digit_price: float, blur: float) -> Drafts:
        short = {}
        for name, states in met.items():
            # Play slides along boundaries. Unblurred, those states would ask for many digits.
            blurred = self._rng.normal(states, blur * spreads(states))
            model = self._models[name]
            examples = Examples.like(drafts[name], blurred, len(model.actions))
            short[name] = rounded(drafts[name], examples, states, model.inputs, digit_price)
        return short
