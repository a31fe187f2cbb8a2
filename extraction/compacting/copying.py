"""Copying networks into lists: from given states, or in closed loop.

The closed loop is DAgger (Ross, Gordon and Bagnell, 2011): the lists play, the networks label the
states that they reach, and the lists are fitted again. Their worst episodes weigh the most, since
a list can be right in 98% of the steps and still get stuck.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from extraction.compacting.learner import Goal, Learner
from extraction.evaluation.trials import Drafts, Review, Trials
from extraction.models.model import Model
from extraction.rules.draft import Draft

ROUND_CYCLES = (10, 4, 4)  # of the search, in the rounds that are always played
_MENDING_ROUNDS, _MENDING_CYCLES = 4, 3  # more, while the lists play worse than the networks
Tick = Callable[[], None]  # called `steps` times for each network


class Copy(NamedTuple):
    drafts: Drafts
    review: Review  # of these lists


def steps() -> int:
    return sum(ROUND_CYCLES)


def copy_on_states(
    network: Model, states: np.ndarray | None, goal: Goal, rng: np.random.Generator, tick: Tick
) -> Draft:
    """Faithful on these states above all; or with None, in the whole box."""
    learner = Learner(network, goal, rng)
    if states is None:
        learner.add_uniform(1, part=1)
    else:
        learner.add_rows(states, 0.9, part=0.7)
        learner.add_uniform(0.1, part=0.3)
    return learner.fit(steps(), tick)


def copy_in_play(
    trials: Trials,
    networks: Mapping[str, Model],
    goal: Goal,
    rng: np.random.Generator,
    tick: Tick,
) -> Copy:
    """The last round that plays as well as the networks, or else the one that comes nearest."""
    learners = {name: Learner(network, goal, rng) for name, network in networks.items()}
    first, second = trials.review(None), trials.review(None)
    for name, learner in learners.items():
        learner.add("visited", 0.65, first.states[name], part=0.55)
        stuck = np.vstack([first.troubles[name], second.troubles[name]])
        learner.add("stuck", 0.08, stuck, part=0.08)  # a network's long episodes are many steps
        learner.add_uniform(0.2 if goal.min_fidelity is None else 0.08, part=0.3)
        learner.check_on(second.states[name])
        learner.check_on(stuck, 0.08)
    rounds: list[Copy] = []
    for number, cycles in enumerate(ROUND_CYCLES + (_MENDING_CYCLES,) * _MENDING_ROUNDS, 1):
        counted = tick if number <= len(ROUND_CYCLES) else lambda: None
        drafts = {name: learner.fit(cycles, counted) for name, learner in learners.items()}
        rounds.append(Copy(drafts, review := trials.review(drafts)))
        if number >= len(ROUND_CYCLES) and review.passed:
            break
        dearest = max(learner.term_price for learner in learners.values())
        for name, learner in learners.items():
            learner.add("reached", 0.15, review.states[name], part=0.1)
            learner.add("troubles", 0.05, review.troubles[name], part=0.03)
            if number > 1 and not review.passed:  # the most cut-down list gives way first
                learner.cap_price(dearest / 2)
    passed = [each for each in rounds if each.review.passed]
    return passed[-1] if passed else min(rounds, key=lambda each: each.review.shortfall)
