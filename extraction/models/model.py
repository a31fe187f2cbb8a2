"""What networks and rules have in common: inputs, named actions, a decision and `predict`."""

import abc
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs, checked_names


class Model(abc.ABC):
    """Something that decides. `actions` names the actions, or a continuous action's outputs."""

    def __init__(
        self, inputs: Inputs, n_actions: int, actions: Sequence[str] | None, decision: Decision
    ) -> None:
        actions = [f"action {i}" for i in range(n_actions)] if actions is None else actions
        self.inputs, self.decision = inputs, decision.sized(n_actions)
        self.actions = checked_names(actions, n_actions, "action names")

    @property
    def continuous(self) -> bool:
        """Whether its action is numbers, one for each of `actions`. Such a rule is a law."""
        return self.decision.continuous

    @abc.abstractmethod
    def _decide(self, states: np.ndarray) -> np.ndarray: ...

    @abc.abstractmethod
    def scores(self, states: np.ndarray) -> np.ndarray:
        """Score each action. The highest wins; or if `continuous`, these are the `outputs`.

        Args:
            states: An array from `inputs.batch`.

        Returns:
            An array (states, actions).
        """

    @property
    def has_scores(self) -> bool:
        """Whether it has `scores` and `outputs`. Of rules, laws and unsimplified EC-DT do."""
        return True

    def decide(self, states: np.ndarray) -> np.ndarray:
        """As `predict`, with no checks and no warning outside the box.

        Args:
            states: An array from `inputs.batch`.

        Returns:
            An action for each state.
        """
        return self._decide(np.ascontiguousarray(states))

    def _checked(self, states: ArrayLike) -> np.ndarray:
        return self.inputs.batch(states)

    @overload
    def predict(self, observation: ArrayLike) -> np.ndarray: ...

    @overload
    def predict(
        self, observation: ArrayLike, *, deterministic: bool, **sb3: Any
    ) -> tuple[np.ndarray, None]: ...

    def predict(self, observation: ArrayLike, **sb3: Any) -> Any:
        """Choose actions, always greedily.

        Args:
            observation: One state, or a batch. Named columns are matched as `Inputs.batch` says.
            **sb3: Stable-Baselines3's `state`, `episode_start` or `deterministic`.

        Returns:
            An action's index for each state; or if `continuous`, floats (states, outputs) within
            the decision's bounds. One state gets one action. Given any of `sb3`, the result is
            `(actions, None)` as that library expects, so `evaluate_policy(rules, env)` works.
        """
        for name in sb3.keys() - {"state", "episode_start", "deterministic"}:
            raise TypeError(f"predict() got an unexpected keyword argument {name!r}")
        actions = self._decide(self._checked(observation))
        actions = actions[0] if self.inputs.is_single(observation) else actions
        return (actions, None) if sb3 else actions

    def outputs(self, states: ArrayLike) -> np.ndarray:
        """Compute the outputs: a DQN's Q-values, or a continuous action before its bounds.

        Args:
            states: One state, or a batch.

        Returns:
            An array (states, outputs), or one row for one state.
        """
        outputs = self.decision.outputs(self.scores(self._checked(states)))
        return outputs[0] if self.inputs.is_single(states) else outputs


def shared_batch(states: ArrayLike, *models: Model | None) -> np.ndarray:
    """One batch for models that are compared. Any of them may have the names of its columns."""
    inputs = [model.inputs for model in models if model is not None]
    return next((each for each in inputs if each.named), inputs[0]).batch(states)


def check_order(a: Model, b: Model) -> None:
    """Inputs and actions go by position, so the same names in another order would mislead."""
    if a.continuous != b.continuous:
        raise InputError(
            "One model's actions are continuous and the other's are discrete. "
            "Compare models of one task."
        )
    kinds = ("inputs", a.inputs.names, b.inputs.names), ("actions", a.actions, b.actions)
    for kind, mine, theirs in kinds:
        if mine != theirs and sorted(mine) == sorted(theirs):
            place = next(i for i, name in enumerate(mine) if name != theirs[i])
            raise InputError(
                f"Two models list their {kind} differently: one has {mine[place]!r} where the "
                f"other has {theirs[place]!r}. Give them the same names in the same order."
            )
