"""Tuning lists in closed loop, for what they achieve and no longer for what the network does.

Each cycle tries edits to the lists' shape, runs CMA-ES on their numbers, and keeps a term only if
it lowers the cost enough. Its lists are then rounded. The final selection is among all the cycles.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from extraction.compacting.boundaries import spreads
from extraction.compacting.examples import Examples
from extraction.compacting.rounding import rounded
from extraction.distillation.cma_es import tune_numbers
from extraction.distillation.edits import Editor, pruning_path, simpler
from extraction.evaluation.trials import PATIENCE, Drafts, Trials, successive_halving
from extraction.models.model import Model


class Cycle(NamedTuple):
    step: float  # CMA-ES's first, in standard deviations of the states
    widen: bool = False  # whether conditions may take in every input
    edits: bool = False
    prunings: int = 2
    generations: int = 32
    episodes: int = 12  # for each of CMA-ES's samples, at an effort of 1


class TuningPlan(NamedTuple):
    cycles: tuple[Cycle, ...]
    term_price: float  # a term must save this share of the cost
    patience: float = PATIENCE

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
RETURN = POLISH
_ROUND_EPISODES, _EDITS = 480, 240  # at an effort of 1
_DIGIT_PRICE, _BLUR = 0.004, 0.15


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
        self._patience = plan.patience
        self._round_episodes, self._edits = (
            math.ceil(effort * _ROUND_EPISODES),
            math.ceil(effort * _EDITS),
        )

    def tune(self, drafts: Drafts, tick: Callable[[], None]) -> Drafts:
        """The best rounded lists, or `drafts` if none is better. A tick is a generation."""
        finalists = [drafts]
        for cycle in self._cycles:
            drafts = self._cycle(drafts, cycle, tick)
            finalists.append(self._rounded(drafts))
        # A rare failure shows only in many episodes, played to their end.
        finalists = [finalists[-1], *finalists[:-1]]
        return successive_halving(
            self._trials, finalists, 3 * self._round_episodes, self._price, math.inf
        )

    def _cycle(self, drafts: Drafts, cycle: Cycle, tick: Callable[[], None]) -> Drafts:
        for name in drafts if cycle.edits else ():
            drafts = self._edited(drafts, name)
        episodes = math.ceil(self._effort * cycle.episodes)
        costs = functools.partial(self._trials.costs, episodes=episodes, patience=self._patience)
        given = costs, drafts, self._trials.watch(drafts), cycle.generations
        drafts = tune_numbers(*given, cycle.step, cycle.widen, self._rng, tick)
        return self._pruned(drafts, cycle.prunings)

    def _edited(self, drafts: Drafts, name: str) -> Drafts:
        states, actions = self._trials.watch(drafts)[name], len(self._models[name].actions)
        edits = Editor(drafts[name], states, actions, self._max_rules, self._rng).edits(self._edits)
        rivals = [{**drafts, name: edit} for edit in edits]
        return successive_halving(
            self._trials, [drafts, *rivals], 3 * self._round_episodes, self._price, self._patience
        )

    def _pruned(self, drafts: Drafts, passes: int) -> Drafts:
        for _ in range(passes):
            before = drafts
            for name in drafts:
                given = drafts[name], self._trials.watch(drafts)[name]
                rivals = [{**drafts, name: x} for x in (*pruning_path(*given), *simpler(*given))]
                drafts = successive_halving(
                    self._trials,
                    [drafts, *rivals],
                    self._round_episodes,
                    self._price,
                    self._patience,
                )
            if drafts is before:
                break
        return drafts

    def _rounded(self, drafts: Drafts) -> Drafts:
        short = {}
        for name, states in self._trials.watch(drafts).items():
            # Play slides along boundaries. Unblurred, those states would ask for many digits.
            blurred = self._rng.normal(states, _BLUR * spreads(states))
            model = self._models[name]
            examples = Examples.like(drafts[name], blurred, len(model.actions))
            short[name] = rounded(drafts[name], examples, states, model.inputs, _DIGIT_PRICE)
        return short
