"""DAgger (Ross, Gordon and Bagnell, 2011), with mistakes weighed by Q as in VIPER (Bastani, 2018).

The rules play, the networks label what they meet, and the rules are fitted again to all of it.
Here a mistake costs the Q-value that it gives up, where VIPER weighs all mistakes in a state alike.
"""

from collections.abc import Callable, Mapping

import numpy as np

from extraction.distillation.fitting import MOST_CONDITIONS, fit_list
from extraction.distillation.rounding import rounded
from extraction.evaluation.trials import Drafts, Trials, successive_halving
from extraction.models.network import Network

ROUNDS = 5
_TOLERANCE, _TERM_PRICE = 0.005, 0.0005
_ROUND_EPISODES = 240


def imitate(
    trials: Trials,
    networks: Mapping[str, Network],
    max_rules: int,
    tick: Callable[[], None],
    conditions: int = MOST_CONDITIONS,
) -> Drafts:
    """Rounded lists, from the round whose lists play best."""
    states = {name: np.empty((0, len(network.inputs))) for name, network in networks.items()}
    rounds: list[Drafts] = []
    for _ in range(ROUNDS):
        seen, drafts = trials.watch(rounds[-1] if rounds else None), {}
        for name, network in networks.items():
            states[name] = np.vstack([states[name], seen[name]])
            scores = network.scores(states[name])
            draft = fit_list(
                states[name], scores.max(axis=1, keepdims=True) - scores, max_rules, conditions
            )
            drafts[name] = rounded(draft, states[name], network.inputs, _TOLERANCE)
        rounds.append(drafts)
        tick()
    return successive_halving(trials, rounds[::-1], _ROUND_EPISODES, _TERM_PRICE)
