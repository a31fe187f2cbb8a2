"""A list's returns in a Gymnasium environment, with next to no work between its steps.

Tuning plays each list for an episode or two, so there is no batch to share the cost of `predict`.
"""

import functools
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from agents.control.compiling import kernel
from agents.control.own_code import blame
from extraction import InputError
from extraction.rules import lists
from extraction.rules.arrays import TreeArrays, leaf_score, tree_decision
from extraction.rules.draft import Draft


@kernel
def _act(
    tests: np.ndarray, children: np.ndarray, winners: np.ndarray, scores: np.ndarray,
    bounds: np.ndarray, state: np.ndarray, outputs: np.ndarray,
) -> int:  # fmt: skip
    """The action; or a law's, clipped, in `outputs`. Arrays are quicker to pass than a tuple."""
    tree = TreeArrays(tests, children, winners, scores)
    leaf, action = tree_decision(tree, state)
    for i in range(len(outputs)):
        outputs[i] = min(max(leaf_score(tree, leaf, i, state), bounds[0, i]), bounds[1, i])
    return action


def returns_in(
    env: gymnasium.Env, name: str, draft: Draft, seeds: np.ndarray, limit: int
) -> np.ndarray:
    """Over up to `limit` steps, in an environment that is known to fit. Laws are not squashed."""
    space, actions = env.observation_space, env.action_space
    state, outputs, bounds = np.empty(spaces.flatdim(space)), np.empty(0), np.empty((2, 0))
    if isinstance(actions, spaces.Box):
        ends = actions.low.ravel(), actions.high.ravel()
        bounds = np.clip([draft.decision.low, draft.decision.high], *ends)
        outputs = np.empty(actions.low.size)
    tree = lists.chain(lists.numbered(*draft.entries()), len(state), spaces.flatdim(actions))
    act = functools.partial(_act, *tree, bounds, state, outputs)
    flatten: Any = spaces.flatten.dispatch(type(space))
    returns = np.zeros(len(seeds))
    shaped, first = outputs.reshape(actions.shape or -1), int(getattr(actions, "start", 0))
    try:
        for place, seed in enumerate(seeds.tolist()):
            seen, total = env.reset(seed=seed)[0], 0.0
            for _ in range(limit):
                state[:] = flatten(space, seen)
                action: Any = first + act()
                action = shaped.astype(actions.dtype) if len(outputs) else action
                seen, reward, terminated, truncated, _ = env.step(action)
                total += float(reward)
                if terminated or truncated:
                    break
            returns[place] = total
    except Exception as error:
        raise blame(name, error) from error
    if not np.isfinite(returns).all():
        raise InputError(f"{name} gave a reward that is NaN or infinite. Fix that code.")
    return returns
