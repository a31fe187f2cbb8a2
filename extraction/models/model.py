"""What networks and rules have in common: inputs, named actions, a decision and `predict`."""

import abc
import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.models.inputs import Inputs, checked_names


@dataclasses.dataclass(frozen=True)
class Decision:
    """How a network's outputs become an action. Ties go to the lowest index.

    Attributes:
        kind: The "highest" output wins, or the "lowest". With "threshold" there is one output, and
            the action is 1 where it is above the threshold.
        threshold: For the kind "threshold".

    Examples:
        >>> from extraction import Decision, Inputs, Layer, Network
        >>> layer, decision = Layer([[2]], [0]), Decision("threshold", 1)
        >>> Network([layer], Inputs([0], [1]), decision=decision).predict([[0.4], [0.6]]).tolist()
        [0, 1]
    """

    kind: Literal["highest", "lowest", "threshold"] = "highest"
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if self.kind not in ("highest", "lowest", "threshold"):
            raise InputError(f"Unknown decision {self.kind!r}. Use highest, lowest or threshold.")
        if not math.isfinite(self.threshold):
            raise InputError("A decision's threshold must be a finite number.")

    def scoring(self, weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn a layer that gives outputs into one that gives scores, of which the highest wins.

        Args:
            weights: The last layer's weights.
            bias: Its bias.

        Returns:
            The new weights and bias.
        """
        if self.kind == "threshold":
            return np.vstack([0 * weights, weights]), np.array([self.threshold, bias[0]])
        return (-weights, -bias) if self.kind == "lowest" else (weights, bias)

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        """Undo `scoring`.

        Args:
            scores: An array (states, actions).

        Returns:
            The outputs that they came from.
        """
        if self.kind == "threshold":
            return scores[:, 1:]
        return -scores if self.kind == "lowest" else scores


class Model(abc.ABC):
    """Something that decides. `actions` holds the actions' names."""

    def __init__(
        self, inputs: Inputs, n_actions: int, actions: Sequence[str] | None, decision: Decision
    ) -> None:
        actions = [f"action {i}" for i in range(n_actions)] if actions is None else actions
        self.inputs, self.decision = inputs, decision
        self.actions = checked_names(actions, n_actions, "action names")

    @abc.abstractmethod
    def _decide(self, states: np.ndarray) -> np.ndarray: ...

    @abc.abstractmethod
    def scores(self, states: np.ndarray) -> np.ndarray:
        """Score each action. The highest score wins.

        Args:
            states: An array from `inputs.batch`.

        Returns:
            An array (states, actions).
        """

    @property
    def has_scores(self) -> bool:
        """Whether it has `scores` and `outputs`. Of rules, only unsimplified EC-DT rules do."""
        return True

    def decide(self, states: np.ndarray) -> np.ndarray:
        """As `predict`, with no checks and no warning outside the box.

        Args:
            states: An array from `inputs.batch`.

        Returns:
            An action's index for each state.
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
            An action's index for each state, or one index for one state. Given any of `sb3`, it is
            `(actions, None)` as that library expects, so `evaluate_policy(rules, env)` works.
        """
        for name in sb3.keys() - {"state", "episode_start", "deterministic"}:
            raise TypeError(f"predict() got an unexpected keyword argument {name!r}")
        actions = self._decide(self._checked(observation))
        actions = actions[0] if self.inputs.is_single(observation) else actions
        return (actions, None) if sb3 else actions

    def outputs(self, states: ArrayLike) -> np.ndarray:
        """Compute the outputs, which for a DQN are its Q-values.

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
    kinds = ("inputs", a.inputs.names, b.inputs.names), ("actions", a.actions, b.actions)
    for kind, mine, theirs in kinds:
        if mine != theirs and sorted(mine) == sorted(theirs):
            place = next(i for i, name in enumerate(mine) if name != theirs[i])
            raise InputError(
                f"Two models list their {kind} differently: one has {mine[place]!r} where the "
                f"other has {theirs[place]!r}. Give them the same names in the same order."
            )
