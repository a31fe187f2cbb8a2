"""How a model's outputs become an action."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from extraction.errors import InputError

TOLERANCE = 0.05  # of an output's range: two continuous actions this close count as the same
_KINDS = ("highest", "lowest", "threshold", "continuous")


def _bounds(given: Any, missing: float) -> tuple[float, ...]:
    try:
        listed = np.ravel(np.array(given, object))
        return tuple(missing if each is None else float(each) for each in listed)
    except (TypeError, ValueError):
        raise InputError(f"An action's bounds are numbers, one an output, not {given!r}.") from None


@dataclasses.dataclass(frozen=True)
class Decision:
    """How a network's outputs become an action. Ties go to the lowest index.

    Attributes:
        kind: The "highest" output wins, or the "lowest". With "threshold" there is one output, and
            the action is 1 where it is above the threshold. With "continuous" the outputs are the
            action, brought within `low` and `high`.
        threshold: For the kind "threshold".
        low: A continuous action's lowest value: one for each output, or one for all. By default,
            and where it is None, there is no bound.
        high: Its highest value, likewise.
        squash: An output z becomes `(low + high) / 2 + (high - low) / 2 × tanh(z)`, and is not
            clipped.

    Examples:
        >>> from extraction import Decision, Inputs, Layer, Network
        >>> layers, inputs = [Layer([[2]], [0])], Inputs([0], [1])
        >>> Network(layers, inputs, None, Decision("threshold", 1)).predict([[0.4], [0.6]]).tolist()
        [0, 1]
        >>> torque = Decision("continuous", low=[-1], high=[1])
        >>> Network(layers, inputs, None, torque).predict([[0.4], [0.6]]).tolist()
        [[0.8], [1.0]]
    """

    kind: Literal["highest", "lowest", "threshold", "continuous"] = "highest"
    threshold: float = 0.0
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    squash: bool = False

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise InputError(
                f"Unknown decision {self.kind!r}. Use highest, lowest, threshold or continuous."
            )
        if not math.isfinite(self.threshold):
            raise InputError("A decision's threshold must be a finite number.")
        low, high = _bounds(self.low, -math.inf), _bounds(self.high, math.inf)
        vars(self).update(low=low, high=high, squash=bool(self.squash))
        if not self.continuous and (low or high or self.squash):
            raise InputError("Only a continuous decision has bounds. Use the kind 'continuous'.")
        if len(low) != len(high) or not all(np.less(low, high)):
            raise InputError("Give a continuous action a low and a higher high for each output.")
        if self.squash and not (low and np.isfinite([low, high]).all()):
            raise InputError("A squashed action needs a finite low and high for each output.")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.to_dict().items())
        return f"Decision({fields})"

    @property
    def continuous(self) -> bool:
        """Whether the action is numbers, and not a choice."""
        return self.kind == "continuous"

    def sized(self, outputs: int) -> "Decision":
        """Spell out a continuous decision's bounds.

        Args:
            outputs: How many the model has.

        Returns:
            This decision, with a `low` and a `high` for each of them.
        """
        if not self.continuous or len(self.low) == outputs:
            return self
        if len(self.low) > 1:
            raise InputError(f"There are {outputs} outputs, and bounds for {len(self.low)}.")
        low, high = [*self.low] or [-math.inf], [*self.high] or [math.inf]
        return dataclasses.replace(self, low=low * outputs, high=high * outputs)

    def scoring(self, weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn a layer that gives outputs into one that gives scores, of which the highest wins.

        Args:
            weights: The last layer's weights.
            bias: Its bias.

        Returns:
            The new weights and bias. A continuous decision's scores are its outputs.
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

    def actions(self, scores: np.ndarray) -> np.ndarray:
        """Decide.

        Args:
            scores: An array (states, actions).

        Returns:
            An action's index for each state; or if continuous, floats (states, outputs).
        """
        if not self.continuous:
            return scores.argmax(axis=1)
        if not self.squash:
            return np.minimum(np.maximum(scores, self.low), self.high)
        low, high = np.array(self.low), np.array(self.high)
        return (low + high) / 2 + (high - low) / 2 * np.tanh(scores)

    def ranges(self, actions: np.ndarray) -> np.ndarray:
        """The range of each continuous output.

        Args:
            actions: An array (states, outputs). Where a bound is missing, they give the range.

        Returns:
            A width above 0 for each output.
        """
        widths = np.subtract(self.high, self.low)
        widths = np.where(np.isfinite(widths), widths, np.ptp(actions, axis=0))
        return np.where(widths > 0, widths, 1.0)

    def agrees(self, actions: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Compare another model's actions with those that this decision made.

        Args:
            actions: One for each state.
            expected: This decision's.

        Returns:
            For each state, whether they are the same; or if continuous, whether every output is
            within 5% of its range.
        """
        if not self.continuous:
            return np.asarray(actions == expected)
        return (abs(actions - expected) <= TOLERANCE * self.ranges(expected)).all(axis=1)

    def to_dict(self) -> dict[str, Any]:
        """Describe it as files store it.

        Returns:
            The arguments that make it again, ready for JSON. A missing bound is None.
        """
        if not self.continuous:
            return {"kind": self.kind, "threshold": self.threshold}
        low, high = ([x if math.isfinite(x) else None for x in y] for y in (self.low, self.high))
        return {"kind": self.kind, "low": low, "high": high, "squash": self.squash}
