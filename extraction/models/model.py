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
    """How outputs become an action: the highest, the lowest, or one output above a threshold.

    All three are "the highest score wins, and ties go to the lowest index", on suitable scores.
    """

    kind: Literal["highest", "lowest", "threshold"] = "highest"
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if self.kind not in ("highest", "lowest", "threshold"):
            raise InputError(f"Unknown decision {self.kind!r}. Use highest, lowest or threshold.")
        if not math.isfinite(self.threshold):
            raise InputError("A decision's threshold must be a finite number.")

    def scoring(self, weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The layer that gives scores, from the one that gives outputs."""
        if self.kind == "threshold":
            return np.vstack([0 * weights, weights]), np.array([self.threshold, bias[0]])
        return (-weights, -bias) if self.kind == "lowest" else (weights, bias)

    def outputs(self, scores: np.ndarray) -> np.ndarray:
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
        """One score an action for a checked batch. The highest wins."""

    @property
    def has_scores(self) -> bool:
        return True

    def decide(self, states: np.ndarray) -> np.ndarray:
        """The actions for a checked batch, with no warning outside the box."""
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
        """Action indices for a batch of states, or one index for one state. Always greedy.

        Called with Stable-Baselines3's `state`, `episode_start` or `deterministic`, it returns
        `(actions, None)` as that library expects, so `evaluate_policy(rules, env)` works.
        """
        for name in sb3.keys() - {"state", "episode_start", "deterministic"}:
            raise TypeError(f"predict() got an unexpected keyword argument {name!r}")
        actions = self._decide(self._checked(observation))
        actions = actions[0] if self.inputs.is_single(observation) else actions
        return (actions, None) if sb3 else actions

    def outputs(self, states: ArrayLike) -> np.ndarray:
        """The outputs (a DQN's Q-values) for a batch of states, or for one."""
        outputs = self.decision.outputs(self.scores(self._checked(states)))
        return outputs[0] if self.inputs.is_single(states) else outputs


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
